"""The last step of `ptcm-mi`: blend each vector with those of the word's other forms.

Spelling alone would fill neighbour lists with look-alikes (bread, breadth). So a pair of possible forms
counts only as far as its vectors agree, and those of other pairs with its affix rule. A word's vector then
moves towards its other forms, and by the mean offset of their rules (walk to walked, as jump to jumped). Both
effects fade as the word's count grows.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg import CsrRows, lengths, offsets_of, products, reciprocal, unit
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
    _FadingWeight(7.2, 600),
    _FadingWeight(0.9, 100),
)
_TRUSTED_COSINES = 0.02, 0.13  # between these, a look-alike becomes a form
# A short word draws a form only if their own contexts agree, or their rule is nearly as good as the best.
_SHORT_SHARES, _INFLECTION_SHARES = (0.75, 1.35), (0.4, 0.7)  # of `_neighbourhood`, and of the best rules
_NEIGHBOURHOOD_WORDS = 200
_BASE_FORM_SHARE = 0.4  # of a rule's offset, for its commoner side: offsets cost a word some of its meaning
_SHRINKAGE = 5  # imagined zeros in each mean over a rule or a character, so that a rare one counts for little
_HALF_WEIGHT_COUNT = 50  # a word of this count has half weight in its characters' vectors


class _Directions(NamedTuple):
    """Rows of any type, and what scales each to unit length."""

    rows: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, pool: Pool) -> Self:
        norms = pool.map(lambda span: lengths(rows[span].astype(np.float32)), products.dense_slices(rows))
        return cls(rows, reciprocal(np.concatenate(list(norms))))

    def at(self, span: slice) -> np.ndarray:
        return self.rows[span] * self.scales[span, None]


def _matrix(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, size: int) -> CsrRows:
    out = CsrRows.blank(size, len(rows))._replace(indptr=offsets_of(np.bincount(rows, minlength=size)))
    entries = (
        rows.astype(np.int32, copy=False),
        columns.astype(np.int32, copy=False),
        values.astype(np.float32),
    )
    kernels.word_forms.file_by_row(*entries, out.indptr[:-1].copy(), out.indices, out.data)
    return out


def _product(matrix: CsrRows, vectors: _Directions, pool: Pool) -> np.ndarray:
    out = np.zeros((matrix.size, vectors.rows.shape[1]), np.float32)
    spans = matrix.slices(1 << 16)
    pool.each(lambda rows: kernels.word_forms.add_rows(*matrix.block(rows), *vectors, out[rows]), spans)
    return out


def _ramp(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)


def _neighbourhood(vectors: _Directions) -> float:
    """About the cosine of a common word with its 200th neighbour, from a sample of both."""
    size = len(vectors.rows)
    common, others = (
        slice(0, 5000, max(1, min(size, 5000) // 32)),
        slice(0, size, max(1, min(size // 4000, 20))),
    )
    cosines = vectors.at(common) @ vectors.at(others).T
    share = min(_NEIGHBOURHOOD_WORDS / size, 0.1)
    return max(float(np.median(np.quantile(cosines, 1 - share, axis=1))), _TRUSTED_COSINES[1])


def _trust(vectors: _Directions, forms: WordForms, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """The confidence, from 0 to 1, that each pair are forms of one word, and how far they draw together."""
    cosines = np.empty(len(forms.rules), np.float32)
    spans = slices(len(cosines), 1 << 15)
    first, second = forms.first, forms.second
    pool.each(lambda at: kernels.word_forms.dots(*vectors, first[at], second[at], cosines[at]), spans)
    sizes = np.bincount(forms.rules)
    others = (np.bincount(forms.cases, cosines)[forms.cases] - cosines) / (np.bincount(forms.cases) + 1)[
        forms.cases
    ]
    trust = _ramp((cosines + others) / 2, _TRUSTED_COSINES) * (sizes / (sizes + _SHRINKAGE))[forms.rules]
    best = max(np.quantile(others[:: 1 + len(others) // 10_000], 0.9), 1e-3) if len(others) else 1
    is_no_accident = np.maximum(
        _ramp(cosines / _neighbourhood(vectors), _SHORT_SHARES), _ramp(others / best, _INFLECTION_SHARES)
    )
    return trust, np.where(forms.is_short, trust * is_no_accident, trust)


class _RelatedForms(NamedTuple):
    """Each word's (row's) other forms, and the mean of the steps that lead from them to it."""

    forms: CsrRows
    rules: CsrRows
    steps: np.ndarray  # of each rule, from second words to first ones
    evidence: np.ndarray  # the sum of each word's row of `forms`

    @classmethod
    def of(cls, vectors: _Directions, forms: WordForms, counts: np.ndarray, pool: Pool) -> Self:
        (trust, pull), size = _trust(vectors, forms, pool), len(vectors.rows)
        first, second, rules, trust, pull = (part[trust > 0] for part in (*forms[:3], trust, pull))
        logs = np.log1p(counts)
        first_is_base = (np.bincount(rules, trust * (logs[first] - logs[second])) > 0)[rules]
        shares = np.where(np.r_[first_is_base, ~first_is_base], _BASE_FORM_SHARE, 1)
        words, others, rules = np.r_[first, second], np.r_[second, first], np.r_[rules, rules]
        signed, trust = np.r_[trust, -trust], np.r_[trust, trust]
        totals, evidence = np.bincount(rules, trust) / 2 + _SHRINKAGE, np.bincount(words, trust, size)
        steps = _product(_matrix(rules, words, signed / totals[rules], len(totals)), vectors, pool)
        by_rule = _matrix(words, rules, shares * signed / np.maximum(evidence, 1)[words], size)
        pull = np.r_[pull, pull]
        return cls(_matrix(words, others, pull, size), by_rule, steps, np.bincount(words, pull, size))


def blending(
    meanings: np.ndarray, forms: WordForms, counts: np.ndarray, spelling: float, pool: Pool
) -> Callable[[slice], np.ndarray]:
    """A function that gives the blended unit vectors of a range of words. Any thread may call it."""
    vectors, size = _Directions.of(meanings, pool), len(meanings)
    related = _RelatedForms.of(vectors, forms, counts, pool)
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
        block = np.empty(meanings[rows].shape, np.float32)
        kernels.word_forms.blend(*vectors, rows.start, *form_terms, *rule_terms, related.steps, block)
        if by_character.block(rows).entries:
            alike = -own_shares[rows, None].astype(np.float32) * vectors.at(rows)
            kernels.word_forms.add_rows(
                *by_character.block(rows), sums, np.ones(len(sums), np.float32), alike
            )
            block[:] = unit(block + to_characters[rows, None] * unit(alike))
        return block

    return blend
