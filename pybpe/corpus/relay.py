"""Hands a running score from one part of a document to the next, whichever threads encode them."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from threading import Event

from pybpe.corpus.batch import Batch


class Relay:
    """One batch's turn with its document's score."""

    def __init__(self, previous: Relay | None) -> None:
        self._score: array[float] = array("d", [0]) if previous is None else previous._score
        self._may_start: Event | None = None if previous is None else previous._done
        self._done: Event = Event()

    def __enter__(self) -> array[float]:
        if self._may_start:
            self._may_start.wait()
        return self._score

    def __exit__(self, *_: object) -> None:
        self._done.set()


def relayed(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Each of these must be encoded, once, or the next will wait for ever."""
    relay = None
    for batch in batches:
        batch.relay = relay = Relay(relay if batch.cut_before else None)
        yield batch
