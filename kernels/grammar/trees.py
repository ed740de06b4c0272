"""Score the possible links of sentences, and find their maximum spanning trees.

A sentence of n words has an n by n block of scores, a row for each head. The diagonal scores the root.
Scores are integers, so that ties are exact and maxima vectorise.
"""

import math

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel

UNIT = 1024  # a score of one
FORBIDDEN = -(1 << 24)  # a whole sentence of these still fits in 32 bits
_LOWEST = -(1 << 62)


@helper
def _count(indptr: Array, indices: Array, data: Array, row: int, column: int) -> float:
    low = indptr[row]
    high = min(indptr[row + 1], low + column + 1)  # columns are sorted and distinct
    if low == high:
        return 0.0
    if indices[high - 1] == column:
        return data[high - 1]
    length = high - low
    while length > 1:
        half = length >> 1
        low += half * (indices[np.uintp(low + half)] <= column)
        length -= half
    return data[low] if indices[low] == column else 0.0


@kernel
def score_links(
    words: Array,
    groups: Array,
    pauses: Array,
    starts: Array,
    indptr: Array,
    indices: Array,
    data: Array,
    as_left: Array,
    as_right: Array,
    weights: Array,
    by_group: Array,
    by_distance: Array,
    roots: Array,
    scores: Array,
) -> None:
    """Fill the blocks of the sentences that `starts` delimits.

    The matrix counts each word (row) after each other. `as_left` and `as_right` hold the logarithms
    in eq. 6's denominator. `pauses` counts the punctuation so far. `by_group` is indexed by head,
    dependent, whether the dependent is on the right, and distance less one, up to its last.
    """
    information, floor, reach, pause = weights[0], weights[1], weights[2], weights[3]
    out, farthest = 0, by_group.shape[3]
    for sentence in range(len(starts) - 1):
        first, n = starts[sentence], starts[sentence + 1] - starts[sentence]
        for j in range(n):
            right, right_group = words[first + j], groups[first + j]
            scores[out + j * n + j] = UNIT * roots[right_group]
            for i in range(j):
                left, left_group, mi = words[first + i], groups[first + i], floor
                count = _count(indptr, indices, data, right, left) if j - i <= reach else 0.0
                if count:
                    mi = max(floor, math.log2(np.float32(count)) - as_left[left] - as_right[right])
                both = information * mi + by_distance[j - i] - pause * (pauses[first + j] > pauses[first + i])
                gap = min(j - i, farthest) - 1
                scores[out + i * n + j] = UNIT * (both + by_group[left_group, right_group, 1, gap])
                scores[out + j * n + i] = UNIT * (both + by_group[right_group, left_group, 0, gap])
        out += n * n


@helper
def _best(first: Array, a: int, second: Array, b: int, length: int) -> int:
    best = first[np.uintp(a)] + second[np.uintp(b)]
    for k in range(1, length):
        best = max(best, first[np.uintp(a + k)] + second[np.uintp(b + k)])
    return best


@helper
def _where(first: Array, a: int, second: Array, b: int, value: int) -> int:
    k = 0
    while first[a + k] + second[b + k] != value:
        k += 1
    return k


