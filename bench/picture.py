"""Quality against the size of the corpus."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from bench import peers
from bench.harness import Result

_COLOURS = dict(zip(peers.TITLES, ("#999999", "#56B4E9", "#0072B2", "#009E73", "#CC79A7"), strict=True))


def draw(boards: Mapping[int, Mapping[str, Result]], path: Path) -> None:
    """`boards` has each system's scores, by the number of tokens."""
    figure = Figure((8.5, 3.9), dpi=130, layout="constrained")
    titles = {"similarity": "Mean of four similarity sets", "analogies": "Google analogies"}
    for axes, (score, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for name, label in ({"default": "ptcm-scale"} | peers.TITLES).items():
            points = [(size / 1e6, board[name][score]) for size, board in boards.items() if name in board]
            style = {"color": _COLOURS.get(name, "#D55E00"), "linewidth": 1.2 if name in _COLOURS else 2.6}
            axes.plot(
                [x for x, _ in points], [y for _, y in points], "o-", markersize=4, label=label, **style
            )
        axes.set(xscale="log", title=title, xlabel="million tokens of English Wikipedia")
        axes.set_xticks([size / 1e6 for size in boards], [f"{size / 1e6:.0f}" for size in boards])
        axes.minorticks_off()
        axes.grid(alpha=0.2)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path)
