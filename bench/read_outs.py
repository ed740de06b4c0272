"""The read-outs of S on English Wikipedia: word similarity, and free association beside LSA and skip-gram."""

import csv
import sys
from pathlib import Path

import numpy as np

import ptcm_scale
from bench import harness, scoreboard
from bench.harness import Bench, print_table
from bench.judgements import HALVES, SIMILARITY, half_of, read_half
from ptcm_scale.analysis.evaluation.scoring import ScoredVectors, outcomes, spearman
from ptcm_scale.linalg import unit
from ptcm_scale.runtime import SERIAL

_METHODS = ("ptcm", "ptcm-a", "ptcm-mi")
_PASSAGE = 200  # tokens in a document of LSA
_COMMON, _SAMPLED = 1000, 32
_PRIORS = (0, 0.01, 0.02, 0.03, 0.04)  # weights of the log count, beside a peer's cosine


def model_of(bench: Bench, method: str) -> ptcm_scale.Model:
    """Kept in the work folder."""
    if not (path := bench.work / f"en.{method}").exists():
        scoreboard.trained(bench, "en", method=method).save(path)
    return ptcm_scale.load(path)


def first_associates(data: Path) -> tuple[dict[str, str], set[str]]:
    """Each cue's commonest response, and all the words of the norms."""
    rows = []
    for path in sorted(data.glob("judgements/en/Cue_Target_Pairs.*")):
        lines = csv.reader(path.read_text("latin-1").lower().splitlines(), skipinitialspace=True)
        rows += [(float(row[5]), row[0], row[1]) for row in lines if len(row) > 5 and row[0] != "cue"]
    return {cue: target for _, cue, target in sorted(rows)}, {word for row in rows for word in row[1:]}


def lsa(bench: Bench, words: list[str]) -> np.ndarray:
    """Log-entropy weights, and U times sigma at 300 dimensions (Landauer and Dumais 1997)."""
    from scipy.sparse import csr_matrix
    from sklearn.utils.extmath import randomized_svd

    if not (path := bench.work / "en.lsa.npy").exists():
        index = {word: i for i, word in enumerate(words)}
        with scoreboard.tokens_of(bench, "en").open(encoding="utf-8") as lines:
            ids = np.fromiter(
                (index[word] for line in lines for word in line.split() if word in index), np.int32
            )
        counts = csr_matrix((np.ones(len(ids), np.float32), (ids, np.arange(len(ids)) // _PASSAGE)))
        rows = np.repeat(np.arange(len(words)), np.diff(counts.indptr))
        shares = counts.data / np.bincount(ids)[rows]
        weights = 1 + np.bincount(rows, shares * np.log(shares)) / np.log(counts.shape[1])
        counts.data = (np.log1p(counts.data) * weights[rows]).astype(np.float32)
        left, sigma, _ = randomized_svd(counts, 300, n_iter=4, random_state=0)
        np.save(path, left * sigma)
    return np.load(path)


def ranks(scores: np.ndarray, cues: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The median rank of the first associate, and how often it comes first. Ties count against it."""
    scores, rows = scores.copy(), np.arange(len(cues))
    scores[rows, cues] = -np.inf
    found = (scores >= scores[rows, targets][:, None]).sum(1)
    return float(np.median(found)), float(np.mean(found == 1))


def _association(bench: Bench, models: dict[str, ptcm_scale.Model], half: str) -> None:
    (first, normed), whole = first_associates(bench.data), models["ptcm-mi"]
    words = [word for word in models["ptcm"].words if word in normed]
    place = {word: i for i, word in enumerate(words)}
    everywhere = [whole.key_to_index[word] for word in words]
    covered = [pair for pair in first.items() if place.keys() >= set(pair)]
    items = {
        h: np.array([[place[w] for w in pair] for pair in covered if half_of(pair[:1]) == h]).T
        for h in HALVES
    }
    cues, targets = items[half]
    asked = [words[cue] for cue in cues for _ in words], words * len(cues)
    ours = {
        name: ranks(model.similarity(*asked, measure="association").reshape(len(cues), -1), cues, targets)
        for name, model in models.items()
    }
    trains = {"skip-gram": True, "tuned": False}  # the tuned one takes an hour, and is scored if it is there
    spaces = {peer: scoreboard.peer_vectors(bench, "en", peer, words, trains[peer]) for peer in trains}
    spaces["LSA"], peers, helped = lsa(bench, whole.words)[everywhere], {}, {}
    for name, vectors in ((name, unit(vectors)) for name, vectors in spaces.items() if vectors is not None):

        def scored(prior: float, half: str, vectors: np.ndarray = vectors) -> tuple[float, float]:
            return ranks(
                vectors[items[half][0]] @ vectors.T + prior * np.log(whole.counts[everywhere]), *items[half]
            )

        peers[name] = scored(0, half)
        helped[f"{name}, with a frequency prior"] = scored(
            min(_PRIORS, key=lambda p: scored(p, HALVES[0])[0]), half
        )
    rows = [[name, f"{rank:g}", share] for name, (rank, share) in (ours | peers | helped).items()]
    print_table([f"{len(cues):,} cues, {len(words):,} candidates", "Median rank", "First"], rows)
    (rank, share), theirs = min(ours.values()), np.array(list(peers.values()))
    bench.target("of LSA and skip-gram, scored", len(peers.keys() & {"LSA", "skip-gram"}), 2)
    bench.target("median rank of the default model", ours["ptcm-mi"][0], most=29)
    bench.target("median rank, under the best peer's", rank, most=theirs[:, 0].min() - 0.5)
    bench.target("share first, over the best peer's", share, theirs[:, 1].max() + 1e-4)


def _shared(model: ptcm_scale.Model, measure: str) -> float:
    """How many of their top ten two common words have in common."""
    cues = np.random.default_rng(0).choice(model.words[:_COMMON], _SAMPLED, replace=False).tolist()
    scores = model.similarity(
        [c for c in cues for _ in model.words], model.words * len(cues), measure=measure
    )
    tops = [set(np.argsort(-row)[:10]) for row in scores.reshape(len(cues), -1)]
    return float(np.mean([len(a & b) for i, a in enumerate(tops) for b in tops[:i]]))


def _similarity(bench: Bench, models: dict[str, ptcm_scale.Model], half: str) -> None:
    sets = {
        name: read_half(bench.data / SIMILARITY["en"][name], half) for name in ("WordSim", "MEN", "SimLex")
    }
    found = {}
    for method in _METHODS[:2]:
        for measure in ("s", "mi", "semantic"):
            space = ScoredVectors(
                models[method].words, models[method].vectors, model=models[method], measure=measure
            )
            found[method, measure] = {
                name: spearman(outcomes(space, pairs, SERIAL)) for name, pairs in sets.items()
            }
    print_table(["Method", "Measure", *sets], [[*key, *row.values()] for key, row in found.items()])
    for name in ("WordSim", "MEN"):
        bench.target(f"ptcm-a, {name}", analytic := found["ptcm-a", "semantic"][name], 0.6)
        bench.target(f"ptcm, {name}", found["ptcm", "semantic"][name], analytic - 0.03)
    for method in _METHODS[:2]:
        bench.target(f"{method}, shared associates", _shared(models[method], "association"), most=1)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument(
        "--tuning", action="store_true", help="score the halves that settings may be chosen on"
    )
    arguments = parser.parse_args()
    bench, half = Bench(arguments), HALVES[not arguments.tuning]
    models = {method: model_of(bench, method) for method in _METHODS}
    _similarity(bench, models, half)
    _association(bench, models, half)
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
