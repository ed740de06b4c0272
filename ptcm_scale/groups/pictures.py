"""Estimates across the groups with their intervals, as a table and as a figure."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ptcm_scale.analysis.pictures.plot import check_picture, font_families, save_figure
from ptcm_scale.errors import import_extra, printable
from ptcm_scale.groups.resampling import Estimate
from ptcm_scale.runtime import PathLike
from ptcm_scale.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOUR, _MAX_TICKS = "#0072B2", 12


class Estimates(Table[Estimate]):
    """A row for each group."""

    def __init__(
        self, rows: Iterable[Estimate] = (), title: str = "", ordered: bool = True, more: Sequence[str] = ()
    ) -> None:
        super().__init__(rows, (*Estimate._fields, *more))
        self.title, self._ordered = printable(title), ordered

    def plot(self, path: PathLike | None = None, *, force: bool = False) -> "Figure":
        """A matplotlib figure, also saved to `path`. Only `force` replaces a file that is not our picture."""
        figure = import_extra("matplotlib.figure", "plot").Figure((6.5, 3.6), dpi=150, layout="constrained")
        axes, places = figure.add_subplot(), np.arange(len(self))
        values, low, high = np.array([row[1:4] for row in self]).T
        ticks = places[:: -(-len(self) // _MAX_TICKS) if self._ordered else 1]
        names = [printable(self[i].group) for i in ticks]
        plain = {"parse_math": False, "usetex": False, "family": font_families([self.title, *names])}
        if self._ordered:
            axes.fill_between(places, low, high, color=_COLOUR, alpha=0.18, linewidth=0)
            axes.vlines(places, low, high, color=_COLOUR, alpha=0.5, linewidth=1)
            axes.plot(places, values, "o-", color=_COLOUR, markersize=4)
            axes.set_xticks(ticks, names, rotation=30, ha="right", **plain)
            axes.set_xlim(-0.4, len(self) - 0.6)
        else:
            figure.set_figheight(1.2 + 0.25 * len(self))
            axes.hlines(places, low, high, color=_COLOUR, linewidth=1.5)
            axes.plot(values, places, "o", color=_COLOUR, markersize=5)
            axes.set_yticks(ticks, names, **plain)
            axes.set_ylim(len(self) - 0.5, -0.5)
        axes.set_title(self.title, size=10, **plain)
        axes.spines[["top", "right"]].set_visible(False)
        if path is not None:
            check_picture(Path(path), force)
            save_figure(figure, Path(path))
        return figure
