"""Find the units that are independent of each other: documents, or clusters of them such as authors."""

import re
from collections.abc import Callable

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import PATH_COLUMNS
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.groups.columns import Column, Columns
from ptcm_scale.runtime import Pool, balanced_slices

MIN_UNITS = 5  # needed to estimate noise
DOCUMENT = "document"  # the value of `cluster` that takes documents to be independent

_BATCH_TOKENS = 1 << 20
_NESTED, _ASSOCIATED = 0.5, 0.05  # of `_nesting`: such a column is used, or pointed out
_SERIAL_NUMBER = re.compile(r"[\da-f]{8}[\da-f-]*|\d+")
_MIN_Z = 3  # less nesting than this many standard errors is chance


def find_originals(ids: np.ndarray, starts: np.ndarray, pool: Pool) -> np.ndarray:
    """For each document, the earlier one of which it is a copy or a near copy, or else itself."""
    shingles, sizes = kernels.shingles, np.diff(starts)
    spans, originals = balanced_slices(sizes, _BATCH_TOKENS), np.empty(len(sizes), np.int32)
    latest = np.full(4 * int(np.minimum(2 * sizes, shingles.SKETCH_SIZE).sum()) + 1, -1, np.int32)

    def sketch(span: slice) -> np.ndarray:
        sketches = np.full((span.stop - span.start, shingles.SKETCH_SIZE), -1, np.int64)
        shingles.sketch(ids, starts[span.start : span.stop + 1], sketches)
        return sketches

    for span, sketches in zip(spans, pool.map(sketch, spans), strict=True):
        shingles.find_originals(ids, starts, span.start, sketches, latest, originals)
    return originals


def _nesting(codes: np.ndarray, groups: np.ndarray) -> float:
    """How far documents with one value share a group: 0 for no more than chance, and 1 for always."""
    shares = np.bincount(groups) / len(groups)
    chance, repeated = shares @ shares, (codes >= 0) & (np.bincount(codes + 1)[codes + 1] > 1)
    codes, groups = codes[repeated].astype(np.int64), groups[repeated]
    if not len(codes) or chance == 1:
        return 0.0
    _, cells, together = np.unique(codes * len(shares) + groups, return_inverse=True, return_counts=True)
    agreement = np.mean((together[cells] - 1) / (np.bincount(codes)[codes] - 1))
    error = np.sqrt(chance * (1 - chance) / (len(codes) - len(np.unique(codes))))
    return float((agreement - chance) / (1 - chance)) if agreement - chance > _MIN_Z * error else 0.0


def _same_partition(first: np.ndarray, second: np.ndarray) -> bool:
    pairs = np.unique(np.stack([first, second])[:, first >= 0], axis=1)
    return all(len(np.unique(side)) == pairs.shape[1] for side in pairs)


def _are_shards(column: Column, groups: np.ndarray) -> bool:
    """Whether files or folders are a few numbered parts of one table for each group, and no authors."""
    kinds = column.recoded([_SERIAL_NUMBER.sub("0", name) for name in column.values]).codes
    few = len(np.unique(column.codes)) < MIN_UNITS * (groups.max() + 1)
    return few and np.unique(np.stack([groups, kinds]), axis=1).shape[1] == len(np.unique(groups))


def unit_codes(column: Column | None, originals: np.ndarray) -> np.ndarray:
    """Each document's unit. One without a value is a unit of its own, and a copy joins its original."""
    own = np.arange(len(originals))
    codes = own if column is None else np.where(column.codes < 0, own + len(column.values), column.codes)
    return np.unique(codes[originals], return_inverse=True)[1].astype(np.int32)


def nested_column(
    columns: Columns, by: str, groups: np.ndarray, originals: np.ndarray, note: Callable[[str, str], None]
) -> str | None:
    """The coarsest column that is nested in the groups, as authors are in parties."""
    kept = (groups >= 0) & (originals == np.arange(len(originals)))  # copies share their columns anyway
    groups, labels, nested = groups[kept], columns[by].tidied().codes[kept], {}
    for name, column in columns.items() if kept.any() else ():
        codes = (column := column.tidied()).codes[kept]
        units = len(np.unique(codes[codes >= 0])) + int((codes < 0).sum())
        is_shards = name in PATH_COLUMNS and _are_shards(column._replace(codes=codes), groups)
        nesting = 0 if is_shards else _nesting(codes, groups)
        if nesting < _ASSOCIATED or any(_same_partition(codes, same) for same in (groups, labels)):
            continue
        if nesting >= _NESTED:
            nested[name] = units, codes
        else:
            advice = (
                f"hold it fixed with {option('covariates')}, or resample it whole with {option('cluster')}"
            )
            note(f"the groups differ in the column {name!r}, which may be why their words do: {advice}", "")
    if not nested:
        return None
    name = min(nested, key=lambda name: nested[name][0])
    for other, (_, codes) in nested.items():
        if other != name and _nesting(codes, nested[name][1] + 1) < _NESTED:
            problem = (
                f"the columns {name!r} and {other!r} are nested in the groups, and cut across each other"
            )
            raise PtcmError(f"{problem}: say which is the independent unit with {option('cluster')}")
    advice = f"{option('cluster')} picks another, or {DOCUMENT!r} for none"
    message = f"the column {name!r} is nested in the groups, so its {nested[name][0]:,} values are the units"
    note(f"{message}; {advice}", message)
    return name


def merged(units: np.ndarray, most: int) -> np.ndarray:
    """Units numbered from 0, and dealt into `most` if there are more. Sets of units are independent too."""
    numbers = np.unique(units, return_inverse=True)[1]
    size = numbers.max(initial=0) + 1
    return numbers if size <= most else (np.random.default_rng(0).permutation(size) % most)[numbers]
