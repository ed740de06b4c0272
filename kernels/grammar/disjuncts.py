"""Cut parses into disjuncts (section 5.3)."""

import numpy as np

from ptcm_scale.kernels.jit import Array, kernel


@kernel
def cut_links(labels: Array, heads: Array, starts: Array, connectors: Array, edges: Array) -> None:
    """Write each word's disjunct as the number of its left connectors, then left and right ones.

    A connector is the label of the linked word, nearest first. `edges` gets each disjunct's
    start and end in bytes. `connectors` needs room for three numbers a word.
    """
    out = 0
    for sentence in range(len(starts) - 1):
        first, end = starts[sentence], starts[sentence + 1]
        for word in range(first, end):
            start, head = out, word + np.int64(heads[word])
            out += 1
            for other in range(word - 1, first - 1, -1):
                if other == head or other + heads[np.uintp(other)] == word:
                    connectors[out] = labels[other]
                    out += 1
            connectors[start] = out - start - 1
            for other in range(word + 1, end):
                if other == head or other + heads[np.uintp(other)] == word:
                    connectors[out] = labels[other]
                    out += 1
            edges[2 * word], edges[2 * word + 1] = start * connectors.itemsize, out * connectors.itemsize
