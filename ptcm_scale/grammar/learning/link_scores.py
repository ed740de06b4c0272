"""How links are scored: the paper's mutual information, and our extensions of it."""

from typing import NamedTuple

import numpy as np

from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.parsing import Batch, LinkScores, Parser, spans
from ptcm_scale.grammar.settings import LONGEST_SENTENCE
from ptcm_scale.runtime import Pool, Run

FUNCTION_WORDS = 150
_DISTANCES = np.arange(LONGEST_SENTENCE, dtype=np.float64)
_UNSEEN = -10.0  # the MI of a pair that never occurred
_GAPS = 4  # distances that re-estimation tells apart
_REACH = 3  # beyond this distance a recipe leaves MI out, which halves the time and costs no links
_HABIT_WEIGHT = 0.15
_SAMPLED_SPANS = 24


class Recipe(NamedTuple):
    """Weights, beside one on minus log2 of the distance. Each triple weighs a class's `traits_of`."""

    information: float
    pause: float
    rightward: float
    head_on_left: tuple[float, ...]
    head_on_right: tuple[float, ...]
    dependent_on_right: tuple[float, ...]
    root: tuple[float, ...]


# Tuned on the first half of UD English EWT's development set, each for its convention.
RECIPES = {
    "content": Recipe(0.125, 2.25, -0.75, (-2, 0, 0), (-3, -0.5, 0.5), (0, -1, 0.25), (0, 0, 0)),
    "function": Recipe(0.375, 1.5, -0.5, (-1, 0, 0), (-2, 0.25, 0.75), (1, -0.5, 0), (4, 0, 0.25)),
}


def traits_of(groups: np.ndarray, corpus: Corpus) -> np.ndarray:
    """For each class: the share of its tokens that are function words; and, in bits below chance, how
    seldom a pause follows it, and how seldom one precedes it. A pause is punctuation or a sentence's edge.
    """
    lexis = corpus.lexis
    counts, nothing = lexis.counts * ~lexis.silent, np.zeros(lexis.size)
    tokens = np.bincount(groups, counts) + 1
    traits = [np.bincount(groups, counts * (lexis.real & (np.cumsum(lexis.real) <= FUNCTION_WORDS))) / tokens]
    for pauses in (np.r_[nothing, lexis.silent, 0, 1], np.r_[lexis.silent, nothing, 1, 0]):
        paused = np.bincount(groups, corpus.neighbours.matrix @ pauses * ~lexis.silent)
        chance = (paused.sum() + 1) / tokens.sum()
        traits.append(np.minimum(-np.log2((paused + chance) / tokens / chance), 4))
    return np.column_stack(traits)


def from_recipe(recipe: Recipe, groups: np.ndarray, traits: np.ndarray) -> LinkScores:
    by_group = np.zeros((len(traits), len(traits), 2, _GAPS))
    by_group[:, :, 0] += (traits @ recipe.head_on_right)[:, None, None]
    by_group[:, :, 1] += (traits @ recipe.head_on_left)[:, None, None] + recipe.rightward
    by_group[:, :, 1] += (traits @ recipe.dependent_on_right)[None, :, None]
    weights = np.array([recipe.information, 0, _REACH, recipe.pause], np.float64)
    return LinkScores(weights, groups, by_group, -np.log2(np.maximum(_DISTANCES, 1)), traits @ recipe.root)


def named(name: str, groups: np.ndarray, corpus: Corpus) -> LinkScores:
    """A recipe; or eq. 6 alone; or that less the distance, as section 5.3 suggests."""
    if name in RECIPES:
        return from_recipe(RECIPES[name], groups, traits_of(groups, corpus))
    floor, by_distance = (_UNSEEN, 0 * _DISTANCES) if name == "mi" else (0, -_DISTANCES)
    weights, number = np.array([1, floor, LONGEST_SENTENCE, 0], np.float64), int(groups.max()) + 1
    return LinkScores(weights, groups, np.zeros((number, number, 2, _GAPS)), by_distance, np.zeros(number))


def _habits(parser: Parser, sample: list[Batch], pool: Pool) -> np.ndarray:
    """From the parses: log2 p(the dependent's class | the head's class, side, distance), over chance."""
    shape = parser.links.by_group.shape

    def links_in(batch: Batch) -> np.ndarray:
        steps, groups = parser.heads(batch).astype(np.int64), parser.links.groups[batch.words]
        linked = np.flatnonzero(steps)
        steps = steps[linked]
        cells = (groups[linked + steps], groups[linked], steps < 0, np.minimum(abs(steps), _GAPS) - 1)
        return np.bincount(np.ravel_multi_index(cells, shape), minlength=np.prod(shape))

    links = sum(pool.map(links_in, sample), np.zeros(np.prod(shape))).reshape(shape)
    heads, dependents = links.sum((1, 2, 3)) + 1, links.sum((0, 2, 3)) + 1
    shares = (heads / heads.sum(), dependents / dependents.sum())
    expected = np.einsum("h,d,sg->hdsg", *shares, links.sum((0, 1)))
    return np.log2((links + 1 + 0.05 * expected) / (1 + expected))


def re_estimated(start: LinkScores, rounds: int, corpus: Corpus, run: Run) -> LinkScores:
    """Each round parses a sample of the text, and favours the kinds of link that it found."""
    parts, links = list(spans(corpus.stream)), start
    parts = parts[:: -(-len(parts) // _SAMPLED_SPANS)] if rounds else []
    sample = [Batch.of(corpus.stream[part], corpus.lexis.silent) for part in parts]
    for _ in run.progress.track("links", range(rounds), rounds):
        habits = _habits(Parser(corpus.pairs, links), sample, run.pool)
        links = start._replace(by_group=start.by_group + _HABIT_WEIGHT * habits)
    return links
