"""The exchange algorithm: move each word to the class in which the text is likeliest."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel

_ROOT_HALF, _MANTISSA = 0x3FE6A09E667F3BCD, 52  # the bits of the root of a half


@helper
def _xlogx(x: float) -> float:
    """By the series of artanh, to 1e-14, since a call to the library's logarithm stops vectorising."""
    bits = np.float64(max(x, 1e-9)).view(np.int64)
    exponent = (bits - _ROOT_HALF) >> _MANTISSA
    near_one = np.int64(bits - (exponent << _MANTISSA)).view(np.float64)
    z = (near_one - 1) / (near_one + 1)
    s = z * z
    series = 1 / 7 + s * (1 / 9 + s * (1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17)))))
    log = np.int32(exponent) * 0.6931471805599453 + 2 * z * (1 + s * (1 / 3 + s * (1 / 5 + s * series)))
    return x * log if x > 1e-9 else 0.0


@helper
def _add_gains(counts: Array, terms: Array, amount: float, weight: float, gains: Array) -> None:
    for g in range(len(gains)):
        gains[g] += weight * (_xlogx(counts[g] + amount) - terms[g])


@helper
def _shift(table: Array, terms: Array, row: int, column: int, amount: float) -> None:
    table[row, column] += amount
    terms[row, column] = _xlogx(table[row, column])


@kernel
def exchange_words(
    words: Array,
    indptr: Array,
    indices: Array,
    data: Array,
    sides: int,
    labels: Array,
    sizes: Array,
    totals: Array,
    table: Array,
    terms: Array,
) -> int:
    """Give each of `words` its best class in turn. Returns how many moved.

    With `sides` 2, a word's row counts the words before it, the words after it, and then fixed
    features; with 0, only those. `table` has the same counts by class: a row for each kind of
    context, and a column for each class. Its last rows are the marginals, to which `totals` has
    each word's share. `terms` is x log x of `table`.
    """
    size, classes, margins = len(labels), table.shape[1], totals.shape[1]
    first_margin = len(table) - margins
    own, touched = np.zeros(len(table)), np.empty(len(table), np.int64)
    gains, moved = np.empty(classes), 0
    for word in words:
        old, kinds, itself = labels[word], 0, 0.0
        if sizes[old] == 1:
            continue
        for entry in range(indptr[word], indptr[word + 1]):
            column = np.int64(indices[entry])
            if column >= sides * size:
                row = column - sides * (size - classes)
            else:
                after_it = column >= size
                other = column - after_it * size
                itself += data[entry] * (column == word)
                if other == word:
                    continue
                row = labels[other] + after_it * classes
            if own[row] == 0:
                touched[kinds] = row
                kinds += 1
            own[row] += data[entry]
        for margin in range(margins):
            touched[kinds], own[first_margin + margin] = first_margin + margin, totals[word, margin]
            kinds += 1
        chosen = old
        for sign in (-1.0, 1.0):
            if sign > 0:
                for g in range(classes):
                    gains[g] = 0
                for row in touched[:kinds]:
                    _add_gains(table[row], terms[row], own[row], 1.0 if row < first_margin else -1.0, gains)
                for g in range(classes if sides else 0):  # both sides add to the pair (g, g)
                    now, before, after = table[g, g], own[g], own[classes + g]
                    gains[g] += _xlogx(now + before + after + itself) + terms[g, g]
                    gains[g] -= _xlogx(now + before) + _xlogx(now + after)
                for g in range(classes):
                    if gains[g] > gains[chosen] + 1e-6:
                        chosen = g
            sizes[chosen] += int(sign)
            for row in touched[:kinds]:
                _shift(table, terms, row, chosen, sign * own[row])
                if row < sides * classes:  # the same pairs, seen from the other word
                    _shift(table, terms, chosen + classes * (row < classes), row % classes, sign * own[row])
            for side in range(sides):
                _shift(table, terms, chosen + side * classes, chosen, sign * itself)
        for row in touched[:kinds]:
            own[row] = 0
        labels[word] = chosen
        moved += chosen != old
    return moved
