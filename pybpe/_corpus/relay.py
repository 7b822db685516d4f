"""Hands a running score from one part of a document to the next, whichever threads encode them."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event


class Relay:
    """One batch's turn with its document's score."""

    def __init__(self, previous: Relay | None) -> None:
        self._previous = previous
        self._first_score = self._last_score = 0.0
        self._done = Event()

    @contextmanager
    def turn(self) -> Iterator[array[float]]:
        """Waits for the score of the text before the batch, and passes on what becomes of it."""
        if previous := self._previous:
            previous._done.wait()
            self._first_score, self._previous = previous._last_score, None
        score = array("d", [self._first_score])
        try:
            yield score
            self._last_score = score[0]
        finally:
            self._done.set()
