"""The text column of Parquet and Arrow tables, a batch of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, TYPE_CHECKING, cast

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.corpora.formats.python_rows import choose, records_in, sample
from ptcm_scale.corpora.formats.text_field import field_key
from ptcm_scale.errors import PtcmError

if TYPE_CHECKING:
    from pyarrow import RecordBatch

_ROWS = 1024


def _records(
    batches: Callable[[list[str] | None], Iterable["RecordBatch"]], file: DecodedFile
) -> Iterator[Record]:
    """`batches` starts anew each time, and need give only the columns named."""

    def rows(columns: list[str] | None) -> Iterator[object]:
        for batch in batches(columns):
            texts = [
                each.name for each in batch.schema if "string" in str(each.type) or "null" in str(each.type)
            ]
            others = [name for name in batch.schema.names if name not in texts]
            asked = [
                name
                for name in others
                if file.labels and field_key(name) == field_key(file.labels.field.split(".")[0])
            ]
            for at in range(0, len(batch), _ROWS):
                yield from batch.slice(at, _ROWS).select(columns or texts + asked).to_pylist()

    try:
        if first := sample(rows(None)):
            chosen = choose(first, file)
            paths = [f"{path}." for path in (chosen.path, chosen.label) if path]
            columns = [key for key in cast(dict, first[0]) if any(p.startswith(f"{key}.") for p in paths)]
            yield from records_in(rows(columns), chosen, file)
    except (file.library("pyarrow", "arrow").ArrowException, OSError) as error:
        raise PtcmError(f"{file.name}: this table is truncated or damaged: {error}") from None


def read_parquet(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    parquet = file.library("pyarrow.parquet", "arrow")
    return _records(lambda columns: parquet.ParquetFile(data).iter_batches(_ROWS, None, columns, False), file)


def read_arrow(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    ipc = file.library("pyarrow.ipc", "arrow")

    def batches(_: object) -> Iterable["RecordBatch"]:
        data.seek(0)
        is_stream = data.read(6) != b"ARROW1"
        data.seek(0)
        if is_stream:
            return ipc.open_stream(data)
        return map((table := ipc.open_file(data)).get_batch, range(table.num_record_batches))

    return _records(batches, file)
