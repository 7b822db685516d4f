"""JSON Lines: one document a line, in a named field."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from io import BytesIO
from typing import Any

import msgspec

from pybpe.corpus.batch import BOM, MAX_RECORD_BYTES, Batch
from pybpe.corpus.stream import Stream
from pybpe.errors import DataError, LimitError

FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


@lru_cache
def _parser(field: str) -> Callable[[bytes], Any]:
    """Parses a line to an object whose `text` is the field. Other fields are never built."""
    record = msgspec.defstruct("Record", [("text", str)], rename={"text": field}, gc=False)
    return msgspec.json.Decoder(record).decode


def jsonl_batches(stream: Stream, field: str, on_fault: Callable[[], None] | None) -> Iterator[Batch]:
    parse = _parser(field)
    for block in stream.blocks(MAX_RECORD_BYTES):
        lines = BytesIO(block).readlines()
        if lines and len(lines[-1]) >= MAX_RECORD_BYTES:
            raise LimitError(f"{stream.place(len(lines) - 1)}: a line may have {MAX_RECORD_BYTES:,} bytes")
        texts: list[str | bytes] = []
        for index, line in enumerate(lines):
            try:
                texts.append(parse(line).text)
            except FAULTS:
                try:
                    texts += _unusual_line(line, field)
                except ValueError as cause:
                    if on_fault is None:
                        raise DataError(f"{stream.place(index)}: {cause}") from None
                    on_fault()
        stream.lines_done += len(lines)
        del block, lines  # a record may be huge
        yield Batch(texts, stream.progress())


def _unusual_line(line: bytes, field: str) -> list[str]:
    """Reads what Python writes but strict JSON lacks (NaN, lone surrogates), or words the fault."""
    import json

    from pybpe.corpus.text import not_utf8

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
