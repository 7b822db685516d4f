"""Reads a folder of shards back, as numpy arrays and as documents."""

from __future__ import annotations

import os
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy
from numpy.typing import NDArray

from pybpe._shards.folder import MANIFEST_NAME, Folder, new_checksum
from pybpe._shards.layouts import LAYOUTS
from pybpe._shards.manifest import load_manifest
from pybpe._support.files import naming
from pybpe.errors import DataError

Ids = NDArray[numpy.integer[Any]]
OPEN_SHARDS = 16


class Shards:
    """`shards[i]` is a shard's ids, mapped from its file; `shards.document(n)` is a document's.

    A remote shard is read whole when it is first used.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Folder(folder)
        self.manifest = load_manifest(self._folder)
        path = self._folder.locate(MANIFEST_NAME)
        if not self.manifest.complete:
            raise DataError(f"{path}: the job did not finish; run it again to resume")
        try:
            self._layout = LAYOUTS[self.manifest.options["format"]](self.manifest.options["dtype"])
        except (KeyError, TypeError) as error:
            raise DataError(f"{path}: the format or dtype is missing or unknown ({error})") from None
        self._shards = self.manifest.shards
        self._first_tokens = [shard.start for shard in self._shards]
        self._first_documents = [0, *accumulate(shard.documents for shard in self._shards)]
        self._ids = lru_cache(2 if self._folder.remote else OPEN_SHARDS)(self._map_ids)
        self._starts = lru_cache(OPEN_SHARDS)(self._read_starts)

    def __reduce__(self) -> tuple[type[Shards], tuple[str]]:
        return Shards, (self._folder.path,)  # for a data loader's processes

    def __repr__(self) -> str:
        return f"Shards({self._folder.path!r})"

    def __len__(self) -> int:
        return len(self._shards)

    def __getitem__(self, index: int) -> Ids:
        return self._ids(range(len(self))[index])

    def __iter__(self) -> Iterator[Ids]:
        return map(self._ids, range(len(self)))

    @property
    def document_count(self) -> int:
        return self._first_documents[-1]

    def document(self, index: int) -> Ids:
        """Without its end-of-text token. It is a copy only if it spans shards."""
        index = range(self.document_count)[index]
        start, stop = self._document_start(index), self._document_start(index + 1)
        return self.tokens(start + 1, stop) if self._layout.eos_first else self.tokens(start, stop - 1)

    def documents(self) -> Iterator[Ids]:
        return map(self.document, range(self.document_count))

    def tokens(self, start: int, stop: int) -> Ids:
        """A stretch of the whole corpus's ids, across shards."""
        start, stop, _ = slice(start, stop).indices(self.manifest.tokens)
        first, last = (bisect_right(self._first_tokens, at) - 1 for at in (start, max(stop - 1, start)))
        parts = []
        for index in range(first, last + 1):
            origin = self._first_tokens[index]
            parts.append(self._ids(index)[max(start - origin, 0) : max(stop - origin, 0)])
        return parts[0] if len(parts) == 1 else numpy.concatenate(parts)

    def verify(self) -> None:
        """Checks every file against the manifest's checksums."""
        for shard in self._shards:
            for name, checksum in shard.checksums.items():
                if self._folder.checksum(name) != checksum:
                    raise self._damaged(name)

    def _damaged(self, name: str) -> DataError:
        return DataError(f"{self._folder.locate(name)}: missing or damaged; run the job again to mend it")

    def _document_start(self, document: int) -> int:
        if document == self.document_count:
            return self.manifest.tokens
        index = bisect_right(self._first_documents, document) - 1
        return self._first_tokens[index] + self._starts(index)[document - self._first_documents[index]]

    def _map_ids(self, index: int) -> Ids:
        shard, layout = self._shards[index], self._layout
        name, _ = shard.checksums
        with naming(self._folder.locate(name)), self._folder.open(name) as file:
            if file.seek(0, os.SEEK_END) != layout.header_size + shard.tokens * layout.width:
                raise self._damaged(name)
            if self._folder.remote:
                file.seek(layout.header_size)
                return numpy.frombuffer(file.read(), layout.dtype)
            return numpy.memmap(file, layout.dtype, "r", layout.header_size).view(numpy.ndarray)

    def _read_starts(self, index: int) -> array[int]:
        shard = self._shards[index]
        _, name = shard.checksums
        with naming(self._folder.locate(name)), self._folder.open(name) as file:
            stored = file.read()
        if new_checksum(stored).hexdigest() != shard.checksums[name]:
            raise self._damaged(name)
        return self._layout.read_starts(stored, shard.documents)
