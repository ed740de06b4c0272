"""The text column of Parquet and Arrow tables, a batch of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import IO, TYPE_CHECKING, cast

from ptcm_scale.corpora import decoding
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.corpora.formats.python_rows import (
    choose_text_field,
    extract_records,
    sample_rows,
    with_whole_text,
)
from ptcm_scale.corpora.formats.text_field import WHOLE_TEXT_FIELDS
from ptcm_scale.errors import PtcmError

if TYPE_CHECKING:
    from pyarrow import Array, DataType, RecordBatch

_BATCH_ROWS = 1024


def _may_be_text(column: "Array") -> bool:
    return any(kind in str(column.type) for kind in ("string", "binary", "null"))


def _binary_type(kind: "DataType", arrow: ModuleType) -> "DataType":
    """The same type with bytes for strings, which Parquet's reader does not check to be UTF-8."""
    if arrow.types.is_struct(kind):
        return arrow.struct([(field.name, _binary_type(field.type, arrow)) for field in kind])
    if arrow.types.is_list(kind) or arrow.types.is_large_list(kind):
        return arrow.large_list(_binary_type(kind.value_type, arrow))
    return arrow.large_binary() if arrow.types.is_string(kind) or arrow.types.is_large_string(kind) else kind


def _decoded(value: object, file: DecodedFile) -> object:
    if isinstance(value, dict):
        return {key: _decoded(inner, file) for key, inner in value.items()}
    if isinstance(value, list):
        return [_decoded(inner, file) for inner in value]
    if not isinstance(value, bytes):
        return value
    if decoding.is_binary(value[:8192]):  # a picture, or a hash
        return None
    return b"".join(decoding.to_utf8([value], file.name, file.encoding or "utf-8", file.note)).decode()


def _values(column: "Array", file: DecodedFile) -> list[object]:
    arrow = file.library("pyarrow", "arrow")
    column = column.dictionary_decode() if arrow.types.is_dictionary(column.type) else column
    if arrow.types.is_temporal(column.type):  # Python has no type for nanoseconds
        column = column.cast(arrow.string())
    if "binary" not in str(column.type):
        with suppress(UnicodeDecodeError):
            return column.to_pylist()
    return [_decoded(value, file) for value in column.cast(_binary_type(column.type, arrow)).to_pylist()]


def _records(
    batches: Callable[[list[str] | None], Iterable["RecordBatch"]], file: DecodedFile
) -> Iterator[Record]:
    """Yield a table's records. `batches(columns)` restarts the table, and may omit other columns."""

    def rows(columns: list[str] | None, only_text: bool) -> Iterator[object]:
        for batch in batches(columns):
            found = {name: batch[name] for name in batch.schema.names}
            if only_text:
                found = {name: column for name, column in found.items() if _may_be_text(column)}
            for name, column in found.items():
                if file.columns and getattr(column.type, "ordered", False):
                    file.columns.orders[name] = list(map(str, column.dictionary.to_pylist()))
            for at in range(0, len(batch), _BATCH_ROWS):
                cells = [_values(column.slice(at, _BATCH_ROWS), file) for column in found.values()]
                yield from (
                    with_whole_text(dict(zip(found, row, strict=True))) for row in zip(*cells, strict=True)
                )

    try:
        if first := sample_rows(rows(None, only_text=True)):
            chosen = choose_text_field(first, file)
            columns = [
                key
                for key in cast(dict, first[0])
                if any(f"{path}.".startswith(f"{key}.") for path in (chosen.path, *WHOLE_TEXT_FIELDS))
            ]
            found = rows(None, only_text=False) if file.columns else rows(columns, only_text=True)
            yield from extract_records(found, chosen, file)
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
