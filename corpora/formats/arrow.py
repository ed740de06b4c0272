"""The text column of Parquet and Arrow tables, a batch of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, TYPE_CHECKING, cast

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.corpora.formats.python_rows import choose_text_field, extract_records, sample_rows
from ptcm_scale.corpora.formats.text_field import field_key
from ptcm_scale.errors import PtcmError

if TYPE_CHECKING:
    from pyarrow import RecordBatch

_BATCH_ROWS = 1024


def _records(
    batches: Callable[[list[str] | None], Iterable["RecordBatch"]], file: DecodedFile
) -> Iterator[Record]:
    """Yield a table's records. `batches(columns)` restarts the table, and may omit other columns."""

    def rows(columns: list[str] | None) -> Iterator[object]:
        for batch in batches(columns):
            types = [(column.name, str(column.type)) for column in batch.schema]
            texts = [name for name, kind in types if "string" in kind or "null" in kind]
            others = [name for name in batch.schema.names if name not in texts]
            label_key = field_key(file.labels.field.split(".")[0]) if file.labels else None
            asked = [name for name in others if field_key(name) == label_key]
            for at in range(0, len(batch), _BATCH_ROWS):
                yield from batch.slice(at, _BATCH_ROWS).select(columns or texts + asked).to_pylist()

    try:
        if first := sample_rows(rows(None)):
            chosen = choose_text_field(first, file)
            paths = [f"{path}." for path in (chosen.path, chosen.label) if path]
            columns = [key for key in cast(dict, first[0]) if any(p.startswith(f"{key}.") for p in paths)]
            yield from extract_records(rows(columns), chosen, file)
    except (file.library("pyarrow", "arrow").ArrowException, OSError) as error:
        raise PtcmError(f"{file.name}: this table is truncated or damaged: {error}") from None


def read_parquet(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    parquet = file.library("pyarrow.parquet", "arrow")
    return _records(
        lambda columns: parquet.ParquetFile(data).iter_batches(_BATCH_ROWS, None, columns, False), file
    )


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
