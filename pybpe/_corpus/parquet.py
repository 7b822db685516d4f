"""Parquet: one document a row, in a named column."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from pybpe._corpus.batch import BATCH_BYTES, Batch
from pybpe._corpus.scanning import count_utf8_bytes
from pybpe._corpus.sources import Source
from pybpe._support.extras import needs_extra
from pybpe.errors import DataError, UnsupportedError

if TYPE_CHECKING:
    from pybpe._corpus.text import OnFault

MAX_BATCH_ROWS = 1024  # dictionary encoding can make a column's stated size far too small


@contextmanager
def _opened(source: Source, stored: BinaryIO) -> Iterator[Any]:
    with needs_extra("arrow", f"{source.name}: reading Parquet"):
        import pyarrow
        from pyarrow import parquet
    if source.size is None or source.codec:
        raise UnsupportedError(f"{source.name}: Parquet cannot be read from a pipe or an archive")
    try:
        # With a buffer and no reading ahead, a row group is never in memory whole.
        yield parquet.ParquetFile(stored, buffer_size=BATCH_BYTES, pre_buffer=False)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise DataError(f"{source.name}: not a whole Parquet file ({error})") from error


def row_group_sizes(source: Source) -> list[int]:
    """The stored bytes of each row group, with the footer shared out among them."""
    with source.open() as stored, _opened(source, stored) as file:
        rows = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
    return [(source.size or 0) * count // max(sum(rows), 1) for count in rows]


def parquet_batches(source: Source, stored: BinaryIO, field: str, on_fault: OnFault) -> Iterator[Batch]:
    with _opened(source, stored) as file:
        _check_column(source, file.schema_arrow, field)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
        first_row = row = sum(group.num_rows for group in groups[: source.start])
        row_count = sum(group.num_rows for group in groups[source.start : source.stop])
        reported = 0
        for index in range(len(groups))[source.start : source.stop]:
            group = groups[index]
            rows = min(group.num_rows * BATCH_BYTES // max(group.total_byte_size, 1) + 1, MAX_BATCH_ROWS)
            for records in file.iter_batches(rows, [index], [field], use_threads=False):
                for texts in _texts(source, records.column(0), row, on_fault):
                    yield Batch(texts)
                row += records.num_rows
                done = (source.size or 0) * (row - first_row) // row_count
                yield Batch([], done - reported)
                reported = done


def _check_column(source: Source, schema: Any, field: str) -> None:
    if field not in schema.names:
        raise DataError(f"{source.name}: no column {field!r}; the file has {schema.names[:10]}")
    kind = schema.field(schema.names.index(field)).type
    values = kind.value_type if str(kind).startswith("dictionary") else kind
    if str(values).removeprefix("large_").removesuffix("_view") not in ("string", "binary"):
        raise DataError(f"{source.name}: the column {field!r} holds {kind}, not strings")


def _texts(source: Source, column: Any, first_row: int, on_fault: OnFault) -> Iterator[list[str | bytes]]:
    """In lists of about a batch's size, however uneven the rows are."""
    texts: list[str | bytes] = []
    size = 0
    for row, value in enumerate(column.cast("large_binary").to_pylist(), first_row + 1):
        if value is None:
            on_fault(f"{source.name}, row {row}: the text is null")
        elif not value.isascii() and (valid := count_utf8_bytes(value)) < len(value):  # Arrow does not check
            on_fault(f"{source.name}, row {row}: the text is not UTF-8 (byte 0x{value[valid]:02X})")
        else:
            texts.append(value)
            size += len(value)
            if size >= BATCH_BYTES:
                yield texts
                texts, size = [], 0
    yield texts
