"""Finds the files of a corpus, and opens them: local, remote, compressed or standard input."""

from __future__ import annotations

import os
import stat
import sys
from io import BufferedReader

from pybpe._support.extras import needs_extra
from pybpe._support.files import file_error, naming
from pybpe.errors import ArgumentError, DataError, Error, MissingExtraError, MissingFileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO

STANDARD_INPUT = "-"
FORMATS = ("text", "jsonl", "parquet", "bytes")
FORMAT_OF_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet"}
CODEC_OF_SUFFIX = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bzip2", ".xz": "xz"}


class Source:
    """A file, or its stretch from `start` to `stop`: in bytes or, for Parquet, in row groups."""

    def __init__(self, path: str, size: int | None = None, version: str = "") -> None:
        self.path = path
        # The same file for a worker on another machine, and for a later run from another folder.
        self.location = path if path == STANDARD_INPUT or is_remote(path) else os.path.abspath(path)
        self.size = size  # as stored; None for a pipe
        self.version = version  # changes when the file does
        self.start = 0
        self.stop: int | None = None
        self.ends_in_cut = False  # a document goes on in the next stretch
        stem, suffix = os.path.splitext((path.partition("?")[0] if is_web(path) else path).lower())
        self.codec = CODEC_OF_SUFFIX.get(suffix)
        self.format = FORMAT_OF_SUFFIX.get(os.path.splitext(stem)[1] if self.codec else suffix, "text")

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else self.path

    def stretch(self, start: int, stop: int, size: int) -> Source:
        part = Source(self.path, size, self.version)
        part.format, part.start, part.stop = self.format, start, stop
        return part

    def open(self) -> BinaryIO:
        """The bytes as they are stored."""
        with naming(self.name):
            if self.path == STANDARD_INPUT:
                return open(0, "rb", closefd=False)
            if is_remote(self.path):
                files, path = file_system(self.path)
                # Not every web server sends ranges, so what can be read in order is streamed.
                streamed = {"block_size": 0} if is_web(self.path) and self.format != "parquet" else {}
                return BufferedReader(files.open(path, "rb", **streamed), 1 << 16)
            return open(self.location, "rb", buffering=1 << 16)

    def unpack(self, stored: BinaryIO) -> BinaryIO:
        if self.codec is None:
            return stored
        if self.size == 0:
            raise DataError(f"{self.name}: the archive is empty, so it was cut short")
        unpacked: BinaryIO = _codec_module(self.codec).open(stored, "rb")
        return unpacked


def _codec_module(codec: str) -> Any:
    if codec == "gzip":
        from isal import igzip

        return igzip
    if codec == "bzip2":
        import bz2

        return bz2
    if codec == "xz":
        import lzma

        return lzma
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def is_remote(path: str) -> bool:
    return "://" in path


def is_web(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def file_system(url: str) -> tuple[Any, str]:
    """The fsspec file system of a URL, and the path within it."""
    import fsspec

    if is_web(url):
        with needs_extra("http", f"{url}: reading from a web server"):
            import aiohttp  # noqa: F401
    try:
        files, path = fsspec.url_to_fs(url)
    except ImportError as error:
        raise MissingExtraError(f"{url}: {error}") from error
    except ValueError as error:
        raise ArgumentError(f"{url}: {error}") from error
    return files, path


def find_sources(path: str) -> list[Source]:
    """The files that a path, folder, pattern or URL stands for, in the order of their names."""
    if path == STANDARD_INPUT:
        return [Source(path)]
    try:
        found = list(_remote_sources(path) if is_remote(path) else _matching_sources(path))
    except Error:
        raise
    except OSError as error:
        raise file_error(error.filename or path, error) from error
    if not found:
        raise MissingFileError(f"{path}: there are no files here")
    return found


def _is_pattern(path: str) -> bool:
    return any(wildcard in path for wildcard in "*?[")


def _matching_sources(path: str) -> Iterator[Source]:
    if _is_pattern(path) and not os.path.lexists(path):
        from glob import glob

        for match in sorted(glob(path, recursive=True)):
            if os.path.isfile(match) or "**" not in path:  # "**" lists a folder's files by itself
                yield from _local_sources(match, ())
    else:
        yield from _local_sources(path, ())


def _local_sources(path: str, parents: tuple[tuple[int, int], ...]) -> Iterator[Source]:
    status = os.stat(path)
    identity = (status.st_dev, status.st_ino)
    if stat.S_ISREG(status.st_mode):
        yield Source(path, status.st_size, str(status.st_mtime_ns))
    elif stat.S_ISDIR(status.st_mode):
        if identity not in parents:  # a link may lead back up
            for name in sorted(os.listdir(path)):
                if not name.startswith("."):
                    yield from _local_sources(os.path.join(path, name), (*parents, identity))
    elif not parents:  # a pipe is read only when it is named
        yield Source(path)


def _remote_sources(url: str) -> Iterator[Source]:
    files, root = file_system(url)
    if is_web(url) or files.isfile(root):
        listing = {root: files.info(root)}
    elif _is_pattern(root) and not files.exists(root):
        listing = files.glob(root, detail=True)
    else:
        listing = files.find(root, detail=True)
        listing = {path: info for path, info in listing.items() if "/." not in path.removeprefix(root)}
    for path in sorted(listing, key=lambda path: path.split("/")):
        info = listing[path]
        if info["type"] == "file":
            marks = (
                "ETag",
                "etag",
                "blob_id",
                "mtime",
                "LastModified",
                "Last-Modified",
                "last_modified",
                "created",
            )
            version = next((str(info[mark]) for mark in marks if info.get(mark)), "")
            yield Source(url if path == root else files.unstrip_protocol(path), info["size"], version)
