"""Join listed phrases in a stream of ids."""

from ptcm_scale.kernels import ABSENT_ID
from ptcm_scale.kernels.jit import Array, kernel


@kernel
def join_phrases(
    ids: Array, words: Array, at: int, indptr: Array, labels: Array, phrases: Array, base: int
) -> int:
    """From `at`, replace each longest phrase by its id and gaps. Returns how far the last overran `ids`.

    `words` has each token's number among the phrases' words, or is negative, and goes on past `ids`. The
    phrases are a trie: node n's edges are `indptr[n] : indptr[n + 1]`, with sorted `labels`, and edge e
    leads to node e + 1. `phrases[e]` plus `base` is the id of the phrase that ends there, unless negative.
    """
    for i in range(min(at, len(ids))):
        ids[i] = ABSENT_ID
    while at < len(ids):
        node, stop, place = 0, at + 1, at
        while place < len(words) and words[place] >= 0:
            low, high = indptr[node], indptr[node + 1]
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if labels[middle] < words[place] else (low, middle)
            if low == indptr[node + 1] or labels[low] != words[place]:
                break
            node, place = low + 1, place + 1
            if phrases[low] >= 0:
                ids[at], stop = base + phrases[low], place
        for i in range(at + 1, min(stop, len(ids))):
            ids[i] = ABSENT_ID
        at = stop
    return at - len(ids)
