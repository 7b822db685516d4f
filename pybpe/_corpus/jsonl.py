"""JSON Lines: one document a line, in a named field."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pybpe._corpus.batch import BATCH_BYTES, MAX_RECORD_BYTES, Batch, FindSeam, PackedTexts
from pybpe._corpus.json_lines import HEADROOM, parse_lines
from pybpe._corpus.skipping import Skipped
from pybpe._corpus.stream import Stream
from pybpe._corpus.text import cut_documents
from pybpe.errors import DataError, LimitError

LONG_LINE = 4 * BATCH_BYTES  # a longer one that spans blocks is unescaped in place, and encoded in parts
AS_LINES = " (read as JSON Lines, one object a line; --input-format chooses another format)"
_ONE_VALUE = re.compile(rb'\s*(\[\s*\{|\{[ \t\r]*\n\s*")')  # an array of records, or an indented object


def jsonl_batches(
    stream: Stream, blocks: Iterator[bytes], field: str, find_seam: FindSeam | None, skipped: Skipped
) -> Iterator[Batch]:
    def parse(pieces: list[bytes | bytearray | memoryview], into: bytearray | None = None) -> PackedTexts:
        text, bounds, faults, line_count = parse_lines(pieces, field.encode(), into)
        for index, cause in faults:
            is_syntax = cause.startswith(("broken", "the line"))
            skipped.add_record(stream.place, index, cause + AS_LINES * is_syntax)
        stream.lines_done += line_count
        return PackedTexts(bounds, text)

    spanning = bytearray(HEADROOM)  # and then the line that began in an earlier block
    at_start = stream.source.start == 0
    for block in _ending_a_line(blocks):
        if at_start:
            _refuse_other_json(stream, block)
        at_start = False
        first_end, last_end = block.find(b"\n") + 1, block.rfind(b"\n") + 1
        spanning += memoryview(block)[: first_end or len(block)]
        if len(spanning) > HEADROOM + MAX_RECORD_BYTES:
            raise LimitError(f"{stream.place(0)}: a line may have {MAX_RECORD_BYTES:,} bytes")
        if not first_end:
            continue
        pieces: list[bytes | bytearray | memoryview] = [memoryview(spanning)[HEADROOM:]]
        if len(spanning) > LONG_LINE:
            yield from _in_parts(stream, parse([pieces.pop()], spanning), find_seam)
        pieces.append(memoryview(block)[first_end:last_end])
        spanning = bytearray(HEADROOM) + memoryview(block)[last_end:]
        yield Batch(parse(pieces), stream.progress())


def _refuse_other_json(stream: Stream, start: bytes) -> None:
    """Of these, skip_bad would keep a few lines or none."""
    if _ONE_VALUE.match(start):
        raise DataError(
            f"{stream.source.name}: this is one JSON value, not JSON Lines; put each record on a line, "
            "as `jq -c '.[]'` does, or pass --input-format text"
        )
    if start.find(b"\n", 0, -1) < 0 and b"}\r{" in start:
        raise DataError(f"{stream.source.name}: its lines end with CR alone; save it with LF or CRLF")


def _ending_a_line(blocks: Iterator[bytes]) -> Iterator[bytes]:
    block = b""
    for block in blocks:
        yield block
    if not block.endswith(b"\n"):
        yield b"\n"


def _in_parts(stream: Stream, record: PackedTexts, find_seam: FindSeam | None) -> Iterator[Batch]:
    """The ids of a long text would take several times its size."""
    if record:
        yield from cut_documents(stream, _whole_characters(record.data), find_seam)


def _whole_characters(text: memoryview) -> Iterator[bytes]:
    while text:
        size = BATCH_BYTES
        while size < len(text) and text[size] & 0xC0 == 0x80:
            size += 1
        yield bytes(text[:size])
        text = text[size:]
