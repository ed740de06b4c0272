"""Internal. Tokenize and count on a Dask cluster.

Everything on the workers is the result of a task, so Dask can make it again if a worker is lost.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale import counting
from ptcm_scale.corpora.errors import PtcmError, import_extra, option
from ptcm_scale.corpora.job import Job, balanced_slices, slices
from ptcm_scale.corpora.lexicon import Lexicon
from ptcm_scale.corpora.parts import Part, share_out, tokenize_part
from ptcm_scale.corpora.sources import ReadingOptions
from ptcm_scale.corpora.text import Text
from ptcm_scale.corpora.tokens import Tokens
from ptcm_scale.corpora.words import Tokenizer
from ptcm_scale.drift import Drift
from ptcm_scale.record import Record
from ptcm_scale.rows import Rows

_SMALLEST_PART, _LARGEST_PART = 1 << 18, 1 << 27  # bytes of text
_MOST_BLOCKS, _BLOCK_ENTRIES = 512, 1 << 23
_PATIENCE = 20  # seconds, for the scheduler and for its first worker

Block = dict[str, Rows]  # the same rows of each matrix


@contextmanager
def connect(address: str) -> Iterator[Any]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_PATIENCE / 2, set_as_default=False)
    except (OSError, ValueError, ImportError):
        raise PtcmError(f"--scheduler {address}: no Dask scheduler answers there") from None
    try:
        yield client
    finally:
        client.close()


def _read(part: Part, options: ReadingOptions, tokenizer: Tokenizer) -> dict[str, Any]:
    with Job(1) as job:
        tokens, structured = tokenize_part(part, options, tokenizer, job)
    return vars(tokens) | {"report": (tokens.lexicons, job.notes, structured)}


def _renumber(read: dict[str, Any], words: Lexicon) -> np.ndarray:
    with Job(1) as job:
        return Tokens(read["ids"], read["pieces"], read["lexicons"]).stream(words, job)


def _count(
    stream: np.ndarray, before: np.ndarray, drifts: dict[str, Drift], spans: list[slice], dtype: DTypeLike
) -> list[Block]:
    """`before` is the end of the stream so far, since contexts run on across a cut in a file."""
    ids = np.concatenate([before, stream])
    with Job(1) as job:
        matrices = counting.count_shard(ids, slice(len(before), len(ids)), spans[-1].stop, drifts, dtype, job)
    return [{name: matrix.block(span).trimmed() for name, matrix in matrices.items()} for span in spans]


def _reduce(*blocks: Block, size: int, dtype: DTypeLike) -> Block:
    same, total = np.arange(size, dtype=np.int32), {}
    for name, first in blocks[0].items():
        summed = counting.add_block(
            [(block[name], same[: first.size], same) for block in blocks], size, dtype
        )
        total[name] = Rows(*(array.copy() for array in summed.trimmed()))
    return total


def _workers(client: Any) -> int:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        raise PtcmError(f"{option('scheduler')}: the cluster has no workers") from None
    return int(sum(client.nthreads().values()))


def _count_on(
    client: Any, text: Text, tokenizer: Tokenizer, choose: Callable[[Sequence[Lexicon]], Record], job: Job
) -> tuple[Record, dict[str, Rows]]:
    def submit(function: Callable[..., Any], *futures: Any, **fixed: Any) -> Any:
        return client.submit(partial(function, **fixed), *futures, pure=False)

    workers, total = _workers(client), sum(source.size or 0 for source in text.inputs)
    part_bytes = min(_LARGEST_PART, max(_SMALLEST_PART, total // (4 * workers)))
    parts = share_out(text.inputs, part_bytes, text.options, tokenizer, job)
    reads = [submit(_read, part=part, options=text.options, tokenizer=tokenizer) for part in parts]
    lexicons, structured = [], False
    with job.stage("read", len(parts)):
        for report in [submit(operator.itemgetter("report"), read) for read in reads]:
            found, notes, held_fields = report.result()
            lexicons += [Lexicon(*job.spill(*lexicon)) for lexicon in found]
            structured |= held_fields
            for note in notes:
                job.note(note)
            job.advance()
    text.options.check_field_was_used(structured)
    with job.stage("vocabulary"):
        record = choose(lexicons)
    size, dtype, drifts = record.size, counting.count_type(record.counts), record.drifts
    words = submit(partial(Lexicon, *(np.array(array) for array in record.lexicon)))
    streams = [submit(_renumber, read, words) for read in reads]
    del reads
    lags = record.drift.lags(record.meta["tokens"])
    ends = client.gather([submit(operator.itemgetter(slice(-lags, None)), stream) for stream in streams])
    costs = np.minimum(record.counts * lags, size)
    block_cost = max(costs.sum() / _MOST_BLOCKS, min(_BLOCK_ENTRIES, costs.sum() / (2 * workers)))
    spans, before = balanced_slices(costs, block_cost), np.zeros(0, np.int32)
    totals: list[list[Any]] = [[] for _ in spans]
    with job.stage("count", len(parts)):
        # In waves, so that the workers hold the running totals and only a few parts' counts.
        for wave in slices(len(parts), 2 * workers):
            for stream, end in zip(streams[wave], ends[wave], strict=True):
                shard = submit(_count, stream, before=before, drifts=drifts, spans=spans, dtype=dtype)
                before = np.concatenate([before, end])[-lags:]
                for number, blocks in enumerate(totals):
                    blocks.append(submit(operator.itemgetter(number), shard))
            del shard
            totals = [[submit(_reduce, *blocks, size=size, dtype=dtype)] for blocks in totals]
            import_extra("distributed", "cluster").wait([total for (total,) in totals])
            job.advance(wave.stop - wave.start)
    with job.stage("gather"):
        fetched = {}
        for name in drifts:
            blocks_of = (submit(operator.itemgetter(name), total).result() for (total,) in totals)
            fetched[name] = Rows.stacked(blocks_of, dtype, job, lasting=True)
    return record, fetched


def count(
    text: Text, tokenizer: Tokenizer, choose: Callable[[Sequence[Lexicon]], Record], client: Any, job: Job
) -> tuple[Record, dict[str, Rows]]:
    """The census that `choose` takes of the text's words, and the count matrices."""
    distributed = import_extra("distributed", "cluster")
    if not isinstance(client, distributed.Client):
        raise PtcmError("client must be a dask.distributed.Client")
    if not text.inputs:
        raise PtcmError(f"{text.name}: a cluster needs files that its workers can open")
    try:
        return _count_on(client, text, tokenizer, choose, job)
    except (distributed.KilledWorker, distributed.CancelledError, ConnectionError, ImportError) as error:
        raise PtcmError(f"the cluster failed: {error}") from None
