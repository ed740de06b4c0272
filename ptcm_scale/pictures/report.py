"""One web page, with its data inside, for exploring a model."""

import itertools
import json
from importlib import resources
from pathlib import Path

import numpy as np

from ptcm_scale import recipe
from ptcm_scale.corpora.job import Job
from ptcm_scale.explanation import SIDES
from ptcm_scale.files import writing
from ptcm_scale.methods.information import Information
from ptcm_scale.model import Model
from ptcm_scale.nearest import neighbour_graph
from ptcm_scale.pictures import layout
from ptcm_scale.record import Record

_NEIGHBOURS, _CONTEXTS = 15, 8  # for each word; the contexts are for each side


def _contexts(record: Record, size: int, job: Job) -> list[list[list[int]]]:
    """For each word and side, its contexts of highest mutual information among the page's words."""
    if record.meta.get("slim"):
        return []
    plan = recipe.RECIPES["default"]._replace(fitted=size, contexts=size, order_contexts=size, least=0)
    information, found = Information(record, plan, job), []
    for block in job.map(
        lambda make: make(), itertools.islice(information.blocks(), information.fitted_blocks)
    ):
        for columns, weights in map(block.row, range(block.size)):
            ranked = columns[np.argsort(-weights, kind="stable")]
            found.append(
                [(ranked[ranked // size == side][:_CONTEXTS] % size).tolist() for side in range(len(SIDES))]
            )
    return found


def write_report(model: Model, path: Path, most: int, job: Job) -> None:
    record, directions = model._record, model._directions[:most]
    size = len(directions)
    with job.stage("neighbours"):
        graph = neighbour_graph(directions, _NEIGHBOURS, job)
        order = np.argsort(-graph.data.reshape(size, -1), axis=1, kind="stable")
        neighbours, cosines = (np.take_along_axis(part.reshape(size, -1), order, 1) for part in graph[1:])
    with job.stage("map"):
        points = layout.by_neighbours(directions, np.ascontiguousarray(neighbours[:, :10]))
    with job.stage("contexts"):
        contexts = _contexts(record, size, job)
    method = record.settings.method
    summary = f"{size:,} of {record.size:,} words, from {record.meta['tokens']:,} tokens, by {method}."
    if method != "ptcm-mi":
        summary += " Neighbours here are by the cosine of its low-rank vectors."
    data = {
        "summary": summary,
        "words": model._record.words[:size],
        "counts": model.counts[:size].tolist(),
        "neighbours": neighbours.tolist(),
        "cosines": np.rint(1000 * cosines).astype(int).tolist(),
        "contexts": contexts,
        "points": np.round(points, 2).tolist(),
    }
    # With "<" escaped, no word can end the script element that holds the data.
    packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    folder = resources.files(__package__)
    page = (
        (folder / "report.html")
        .read_text("utf-8")
        .replace("SCRIPT", (folder / "report.js").read_text("utf-8"))
    )
    with writing(path) as out:
        out.write(page.replace("MODEL_DATA", packed).encode())
