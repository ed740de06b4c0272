"""Two-dimensional layouts of unit vectors. They are seeded, so a model always gives the same map."""

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg import reciprocal

_ITERATIONS, _NEGATIVE_SAMPLES = 300, 30


def _principal_plane(directions: np.ndarray) -> np.ndarray:
    centred = directions - directions.mean(0)
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    points = np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
    return points / (points.std() or 1) + np.random.default_rng(0).normal(0, 0.01, points.shape)


def by_distance(directions: np.ndarray) -> np.ndarray:
    """A layout for a few words that best matches their cosine distances (stress majorisation)."""
    wanted, points = np.maximum(1 - directions @ directions.T, 0) ** 1.5, _principal_plane(directions)
    for _ in range(_ITERATIONS):
        apart = points[:, None] - points
        points = (apart * (wanted * reciprocal(np.linalg.norm(apart, axis=2)))[..., None]).mean(1)
    return points


def by_neighbours(directions: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """A layout for thousands of words that keeps neighbours together. Long distances mean little."""
    points, random = 3 * _principal_plane(directions), np.random.default_rng(0)
    for rate in np.linspace(1, 0.01, _ITERATIONS).tolist():
        negatives = random.integers(len(points), size=(len(points), _NEGATIVE_SAMPLES), dtype=np.int32)
        kernels.layout.relax(points, neighbours, negatives, rate)
    return points


def without_overlap(centres: np.ndarray, sizes: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Nudge boxes apart, within an area that starts at the origin."""
    reach, later = (sizes[:, None] + sizes) / 2, np.sign(np.subtract.outer(*[np.arange(len(sizes))] * 2))
    centres = centres + np.random.default_rng(0).normal(0, 1, centres.shape)  # separates equal vectors
    for _ in range(5 * _ITERATIONS):
        centres = np.clip(centres, sizes / 2, area - sizes / 2)
        apart = centres[:, None] - centres
        depth = reach - np.abs(apart)
        clash = (depth > 0).all(2) & (later != 0)
        if not clash.any():
            break
        sideways = depth[..., 0] / reach[..., 0] < depth[..., 1] / reach[..., 1]
        direction = np.where(apart == 0, later[..., None], np.sign(apart))
        pushes = direction * (0.3 * depth + 0.3) * np.stack([clash & sideways, clash & ~sideways], 2)
        centres = centres + pushes.sum(1)
    return centres
