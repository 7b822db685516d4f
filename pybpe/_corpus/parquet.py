"""Parquet: one document a row, in a named column."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from pybpe._corpus.batch import BATCH_BYTES, Batch, PackedTexts
from pybpe._corpus.scanning import count_utf8_bytes
from pybpe._corpus.skipping import Skipped
from pybpe._corpus.sources import REQUEST_BYTES, Source
from pybpe._support.arrow import text_buffers, without_dictionary
from pybpe._support.extras import needs_extra
from pybpe.errors import DataError, Error, UnsupportedError

# A file does not say where its long rows are, and they may lie together, so few are decoded at a time.
ROWS_A_STEP = 16


@contextmanager
def _opened(source: Source, stored: BinaryIO) -> Iterator[Any]:
    with needs_extra("arrow", f"{source.name}: reading Parquet"):
        import pyarrow
        from pyarrow import parquet
    if source.size is None or source.codec:
        raise UnsupportedError(f"{source.name}: Parquet cannot be read from a pipe or an archive")
    try:
        # With a buffer and no reading ahead, a row group is never in memory whole.
        yield parquet.ParquetFile(
            stored, buffer_size=REQUEST_BYTES if source.remote else BATCH_BYTES, pre_buffer=False
        )
    except (Error, MemoryError):
        raise
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise DataError(f"{source.name}: not a whole Parquet file ({error})") from error


def measure_file(source: Source) -> tuple[list[int], int]:
    """The stored bytes of each row group, with the footer shared out among them; and the footer's."""
    with source.open() as stored, _opened(source, stored) as file:
        rows = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        footer = file.metadata.serialized_size
    return [(source.size or 0) * count // max(sum(rows), 1) for count in rows], footer


def parquet_batches(source: Source, stored: BinaryIO, field: str, skipped: Skipped) -> Iterator[Batch]:
    with _opened(source, stored) as file:
        _check_column(source, file.schema_arrow, field)
        counts = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        first_row = row = sum(counts[: source.start])
        row_count = sum(counts[source.start : source.stop])
        reported = 0
        for column in _columns(file, range(len(counts))[source.start : source.stop], field):
            texts = _texts(source, column, row, skipped)
            row += len(column)
            done = (source.size or 0) * (row - first_row) // row_count
            yield Batch(texts, done - reported)
            reported = done


def _columns(file: Any, groups: range, field: str) -> Iterator[Any]:
    """The field's values as Arrow arrays of large binaries, each of about a batch's size."""
    import pyarrow

    steps: list[Any] = []
    size = 0
    for index in groups:
        for records in file.iter_batches(
            _rows_a_step(file, index, field), [index], [field], use_threads=False
        ):
            steps.append(without_dictionary(records.column(0)))
            size += steps[-1].get_total_buffer_size()
            if size >= BATCH_BYTES:
                yield pyarrow.concat_arrays(steps).cast("large_binary")
                steps, size = [], 0
    if steps:
        yield pyarrow.concat_arrays(steps).cast("large_binary")


def _rows_a_step(file: Any, index: int, field: str) -> int:
    group = file.metadata.row_group(index)
    columns = map(group.column, range(group.num_columns))
    size: int = sum(column.total_uncompressed_size for column in columns if column.path_in_schema == field)
    return min(int(group.num_rows) * BATCH_BYTES // max(size, 1) + 1, ROWS_A_STEP)


def _check_column(source: Source, schema: Any, field: str) -> None:
    if field not in schema.names:
        raise DataError(f"{source.name}: no column {field!r}; the file has {schema.names[:10]}")
    kind = schema.field(schema.names.index(field)).type
    values = kind.value_type if str(kind).startswith("dictionary") else kind
    if str(values).removeprefix("large_").removesuffix("_view") not in ("string", "binary"):
        raise DataError(f"{source.name}: the column {field!r} holds {kind}, not strings")


def _texts(source: Source, column: Any, first_row: int, skipped: Skipped) -> Sequence[bytes]:
    import pyarrow

    if not column.null_count:
        with suppress(pyarrow.ArrowInvalid):
            column.cast("large_string")  # checks the UTF-8, which reading does not
            return PackedTexts(*text_buffers(pyarrow.chunked_array([column]))[0])

    def place(row: int) -> str:
        return f"{source.name}, row {row}"

    texts = []
    for row, value in enumerate(column.to_pylist(), first_row + 1):
        if value is None:
            skipped.add_record(place, row, "the text is null")
        elif (valid := count_utf8_bytes(value)) < len(value):
            skipped.add_record(place, row, f"the text is not UTF-8 (byte 0x{value[valid]:02X})")
        else:
            texts.append(value)
    return texts
