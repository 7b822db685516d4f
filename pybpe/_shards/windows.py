"""Rows of a fixed length, for a training loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, overload

import numpy
from numpy.typing import NDArray

from pybpe._shards.hashing import shuffled

Row = NDArray[numpy.int64]


class Windows(Sequence[Row]):
    """What `Shards.windows` returns. It holds no ids and no open file, so it pickles small."""

    def __init__(
        self, read: Callable[[int, int], NDArray[Any]], tokens: int, length: int, seed: int | None
    ) -> None:
        self.length, self.seed = length, seed
        self._read = read
        self._count = tokens // length
        self._places = range(self._count)  # in the shuffled order; a slice has fewer

    def __repr__(self) -> str:
        return f"<{len(self):,} windows of {self.length:,} tokens, seed={self.seed}>"

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> Windows: ...

    def __getitem__(self, index: int | slice) -> Row | Windows:
        if isinstance(index, slice):
            some = copy(self)
            some._places = self._places[index]
            return some
        place = self._places[index]
        start = self.length * (place if self.seed is None else shuffled(place, self._count, self.seed))
        return self._read(start, start + self.length).astype(numpy.int64)
