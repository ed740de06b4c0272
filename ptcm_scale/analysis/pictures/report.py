"""One web page, with its data inside, for exploring a model."""

from pathlib import Path

import numpy as np

from ptcm_scale.analysis.pictures import layout
from ptcm_scale.analysis.pictures.page import write_page
from ptcm_scale.counting import MATRICES, CooccurrenceCounts, frequent_pairs, pair_min_count
from ptcm_scale.linalg import neighbour_graph
from ptcm_scale.methods import PpmiWeighting, StoredContextCounts, recipe
from ptcm_scale.model import Model
from ptcm_scale.runtime import Pool, Progress, Run, Scratch, slices
from ptcm_scale.store import read_head

_NEIGHBOURS, _CONTEXTS = 15, 8  # for each word; the contexts are for each side
_BATCH_ROWS = 200


def _contexts(cooccurrences: CooccurrenceCounts, size: int, pool: Pool) -> list[list[list[int]]]:
    """The contexts with the highest PPMI among the page's words, for each word and side."""
    if cooccurrences.slim:
        return []
    plan = recipe.RECIPES["default"]._replace(fitted=size, contexts=size, order_contexts=size, least=0)
    run, least, found = Run(pool, Scratch(), Progress()), pair_min_count(cooccurrences.corpus_info), []
    # A page is made to be shared, so it shows no rare pair, even of a model that keeps them.
    matrices = (frequent_pairs(cooccurrences, name, least, run.scratch) for name in MATRICES)
    source = StoredContextCounts(*matrices)
    ppmi = PpmiWeighting(source, np.vstack([cooccurrences.margins(name) for name in MATRICES]), plan)
    blocks, width = ppmi.blocks(slices(size, _BATCH_ROWS), run), ppmi.widths[0]
    for block in pool.map(lambda make: make().rows, blocks):
        for columns, weights in map(block.row, range(block.size)):
            ranked = columns[np.argsort(-weights, kind="stable")]
            by_side = [ranked[ranked // width == side][:_CONTEXTS] % width for side in range(3)]
            found.append([ids.tolist() for ids in by_side])
    return found


def is_report(path: Path) -> bool:
    return b"<title>Word map</title>" in read_head(path, 512)


def write_report(model: Model, path: Path, max_words: int, pool: Pool, progress: Progress) -> None:
    corpus_info, directions = model._state.corpus_info, model._state.directions[:max_words]
    size = len(directions)
    with progress.stage("neighbours"):
        graph = neighbour_graph(directions, _NEIGHBOURS, pool)
        order = np.argsort(-graph.data.reshape(size, -1), axis=1, kind="stable")
        neighbours, cosines = (np.take_along_axis(part.reshape(size, -1), order, 1) for part in graph[1:])
    with progress.stage("map"):
        points = layout.by_neighbours(directions, np.ascontiguousarray(neighbours[:, :10]))
    with progress.stage("contexts"):
        contexts = _contexts(model._cooccurrences, size, pool)
    method = corpus_info.settings.method
    summary = f"{size:,} of {len(model):,} words, from {corpus_info.tokens:,} tokens, by {method}."
    if model._state.measures[0] != "cosine":
        summary += " Neighbours here are by the cosine of its low-rank vectors."
    data = {
        "summary": summary,
        "words": model._vocabulary.words[:size],
        "counts": model.counts[:size].tolist(),
        "neighbours": neighbours.tolist(),
        "cosines": np.rint(1000 * cosines).astype(int).tolist(),
        "contexts": contexts,
        "points": np.round(points, 2).tolist(),
    }
    write_page(__package__, data, path)
