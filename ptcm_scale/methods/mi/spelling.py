"""The last step of `ptcm-mi`: blend each vector with those of the word's other forms.

Spelling alone would fill neighbour lists with look-alikes (bread, breadth). So a pair of possible forms
counts only as far as its vectors agree, and those of all pairs with the same affix rule. A word's vector then
moves towards its other forms, and by the mean offset of their rules (walk to walked, as jump to jumped). Both
effects fade as the word's count grows.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg import CsrRows, offsets_of, products, unit
from ptcm_scale.methods.mi.word_forms import WordForms
from ptcm_scale.runtime import Pool, slices


class _FadingWeight(NamedTuple):
    weight: float  # for a word that was never seen, times the `spelling` setting
    half_count: int  # the count at which its square has halved

    def on(self, counts: np.ndarray, spelling: float) -> np.ndarray:
        fading = np.sqrt(self.half_count / (self.half_count + counts))
        return (spelling * self.weight * fading).astype(np.float32)


_FORM_WEIGHT, _OFFSET_WEIGHT, _CHARACTER_WEIGHT = (
    _FadingWeight(1.6, 70),
    _FadingWeight(4.6, 600),
    _FadingWeight(0.9, 100),
)
_NO_TRUST_COSINE, _FULL_TRUST_COSINE = 0.02, 0.13  # between these, a look-alike becomes a form
_SHRINKAGE = 5  # imagined zeros in each mean over a rule or a character, so that a rare one counts for little
_HALF_WEIGHT_COUNT = 50  # a word of this count has half weight in its characters' vectors
_MEAN_WORDS, _MEAN_SHRINKAGE = 20_000, 30  # for the mean direction that `centre` subtracts


def centre(vectors: np.ndarray, pool: Pool) -> None:
    """Normalise the vectors in place, and subtract the direction that all words share."""
    common = vectors[:_MEAN_WORDS]
    total = sum(pool.map(lambda rows: unit(common[rows]).sum(0), products.dense_slices(common)))
    mean = np.asarray(total / (len(common) + _MEAN_SHRINKAGE), np.float32)
    pool.each(lambda rows: kernels.word_forms.centre(vectors[rows], mean), products.dense_slices(vectors))


def _matrix(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, size: int) -> CsrRows:
    order = np.sort(rows.astype(np.int64) << 32 | np.arange(len(rows))) & 0xFFFFFFFF
    indptr = offsets_of(np.bincount(rows, minlength=size))
    return CsrRows(indptr, columns[order], values[order].astype(np.float32))


def _product(matrix: CsrRows, dense: np.ndarray, pool: Pool) -> np.ndarray:
    out = np.zeros((matrix.size, dense.shape[1]), np.float32)
    spans = matrix.slices(1 << 16)
    pool.each(lambda rows: kernels.word_forms.add_rows(*matrix.block(rows), dense, out[rows]), spans)
    return out


def _trust(vectors: np.ndarray, forms: WordForms, pool: Pool) -> np.ndarray:
    """The confidence, from 0 to 1, that each pair are forms of one word."""
    cosines = np.empty(len(forms.rules), np.float32)
    spans = slices(len(cosines), 1 << 15)
    first, second = forms.first, forms.second
    pool.each(lambda at: kernels.word_forms.dots(vectors, first[at], second[at], cosines[at]), spans)
    sizes = np.bincount(forms.rules)
    typical, sure = np.array([np.bincount(forms.rules, cosines), sizes]) / (sizes + _SHRINKAGE)
    agreement = (cosines + typical[forms.rules]) / 2
    trust = (agreement - _NO_TRUST_COSINE) / (_FULL_TRUST_COSINE - _NO_TRUST_COSINE)
    return np.clip(trust, 0, 1) * sure[forms.rules]


class _RelatedForms(NamedTuple):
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
    related, size = _RelatedForms.of(vectors, forms, pool), len(vectors)
    words, characters = forms.character_words, forms.characters
    sharers = np.bincount(characters)
    reliability = counts[words] / (counts[words] + _HALF_WEIGHT_COUNT)
    sums = _product(_matrix(characters, words, reliability, len(sharers)), vectors, pool)
    shares = (sharers[characters] > 1) / np.sqrt(sharers[characters] + _SHRINKAGE)
    by_character = _matrix(words, characters, shares, size)
    own_shares = np.bincount(words, shares, size) * counts / (counts + _HALF_WEIGHT_COUNT)
    to_forms = _FORM_WEIGHT.on(counts, spelling) * np.minimum(related.evidence, 1, dtype=np.float32)
    to_steps, to_characters = _OFFSET_WEIGHT.on(counts, spelling), _CHARACTER_WEIGHT.on(counts, spelling)

    def blend(rows: slice) -> np.ndarray:
        form_terms = (tuple(related.forms.block(rows)), to_forms[rows])
        rule_terms = (tuple(related.rules.block(rows)), to_steps[rows])
        block = np.empty_like(vectors[rows])
        kernels.word_forms.blend(vectors, rows.start, *form_terms, *rule_terms, related.steps, block)
        if by_character.block(rows).entries:
            alike = -own_shares[rows, None].astype(np.float32) * vectors[rows]
            kernels.word_forms.add_rows(*by_character.block(rows), sums, alike)
            block[:] = unit(block + to_characters[rows, None] * unit(alike))
        return block

    return blend
