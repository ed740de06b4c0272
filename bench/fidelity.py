"""How close the paper's methods stay to the dense equations on real text."""

import hashlib
import sys
from pathlib import Path

import numpy as np

import ptcm_scale
from bench import harness
from bench.harness import SMALL_BYTES, Bench, print_table
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer
from ptcm_scale.linalg import one_hot
from tests import dense
from tests.samples import zipf_tokens

_PAPER: harness.Result = {"rho": 0.7, "phi": 0.4, "tail": 0.0, "min_count": 1, "stopwords": "none", "dim": 10}
_KEEPS = (None, 64, 16)


def _commonest(corpus: Path, size: int, length: int, skipped: int) -> list[str]:
    """The first tokens of the corpus that are among its commonest words."""
    words = set(ptcm_scale.count(corpus, max_vocab=size, stopwords=f"top:{skipped}").words)
    return [token for token in Tokenizer().records(corpus.read_text()[: 50 * length])[0] if token in words][
        :length
    ]


def _error(ours: np.ndarray, theirs: np.ndarray, axis: int) -> float:
    return float(np.abs(ours - theirs).sum(axis).mean())


def _analytic(bench: Bench) -> None:
    for stopwords in ("none", "top:100"):
        model = ptcm_scale.train(
            bench.corpus(0, SMALL_BYTES), method="ptcm-a", max_vocab=2000, stopwords=stopwords
        )
        (m, s), identity = dense.analytic(model.M0.toarray(), 0.4), np.eye(2000)
        bench.target(
            f"ptcm-a, stopwords {stopwords}, error of M", _error(model.M @ identity, m, 1), most=0.005
        )
        bench.target(
            f"ptcm-a, stopwords {stopwords}, error of S", _error(model.S @ identity, s, 0), most=0.005
        )


def _errors(model: ptcm_scale.Model, m: np.ndarray, s: np.ndarray) -> tuple[float, float]:
    identity = np.eye(len(m))
    return _error(model.M @ identity, m, 1), _error(model.S @ identity, s, 0)


def _by_the_equations(bench: Bench, tokens: list[str], words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """M and S. They are kept in the work folder, since a long text takes minutes."""
    path = bench.work / f"dense-{hashlib.sha256(' '.join(tokens).encode()).hexdigest()[:12]}.npy"
    if not path.exists():
        m_bar, s_bar = dense.online([tokens], words, 0.7, 0.4, dtype=np.float32)
        np.save(path, [dense.by_rows(m_bar), dense.by_columns(s_bar)])
    m, s = np.load(path)
    return m, s


def _online(bench: Bench) -> None:
    english, wikipedia = (bench.corpus(0, SMALL_BYTES, file) for file in ("english.txt", "wikipedia/en.txt"))
    texts = {
        "Benchmark corpus": _commonest(english, 2000, 40_000, 100),
        "English Wikipedia": _commonest(wikipedia, 2000, 40_000, 100),
        "The same, ten times as long": _commonest(wikipedia, 2000, 400_000, 100),
        "Twelve topics": zipf_tokens(40_000, 2000),
    }
    rows = []
    for number, (title, tokens) in enumerate(texts.items()):
        models = [ptcm_scale.train([tokens], method="ptcm", keep=keep, **_PAPER) for keep in _KEEPS]
        m, s = _by_the_equations(bench, tokens, models[0].words)
        found = [_errors(model, m, s) for model in models]
        # The best that one shared vector can do is the median of the true columns.
        background = _error(np.median(s, axis=1, keepdims=True), s, 0)
        rows.append([title, len(m), *(f"{a:.3f} / {b:.3f}" for a, b in found), background])
        if number < 2:
            for name, error, most in zip("MS", found[0], (0.02, 0.06), strict=True):
                bench.target(f"ptcm, {title}, error of {name}", error, most=most)
            _updated(bench, title, tokens, found)
    print_table(["Text", "Words", *(f"M / S, keep {keep}" for keep in _KEEPS), "S, one background"], rows)


def _updated(bench: Bench, title: str, tokens: list[str], errors: list[tuple[float, float]]) -> None:
    """An update with the last 1% is as close to one run as that run is to the equations."""
    parts = [tokens[: len(tokens) * 100 // 101], tokens[len(tokens) * 100 // 101 :]]
    for keep, own in zip(_KEEPS, errors, strict=True):
        whole, first = (
            ptcm_scale.train(text, method="ptcm", keep=keep, **_PAPER) for text in (parts, parts[:1])
        )
        identity = np.eye(len(whole))
        found = _errors(first.update(parts[1:]), whole.M @ identity, whole.S @ identity)
        for name, distance, most in zip("MS", found, own, strict=True):
            bench.target(f"ptcm, {title}, keep {keep}, updated {name} from one run's", distance, most=most)


def _large_vocabulary(bench: Bench) -> None:
    """The dense equations are out of reach, so very short blocks stand in for them, on some of the words."""
    corpus = bench.corpus(0, SMALL_BYTES, "wikipedia/en.txt")

    def sampled(keep: int | None) -> tuple[np.ndarray, np.ndarray, str]:
        model = ptcm_scale.train(corpus, method="ptcm", keep=keep, dim=10)
        cues = one_hot(len(model), np.linspace(0, len(model) - 1, 64).astype(int), np.float32)
        return model.M.T @ cues, model.S @ cues, f"{len(model):,} words, keep {model.info()['keep']}"

    m, s, finest = sampled(1024)
    rows = [[title, _error(a, m, 0), _error(b, s, 0)] for a, b, title in map(sampled, (None, 16, 256))]
    print_table([f"Distance from {finest}", "M", "S"], rows)


if __name__ == "__main__":
    _online(run := Bench(harness.parser(__doc__).parse_args()))
    _large_vocabulary(run)
    _analytic(run)
    sys.exit(run.missed > 0)
