"""Word counts in bulk, to carry from one trainer to another."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class WordCounts:
    """Distinct words, as the model sees them, and their counts. Iterating gives (word, count).

    It is three byte strings whatever the number of words, so it pickles at the speed of a copy.
    """

    def __init__(self, spellings: bytes, bounds: bytes, counts: bytes) -> None:
        self.spellings = spellings
        self.bounds = bounds
        self.counts = counts

    def __len__(self) -> int:
        return len(memoryview(self.counts).cast("Q"))

    def __getitem__(self, index: int) -> tuple[bytes, int]:
        count = memoryview(self.counts).cast("Q")[index]
        start = index % len(self)
        bounds = memoryview(self.bounds).cast("I")
        return self.spellings[bounds[start] : bounds[start + 1]], count

    def __iter__(self) -> Iterator[tuple[bytes, int]]:
        bounds = memoryview(self.bounds).cast("I")
        for index, count in enumerate(memoryview(self.counts).cast("Q")):
            yield self.spellings[bounds[index] : bounds[index + 1]], count

    def __repr__(self) -> str:
        return f"<WordCounts: {len(self):,} distinct words>"
