"""manifest.json: what a folder of shards was made from, and how far the work has come."""

from __future__ import annotations

from typing import Any

import msgspec

from pybpe._shards.folder import MANIFEST_NAME, VALIDATION, Folder, is_shard_name, shard_stem
from pybpe._support.files import BOM
from pybpe.errors import DataError, UnsupportedError

KIND = "pybpe-shards"
VERSION = 1


class Counts(msgspec.Struct):
    """Of a section of the corpus. Each document counts where it starts."""

    tokens: int = 0
    documents: int = 0
    skipped: int = 0


class Shard(msgspec.Struct):
    number: int
    start: int  # of its first token, in the whole corpus
    tokens: int
    documents: int  # that start in it
    checksums: dict[str, str]  # XXH3-128 of the shard, then of its index, by their names


class Input(msgspec.Struct):
    path: str
    size: int | None
    version: str
    format: str


class Validation(msgspec.Struct):
    """The documents that are held out."""

    complete: bool = False
    tokens: int = 0
    documents: int = 0
    shards: list[Shard] = []


class Lease(msgspec.Struct):
    """Says that a job is writing to a remote folder."""

    job: str
    lock: str  # stands for the machine, and the lock on it that the job holds
    expires: int  # in Unix time


def storable(path: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which JSON cannot."""
    return path.encode(errors="backslashreplace").decode()


class Manifest(msgspec.Struct, kw_only=True):
    """Once it is `complete`, `tokens` and `documents` are the training set's, and `skipped` the corpus's."""

    kind: str = KIND
    version: int = VERSION
    complete: bool = False
    tokens: int = 0
    documents: int = 0
    skipped: int = 0
    tokenizer: str  # SHA-256 of its .pybpe file
    vocab_size: int
    options: dict[str, Any]
    inputs: list[Input]
    left_out: dict[str, str] = {}  # the reason, by the file
    plan: str  # a checksum of how the inputs were divided into sections
    sections: list[Counts | None]
    shards: list[Shard] = []
    validation: Validation | None = None
    stale: list[str] = []  # files of an earlier job, and damaged ones, that are yet to be removed
    lease: Lease | None = None

    def __repr__(self) -> str:
        counts = f"{self.tokens:,} tokens, {self.documents:,} documents, {self.skipped:,} skipped"
        if self.validation:
            counts += f", {self.validation.documents:,} held out"
        return f"<Manifest of {len(self.shards):,} {self.options['format']} shards: {counts}>"

    def splits(self) -> dict[str, Manifest | Validation]:
        """By the prefix of their files' names."""
        return {"": self, VALIDATION: self.validation} if self.validation else {"": self}

    def file_names(self) -> set[str]:
        """Of all that the job has written, but for the manifest itself."""
        splits = self.splits().items()
        names = {
            prefix + name for prefix, split in splits for shard in split.shards for name in shard.checksums
        }
        return names | {VALIDATION + MANIFEST_NAME} if self.validation else names

    def of_validation(self) -> Manifest:
        """For the held-out shards' own folder, so that it opens as any other does."""
        assert self.validation is not None
        return msgspec.structs.replace(
            self,
            **msgspec.structs.asdict(self.validation),
            options={**self.options, "held_out": True},
            sections=[],
            validation=None,
            stale=[],
            lease=None,
        )

    def leave_out(self, files: dict[str, str]) -> None:
        self.left_out |= {storable(name): reason for name, reason in files.items()}

    def save(self, folder: Folder, prefix: str = "") -> None:
        for split in self.splits().values():
            split.shards.sort(key=lambda shard: shard.number)
        self.left_out = dict(sorted(self.left_out.items()))
        folder.write(prefix + MANIFEST_NAME, msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class _Label(msgspec.Struct):
    kind: str
    version: int


def load_manifest(folder: Folder) -> Manifest:
    path = folder.describe(MANIFEST_NAME)
    text = folder.read(MANIFEST_NAME).removeprefix(BOM)
    try:
        label = msgspec.json.decode(text, type=_Label)
        if label.kind != KIND:
            raise DataError(f"{path}: not a manifest of pybpe's shards")
        if label.version != VERSION:
            raise UnsupportedError(f"{path}: the manifest has version {label.version}, not {VERSION}")
        manifest = msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DataError(f"{path}: not a whole manifest of pybpe's shards ({error})") from None
    # These files are opened and removed, so they must be the folder's own.
    for name in manifest.stale:
        if name != VALIDATION + MANIFEST_NAME and not is_shard_name(name.removeprefix(VALIDATION)):
            raise DataError(f"{path}: {name!r} is not the file of a shard")
    for shard in (shard for split in manifest.splits().values() for shard in split.shards):
        stem = shard_stem(shard.number)
        if list(shard.checksums) not in ([f"{stem}.bin", stem + suffix] for suffix in (".docs", ".idx")):
            raise DataError(f"{path}: {list(shard.checksums)} are not the files of shard {shard.number}")
    return manifest
