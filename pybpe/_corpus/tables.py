"""CSV and TSV as spreadsheets save them: one document a row, in a named column."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from pybpe._corpus.batch import BATCH_BYTES, MAX_RECORD_BYTES, Batch
from pybpe._corpus.scanning import count_utf8_bytes
from pybpe._corpus.skipping import Skipped
from pybpe._corpus.stream import Stream
from pybpe.errors import DataError, LimitError

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;", "plain-tsv": "\t"}  # much of Europe saves CSV with semicolons
HEADER_LINES = 20  # the header is among the first lines
# Delimiters and quotes are ASCII, so as Latin-1 each byte passes through the parser as it is.
AS_BYTES = "latin-1"


def table_batches(stream: Stream, blocks: Iterator[bytes], field: str, skipped: Skipped) -> Iterator[Batch]:
    if csv.field_size_limit() < MAX_RECORD_BYTES:  # the module has one limit for the whole process
        csv.field_size_limit(MAX_RECORD_BYTES)
    lines = _lines(stream, blocks)
    head = list(islice(lines, HEADER_LINES))
    if not "".join(head).strip():
        yield Batch([], stream.progress())
        return
    header_line, dialect = _find_header(stream, head, field)
    rows = csv.reader(chain(head[header_line:], lines), strict=True, **dialect)
    line = header_line  # at which the next row starts, from 0
    try:
        header = next(rows)
        (column,) = _columns(header, field)
        texts: list[str | bytes] = []
        size, line = 0, header_line + rows.line_num
        for row in rows:
            if _is_record(row, header):
                if cause := _fault_of(row, header, column):
                    skipped.add_record(stream.place, line, cause)
                else:
                    texts.append(row[column].encode(AS_BYTES))
                    size += len(row[column]) + 1
            line = header_line + rows.line_num
            if size >= BATCH_BYTES:
                yield Batch(texts, stream.progress())
                texts, size = [], 0
    except csv.Error as error:  # never skipped, for nobody can tell how many rows a stray quote took
        hint = "; if quotes are plain text here, pass --input-format plain-tsv" * (
            stream.source.format == "tsv"
        )
        cause = str(error).replace("\t", "\\t")
        raise DataError(
            f"{stream.place(line)}: a quoted cell is not closed properly ({cause}){hint}"
        ) from None
    yield Batch(texts, stream.progress())


def _lines(stream: Stream, blocks: Iterator[bytes]) -> Iterator[str]:
    """With their ends, which may be LF, CRLF or CR."""
    unfinished = bytearray()
    for block in blocks:
        end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1  # a last CR may be half of CRLF
        if end:
            for line in b"".join((unfinished, block[:end])).splitlines(keepends=True):
                yield line.decode(AS_BYTES)
            unfinished.clear()
        unfinished += block[end:]
        if len(unfinished) > MAX_RECORD_BYTES:
            raise LimitError(f"{stream.source.name}: a line may have {MAX_RECORD_BYTES:,} bytes")
    yield from (line.decode(AS_BYTES) for line in unfinished.splitlines(keepends=True))


def _find_header(stream: Stream, head: list[str], field: str) -> tuple[int, dict[str, Any]]:
    """The header's line, and the options for `csv.reader` under which it has the column.

    Only titles may stand above it: lines of one cell, such as Excel's "sep=;".
    """
    format = stream.source.format
    quoting: Any = csv.QUOTE_NONE if format == "plain-tsv" else csv.QUOTE_MINIMAL
    likeliest: list[str] = []
    found = []
    for delimiter in DELIMITERS[format]:
        titled = False
        for number, line in enumerate(head):
            spaced = delimiter != "\t" and line.count(delimiter + " ") == line.count(delimiter) > 0
            dialect: dict[str, Any] = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": spaced}
            try:
                cells = next(csv.reader(head[number:], **dialect))
            except csv.Error:
                break
            filled = sum(bool(cell.strip()) for cell in cells)
            columns = _columns(cells, field)
            if len(columns) > 1:
                raise DataError(f"{stream.place(number)}: {len(columns)} columns have the name {field!r}")
            # Above a single column, a title could as well be a document of a file without a header.
            if columns and (filled > 1 or not titled):
                found.append((number, dialect))
                break
            if filled > len(likeliest):
                likeliest = cells
            if filled > 1:
                break
            titled |= filled > 0 and not line.lower().startswith("sep=")
    if not found:
        names = [_name(cell)[:40] for cell in likeliest[:10]]
        raise DataError(f"{stream.source.name}: no column {field!r}; the header has {names}; pass --field")
    return min(found, key=lambda header: header[0])


def _name(cell: str) -> str:
    return cell.encode(AS_BYTES).decode("utf-8-sig", "replace")


def _columns(header: list[str], field: str) -> list[int]:
    """Those named `field` or, failing that, named so but for letter case and spaces."""
    names = list(map(_name, header))
    if field not in names:
        names, field = [name.strip().casefold() for name in names], field.strip().casefold()
    return [column for column, name in enumerate(names) if name == field]


def _is_record(row: list[str], header: list[str]) -> bool:
    """Not an empty row, and not the header again, as in files that were joined with cat."""
    if len(header) == 1:
        return bool(row)
    is_header = row[1:] == header[1:] and _name(row[0]) == _name(header[0])
    return not is_header and any(cell.strip(" \t") for cell in row)


def _fault_of(row: list[str], header: list[str], column: int) -> str | None:
    # A delimiter or a line end in a cell that lacks its quotes would cut the document short.
    if len(row) != len(header) and (any(header[len(row) :]) or any(row[len(header) :])):
        return f"the header has {len(header)} cells, but this row has {len(row)}"
    if not row[column].isascii():
        text = row[column].encode(AS_BYTES)
        if (valid := count_utf8_bytes(text)) < len(text):
            return f"the text is not UTF-8 (byte 0x{text[valid]:02X}); save the file as CSV UTF-8"
    return "the row holds binary data" if "\0\0" in row[column] else None
