"""Chooses the documents that are held out for validation.

A hash of a document's start decides. So the choice depends neither on the files, the workers nor the
tokenizer, and the copies of a document all go to one side.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from pybpe._corpus.batch import Batch, PackedTexts
from pybpe._corpus.text import MIN_FIRST_PART
from pybpe._shards.hashing import hashes_under
from pybpe.errors import ArgumentError, ArgumentTypeError

TRAINING_SIDE, VALIDATION_SIDE = 0, 1


def checked_share(share: Any) -> float | None:
    """None if nothing is to be held out."""
    if share is not None and (isinstance(share, (bool, str, bytes)) or not hasattr(share, "__float__")):
        raise ArgumentTypeError(f"validation must be a share of the documents, such as 0.001, not {share!r}")
    if share is not None and not 0 <= share < 1:
        raise ArgumentError(f"validation must be a share of the documents, from 0 to under 1, not {share}")
    return float(share) if share else None


def with_sides(batches: Iterable[Batch], share: float | None) -> Iterator[tuple[Batch, bytes | None]]:
    """Each batch, with a byte for the side of each text. The first batch must start a document."""
    if share is None:
        yield from ((batch, None) for batch in batches)
        return
    last = b""
    for batch in batches:
        texts = PackedTexts.of(batch.texts)
        sides = hashes_under(texts.bounds, texts.data, MIN_FIRST_PART, int(share * 2**64))
        if batch.cut_before:
            sides = last + sides[1:]
        last = sides[-1:] or last
        yield batch, sides
