"""Checksums of the results that have already been found to equal a reference's.

The references are slow, so the checksums are kept with the downloads. A later run asks the reference
only about texts for which pybpe's result is new.
"""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path

from asv_bench.benchmarks.data import FOLDER

from . import compare, faults
from .references import path_of

LIBRARIES = ("tokenizers", "tiktoken", "sentencepiece")


def checksum(tok, text, match_special, with_offsets):
    """Covers the text and everything of pybpe's that `compare` looks at."""
    allowed = "all" if match_special else ()
    ids = tok.encode(text, allowed_special=allowed)
    parts = [bytes([match_special]), text.encode(), ids, tok.decode(ids).encode()]
    if with_offsets:
        placed = tok.encode(text, allowed_special=allowed, offsets=True)
        parts += [placed, placed.offsets]
    return _digest(parts)


class Passed:
    """Maps the checksum of each result that passed to its excuses, for one vocabulary."""

    def __init__(self, name):
        # A verdict holds only for the same file, the same references and the same rules.
        files = path_of(name), Path(compare.__file__), Path(faults.__file__)
        key = _digest([*map(Path.read_bytes, files), *(version(library).encode() for library in LIBRARIES)])
        self.path = FOLDER / "checksums" / f"{Path(name).name}-{key}.json"
        self.excuses = json.loads(self.path.read_bytes()) if self.path.exists() else {}

    def save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps(self.excuses))
        draft.replace(self.path)


def _digest(buffers):
    whole = hashlib.sha256()
    for buffer in buffers:
        whole.update(hashlib.sha256(bytes(memoryview(buffer))).digest())
    return whole.hexdigest()[:20]
