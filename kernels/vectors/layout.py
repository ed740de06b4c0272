"""Lay a graph of neighbours out in the plane."""

import numpy as np

from ptcm_scale.kernels.jit import Array, kernel


@kernel
def relax(points: Array, neighbours: Array, strangers: Array, rate: float) -> None:
    """One sweep: each point is drawn towards its neighbours, and pushed from some others."""
    for i in range(len(points)):
        for k in range(neighbours.shape[1] + strangers.shape[1]):
            near = k < neighbours.shape[1]
            j = neighbours[i, k] if near else strangers[i, k - neighbours.shape[1]]
            dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
            squared = dx * dx + dy * dy
            force = -2 / (1 + squared) / np.sqrt(1.0 + k) if near else 2 / ((0.05 + squared) * (1 + squared))
            step_x, step_y = rate * max(-4.0, min(4.0, force * dx)), rate * max(-4.0, min(4.0, force * dy))
            points[i, 0] += step_x
            points[i, 1] += step_y
            if near:
                points[j, 0] -= step_x
                points[j, 1] -= step_y
