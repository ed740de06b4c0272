"""Parses with cycles (section 5.3): a tree, and the further links that have enough MI."""

import numpy as np

from ptcm_scale.grammar.query.rendering import Graph, Parse
from ptcm_scale.grammar.state import GrammarState


def with_cycles(state: GrammarState, parse: Parse, least: float) -> Graph:
    """Add links with an MI of at least `least`, strongest first, and crossing ones only if allowed."""
    ids, (matrix, as_left, as_right) = state.vocabulary.entries(parse.tokens), state.pairs
    places, reach = np.flatnonzero(~state.vocabulary.is_punct[ids]), state.settings.window
    ends = np.stack(np.broadcast_arrays(places[:, None], places[:, None] + 1 + np.arange(reach)))
    ends = ends[:, np.isin(ends[1], places)]
    counts = matrix.entries_at(*ids[ends[::-1]]).astype(np.float64)
    (lefts, rights), counts = ends[:, counts > 0], counts[counts > 0]
    mi = np.log2(counts * as_left.sum() / (as_left[ids[lefts]] * as_right[ids[rights]]))
    partners, extra = [{place} for place in range(len(ids))], []
    for left, right in parse.links:
        partners[left].add(right)
        partners[right].add(left)
    for pair in np.argsort(-mi, kind="stable")[: np.count_nonzero(mi >= least)]:
        left, right = int(lefts[pair]), int(rights[pair])
        crosses = any(min(inner) < left or max(inner) > right for inner in partners[left + 1 : right])
        if right not in partners[left] and (state.settings.crossing or not crosses):
            partners[left].add(right)
            partners[right].add(left)
            extra.append((left, right))
    return Graph.of(parse, sorted(extra))