@kernel
def projective_trees(scores: Array, nearest: Array, starts: Array, longest: int, heads: Array) -> None:
    """Eisner's algorithm. `heads` gets each word's step to its head, and 0 for the root.

    Unless it is empty, `nearest` is added to the score of a head's nearest dependent on each side.
    Entry (h, e) of `whole` is the best half-tree from head h to e; of `linked`, the best whose
    head is linked to e. `turned` is `whole` transposed, so that every maximum runs along rows.
    """
    whole, turned = np.zeros(longest * longest, np.int32), np.zeros(longest * longest, np.int32)
    linked, stack = np.zeros(longest * longest, np.int32), np.empty((2 * longest + 2, 2), np.int64)
    at = 0
    for sentence in range(len(starts) - 1):
        first, n = starts[sentence], starts[sentence + 1] - starts[sentence]
        for i in range(n):
            whole[i * n + i] = turned[i * n + i] = 0
        for width in range(1, n):
            for i in range(n - width):
                j = i + width
                ij, ji = np.uintp(i * n + j), np.uintp(j * n + i)
                if len(nearest):
                    onward = whole[j * n + i + 1] + nearest[at + i * n + j]
                    backward = whole[i * n + j - 1] + nearest[at + j * n + i]
                    if width > 1:
                        onward = max(onward, _best(whole, i * n + i + 1, whole, j * n + i + 2, width - 1))
                        backward = max(backward, _best(whole, i * n + i, whole, j * n + i + 1, width - 1))
                else:
                    onward = backward = _best(whole, i * n + i, whole, j * n + i + 1, width)
                linked[ij] = onward + scores[at + i * n + j]
                linked[ji] = backward + scores[at + j * n + i]
                whole[ij] = turned[ji] = _best(linked, i * n + i + 1, turned, j * n + i + 1, width)
                whole[ji] = turned[ij] = _best(linked, j * n + i, turned, i * n + i, width)
        root, best = 0, _LOWEST
        for r in range(n):
            total = scores[at + r * n + r] + whole[r * n] + whole[r * n + n - 1]
            if total > best:
                root, best = r, total
        heads[first + root] = 0
        stack[0, 0], stack[0, 1], stack[1, 0], stack[1, 1], depth = root, 0, root, n - 1, 2
        while depth:
            depth -= 1
            head, end = stack[depth, 0], stack[depth, 1]
            if head == end:
                continue
            low = head + 1 if head < end else end
            child = low + _where(linked, head * n + low, turned, end * n + low, whole[head * n + end])
            heads[first + child] = head - child
            i, j = min(head, child), max(head, child)
            between = linked[head * n + child] - scores[at + head * n + child]
            split, low = i if head < child else j - 1, i + (len(nearest) > 0 and head < child)
            bare = whole[i * n + split] + whole[j * n + split + 1]
            if not len(nearest) or bare + nearest[at + head * n + child] != between:
                split = low + _where(whole, i * n + low, whole, j * n + low + 1, between)
            stack[depth, 0], stack[depth, 1] = child, end
            stack[depth + 1, 0], stack[depth + 1, 1] = i, split
            stack[depth + 2, 0], stack[depth + 2, 1] = j, split + 1
            depth += 3
        at += n * n


@kernel
def crossing_trees(scores: Array, starts: Array, longest: int, heads: Array) -> None:
    """Chu, Liu and Edmonds' algorithm, with Tarjan's contraction. `heads` is as for `projective_trees`.

    Nodes from n on are contracted cycles. Row v of `gain` scores the links from each word into node v.
    A root link is priced so that no tree has two.
    """
    most = 2 * longest
    gain, target = np.empty((most, longest + 1), np.int64), np.empty((most, longest + 1), np.int64)
    source, parent, top = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    settled = np.empty(most, np.int64)
    at = 0
    for sentence in range(len(starts) - 1):
        first, n = starts[sentence], starts[sentence + 1] - starts[sentence]
        for d in range(n):
            for h in range(n):
                gain[d, h], target[d, h] = scores[at + h * n + d], d
            gain[d, n], target[d, n], top[d] = gain[d, d] - (1 << 40), d, d
        for v in range(2 * n):
            source[v], parent[v], settled[v] = -1, -1, 0
        nodes, v = n, 0
        while v < nodes:
            source[v] = n
            for h in range(n):
                if top[h] != v and gain[v, h] > gain[v, source[v]]:
                    source[v] = h
            u = v
            while source[u] >= 0 and source[u] < n:
                u = top[source[u]]
                if u == v:
                    break
            if u == v and source[v] < n:  # the chosen links close a cycle
                for h in range(n + 1):
                    gain[nodes, h] = _LOWEST
                while parent[u] < 0:
                    parent[u] = nodes
                    for h in range(n + 1):
                        if gain[u, h] - gain[u, source[u]] > gain[nodes, h]:
                            gain[nodes, h], target[nodes, h] = gain[u, h] - gain[u, source[u]], target[u, h]
                    u = top[source[u]]
                for h in range(n):
                    if parent[top[h]] == nodes:
                        top[h] = nodes
                nodes += 1
            v += 1
        for v in range(nodes - 1, -1, -1):
            if not settled[v]:  # its link stands, and replaces those of the nodes that it enters
                u = target[v, source[v]]
                heads[first + u] = source[v] - u if source[v] < n else 0
                while u != v:
                    settled[u], u = 1, parent[u]
        at += n * n
