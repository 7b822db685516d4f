"""Reads a folder of shards back, as numpy arrays and as documents."""

from __future__ import annotations

import os
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

import numpy
from numpy.typing import NDArray

from pybpe._core import whole_number
from pybpe._shards.folder import MANIFEST_NAME, VALIDATION, Folder, new_checksum
from pybpe._shards.layouts import LAYOUTS
from pybpe._shards.manifest import load_manifest
from pybpe._shards.windows import Windows
from pybpe.errors import ArgumentError, DataError

Ids = NDArray[numpy.integer[Any]]
OPEN_SHARDS = 16


class Shards:
    """The shards that `tokenize_corpus` wrote. `shards[i]` is one shard's ids, as a numpy array.

    A local shard is mapped from its file. A remote one is downloaded whole when it is first used, except
    by `windows`.

    Args:
        folder: The job's output folder, as a path or a URL.

    Raises:
        DataError: The job did not finish, or its manifest is damaged.

    Example:
        `tok.decode(pybpe.Shards("shards").document(0))`
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Folder(folder)
        self.manifest = load_manifest(self._folder)
        path = self._folder.describe(MANIFEST_NAME)
        if not self.manifest.complete:
            raise DataError(f"{path}: the job did not finish; run it again to resume")
        try:
            self._layout = LAYOUTS[self.manifest.options["format"]](self.manifest.options["dtype"])
        except (KeyError, TypeError) as error:
            raise DataError(f"{path}: the format or dtype is missing or unknown ({error})") from None
        self._shards = self.manifest.shards
        self._first_tokens = [shard.start for shard in self._shards]
        self._first_documents = [0, *accumulate(shard.documents for shard in self._shards)]
        # Without a cycle, the files are unmapped when this object goes, and Windows can delete them.
        this = weakref.proxy(self)
        self._ids = lru_cache(2 if self._folder.remote else OPEN_SHARDS)(partial(Shards._map_ids, this))
        self._starts = lru_cache(OPEN_SHARDS)(partial(Shards._read_starts, this))

    def __reduce__(self) -> tuple[type[Shards], tuple[str]]:
        return Shards, (self._folder.path,)  # for a data loader's processes

    def __repr__(self) -> str:
        return f"Shards({self._folder.name!r})"

    def __len__(self) -> int:
        return len(self._shards)

    def __getitem__(self, index: int) -> Ids:
        return self._ids(range(len(self))[index])

    def __iter__(self) -> Iterator[Ids]:
        return map(self.__getitem__, range(len(self)))

    @property
    def validation(self) -> Shards | None:
        """The shards of the held-out documents, or None if the job had no `validation=`."""
        return Shards(self._folder.locate(VALIDATION)) if self.manifest.validation else None

    @property
    def document_count(self) -> int:
        """How many documents the shards hold."""
        return self._first_documents[-1]

    def document(self, index: int) -> Ids:
        """One document's ids, without its end-of-text token. They are copied only if they span shards."""
        index = range(self.document_count)[index]
        start, stop = self._document_start(index), self._document_start(index + 1)
        return self.tokens(start + 1, stop) if self._layout.eos_first else self.tokens(start, stop - 1)

    def documents(self) -> Iterator[Ids]:
        """Each document's ids, in the order of the corpus."""
        return map(self.document, range(self.document_count))

    def tokens(self, start: int, stop: int) -> Ids:
        """The ids from position `start` up to `stop`, as if all shards were one array."""
        start, stop, _ = slice(start, stop).indices(self.manifest.tokens)
        return self._gather(start, stop, lambda index, first, last: self._ids(index)[first:last])

    def windows(self, length: int, seed: int | None = None) -> Windows:
        """The corpus as rows of `length` tokens, in a sequence that a torch `DataLoader` takes.

        Each row is an int64 numpy array, which is read when it is asked for. Rows do not overlap, and run
        across documents and shards. The last tokens, which do not fill a row, are left out.

        Args:
            length: The tokens in a row.
            seed: Shuffles the rows, in the same way on every machine. Without it they come in order.

        Raises:
            ArgumentError: The shards have fewer than `length` tokens.

        Example:
            `DataLoader(shards.windows(1025, seed=epoch), batch_size=8, num_workers=2)`
        """
        length = whole_number(length, "length", 1)
        if length > self.manifest.tokens:
            raise ArgumentError(f"a window of {length:,} tokens is longer than all {self.manifest.tokens:,}")
        seed = None if seed is None else whole_number(seed, "seed", 0) % 2**64
        return Windows(self._read_tokens, self.manifest.tokens, length, seed)

    def _read_tokens(self, start: int, stop: int) -> Ids:
        """As `tokens`, for places all over the corpus: no shard is mapped or downloaded whole."""
        return self._gather(start, stop, self._read_ids)

    def _gather(self, start: int, stop: int, read: Callable[[int, int, int], Ids]) -> Ids:
        parts = []
        index = bisect_right(self._first_tokens, start) - 1
        while start < stop:
            shard = self._shards[index]
            parts.append(read(index, start - shard.start, min(stop - shard.start, shard.tokens)))
            start, index = shard.start + shard.tokens, index + 1
        return (
            parts[0] if len(parts) == 1 else numpy.concatenate(parts or [numpy.empty(0, self._layout.dtype)])
        )

    def _read_ids(self, index: int, first: int, stop: int) -> Ids:
        name, _ = self._shards[index].checksums
        size = (stop - first) * self._layout.width
        stored = self._folder.read(name, self._layout.file_size(first), size)
        if len(stored) != size:
            raise self._damaged(name)
        return numpy.frombuffer(stored, self._layout.dtype)

    def verify(self) -> None:
        """Checks every file against its checksum, the held-out shards included.

        Raises:
            DataError: A file is missing or damaged. To mend it, run the job again.
        """
        for prefix, split in self.manifest.splits().items():
            for shard in split.shards:
                for name, checksum in shard.checksums.items():
                    if self._folder.checksum(prefix + name) != checksum:
                        raise self._damaged(prefix + name)

    def _damaged(self, name: str) -> DataError:
        return DataError(f"{self._folder.describe(name)}: missing or damaged; run the job again to mend it")

    def _document_start(self, document: int) -> int:
        if document == self.document_count:
            return self.manifest.tokens
        index = bisect_right(self._first_documents, document) - 1
        return self._first_tokens[index] + self._starts(index)[document - self._first_documents[index]]

    def _map_ids(self, index: int) -> Ids:
        shard, layout = self._shards[index], self._layout
        name, _ = shard.checksums
        if self._folder.remote:
            stored = self._folder.read(name)
            if len(stored) != layout.file_size(shard.tokens):
                raise self._damaged(name)
            return numpy.frombuffer(stored, layout.dtype, offset=layout.header_size)
        with self._folder.errors(name), self._folder.open(name) as file:
            if file.seek(0, os.SEEK_END) != layout.file_size(shard.tokens):
                raise self._damaged(name)
            return numpy.memmap(file, layout.dtype, "r", layout.header_size).view(numpy.ndarray)

    def _read_starts(self, index: int) -> array[int]:
        shard = self._shards[index]
        _, name = shard.checksums
        stored = self._folder.read(name)
        if new_checksum(stored).hexdigest() != shard.checksums[name]:
            raise self._damaged(name)
        return self._layout.read_starts(stored, shard.documents)
