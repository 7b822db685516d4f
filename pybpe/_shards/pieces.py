"""Stretches of the stream of ids, on their way from the encoder to a shard."""

from __future__ import annotations

import os
import weakref
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import IO, Any

from pybpe._shards.folder import Folder
from pybpe._support.files import naming


class Piece:
    """Ids as a shard holds them, and where among them documents start, in tokens."""

    def __init__(self, ids: memoryview | bytes, starts: bytes) -> None:
        self.ids = memoryview(ids)
        self.starts = memoryview(starts).cast("Q")
        self.size = len(ids)  # in bytes
        self.documents = len(self.starts)
        self.memory = len(ids) + len(starts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Piece, (bytes(self.ids), bytes(self.starts))

    def load(self) -> Piece:
        return self


class Shelf:
    """A temporary file for the ids of a later section, which have no place in a shard until all before
    them are counted. Without it, large archives could be unpacked only one after another.

    The file is made when it is first needed, and goes with the last of its pieces.
    """

    def __init__(self, folder: Folder) -> None:
        # Beside the shards there must be room for these ids anyway, and /tmp may be memory.
        self._where = gettempdir() if folder.remote else folder.path
        self._file: IO[bytes] | None = None
        self._lock = Lock()

    def put(self, piece: Piece) -> ShelvedPiece:
        with self._lock, naming(self._where):
            if self._file is None:
                self._file = TemporaryFile(buffering=0, prefix=".", dir=self._where)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset = self._file.seek(0, os.SEEK_END)
            for data in (piece.ids, piece.starts.cast("B")):
                while data:  # a full disk cuts a write short before it fails one
                    data = data[self._file.write(data) :]
        return ShelvedPiece(self, offset, piece.size, piece.documents)

    def get(self, offset: int, size: int, documents: int) -> Piece:
        assert self._file is not None
        with self._lock, naming(self._where):
            self._file.seek(offset)
            return Piece(self._file.read(size), self._file.read(8 * documents))


class ShelvedPiece:
    memory = 0

    def __init__(self, shelf: Shelf, offset: int, size: int, documents: int) -> None:
        self._shelf, self._offset, self.size, self.documents = shelf, offset, size, documents

    def load(self) -> Piece:
        return self._shelf.get(self._offset, self.size, self.documents)


AnyPiece = Piece | ShelvedPiece
