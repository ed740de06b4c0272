"""Which word people recall next in free recall, by models of English Wikipedia, beside skip-gram and LSA."""

import sys

import numpy as np
import pandas as pd
from psifr import fr

from bench import harness, scoreboard
from bench.harness import Bench, print_table
from bench.intervals import mean_with_interval
from bench.read_outs import lsa, model_of
from ptcm_scale.linalg import unit

Transition = tuple[
    int, int, int, list[int]
]  # the person; the word recalled, the next one, and the others left


def transitions(trials: pd.DataFrame) -> list[Transition]:
    """Between two correct recalls in a row, where there was a choice. `item_index` numbers the words."""
    found = []
    for (person, _), own in trials.sort_values("position").groupby(["subject", "list"]):
        studied, recalled = (own[own["trial_type"] == kind] for kind in ("study", "recall"))
        left, previous = dict(zip(studied["item"], studied["item_index"].astype(int), strict=True)), None
        for item in recalled["item"]:
            word = left.pop(item, None)  # an intrusion or a repeat breaks the chain
            if previous is not None and word is not None and left:
                found.append((person, previous, word, list(left.values())))
            previous = word
    return found


def percentile_ranks(scores: np.ndarray, steps: list[Transition]) -> pd.Series:
    """Each person's mean share of the other words left that score under the real one. Ties count half."""
    ranks = [
        (1 + np.sign(scores[previous, word] - scores[previous, others]).mean()) / 2
        for _, previous, word, others in steps
    ]
    return pd.Series(ranks).groupby([step[0] for step in steps]).mean()


def by_psifr(scores: np.ndarray, trials: pd.DataFrame) -> np.ndarray:
    merged = fr.merge_free_recall(trials.drop(columns="session", errors="ignore"), study_keys=["item_index"])
    return fr.distance_rank(merged, "item_index", -scores)["rank"].to_numpy()


def main() -> None:
    bench = Bench(harness.parser(__doc__).parse_args())
    models = {method: model_of(bench, method) for method in ("ptcm", "ptcm-a", "ptcm-mi")}
    trials = pd.read_csv(bench.data / "people/peers-free-recall.csv.xz", keep_default_na=False)
    trials["item"], studied = trials["item"].str.lower(), trials["trial_type"] == "study"
    unknown = studied & ~trials["item"].isin(models["ptcm"].words)
    trials = trials[~unknown.groupby([trials["subject"], trials["list"]]).transform("any")]
    pool = sorted(set(trials.loc[trials["trial_type"] == "study", "item"]))
    trials = trials.assign(item_index=fr.pool_index(trials["item"], pool))

    asked = [(method, measure) for method in ("ptcm", "ptcm-a") for measure in ("semantic", "association")]
    asked += [("ptcm-mi", "cosine"), ("ptcm-mi", "association")]
    scores = {f"{method}, {measure}": models[method].matrix(pool, measure) for method, measure in asked}
    whole, skip_gram = models["ptcm-mi"], scoreboard.peer_vectors(bench, "en", "skip-gram", pool, True)
    assert skip_gram is not None
    spaces = {
        "Skip-gram": skip_gram,
        "LSA": lsa(bench, whole.words)[[whole.key_to_index[word] for word in pool]],
    }
    scores |= {name: unit(vectors) @ unit(vectors).T for name, vectors in spaces.items()}

    steps = transitions(trials)
    ranks = {name: percentile_ranks(own, steps).to_numpy() for name, own in scores.items()}
    lists = len(trials.groupby(["subject", "list"]))
    title = f"{len(ranks['LSA'])} people, {lists:,} lists, {len(steps):,} transitions, {len(pool):,} words"
    rows = [
        [
            name,
            mean_with_interval(own, ".3f"),
            *(mean_with_interval(own - ranks[peer], "+.3f") * (name != peer) for peer in spaces),
        ]
        for name, own in ranks.items()
    ]
    print_table([title, "Percentile rank", "Less skip-gram's", "Less LSA's"], rows)
    for name in ("ptcm, semantic", "ptcm, association"):
        bench.target(
            f"{name}, distance from psifr",
            np.abs(by_psifr(scores[name], trials) - ranks[name]).max(),
            most=1e-9,
        )
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
