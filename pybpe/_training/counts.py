"""Word counts in bulk, to carry from one trainer to another."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class WordCounts:
    """Distinct words, as the model sees them, and their counts. Iterating gives (word, count).

    It is three byte strings whatever the number of words, so it pickles at the speed of a copy.
    Counts are whole numbers unless a weight was not.
    """

    unit = 1  # what one occurrence adds to a stored count
    dropped = 0.0  # how often the words came that had no room

    def __init__(
        self, spellings: bytes, bounds: bytes, counts: bytes, unit: int = 1, dropped: float = 0
    ) -> None:
        self.dropped = dropped
        self.unit = unit
        self.spellings = spellings
        self.bounds = bounds
        self.counts = counts

    def occurrences(self, count: int) -> float:
        """What a stored count stands for."""
        return count if self.unit == 1 else count / self.unit

    def __len__(self) -> int:
        return len(memoryview(self.counts).cast("Q"))

    def __getitem__(self, index: int) -> tuple[bytes, float]:
        count = memoryview(self.counts).cast("Q")[index]
        start = index % len(self)
        bounds = memoryview(self.bounds).cast("I")
        return self.spellings[bounds[start] : bounds[start + 1]], self.occurrences(count)

    def __iter__(self) -> Iterator[tuple[bytes, float]]:
        bounds = memoryview(self.bounds).cast("I")
        for index, count in enumerate(memoryview(self.counts).cast("Q")):
            yield self.spellings[bounds[index] : bounds[index + 1]], self.occurrences(count)

    def __repr__(self) -> str:
        return f"<WordCounts: {len(self):,} distinct words>"
