"""Score links by the roles of the words at their ends, and between them. Blocks are as in trees.py."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel

_NOUN, _MODIFIER, _VERB, _CLAUSAL = range(4)
_DOUBT = 0.05  # added to the shares of noun and verb, so that the word before can overrule them


@helper
def _in_context(
    groups: Array, pauses: Array, first: int, n: int, step: int, shares: Array, cues: Array, out: Array
) -> None:
    """The word before tells noun from verb. Only a word that runs on into a nominal one is a modifier."""
    for i in range(n):
        at = first + step * i
        for role in range(shares.shape[1]):
            out[i, role] = shares[groups[at], role]
        odds = cues[groups[at - step], 0] if i and pauses[at - step] == pauses[at] else 1.0
        either = out[i, _NOUN] + out[i, _VERB]
        noun, verb = odds * (out[i, _NOUN] + _DOUBT * either), out[i, _VERB] + _DOUBT * either
        out[i, _NOUN] = either * noun / (noun + verb + 1e-9)
        out[i, _VERB] = either - out[i, _NOUN]
    for i in range(n):
        at, nominal, joined = first + step * i, 0.0, 0.0
        if i + 1 < n and pauses[at + step] == pauses[at]:
            nominal = out[i + 1, _NOUN] + out[i + 1, _MODIFIER]
            joined = nominal * cues[groups[at + step], 1]
        modifying = (out[i, _NOUN] * joined + out[i, _MODIFIER]) * nominal
        out[i, _NOUN] += out[i, _MODIFIER] - modifying
        out[i, _MODIFIER] = modifying


@kernel
def add_roles(
    groups: Array,
    pauses: Array,
    starts: Array,
    shares: Array,
    cues: Array,
    table: Array,
    weights: Array,
    unit: int,
    scores: Array,
) -> None:
    """`table` is indexed by whether the dependent comes later, the head's role and the dependent's.

    `weights` has the direction of reading, 1 or -1, and three costs: for a nominal word to hang on a later
    one across any other word, and on any earlier word across a clausal one; and for each noun between a
    verb and a later noun.
    """
    step, phrase_cost, clause_cost, noun_cost = int(weights[0]), weights[1], weights[2], weights[3]
    longest, roles, out = np.diff(starts).max() if len(starts) > 1 else 0, shares.shape[1], 0
    own, offers = np.empty((longest, roles), np.float32), np.empty((longest, 2, roles), np.float32)
    for sentence in range(len(starts) - 1):
        n = starts[sentence + 1] - starts[sentence]
        first = 0 if step > 0 else n - 1
        _in_context(groups, pauses, starts[sentence] + first, n, step, shares, cues, own)
        for i in range(n):
            for side in range(2):
                for role in range(roles):
                    total = 0.0
                    for head in range(roles):
                        total += own[i, head] * table[side, head, role]
                    offers[i, side, role] = total
        for i in range(n):
            others = clausal = nouns = 0.0
            earlier = phrase_cost * (own[i, _NOUN] + own[i, _MODIFIER])
            for j in range(i + 1, n):
                nominal = own[j, _NOUN] + own[j, _MODIFIER]
                onward = -clause_cost * nominal * min(clausal, 1.0)
                onward -= noun_cost * own[i, _VERB] * own[j, _NOUN] * nouns
                backward = -earlier * nominal * min(others, 1.0)
                for role in range(5):
                    onward += offers[i, 1, role] * own[j, role]
                    backward += offers[j, 0, role] * own[i, role]
                a, b = first + step * i, first + step * j
                scores[np.uintp(out + a * n + b)] += int(unit * onward)
                scores[np.uintp(out + b * n + a)] += int(unit * backward)
                others += 1 - nominal
                clausal += own[j, _CLAUSAL]
                nouns += own[j, _NOUN]
        out += n * n
