"""One file of a corpus: local, remote or standard input. It must stay as it was when it was found."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader

from pybpe._corpus.formats import format_and_codec
from pybpe._corpus.remote import REQUESTS_AT_ONCE, RemoteFile, archive_of, size_and_version
from pybpe._support.files import naming
from pybpe._support.urls import chain_of, is_url, is_web, public_name
from pybpe.errors import DataError, Error, MissingFileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO, TypeVar

    Result = TypeVar("Result")

STANDARD_INPUT = "-"
BUFFER_BYTES = 1 << 14
REQUEST_BYTES = 1 << 23  # of a remote file that is read in order


class Source:
    """A file, or its stretch from `start` to `stop`: in bytes or, for Parquet, in row groups."""

    def __init__(self, path: str, size: int | None = None, version: str = "") -> None:
        self.path = path  # may hold a secret, so messages use `name`
        self.name = "standard input" if path == STANDARD_INPUT else public_name(path)
        self.remote = is_url(path)
        self._archive = archive_of(path) if self.remote else None  # stays open while a member holds it
        # The same file for a worker on another machine, and for a later run from another folder.
        self.location = path if path == STANDARD_INPUT or self.remote else os.path.abspath(path)
        self.size = size  # of this stretch, as stored; None for a pipe
        self.file_size = size
        self.version = version  # changes when the file does
        self.start = 0
        self.stop: int | None = None
        self.ends_in_cut = False  # a document goes on in the next stretch
        innermost = next(filter(is_url, chain_of(self.name))) if self.remote else path
        self.base_name = os.path.basename(innermost)
        self.format, self.codec = format_and_codec(self.base_name)
        self.format_is_given = False  # by the user, and not guessed from the name
        self.format_is_implied = False  # by a field, since no file's name told a format
        self.arguments: list[str] = []  # those of the user's that lead to the file
        self._inode: tuple[int, int] | None = None  # its number, and when it last changed

    @classmethod
    def of_file(cls, path: str, status: os.stat_result) -> Source:
        source = cls(path, status.st_size, str(status.st_mtime_ns))
        source._inode = (status.st_ino, status.st_ctime_ns)
        return source

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_inode": None}  # it means nothing on another machine

    def stretch(self, start: int, stop: int, size: int) -> Source:
        from copy import copy

        part = copy(self)
        part.start, part.stop, part.size, part._inode = start, stop, size, self._inode
        return part

    def open(self, in_order: bool = False) -> BinaryIO:
        """The bytes as they are stored. To be read `in_order`, a remote file comes in large requests."""
        if self.remote:
            if not in_order:
                return BufferedReader(RemoteFile(self.path), BUFFER_BYTES)
            file = RemoteFile(self.path, self.stop, streamed=is_web(self.path))
            return BufferedReader(file, min((self.size or REQUEST_BYTES) + 1, REQUEST_BYTES))
        with naming(self.name):
            if self.path == STANDARD_INPUT:
                return open(0, "rb", closefd=False)
            return open(self.location, "rb", buffering=BUFFER_BYTES)

    @contextmanager
    def reading(self) -> Iterator[BinaryIO]:
        """The open file. What was read from it can be trusted once the block has ended without an error."""
        # The check at the end would find the same, so this one is only for files that take long to read.
        if not self.remote and (self.file_size or 0) > REQUEST_BYTES:
            self.check_unchanged()
        try:
            with self.open(in_order=self.format != "parquet") as stored:
                yield stored
        except Error:
            self.check_unchanged()  # a change looks like damage, and is the better thing to tell
            raise
        self.check_unchanged()

    def check_unchanged(self) -> None:
        if self.file_size is None:
            return
        try:
            if self.remote:
                same = size_and_version(self.path) == (self.file_size, self.version)
            else:
                with naming(self.name):
                    status = os.stat(self.location)
                same = (status.st_size, str(status.st_mtime_ns)) == (self.file_size, self.version)
                same &= self._inode in (None, (status.st_ino, status.st_ctime_ns))
        except MissingFileError:
            same = False
        if not same:
            raise DataError(f"{self.name}: the file changed during the job; start again once it is final")


def map_sources(work: Callable[[Source], Result], sources: Sequence[Source]) -> list[Result]:
    """For work that makes a few small requests of each file. Remote files are asked side by side."""
    # A local archive has no wait to hide, and each thread would read its index.
    if sum(source.remote and "::file://" not in source.path for source in sources) < 2:
        return list(map(work, sources))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(work, sources))
