"""The folder that shards go to, local or remote. Its files appear whole or not at all."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import BinaryIO

import xxhash

from pybpe.corpus.batch import BATCH_BYTES
from pybpe.corpus.sources import Source, file_system, is_remote
from pybpe.errors import FileError
from pybpe.files import naming, path_text

MANIFEST_NAME = "manifest.json"
SHARD_SUFFIXES = (".bin", ".docs", ".idx")
DRAFT_SUFFIX = ".pybpe-draft"
new_checksum = xxhash.xxh3_128


def shard_stem(number: int) -> str:
    return f"shard-{number:06d}"


def is_shard_name(name: str) -> bool:
    number, dot, suffix = name.removeprefix("shard-").partition(".")
    return (
        number.isdecimal()
        and name == shard_stem(int(number)) + dot + suffix
        and dot + suffix in SHARD_SUFFIXES
    )


def checksum_of(file: BinaryIO) -> str:
    checksum = new_checksum()
    while block := file.read(BATCH_BYTES):
        checksum.update(block)
    return checksum.hexdigest()


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = path_text(path)
        self.remote = is_remote(path)
        self.path = path if self.remote else os.path.abspath(path)

    def locate(self, name: str) -> str:
        return f"{self.path.rstrip('/')}/{name}"

    def holds_output(self, path: str) -> bool:
        """Whether a file is one that a job writes here. The folder may lie inside the corpus."""
        parent, _, name = path.replace(os.sep, "/").rpartition("/")
        here = self.path.replace(os.sep, "/").rstrip("/")
        return parent == here and (name == MANIFEST_NAME or is_shard_name(name))

    def create(self) -> None:
        with naming(self.path):
            if self.remote:
                files, path = file_system(self.path)
                files.makedirs(path, exist_ok=True)
            elif os.path.isfile(self.path):
                raise FileError(f"{self.path}: this is a file, and shards need a folder")
            else:
                os.makedirs(self.path, exist_ok=True)

    def names(self) -> list[str]:
        with naming(self.path), suppress(FileNotFoundError):
            if not self.remote:
                return sorted(os.listdir(self.path))
            files, path = file_system(self.path)
            files.invalidate_cache()
            return sorted(entry.rpartition("/")[2] for entry in files.ls(path, detail=False))
        return []

    def open(self, name: str) -> BinaryIO:
        return Source(self.locate(name)).open()

    def checksum(self, name: str) -> str | None:
        """None if there is no such file."""
        with naming(self.locate(name)), suppress(FileNotFoundError), self.open(name) as file:
            return checksum_of(file)
        return None

    def remove(self, name: str) -> None:
        with naming(self.locate(name)), suppress(FileNotFoundError):
            if self.remote:
                files, path = file_system(self.locate(name))
                files.rm_file(path)
            else:
                os.remove(self.locate(name))


class Draft:
    """A file being written under a hidden name. Leaving the `with` block unpublished removes it."""

    def __init__(self, folder: Folder, name: str) -> None:
        self.folder = folder
        self.name = name
        self._hidden_name = f".{name}.{os.urandom(6).hex()}{DRAFT_SUFFIX}"
        if folder.remote:  # a header is put right last, and object stores cannot seek
            from tempfile import gettempdir

            self._path = os.path.join(gettempdir(), self._hidden_name)
        else:
            self._path = folder.locate(self._hidden_name)
        self.file = open(self._path, "x+b")  # noqa: SIM115

    def __enter__(self) -> Draft:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self.file.close()
        with suppress(FileNotFoundError):
            os.remove(self._path)

    def checksum(self) -> str:
        self.file.seek(0)
        return checksum_of(self.file)

    def publish_new(self, checksum: str) -> None:
        """Publishes, unless another file has the name. The same bytes are left from a killed run."""
        if self.folder.checksum(self.name) not in (None, checksum):
            raise FileError(f"{self.folder.locate(self.name)}: this file is not from this job; move it away")
        self.publish()

    def publish(self) -> None:
        self.file.close()
        if self.folder.remote:
            files, target = file_system(self.folder.locate(self.name))
            hidden = target.removesuffix(self.name) + self._hidden_name
            files.put_file(self._path, hidden)
            files.mv(hidden, target)
        else:
            os.replace(self._path, self.folder.locate(self.name))
