"""What each choice in `ptcm-mi` is worth at both corpus sizes, and how well explanations fit the scores."""

from typing import Any

import numpy as np

import ptcm_scale
from bench import harness
from bench.harness import SMALL_BYTES, Bench, print_table
from ptcm_scale.analysis.evaluation.datasets import read_dataset
from ptcm_scale.analysis.evaluation.scoring import spearman
from ptcm_scale.linalg.scaling import unit
from ptcm_scale.methods.mi.method import weighted_row

_CHOICES: dict[str, dict[str, Any]] = {
    "defaults": {},
    "`--spelling 0`": {"spelling": 0.0},
    "`--phi 0`": {"phi": 0.0},
    "`--phi 0.4`": {"phi": 0.4},
    "`--rho 0.5,0.9 --tail 0.15`": {"rho": (0.5, 0.9), "tail": 0.15},
    "`--word-rho frequency`": {"word_rho": "frequency"},
}


def _explained(bench: Bench, model: ptcm_scale.Model) -> None:
    pairs = [
        pair
        for name in ("wordsim353.tsv", "simlex999.txt")
        for pair in read_dataset(str(bench.data / name)).items
        if all(word in model for word in pair)
    ]
    rows = []
    for pair in pairs:
        first, second = (unit(weighted_row(model._fitted, model._lookup.id(word)).ravel()) for word in pair)
        terms = np.sort(first * second)
        rows.append((model.similarity(*pair), terms.sum(), terms[-10:].sum() / max(terms.sum(), 1e-12)))
    table = np.array(rows)
    print(
        f"explain, on {len(pairs):,} rated pairs: Spearman {spearman(table[:, :2]):.2f} between the score and"
    )
    print(f"the cosine of the weighted rows; ten contexts hold {np.median(table[:, 2]):.0%} (median)")


def measure(bench: Bench) -> None:
    rows = []
    for name, settings in _CHOICES.items():
        cells = [name]
        for stop in (SMALL_BYTES, None):
            model = ptcm_scale.train(bench.corpus(0, stop), threads=bench.threads, **settings)
            model.save(bench.work / "choice", slim=True)
            cells.append(" / ".join(f"{score:.3f}" for score in bench.scores(bench.work / "choice").values()))
        rows.append(cells)
        if not settings:
            _explained(bench, model)
    print_table(["WordSim-353 / SimLex-999 / analogies", "2M tokens", "17M tokens"], rows)


if __name__ == "__main__":
    measure(Bench(harness.parser(__doc__).parse_args()))
