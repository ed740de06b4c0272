"""A hash table from byte strings to consecutive ids.

A slot holds a word's first eight bytes, then its length and id. So most words are compared in
full without leaving the slot; longer ones are compared with the stored text as well.
"""

import numpy as np

from ptcm_scale.kernels import ABSENT_ID, RESET_ID
from ptcm_scale.kernels.intrinsics import load_eight_bytes, prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel

BATCH = 128  # words hashed, and their slots prefetched, before any is looked up
_ODD = np.uint64(0x9E3779B97F4A7C15)
_ALL = np.uint64(0xFFFFFFFFFFFFFFFF)


@helper
def _piece(text: Array, start: int, stop: int) -> np.uint64:
    """Up to eight bytes of a non-empty range, as a number."""
    if start + 8 <= len(text):
        return load_eight_bytes(text, start) & (_ALL >> np.uint64(64 - 8 * min(stop - start, 8)))
    value = np.uint64(0)
    for at in range(start, stop):
        value |= np.uint64(text[at]) << np.uint64(8 * (at - start))
    return value


@helper
def _mixed(value: np.uint64) -> np.uint64:
    value = ((value >> np.uint64(32)) ^ value) * _ODD
    return (value >> np.uint64(32)) ^ value


@helper
def _hash(text: Array, start: int, stop: int, head: np.uint64) -> np.uint64:
    value = (head + np.uint64(stop - start)) * _ODD
    at = start + 8
    while at < stop:
        value = ((value >> np.uint64(32)) ^ value ^ _piece(text, at, stop)) * _ODD
        at += 8
    return _mixed(value)


@kernel
def hash_words(text: Array, offsets: Array, hashes: Array) -> None:
    for word in range(len(hashes)):
        start, stop = offsets[word], offsets[word + 1]
        hashes[word] = _hash(text, start, stop, _piece(text, start, stop))


@kernel
def intern_words(
    text: Array,
    edges: Array,
    ids: Array,
    longest: int,
    adding: bool,
    workspace: Array,
    waiting: Array,
    slots: Array,
    stored: Array,
    offsets: Array,
    counts: Array,
    size: int,
) -> tuple[int, int]:
    """Find the id of each word `text[edges[2 i] : edges[2 i + 1]]`, and count it if `adding`.

    Stops early when the table is full. Returns how many words were done, and the table's size.
    `workspace` is two rows of BATCH numbers, and `waiting` one.

    Most words are short and in their home slot. They are settled without a branch, since none could
    be predicted. The rest wait while their memory is fetched.
    """
    mask = np.uint64(len(slots) - 2)
    heads, homes = workspace[0], workspace[1]
    for first in range(0, len(ids), BATCH):
        batch, unsettled = min(BATCH, len(ids) - first), 0
        for i in range(batch):
            start, stop = edges[np.uintp(2 * (first + i))], edges[np.uintp(2 * (first + i) + 1)]
            heads[i] = _piece(text, start, stop) if stop > start else np.uint64(0)
            homes[i] = _mixed((heads[i] + np.uint64(stop - start)) * _ODD) & mask
            prefetch(slots, homes[i])
            waiting[np.uintp(unsettled)] = i
            unsettled += stop - start > 8
        for turn in range(unsettled):
            i = waiting[turn]
            homes[i] = _hash(text, edges[2 * (first + i)], edges[2 * (first + i) + 1], heads[i]) & mask
            prefetch(slots, homes[i])

        unsettled = 0
        for i in range(batch):
            length = edges[np.uintp(2 * (first + i) + 1)] - edges[np.uintp(2 * (first + i))]
            entry = np.int64(slots[homes[i] + np.uint64(1)])
            ids[np.uintp(first + i)] = candidate = entry & 0xFFFFFFFF
            prefetch(counts, candidate)
            settled = (slots[homes[i]] == heads[i]) & (entry >> 32 == length)
            waiting[np.uintp(unsettled)] = i
            unsettled += 1 - (settled & (length > 0) & (length <= min(8, longest)))
        for turn in range(unsettled):
            prefetch(stored, offsets[ids[first + waiting[turn]]] + 8)

        done = batch
        for turn in range(unsettled):
            i = waiting[turn]
            word = np.uintp(first + i)
            start = edges[np.uintp(2 * (first + i))]
            length = edges[np.uintp(2 * (first + i) + 1)] - start
            if length == 0 or length > longest:
                ids[word] = ABSENT_ID if length else RESET_ID
                continue
            slot, found = homes[i], ABSENT_ID
            while slots[slot + np.uint64(1)]:
                entry = np.int64(slots[slot + np.uint64(1)])
                if slots[slot] == heads[i] and entry >> 32 == length:
                    candidate, same = entry & 0xFFFFFFFF, 8
                    while same < length:
                        home = offsets[candidate]
                        ours = _piece(stored, home + same, home + length)
                        if ours != _piece(text, start + same, start + length):
                            break
                        same += 8
                    if same >= length:
                        found = candidate  # type: ignore[assignment]
                        break
                slot = (slot + np.uint64(2)) & mask
            if adding and found < 0:
                home = offsets[size]
                if size == len(counts) or home + length > len(stored):
                    done = i
                    break
                for at in range(length):
                    stored[home + at] = text[start + at]
                offsets[size + 1] = home + length
                slots[slot], slots[slot + np.uint64(1)] = heads[i], (length << 32) | size
                found = size
                size += 1
            ids[word] = found
        if adding:
            for i in range(done):
                found = ids[np.uintp(first + i)]
                if found >= 0:
                    counts[np.uintp(found)] += 1
        if done < batch:
            return first + done, size
    return len(ids), size


@kernel
def gather_words(text: Array, offsets: Array, chosen: Array, out: Array) -> None:
    """Copy the chosen words to `out`, end to end."""
    written = 0
    for word in chosen:
        for at in range(offsets[word], offsets[word + 1]):
            out[written] = text[at]
            written += 1


@kernel
def renumber(ids: Array, mapping: Array, out: Array) -> int:
    """Map ids, leaving out those that map to ABSENT_ID. `mapping` starts with the two negative ids."""
    kept = 0
    for old in ids:
        new = mapping[np.uintp(old + 2)]
        out[np.uintp(kept)] = new
        kept += new != ABSENT_ID
    return kept
