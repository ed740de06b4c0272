"""Simulate learners of an artificial language, and fit rho and phi to people's data."""

import itertools
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from ptcm_scale.analysis.paper.learners import LearnerState, accumulators, analytic
from ptcm_scale.corpora import sample_bigrams
from ptcm_scale.errors import PtcmError, fraction, refuse, whole
from ptcm_scale.kernels import RESET_ID
from ptcm_scale.linalg import summing_to_one
from ptcm_scale.runtime import running
from ptcm_scale.settings import one_of
from ptcm_scale.tables import Table

Sentences = Iterable[str | Sequence[str]]
Language = tuple[Sequence[str], ArrayLike] | Sentences | Callable[[np.random.Generator], Sentences]

_MAX_WORDS, _MAX_ROWS = 1000, 10**7
_MEASURES = {"last": LearnerState.last, "mean": LearnerState.mean, "distance": LearnerState.distance}
_ONLINE = {"ptcm": True, "ptcm-a": False}


class Trial(NamedTuple):
    rho: float
    phi: float
    tokens: int
    learner: int
    item: str
    value: float


class Fit(NamedTuple):
    rho: float
    phi: float
    tokens: int
    r_squared: float
    slope: float
    intercept: float


def _words(sentence: str | Sequence[str]) -> list[str]:
    words = sentence.split() if isinstance(sentence, str) else sentence
    if not isinstance(words, Iterable) or not all(isinstance(word, str) for word in words):
        refuse("a sentence", sentence, "a string or a list of words")
    return list(words)


def _listed(values: object) -> list[object]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(dict.fromkeys(values))
    return [values]


def _exposure(language: Language, length: int | None) -> Callable[[np.random.Generator], Sentences]:
    if callable(language):
        return language
    parts = [language] if isinstance(language, str) else list(language)
    if len(parts) != 2 or np.asarray(parts[1]).dtype.kind not in "fiu":
        return lambda _: cast(Sentences, parts)
    if length is None:
        raise PtcmError("tokens must say how much of a bigram language each learner hears")
    words, transitions = cast(tuple[Sequence[str], ArrayLike], parts)
    return lambda random: [sample_bigrams(words, transitions, length, seed=int(random.integers(1 << 62)))]


def _stream(heard: Sentences, items: list[list[str]]) -> tuple[np.ndarray, dict[str, int]]:
    sentences = list(map(_words, [heard] if isinstance(heard, str) else heard))
    index = {word: i for i, word in enumerate(dict.fromkeys(itertools.chain(*sentences, *items)))}
    if len(index) > _MAX_WORDS:
        raise PtcmError(f"language has {len(index):,} words, and may have {_MAX_WORDS:,}: use train for more")
    if max(map(len, sentences), default=0) < 2:
        raise PtcmError("language has no sentence of two words or more: a list holds sentences, not words")
    ids = [i for words in sentences for i in (*map(index.__getitem__, words), RESET_ID)]
    return np.array(ids, np.int32), index


