"""Figs. 2, 3a, 3b, 4a and 4b, each as a picture and as a table."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ptcm_scale.analysis.paper.simulation import FigurePoint, simulate
from ptcm_scale.analysis.pictures.plot import check_picture, save_figure
from ptcm_scale.errors import PtcmError, import_extra
from ptcm_scale.runtime import Run
from ptcm_scale.store import check_file, read_head, writing

_LENGTHS = (50, 100, 200, 300, 500, 1000, 2000, 5000, 15_000)
_MAX_LENGTH = 80_000  # at phi = 0 only, where the paper quotes a figure for it
_PHIS, _SWEPT_PHIS, _SWEPT_LENGTHS = (0.0, 0.3, 0.5), tuple(i / 10 for i in range(8)), (100, 300, 1000)
_COLOURS, _MARKERS = ("#0072B2", "#D55E00", "#009E73"), "osD"


class Figure(NamedTuple):
    name: str
    measure: str
    title: str
    label: str
    against_phi: bool = False


_HEADER = "model,phi,tokens,mean,standard_error,lists"
_FIGURES = (
    Figure("2", "distance", "Convergence to the steady state", "distance of M from its steady state"),
    Figure("3a", "within", "Words of one category", "distance between columns of S"),
    Figure("3b", "between", "Words of different categories", "distance between columns of S"),
    Figure("4a", "error", "Prediction error by length", "distance of the model's T from the true T"),
    Figure("4b", "error", "Prediction error by φ", "distance of the model's T from the true T", True),
)


def _draw(figure: Figure, results: dict[FigurePoint, np.ndarray], start: str, path: Path) -> None:
    picture = import_extra("matplotlib.figure", "plot").Figure((6, 4.2), dpi=110, layout="constrained")
    axes = picture.subplots()
    across, held = ("phi", "tokens") if figure.against_phi else ("tokens", "phi")
    held_values = _SWEPT_LENGTHS if figure.against_phi else _PHIS
    for value, colour, marker in zip(held_values, _COLOURS, _MARKERS, strict=True):
        for model, name, line, fill in (("ptcm", "pTCM", "-", colour), ("ptcm-a", "pTCM$_A$", "--", "white")):
            points = [point for point in results if point.model == model and getattr(point, held) == value]
            places, means = [getattr(p, across) for p in points], [results[p].mean() for p in points]
            label = f"{'N' if figure.against_phi else 'φ'} = {value:g}, {name}"
            axes.plot(places, means, line + marker, color=colour, mfc=fill, markersize=4, label=label)
    axes.set(title=f"Fig. {figure.name}: {figure.title} ({start} start)", ylabel=figure.label, ylim=(0, None))
    axes.set(**({"xlabel": "φ"} if figure.against_phi else {"xlabel": "tokens, N", "xscale": "log"}))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize=8, ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.14))
    save_figure(picture, path)


def _table(results: dict[FigurePoint, np.ndarray]) -> str:
    rows = [_HEADER]
    for point, values in results.items():
        error = values.std() / np.sqrt(max(1, len(values) - 1))
        rows.append(f"{point.model},{point.phi},{point.tokens},{values.mean():.5f},{error:.5f},{len(values)}")
    return "\n".join(rows) + "\n"


def redraw(output: str, lists: int, start: str, seed: int, force: bool, run: Run) -> list[str]:
    """Write the figures and return their file names. Only `force` replaces a file that is not ours."""
    import_extra("matplotlib", "plot")
    folder = Path(output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PtcmError(f"{output}: cannot be made a folder: {error.strerror}") from None
    names = [f"fig{figure.name}.{ending}" for figure in _FIGURES for ending in ("png", "csv")]
    for picture, table in zip(names[::2], names[1::2], strict=True):
        check_picture(folder / picture, force)
        check_file(folder / table, force, lambda path: read_head(path).startswith(_HEADER.encode()))
    lengths: dict[float, tuple[int, ...]] = dict.fromkeys(_SWEPT_PHIS, _SWEPT_LENGTHS)
    lengths |= dict.fromkeys(_PHIS, _LENGTHS) | {0.0: (*_LENGTHS, _MAX_LENGTH)}
    results = simulate(lengths, lists, start == "uniform", seed, run)
    for figure in _FIGURES:
        drawn = [p for p in results if (p.tokens in _SWEPT_LENGTHS if figure.against_phi else p.phi in _PHIS)]
        own = {point: results[point] for point in sorted(drawn) if point.measure == figure.measure}
        _draw(figure, own, start, folder / f"fig{figure.name}.png")
        with writing(folder / f"fig{figure.name}.csv") as out:
            out.write(_table(own).encode())
    return names
