"""The last step of `ptcm-mi`: what spelling adds to the vectors.

Spelling alone would fill neighbour lists with look-alikes (bread, breadth). So a pair of possible forms
counts only as far as contexts agree: its own, and those of all the pairs with its rule. A word then leans
on its other forms, and takes the step that its rules take on average (walk to walked, as jump to jumped).
Both fade as its own evidence grows.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg import CsrRows, offsets_of, products, unit
from ptcm_scale.methods.mi.word_forms import WordForms
from ptcm_scale.runtime import Pool, slices


class _Pull(NamedTuple):
    weight: float  # for a word that was never seen, times the `spelling` setting
    fading: int  # the count at which its square has halved

    def on(self, counts: np.ndarray, spelling: float) -> np.ndarray:
        return (spelling * self.weight * np.sqrt(self.fading / (self.fading + counts))).astype(np.float32)


_FORMS, _STEPS, _CHARACTERS = _Pull(1.6, 70), _Pull(4.6, 600), _Pull(0.9, 100)
_DOUBTFUL, _CERTAIN = 0.02, 0.13  # cosines between which a look-alike comes to count as a form
_SHRINKAGE = 5  # imagined zeros in each mean over a rule or a character, so that a rare one counts for little
_SURE = 50  # a word of this count has half a say in what its characters mean
_COMMON, _COMMON_SHRINKAGE = 20_000, 30  # the same for the words whose mean direction is taken out


def centre(vectors: np.ndarray, pool: Pool) -> None:
    """Make unit vectors of them, with what all words share taken out."""
    common = vectors[:_COMMON]
    total = sum(pool.map(lambda rows: unit(common[rows]).sum(0), products.dense_slices(common)))
    mean = np.asarray(total / (len(common) + _COMMON_SHRINKAGE), np.float32)
    pool.each(lambda rows: kernels.word_forms.centre(vectors[rows], mean), products.dense_slices(vectors))


def _matrix(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, size: int) -> CsrRows:
    order = np.sort(rows.astype(np.int64) << 32 | np.arange(len(rows))) & 0xFFFFFFFF
    return CsrRows(
        offsets_of(np.bincount(rows, minlength=size)), columns[order], values[order].astype(np.float32)
    )


def _product(matrix: CsrRows, dense: np.ndarray, pool: Pool) -> np.ndarray:
    out = np.zeros((matrix.size, dense.shape[1]), np.float32)
    pool.each(
        lambda rows: kernels.word_forms.add_rows(*matrix.block(rows), dense, out[rows]),
        matrix.slices(1 << 16),
    )
    return out


def _trust(vectors: np.ndarray, forms: WordForms, pool: Pool) -> np.ndarray:
    """From 0 to 1, for each pair."""
    cosines = np.empty(len(forms.rules), np.float32)
    pool.each(
        lambda part: kernels.word_forms.dots(vectors, forms.first[part], forms.second[part], cosines[part]),
        slices(len(cosines), 1 << 15),
    )
    sizes = np.bincount(forms.rules)
    typical, sure = np.array([np.bincount(forms.rules, cosines), sizes]) / (sizes + _SHRINKAGE)
    agreement = (cosines + typical[forms.rules]) / 2
    return np.clip((agreement - _DOUBTFUL) / (_CERTAIN - _DOUBTFUL), 0, 1) * sure[forms.rules]


class _Kin(NamedTuple):
    """Each word's (row's) other forms, and the mean of the steps that lead from them to it."""

    forms: CsrRows
    rules: CsrRows
    steps: np.ndarray  # of each rule, from second words to first ones
    evidence: np.ndarray  # each word's total trust

    @classmethod
    def of(cls, vectors: np.ndarray, forms: WordForms, pool: Pool) -> Self:
        trust, size = _trust(vectors, forms, pool), len(vectors)
        first, second, rules, trust = (part[trust > 0] for part in (*forms[:3], trust))
        words, others, rules = np.r_[first, second], np.r_[second, first], np.r_[rules, rules]
        signed, trust = np.r_[trust, -trust], np.r_[trust, trust]
        totals, evidence = np.bincount(rules, trust) / 2 + _SHRINKAGE, np.bincount(words, trust, size)
        steps = _product(_matrix(rules, words, signed / totals[rules], len(totals)), vectors, pool)
        by_rule = _matrix(words, rules, signed / np.maximum(evidence, 1)[words], size)
        return cls(_matrix(words, others, trust, size), by_rule, steps, evidence)


def blending(
    vectors: np.ndarray, forms: WordForms, counts: np.ndarray, spelling: float, pool: Pool
) -> Callable[[slice], np.ndarray]:
    """A function that gives the blended unit vectors of a range of words. Any thread may call it."""
    kin, size = _Kin.of(vectors, forms, pool), len(vectors)
    words, characters = forms.character_words, forms.characters
    sharers = np.bincount(characters)
    sums = _product(
        _matrix(characters, words, counts[words] / (counts[words] + _SURE), len(sharers)), vectors, pool
    )
    shares = (sharers[characters] > 1) / np.sqrt(sharers[characters] + _SHRINKAGE)
    by_character = _matrix(words, characters, shares, size)
    own_shares = np.bincount(words, shares, size) * counts / (counts + _SURE)
    to_forms = _FORMS.on(counts, spelling) * np.minimum(kin.evidence, 1, dtype=np.float32)
    to_steps, to_characters = _STEPS.on(counts, spelling), _CHARACTERS.on(counts, spelling)

    def blend(rows: slice) -> np.ndarray:
        given = (tuple(kin.forms.block(rows)), to_forms[rows], tuple(kin.rules.block(rows)), to_steps[rows])
        block = np.empty_like(vectors[rows])
        kernels.word_forms.blend(vectors, rows.start, *given, kin.steps, block)
        if by_character.block(rows).entries:
            alike = -own_shares[rows, None].astype(np.float32) * vectors[rows]
            kernels.word_forms.add_rows(*by_character.block(rows), sums, alike)
            block[:] = unit(block + to_characters[rows, None] * unit(alike))
        return block

    return blend
