"""Opens one file of a corpus, sees that it is what it is taken for, and hands it to its format's reader."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from pybpe._corpus.batch import BATCH_BYTES, Batch, FindSeam
from pybpe._corpus.formats import (
    FORMAT_NAMES,
    LFS_POINTER,
    LFS_START,
    MAX_LFS_POINTER_BYTES,
    TABLE_FORMATS,
    TEXT_FORMATS,
    format_of_records,
    why_not_text,
)
from pybpe._corpus.skipping import Skipped
from pybpe._corpus.sources import Source
from pybpe._corpus.stream import Stream
from pybpe._corpus.text import Separator, text_batches
from pybpe.errors import DataError

# Each block takes some 0.2 ms in Python, which only one thread can run at a time. This keeps that short
# beside the block's parsing and encoding. A pipe's blocks stay small, as they may be slow to fill.
RECORD_BLOCK_BYTES = 6 * BATCH_BYTES

# glibc gives freed memory back to the system once it exceeds twice the largest block freed so far, and
# the next batch would fault it in again. Freeing one untouched block lifts that limit over a batch's needs.
bytes(3 * RECORD_BLOCK_BYTES)


def read_source(
    source: Source, field: str, separator: str | None, find_seam: FindSeam | None, skipped: Skipped
) -> Iterator[Batch]:
    if (source.codec or source.format == "parquet") and _is_lfs_pointer(source):  # it would seem damaged
        skipped.add_file(source.name, LFS_POINTER)
        yield Batch([], source.size or 0)
        return
    with source.reading() as stored:
        if source.format == "parquet":
            from pybpe._corpus.parquet import parquet_batches

            yield from parquet_batches(source, stored, field, skipped)
            return
        stream = Stream(source, stored)
        if source.format in TEXT_FORMATS:  # the readers of records join the ends of blocks themselves
            blocks = stream.blocks(BATCH_BYTES, max_overrun=BATCH_BYTES)
        else:
            blocks = stream.blocks(RECORD_BLOCK_BYTES if source.size else BATCH_BYTES)
        if source.start == 0 and source.format != "bytes":
            start = next(blocks, b"")
            if cause := why_not_text(start, (separator or "").encode()):
                if source.stop is not None:  # its other stretches would still be read
                    raise DataError(f"{source.name}: this is {cause}")
                skipped.add_file(source.name, cause)
                yield Batch([], source.size or 0)
                return
            _refuse_records_as_text(source, start, field)
            blocks = chain(iter([start]), blocks)
            del start
        if source.format == "jsonl":
            from pybpe._corpus.jsonl import jsonl_batches

            yield from jsonl_batches(stream, blocks, field, find_seam, skipped)
        elif source.format in TABLE_FORMATS:
            from pybpe._corpus.tables import table_batches

            yield from table_batches(stream, blocks, field, skipped)
        else:
            yield from text_batches(
                stream, blocks, Separator(separator) if separator else None, find_seam, skipped
            )


def _is_lfs_pointer(source: Source) -> bool:
    if source.file_size is None or source.file_size > MAX_LFS_POINTER_BYTES:
        return False
    with source.reading() as stored:
        return stored.read(len(LFS_START)) == LFS_START


def _refuse_records_as_text(source: Source, start: bytes, field: str) -> None:
    if (
        source.format == "text"
        and not source.format_is_given
        and (format := format_of_records(source.base_name, start, field))
    ):
        raise DataError(
            f"{source.name}: this looks like {FORMAT_NAMES[format]}; pass --input-format {format} to read "
            "its records, or --input-format text to take it as it is"
        )
