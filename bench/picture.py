"""Quality against time, for the README."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from bench.harness import Result


def draw(results: Mapping[str, Result], titles: Mapping[str, str], path: Path) -> None:
    figure = Figure((7.5, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    for name, title in titles.items():
        if "wall" in (row := results.get(name, {})):
            point, ours = (row["wall"], (row["wordsim"] + row["simlex"]) / 2), title.startswith("ptcm")
            colour = "#D55E00" if ours else "#4A5B6C"
            axes.scatter(*point, color=colour, s=45, zorder=3)
            right, below = name in ("best", "fast"), name in ("fasttext", "fast", "skip-gram")
            axes.annotate(
                f"{title}\n{row['wall']:,.{int(ours)}f} s",
                point,
                xytext=(8 * right, -7 if below else 0 if right else 7),
                textcoords="offset points",
                ha="left" if right else "center",
                va="top" if below else "center" if right else "bottom",
                color=colour,
                size=9,
            )
    axes.set(xscale="log", xlabel="seconds to train on 17M tokens, two threads")
    axes.set(ylabel="mean of WordSim-353 and SimLex-999")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.16, 0.18)
    axes.grid(alpha=0.2)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
