"""Estimates across the groups with their confidence band, as a figure and in a web page."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ptcm_scale.analysis.pictures.plot import check_picture, font_families, save_figure
from ptcm_scale.errors import import_extra, printable
from ptcm_scale.groups.resampling import Estimate
from ptcm_scale.runtime import PathLike
from ptcm_scale.store import read_head, writing
from ptcm_scale.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOUR, _MAX_TICKS = "#0072B2", 12
_TITLE = "<title>How the groups differ</title>"
_STYLE = """
body { max-width: 900px; margin: 24px auto; padding: 0 16px; font: 15px/1.45 system-ui, sans-serif; }
table { border-collapse: collapse; } tr { border-top: 1px solid #dde3ea; }
td, th { padding: 3px 12px 3px 0; text-align: start; vertical-align: top; }
td { overflow-wrap: anywhere; min-width: 6em; }
summary { cursor: pointer; font-size: 20px; margin-top: 12px; }
svg { width: 100%; font-size: 12px; text-anchor: middle; }
polygon { fill: #0072B2; stroke: #0072B2; opacity: .2; }
polyline { fill: none; stroke: #0072B2; } circle { fill: #0072B2; }
"""


class Estimates(Table[Estimate]):
    """A row for each group."""

    def __init__(self, rows: Iterable[Estimate] = (), title: str = "") -> None:
        super().__init__(rows, Estimate._fields)
        self.title = printable(title)

    def _numbers(self) -> np.ndarray:
        return np.array([row[1:4] for row in self]).T

    def _ticks(self) -> range:
        return range(0, len(self), -(-len(self) // _MAX_TICKS))

    def plot(self, path: PathLike | None = None, *, force: bool = False) -> "Figure":
        """A matplotlib figure, also saved to `path`. Only `force` replaces a file that is not our picture."""
        figure = import_extra("matplotlib.figure", "plot").Figure((6.5, 3.6), dpi=150, layout="constrained")
        axes, (values, low, high), places = figure.add_subplot(), self._numbers(), np.arange(len(self))
        names = [printable(self[i].group) for i in self._ticks()]
        plain = {"parse_math": False, "usetex": False, "family": font_families([self.title, *names])}
        axes.fill_between(places, low, high, color=_COLOUR, alpha=0.18, linewidth=0)
        axes.vlines(places, low, high, color=_COLOUR, alpha=0.5, linewidth=1)
        axes.plot(places, values, "o-", color=_COLOUR, markersize=4)
        axes.set_xticks(list(self._ticks()), names, rotation=30, ha="right", **plain)
        axes.set_title(self.title, size=10, **plain)
        axes.set_xlim(-0.4, len(self) - 0.6)
        axes.spines[["top", "right"]].set_visible(False)
        if path is not None:
            check_picture(Path(path), force)
            save_figure(figure, Path(path))
        return figure

    def svg(self) -> str:
        numbers, x = self._numbers(), np.linspace(90, 750, len(self) + 2)[1:-1]
        known = np.flatnonzero(np.isfinite(numbers[0]))
        if not len(known):
            return "<p>No group uses it in enough documents.</p>"
        bottom, top = np.nanmin(numbers), np.nanmax(numbers)
        y = 190 - 160 * (numbers - bottom) / max(top - bottom, 1e-9)

        def points(line: int, places: Iterable[int]) -> str:
            return " ".join(f"{x[i]:.1f},{y[line, i]:.1f}" for i in places)

        def text(across: float, down: float, words: str) -> str:
            return f'<text x="{across:.1f}" y="{down}">{html.escape(printable(words))}</text>'

        parts = [text(420, 14, self.title), text(50, 34, f"{top:.2f}"), text(50, 194, f"{bottom:.2f}")]
        parts += [text(x[i], 214, self[i].group) for i in self._ticks()]
        for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
            parts.append(f'<polygon points="{points(1, run)} {points(2, run[::-1])}"/>')
            parts.append(f'<polyline points="{points(0, run)}"/>')
        parts += [f'<circle cx="{x[i]:.1f}" cy="{y[0, i]:.1f}" r="3"/>' for i in known]
        return f'<svg viewBox="0 0 800 224" role="img">{"".join(parts)}</svg>'


def is_page(path: Path) -> bool:
    return _TITLE.encode() in read_head(path, 512)


def write_page(
    path: Path, summary: str, overview: Sequence[tuple[str, str]], words: Sequence[tuple[str, str]]
) -> None:
    """Write the report. Each item of `overview` and `words` is a heading and its HTML."""
    body = f"<h1>How the groups differ</h1><p>{html.escape(summary)}</p>"
    body += "".join(f"<h2>{html.escape(heading)}</h2>{part}" for heading, part in overview)
    for number, (word, part) in enumerate(words):
        summary = f"<summary>{html.escape(printable(word))}</summary>"
        body += f"<details{' open' * (not number)}>{summary}{part}</details>"
    head = f'<meta charset="utf-8">{_TITLE}<style>{_STYLE}</style>'
    page = f'<!doctype html><html lang="en"><head>{head}</head><body>{body}</body></html>'
    with writing(path) as out:
        out.write(page.encode(errors="replace"))