def simulate(
    language: Language,
    items: Sentences,
    *,
    rho: float | Iterable[float] = 0.0,
    phi: float | Iterable[float] = 0.0,
    tokens: int | Iterable[int] | None = None,
    measure: str = "last",
    learners: int = 100,
    method: str = "ptcm",
    seed: int = 0,
    threads: int | None = None,
    progress: bool = True,
) -> Table[Trial]:
    """Train exact learners at each rho and phi, and test them: rows (rho, phi, tokens, learner, item, value).

    Parameters
    ----------
    language : (words, transitions), list of sentences, or callable
        A bigram language as for `sample_bigrams`; or what every learner hears; or a function from a NumPy
        random generator to what one learner hears. Context starts afresh in each sentence.
    items : list of sentences
        The test items. A sentence is a list of words, or a string with spaces between them.
    rho, phi : float or list of float
        The grid. A learner hears the same text at each of its points.
    tokens : int or list of int, optional
        Test after so many tokens. By default at the end, and the table has the texts' mean length.
    measure : {"last", "mean", "distance"}
        The probability of an item's last word; or its mean over all words but the first; or the distance
        between two words' columns of S.
    learners : int
        How many.
    method : {"ptcm", "ptcm-a"}
        The paper's online or analytic model.
    seed : int
        Seeds the text that each learner hears.
    threads, progress
        As for `train`.

    Examples
    --------
    >>> simulate(["a b", "a c"], ["a b"], learners=1)
    [Trial(rho=0.0, phi=0.0, tokens=4, learner=0, item='a b', value=0.5)]
    """
    measured = _MEASURES[str(one_of(_MEASURES)("measure", measure))]
    online = _ONLINE[str(one_of(_ONLINE)("method", method))]
    grid = [(fraction("rho", r), fraction("phi", p)) for r in _listed(rho) for p in _listed(phi)]
    lengths = [] if tokens is None else sorted(whole("tokens", n, 2, 10**9) for n in _listed(tokens))
    test_items = list(map(_words, [items] if isinstance(items, str) else items))
    for item in test_items:
        if len(item) < 2 or (measure == "distance" and len(item) > 2):
            refuse("an item", " ".join(item), "two words" + " or more" * (measure != "distance"))
    rows = len(grid) * len(test_items) * max(1, len(lengths)) * whole("learners", learners)
    if not 0 < rows <= _MAX_ROWS:
        raise PtcmError(f"the table may have 1 to {_MAX_ROWS:,} rows, not {rows:,}")
    hear = _exposure(language, max(lengths, default=None))
    seed = whole("seed", seed, 0)
    heard_words: set[str] = set()

    def trials(task: tuple[int, tuple[np.ndarray, dict[str, int]]]) -> list[Trial]:
        (learner, (ids, index)), found = task, []
        ends, words = np.flatnonzero(ids >= 0) + 1, list(index)
        heard_words.update(words[: ids.max() + 1])
        if max(own := lengths or [len(ends)]) > len(ends):
            raise PtcmError(f"tokens goes up to {max(own):,}, but a learner hears only {len(ends):,}")
        for r, p in grid:
            states = accumulators(ids, len(index), r, p * online, ends[np.array(own) - 1].tolist())
            for length, m_bar, s_bar in zip(own, *states, strict=True):
                m, s = summing_to_one(m_bar), summing_to_one(s_bar, 0)
                state = LearnerState(*((m, s) if online else analytic(m, p)), m_bar.sum(1), r, p)
                for item in test_items:
                    value = measured(state, [index[word] for word in item])
                    found.append(Trial(r, p, length, learner, " ".join(item), value))
        return found

    streams = (
        _stream(hear(np.random.default_rng([seed, learner])), test_items) for learner in range(learners)
    )
    with running(threads, bars=progress) as run:
        by_learner = run.progress.track("simulate", run.pool.map(trials, enumerate(streams)), learners)
        table = list(itertools.chain(*by_learner))
        if unheard := sorted({word for item in test_items for word in item} - heard_words):
            run.progress.note(f"no learner heard these words of the items: {', '.join(unheard[:10])}")
    if not lengths and len({row.tokens for row in table}) > 1:  # one cell for all learners
        usual = round(float(np.mean([row.tokens for row in table])))
        table = [row._replace(tokens=usual) for row in table]
    return Table(table, Trial._fields)


def fit_learners(table: Iterable[Trial], scores: Mapping[str, float]) -> Table[Fit]:
    """How well each point of a grid explains people's scores, the best first.

    Scores are regressed on the learners' means: rows (rho, phi, tokens, r_squared, slope, intercept).

    Parameters
    ----------
    table : list or DataFrame
        The result of `simulate`.
    scores : dict or Series
        For three items or more, a rating, an accuracy or a response time.

    Examples
    --------
    >>> table = simulate(["a b c", "a b d"], ["a b", "a c", "b c"], rho=[0, 0.5], learners=1)
    >>> fit_learners(table, {"a b": 7, "a c": 1, "b c": 4})[0].rho
    0.0
    """
    if hasattr(table, "itertuples"):
        table = table[list(Trial._fields)].itertuples(index=False)  # type: ignore[index]
    values: dict[tuple[float, float, int], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in table:
        values[row.rho, row.phi, row.tokens][row.item].append(row.value)
    given = {" ".join(_words(item)): score for item, score in scores.items()}
    if len(given) < len(scores):
        raise PtcmError("scores has an item twice: take each item's mean first")
    for item, score in given.items():
        if not isinstance(score, numbers.Real) or not np.isfinite(float(score)):
            refuse(f"the score of {item!r}", score, "a finite number")
        if not values or any(item not in point for point in values.values()):
            raise PtcmError(f"scores has the item {item!r}, which was not simulated")
    if len(given) < 3 or not np.ptp(y := np.array(list(given.values()), float)):
        raise PtcmError("scores needs three items or more, and not all alike")
    fits = []
    for point, by_item in values.items():
        x = np.array([np.mean(by_item[item]) for item in given])
        slope = float(np.cov(x, y, bias=True)[0, 1] / x.var()) if np.ptp(x) > 1e-12 else 0.0
        r_squared = float(slope**2 * x.var() / y.var())
        fits.append(Fit(*point, r_squared, slope, float(y.mean() - slope * x.mean())))
    return Table(sorted(fits, key=lambda fit: -fit.r_squared), Fit._fields)
