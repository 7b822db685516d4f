"""JSON Lines: one document a line, in a named field."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING, Any

import msgspec

from pybpe.corpus.batch import BATCH_BYTES, BOM, MAX_RECORD_BYTES, Batch
from pybpe.corpus.stream import Stream
from pybpe.corpus.text import cut_documents, not_utf8
from pybpe.errors import LimitError

if TYPE_CHECKING:
    from pybpe.corpus.text import FindSeam, OnFault

FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
LONG_LINE = 4 * BATCH_BYTES
LONGEST_ESCAPE = len(r"\ud83d\ude00")

Line = bytes | bytearray


@lru_cache
def _parser(field: str, kind: type) -> Callable[[Line], Any]:
    """Parses a line to an object whose `text` is the field. Other fields are never built."""
    record = msgspec.defstruct("Record", [("text", kind)], rename={"text": field}, gc=False)
    return msgspec.json.Decoder(record).decode


def jsonl_batches(
    stream: Stream, field: str, find_seam: FindSeam | None, on_fault: OnFault
) -> Iterator[Batch]:
    parse = _parser(field, str)
    for lines in _lines(stream):
        if len(lines) == 1 and len(lines[0]) > LONG_LINE and (spelling := _spelling(lines[0], field)):
            yield from cut_documents(stream, _unescaped(spelling), find_seam)
            del spelling
        else:
            texts: list[str | bytes] = []
            for index, line in enumerate(lines):
                try:
                    texts.append(parse(line).text)
                except FAULTS:
                    try:
                        texts += _unusual_line(line, field)
                    except ValueError as cause:
                        on_fault(f"{stream.place(index)}: {cause}")
            yield Batch(texts, stream.progress())
        stream.lines_done += len(lines)
        lines.clear()  # before the next long line is read


def _lines(stream: Stream) -> Iterator[list[Line]]:
    """Lists of whole lines. One that spans blocks comes alone."""
    spanning: list[Line] = []
    for block in stream.blocks(BATCH_BYTES):
        lines: list[Line] = list(BytesIO(block))
        if spanning:
            spanning[0] += lines.pop(0)
            if len(spanning[0]) > MAX_RECORD_BYTES:
                raise LimitError(f"{stream.place(0)}: a line may have {MAX_RECORD_BYTES:,} bytes")
            if not spanning[0].endswith(b"\n"):
                continue
            yield spanning
        spanning = [bytearray(lines.pop())] if lines and not lines[-1].endswith(b"\n") else []
        yield lines
    yield spanning


def _spelling(line: Line, field: str) -> memoryview | None:
    """What stands between the field's quotes, if it is a sound string. A long record is unescaped
    piece by piece, because as one `str` and its ids it would take several times its size."""
    try:
        quoted = memoryview(_parser(field, msgspec.Raw)(line).text)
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


def _unusual_line(line: Line, field: str) -> list[str]:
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
        raise ValueError(f"broken JSON: {cause} (read as JSON Lines, one object a line)") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(record, dict):
        raise ValueError("the line is not a JSON object (read as JSON Lines, one object a line)")
    if field not in record:
        raise ValueError(f"no field {field!r}; the record has {list(record)[:10]}")
    if not isinstance(record[field], str):
        raise ValueError(f"the field {field!r} is {json.dumps(record[field])[:40]}, not a string")
    return [record[field]]
