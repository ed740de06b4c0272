"""Find the documents that repeat an earlier one, from their shingles: hashes of runs of words."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel

_SHORT, _LONG = 4, 12  # short runs survive edits, and long ones are rare even in formulaic text
_BUCKETS = 16  # MinHash values for each length
SKETCH_SIZE = 2 * _BUCKETS
_CANDIDATES = 4
_IN_ORDER, _IN_ANY_ORDER = 0.4, 0.85  # the shares of its shingles that a copy has from its original
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@helper
def _shingle(ids: Array, at: int, length: int) -> int:
    value = np.uint64(length)
    for i in range(at, at + length):
        value = (value ^ np.uint64(ids[np.uintp(i)])) * _MULTIPLIER
        value ^= value >> np.uint64(29)
    return np.int64(value >> np.uint64(1))  # type: ignore[return-value]


@kernel
def sketch(ids: Array, starts: Array, sketches: Array) -> None:
    """The least shingle in each bucket, or -1. Document i is `ids[starts[i] : starts[i + 1] - 1]`."""
    for document in range(len(sketches)):
        start, size = starts[document], starts[document + 1] - 1 - starts[document]
        for half, length in enumerate((min(_SHORT, size), min(_LONG, size))):
            for at in range(start, start + size - length + (size > 0)):
                value = _shingle(ids, at, length)
                bucket = half * _BUCKETS + (value >> 40) % _BUCKETS
                if np.uint64(value) < np.uint64(sketches[document, bucket]):
                    sketches[document, bucket] = value


@helper
def _file_shingles(ids: Array, start: int, stop: int, keys: Array, places: Array) -> None:
    """Fill a hash table with each short shingle's position, or -1 if it occurs more than once."""
    for slot in range(len(keys)):
        keys[slot] = -1
    for at in range(start, stop - _SHORT + 1):
        value = _shingle(ids, at, _SHORT)
        slot = _slot(keys, value)
        keys[slot], places[slot] = value, at if keys[slot] < 0 else -1


@helper
def _slot(keys: Array, value: int) -> int:
    slot = value % len(keys)
    while keys[slot] >= 0 and keys[slot] != value:
        slot = (slot + 1) % len(keys)
    return slot


@helper
def _repeats(ids: Array, own: tuple[int, int], other: tuple[int, int], tables: Array, tails: Array) -> bool:
    """Whether `own` repeats `other`. As in patience diff, only shingles that occur once in each count."""
    same = own[1] - own[0] == other[1] - other[0]
    for i in range((own[1] - own[0]) * same):
        same &= ids[own[0] + i] == ids[other[0] + i]
    if same:
        return True
    own_size, other_size = 2 * (own[1] - own[0]), 2 * (other[1] - other[0])
    own_keys, other_keys = tables[0, :own_size], tables[2, :other_size]
    _file_shingles(ids, own[0], own[1], own_keys, tables[1])
    _file_shingles(ids, other[0], other[1], other_keys, tables[3])
    single, shared, rising = 0, 0, 0
    for at in range(own[0], own[1] - _SHORT + 1):
        value = _shingle(ids, at, _SHORT)
        if tables[1, _slot(own_keys, value)] < 0:
            continue
        single, slot = single + 1, _slot(other_keys, value)
        place = tables[3, slot]
        if other_keys[slot] >= 0 and place >= 0:
            low, high = 0, rising  # the longest rising subsequence of the places
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if tails[middle] < place else (low, middle)
            tails[low], shared, rising = place, shared + 1, max(rising, low + 1)
    return shared > 2 and (rising >= _IN_ORDER * single or shared >= _IN_ANY_ORDER * single)


@kernel
def find_originals(
    ids: Array, starts: Array, first: int, sketches: Array, latest: Array, originals: Array
) -> None:
    """For the documents from `first` on: the earlier original that each repeats, or itself.

    `latest` maps a shingle's hash to the last original that had it. A copy is never another's original, so
    no chain of small edits joins documents that are unlike.
    """
    voters, votes = np.empty(SKETCH_SIZE, np.int64), np.empty(SKETCH_SIZE, np.int64)
    tables, tails = np.empty((4, 0), np.int64), np.empty(0, np.int64)
    for row in range(len(sketches)):
        document, values, filled = first + row, sketches[row], 0
        originals[document], own = document, (starts[document], starts[document + 1] - 1)
        for i in range(SKETCH_SIZE):
            voters[i], votes[i] = latest[values[i] % len(latest)] if values[i] >= 0 else -1, 0
            filled += values[i] >= 0
            for j in range(i + 1 if voters[i] >= 0 else 0):
                if voters[j] == voters[i]:
                    votes[j] += 1
                    break
        for _ in range(_CANDIDATES):
            best = votes.argmax()
            if votes[best] < 1 + (filled > 8):
                break
            votes[best], other = 0, (starts[voters[best]], starts[voters[best] + 1] - 1)
            size = max(own[1] - own[0], other[1] - other[0])
            if size > len(tails):
                tables, tails = np.empty((4, 2 * size), np.int64), np.empty(size, np.int64)
            if _repeats(ids, own, other, tables, tails):
                originals[document] = voters[best]
                break
        for value in values:
            if value >= 0:
                latest[value % len(latest)] = originals[document]
