"""JSON Lines: one document a line, in a named field."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING, Any

import msgspec

from pybpe._corpus.batch import BATCH_BYTES, MAX_RECORD_BYTES, Batch
from pybpe._corpus.scanning import count_line_ends
from pybpe._corpus.stream import Stream
from pybpe._corpus.text import cut_documents, not_utf8
from pybpe._support.files import BOM
from pybpe.errors import LimitError, UnsupportedError

if TYPE_CHECKING:
    from pybpe._corpus.text import FindSeam, OnFault

FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
LONG_LINE = 4 * BATCH_BYTES
LONGEST_ESCAPE = len(r"\ud83d\ude00")
AS_LINES = "(read as JSON Lines, one object a line; the input format 'text' takes a file as it is)"

Lines = bytes | bytearray


@lru_cache
def _parser(field: str, kind: type) -> msgspec.json.Decoder[Any]:
    """Parses a line to an object whose `text` is the field. Other fields are never built."""
    try:
        record = msgspec.defstruct("Record", [("text", kind)], rename={"text": field}, gc=False)
    except ValueError:
        raise UnsupportedError(f"the field {field!r} holds a quote, a backslash or a control") from None
    return msgspec.json.Decoder(record)


def jsonl_batches(
    stream: Stream, field: str, find_seam: FindSeam | None, on_fault: OnFault
) -> Iterator[Batch]:
    _parser(field, str)  # a fault in the field's name is not a bad line
    for lines in _whole_lines(stream):
        count = count_line_ends(lines)
        if len(lines) > LONG_LINE and (spelling := _spelling(lines, field)):
            yield from cut_documents(stream, _unescaped(spelling), find_seam)
            del spelling
        else:
            texts = _all_at_once(lines, count, field)
            yield Batch(texts or _line_by_line(stream, lines, field, on_fault), stream.progress())
        stream.lines_done += count
        del lines  # before the next long line is read


def _whole_lines(stream: Stream) -> Iterator[Lines]:
    """Blocks of whole lines. A line that spans the stream's blocks comes alone."""
    spanning = bytearray()
    for block in stream.blocks(BATCH_BYTES):
        start = 0
        if spanning:
            start = block.find(b"\n") + 1 or len(block)
            spanning += block[:start]
            if len(spanning) > MAX_RECORD_BYTES:
                raise LimitError(f"{stream.place(0)}: a line may have {MAX_RECORD_BYTES:,} bytes")
            if not spanning.endswith(b"\n"):
                continue
            yield spanning
        end = block.rfind(b"\n") + 1
        spanning = bytearray(block[end:])
        yield block[start:end]
    yield spanning


def _all_at_once(lines: Lines, count: int, field: str) -> list[str | bytes] | None:
    """None unless there is a sound record for each line."""
    try:
        records = _parser(field, str).decode_lines(lines)
    except FAULTS:
        return None
    return [record.text for record in records] if len(records) == count else None


def _line_by_line(stream: Stream, lines: Lines, field: str, on_fault: OnFault) -> list[str | bytes]:
    parse = _parser(field, str).decode
    texts: list[str | bytes] = []
    for index, line in enumerate(BytesIO(lines)):
        try:
            if not line.isspace():
                texts.append(parse(line).text)
        except FAULTS:
            try:
                texts += _unusual_line(line, field)
            except ValueError as cause:
                on_fault(f"{stream.place(index)}: {cause}")
    return texts


def _spelling(line: Lines, field: str) -> memoryview | None:
    """What stands between the field's quotes, if it is a sound string. A long record is unescaped
    piece by piece, because as one `str` and its ids it would take several times its size."""
    try:
        quoted = memoryview(_parser(field, msgspec.Raw).decode(line).text)
        if quoted[0] != ord('"'):
            return None
        deque(_unescaped(quoted[1:-1]), maxlen=0)  # a fault must show before any part is handed out
    except FAULTS:
        return None
    return quoted[1:-1]


def _unescaped(spelling: memoryview) -> Iterator[bytes]:
    while spelling:
        for size in range(BATCH_BYTES, BATCH_BYTES - LONGEST_ESCAPE, -1):
            with suppress(*FAULTS):  # the cut may fall inside a character or an escape
                text = msgspec.json.decode(b'"%b"' % bytes(spelling[:size]))
                break
        else:
            raise msgspec.DecodeError
        yield text.encode()
        spelling = spelling[size:]


def _unusual_line(line: bytes, field: str) -> list[str]:
    """Reads what Python writes but strict JSON lacks (NaN, lone surrogates), or words the fault."""
    import json

    line = line.removeprefix(BOM)  # files that were joined with cat
    if not line.strip():
        return []
    try:
        record = json.loads(line.decode())
    except UnicodeDecodeError as error:
        raise ValueError(not_utf8(error)) from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at').lower()} at column {error.pos + 1}"
        raise ValueError(f"broken JSON: {cause} {AS_LINES}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(record, dict):
        raise ValueError(f"the line is not a JSON object {AS_LINES}")
    if field not in record:
        raise ValueError(f"no field {field!r}; the record has {list(record)[:10]}")
    if not isinstance(record[field], str):
        raise ValueError(f"the field {field!r} is {json.dumps(record[field])[:40]}, not a string")
    return [record[field]]
