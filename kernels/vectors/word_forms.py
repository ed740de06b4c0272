"""Pair the words that share a stem, and lean each vector on its word's other forms."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel, reordering_helper

Sparse = tuple[Array, ...]  # indptr, indices and data

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@reordering_helper
def _dot(first: Array, second: Array) -> float:
    total = np.float32(0)
    for i in range(len(first)):
        total += np.float32(first[i]) * np.float32(second[i])
    return float(total)


@helper
def _add(target: Array, source: Array, weight: float) -> None:
    factor = np.float32(weight)
    for i in range(len(target)):
        target[i] += factor * np.float32(source[i])


@helper
def _resize(vector: Array, length: float) -> None:
    squares = _dot(vector, vector)
    factor = np.float32(length / np.sqrt(squares) if squares else 0.0)
    for i in range(len(vector)):
        vector[i] *= factor


@kernel
def centre(vectors: Array, mean: Array) -> None:
    """Take the mean from each direction, and leave unit length. A zero vector stays zero."""
    for row in range(len(vectors)):
        vector = vectors[row]
        _resize(vector, 1.0)
        _add(vector, mean, -_dot(vector, vector))
        _resize(vector, 1.0)


@helper
def _hashed(code: np.uint64, letter: int) -> np.uint64:
    mixed = (code + np.uint64(letter) + np.uint64(1)) * _MIXER
    return mixed ^ (mixed >> np.uint64(29))


@kernel
def cut(
    letters: Array,
    offsets: Array,
    backwards: bool,
    shortest: int,
    stems: Array,
    affixes: Array,
    initials: Array,
) -> None:
    """Column n: the hashes of a word's stem and of its last n letters, and the first of those letters.

    A stem is 0 if it is shorter than `shortest`, or than the affix.
    """
    for word in range(len(stems)):
        length = offsets[word + 1] - offsets[word]
        start, step = (offsets[word + 1] - 1, -1) if backwards else (offsets[word], 1)
        for n in range(stems.shape[1]):
            stem = affix = np.uint64(0)
            initials[word, n] = 0
            if length - n >= max(shortest, n):
                for at in range(length - n):
                    stem = _hashed(stem, letters[start + step * at])
                for at in range(length - n, length):
                    affix = _hashed(affix, letters[start + step * at])
                if n:
                    initials[word, n] = letters[start + step * (length - n)]
            stems[word, n], affixes[word, n] = stem, affix


@kernel
def pair_up(stems: Array, affixes: Array, initials: Array, partners: int, additions: bool, out: Array) -> int:
    """Pair each cut with the first `partners` of its stem, or for `additions` with the bare stem.

    Stems are sorted. A pair's first has the greater affix. Returns their number, even if `out` is empty.
    """
    found = start = 0
    while start < len(stems):
        stop, bare = start, -1
        while stop < len(stems) and stems[stop] == stems[start]:
            bare = stop if affixes[stop] == 0 else bare
            stop += 1
        for one in range(start, stop):
            low, high = (max(bare, 0), bare + 1) if additions else (start, min(one, start + partners))
            for other in range(low, high):
                if initials[one] != initials[other]:  # else a longer stem pairs them
                    if out.shape[1]:
                        greater = affixes[one] > affixes[other]
                        out[0, found], out[1, found] = (one, other) if greater else (other, one)
                    found += 1
        start = stop
    return found


@kernel
def dots(vectors: Array, scales: Array, first: Array, second: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = _dot(vectors[first[i]], vectors[second[i]]) * scales[first[i]] * scales[second[i]]


@kernel
def file_by_row(
    rows: Array, columns: Array, values: Array, cursors: Array, indices: Array, data: Array
) -> None:
    for i in range(len(rows)):
        indices[cursors[rows[i]]], data[cursors[rows[i]]] = columns[i], values[i]
        cursors[rows[i]] += 1


@kernel
def add_rows(indptr: Array, indices: Array, data: Array, dense: Array, scales: Array, out: Array) -> None:
    for row in range(len(out)):
        for j in range(indptr[row], indptr[row + 1]):
            _add(out[row], dense[indices[j]], data[j] * scales[indices[j]])


@kernel
def blend(
    vectors: Array,
    scales: Array,
    start: int,
    forms: Sparse,
    to_forms: Array,
    rules: Sparse,
    to_steps: Array,
    steps: Array,
    out: Array,
) -> None:
    """For the words from `start` on: their vectors, the direction of their forms, and their rules' steps."""
    for row in range(len(out)):
        total = out[row]
        for i in range(len(total)):
            total[i] = 0
        for j in range(forms[0][row], forms[0][row + 1]):
            if forms[2][j]:
                _add(total, vectors[forms[1][j]], forms[2][j] * scales[forms[1][j]])
        _resize(total, to_forms[row])
        for j in range(rules[0][row], rules[0][row + 1]):
            _add(total, steps[rules[1][j]], to_steps[row] * rules[2][j])
        _add(total, vectors[start + row], scales[start + row])
        _resize(total, 1.0)


@kernel
def quantise(vectors: Array, out: Array) -> None:
    """Each row's direction in int8: its largest entry becomes 127."""
    for row in range(len(out)):
        vector, largest = vectors[row], np.float32(1e-30)
        for i in range(len(vector)):
            largest = max(largest, abs(vector[i]))
        scale = np.float32(127) / largest
        for i in range(len(vector)):
            out[row, i] = np.int32(vector[i] * scale + np.float32(128.5)) - 128
