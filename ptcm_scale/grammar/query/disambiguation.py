"""Choose the senses that suit a parse: those with the greatest sum of log p(s | w) + MI(s, d).

That is the likelihood of the senses, given their words and disjuncts (sections 4.8 and 7.3.2).
"""

import numpy as np

from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import balanced_slices

_MIN_GAIN_BITS = 1e-9


def information(state: GrammarState, senses: np.ndarray, steps: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each token's MI with its disjunct."""
    return state.disjuncts.information(senses, disjuncts.encode(state.senses.classes[senses], steps, starts))


def log_prior(state: GrammarState, senses: np.ndarray) -> np.ndarray:
    """log2 p(sense | word), up to a constant for each word."""
    return np.log2(state.sense_counts[senses] + 0.5)


def best_senses(state: GrammarState, senses: np.ndarray, steps: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Hill-climb by changing one sense at a time, since a sense's class is in its neighbours' disjuncts."""
    senses, words, lengths = senses.copy(), state.sense_words[senses], np.diff(starts)
    numbers = np.diff(state.senses.first)[words]
    numbers[numbers == 1] = 0
    places = np.repeat(np.arange(len(senses)), numbers)
    others = disjuncts.ranges(state.senses.first[words], numbers)

    def tried(places: np.ndarray, others: np.ndarray, owners: np.ndarray) -> np.ndarray:
        copied, firsts = disjuncts.ranges(starts[owners], lengths[owners]), offsets_of(lengths[owners])
        trials = senses[copied]
        trials[firsts[:-1] + places - starts[owners]] = others
        bits = log_prior(state, trials) + information(state, trials, steps[copied], firsts)
        return np.add.reduceat(bits, firsts[:-1])

    while len(places):
        owners = np.searchsorted(starts, places, "right") - 1
        parts = balanced_slices(lengths[owners], 1 << 18)
        scores = np.concatenate([tried(places[part], others[part], owners[part]) for part in parts])
        order = np.lexsort((-scores - _MIN_GAIN_BITS * (senses[places] == others), owners))
        best = order[np.flatnonzero(np.diff(owners, prepend=-1))]
        best = best[senses[places[best]] != others[best]]
        senses[places[best]], unsettled = others[best], np.isin(owners, owners[best])
        places, others = places[unsettled], others[unsettled]
    return senses
