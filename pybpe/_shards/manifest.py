"""manifest.json: what a folder of shards was made from, and how far the work has come."""

from __future__ import annotations

from typing import Any

import msgspec

from pybpe._shards.folder import MANIFEST_NAME, Folder, FolderDraft, shard_stem
from pybpe._support.files import BOM, naming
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


class Manifest(msgspec.Struct, kw_only=True):
    """`tokens`, `documents` and `skipped` are the whole corpus's once it is `complete`."""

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
    plan: str  # a checksum of how the inputs were divided into sections
    sections: list[Counts | None]
    shards: list[Shard] = []

    def __repr__(self) -> str:
        counts = f"{self.tokens:,} tokens, {self.documents:,} documents, {self.skipped:,} skipped"
        return f"<Manifest of {len(self.shards):,} {self.options['format']} shards: {counts}>"

    def save(self, folder: Folder) -> None:
        self.shards.sort(key=lambda shard: shard.number)
        with naming(folder.locate(MANIFEST_NAME)), FolderDraft(folder, MANIFEST_NAME) as draft:
            draft.file.write(msgspec.json.format(msgspec.json.encode(self)) + b"\n")
            draft.sync()  # a lost shard is made again, but not a lost manifest
            draft.publish()


class _Label(msgspec.Struct):
    kind: str
    version: int


def load_manifest(folder: Folder) -> Manifest:
    path = folder.locate(MANIFEST_NAME)
    with naming(path), folder.open(MANIFEST_NAME) as file:
        text = file.read().removeprefix(BOM)
    try:
        label = msgspec.json.decode(text, type=_Label)
        if label.kind != KIND:
            raise DataError(f"{path}: not a manifest of pybpe's shards")
        if label.version != VERSION:
            raise UnsupportedError(f"{path}: the manifest has version {label.version}, not {VERSION}")
        manifest = msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DataError(f"{path}: not a whole manifest of pybpe's shards ({error})") from None
    for shard in manifest.shards:  # these files are opened and removed, so they must be in the folder
        stem = shard_stem(shard.number)
        if list(shard.checksums) not in ([f"{stem}.bin", stem + suffix] for suffix in (".docs", ".idx")):
            raise DataError(f"{path}: {list(shard.checksums)} are not the files of shard {shard.number}")
    return manifest
