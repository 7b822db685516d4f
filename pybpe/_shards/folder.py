"""The folder that shards go to, local or remote. Its files appear whole or not at all."""

from __future__ import annotations

import os
from contextlib import suppress
from tempfile import gettempdir
from typing import BinaryIO

import xxhash

from pybpe._corpus.batch import BATCH_BYTES
from pybpe._corpus.remote import file_system
from pybpe._corpus.sources import Source
from pybpe._support.files import Draft, naming, path_text
from pybpe._support.urls import is_url
from pybpe.errors import FileError

MANIFEST_NAME = "manifest.json"
SHARD_SUFFIXES = (".bin", ".docs", ".idx")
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
        self.remote = is_url(path)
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


class FolderDraft(Draft):
    """A draft of one of a folder's files."""

    def __init__(self, folder: Folder, name: str) -> None:
        self.folder = folder
        self.name = name
        # A header is put right last, and object stores cannot seek, so their drafts are local.
        super().__init__(folder.locate(name), gettempdir() if folder.remote else None)

    def checksum(self) -> str:
        self.file.seek(0)
        return checksum_of(self.file)

    def publish_new(self, checksum: str) -> None:
        """Publishes, unless another file has the name. The same bytes are left from a killed run."""
        if self.folder.checksum(self.name) not in (None, checksum):
            raise FileError(f"{self.folder.locate(self.name)}: this file is not from this job; move it away")
        self.publish()

    def publish(self) -> None:
        if not self.folder.remote:
            super().publish()
            return
        self.file.close()
        files, target = file_system(self.target)
        hidden = target.removesuffix(self.name) + os.path.basename(self.path)
        files.put_file(self.path, hidden)
        files.mv(hidden, target)
