"""The folder that shards go to, local or remote. Its files appear whole or not at all."""

from __future__ import annotations

import errno
import os
from contextlib import AbstractContextManager, suppress
from tempfile import gettempdir
from typing import BinaryIO

import xxhash

from pybpe._corpus.batch import BATCH_BYTES
from pybpe._corpus.remote import RemoteFile, file_system, local_path, remote_errors, sibling
from pybpe._corpus.sources import Source
from pybpe._support.files import Draft, naming, path_text
from pybpe._support.urls import is_url, is_web, public_name
from pybpe.errors import ArgumentError, FileError

MANIFEST_NAME = "manifest.json"
LOCK_NAME = ".pybpe-lock"
VALIDATION = "validation/"  # starts the names of the held-out shards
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


def is_draft_name(name: str) -> bool:
    return name.startswith(".") and name.endswith(Draft.SUFFIX)


def checksum_of(file: BinaryIO) -> str:
    checksum = new_checksum()
    while block := file.read(BATCH_BYTES):
        checksum.update(block)
    return checksum.hexdigest()


class Folder:
    """Its methods take the name of a file, which may start with that of a subfolder and "/"."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = local_path(path_text(path))
        self.remote = is_url(path)
        self.path = path if self.remote else os.path.abspath(path)  # may hold a secret
        self.name = public_name(self.path)

    @property
    def is_bucket(self) -> bool:
        """An object store has no folders to make, and an upload appears whole without a rename."""
        return self.remote and not file_system(self.path)[1].startswith("/")

    def locate(self, name: str) -> str:
        if not self.remote:
            return os.path.normpath(os.path.join(self.path, name))
        if is_web(self.path):
            base, mark, query = self.path.partition("?")
            return f"{base.rstrip('/')}/{name}{mark}{query}"
        return sibling(self.path, f"{file_system(self.path)[1].rstrip('/')}/{name}".rstrip("/"))

    def describe(self, name: str) -> str:
        """For a message."""
        return public_name(self.locate(name))

    def errors(self, name: str = "") -> AbstractContextManager[None]:
        """Names the file in the errors of a block."""
        return remote_errors(self.locate(name)) if self.remote else naming(self.locate(name))

    def holds_output(self, path: str) -> bool:
        """Whether a file is one that a job writes here. The folder may lie inside the corpus."""
        name = os.path.basename(path)
        if not (name in (MANIFEST_NAME, LOCK_NAME) or is_shard_name(name) or is_draft_name(name)):
            return False
        resolve = public_name if self.remote else os.path.realpath
        return any(resolve(path) == resolve(self.locate(prefix + name)) for prefix in ("", VALIDATION))

    def create(self, subfolder: str = "") -> None:
        """Never makes a bucket, whose name may just be mistyped."""
        if self.remote and not is_web(self.path) and "?" in file_system(self.path)[1]:
            raise ArgumentError(
                f'{self.name}: this file system takes no query, so leave out the "?" of the URL'
            )
        with self.errors(subfolder):
            if not self.remote:
                if os.path.isfile(self.locate(subfolder)):
                    raise FileError(f"{self.describe(subfolder)}: this is a file, and shards need a folder")
                os.makedirs(self.locate(subfolder), exist_ok=True)
            elif not self.is_bucket:
                files, path = file_system(self.locate(subfolder))
                files.makedirs(path, exist_ok=True)

    def sizes(self, subfolder: str = "") -> dict[str, int]:
        """Of the files here or in a subfolder, by their names."""
        found = {}
        with self.errors(subfolder), suppress(FileNotFoundError, NotADirectoryError):
            if self.remote:
                files, path = file_system(self.locate(subfolder))
                files.invalidate_cache()
                found = {
                    info["name"].rpartition("/")[2]: info["size"] for info in files.ls(path, detail=True)
                }
            else:
                for entry in list(os.scandir(self.locate(subfolder))):
                    found[entry.name] = 0
                    with suppress(FileNotFoundError):  # a link to nothing, or a draft that has just gone
                        found[entry.name] = entry.stat().st_size
        return {subfolder + name: found[name] for name in sorted(found)}

    def open(self, name: str) -> BinaryIO:
        """To be read in order."""
        return Source(self.locate(name)).open(in_order=True)

    def read(self, name: str, start: int = 0, size: int = -1) -> bytes:
        if self.remote and size >= 0:
            with RemoteFile(self.locate(name), start + size) as remote:
                remote.seek(start)
                return remote.readall()
        with self.errors(name), self.open(name) as file:
            if start:
                file.seek(start)
            return file.read(size)

    def checksum(self, name: str) -> str | None:
        """None if there is no such file."""
        with self.errors(name), suppress(FileNotFoundError), self.open(name) as file:
            return checksum_of(file)
        return None

    def remove(self, name: str) -> bool:
        """False if an object store does not allow it."""
        with self.errors(name), suppress(FileNotFoundError):
            if not self.remote:
                os.remove(self.locate(name))
                return True
            files, path = file_system(self.locate(name))
            try:
                files.rm_file(path)
            except PermissionError:
                return False
        return True

    def write(self, name: str, contents: bytes) -> None:
        with self.errors(name), FolderDraft(self, name) as draft:
            draft.file.write(contents)
            draft.publish()

    def sync(self, subfolder: str = "") -> None:
        """Waits until the names of the published files are on the disk. Windows has no call for that."""
        if self.remote or not hasattr(os, "O_DIRECTORY"):
            return
        with self.errors(subfolder):
            descriptor = os.open(self.locate(subfolder), os.O_RDONLY | os.O_DIRECTORY)
            try:
                os.fsync(descriptor)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems cannot
                    raise
            finally:
                os.close(descriptor)


class FolderDraft(Draft):
    """A draft of one of a folder's files. Once it is published, it is on the disk."""

    def __init__(self, folder: Folder, name: str) -> None:
        self.folder = folder
        self.name = name
        # A header is put right last, and object stores cannot seek, so their drafts are local.
        super().__init__(folder.locate(name), gettempdir() if folder.remote else None)

    def checksum(self) -> str:
        self.file.seek(0)
        return checksum_of(self.file)

    def publish(self) -> None:
        if not self.folder.remote:
            self.sync()
            super().publish()
            return
        self.file.close()
        files, target = file_system(self.target)
        if self.folder.is_bucket:
            files.put_file(self.path, target)
        else:
            hidden = f"{target.rpartition('/')[0]}/{os.path.basename(self.path)}"
            files.put_file(self.path, hidden)
            files.mv(hidden, target)
