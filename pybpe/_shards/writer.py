"""Writes one shard and its index."""

from __future__ import annotations

import os
from bisect import bisect_left
from contextlib import ExitStack, closing, suppress
from typing import BinaryIO, NamedTuple

from pybpe._shards.folder import Folder, FolderDraft, new_checksum, shard_stem
from pybpe._shards.layouts import Layout
from pybpe._shards.manifest import Shard
from pybpe._shards.packing import shifted
from pybpe._shards.pieces import AnyPiece
from pybpe._support.files import naming
from pybpe.errors import FileError, LimitError

MAX_SHARDS = 1_000_000  # so that names of six digits sort in order
WRITE_BACK_BYTES = 1 << 23


class Output(NamedTuple):
    """Where and how one stream of ids is stored."""

    folder: Folder
    layout: Layout
    shard_tokens: int
    prefix: str = ""  # of the files' names
    replaceable: frozenset[str] = frozenset()  # an earlier job's files, which may still be there


def _write_back(file: BinaryIO) -> None:
    """Sets the disk to work while the job goes on, so that little is left to wait for at a shard's end.
    It also frees the memory of what is on the disk already, for the next ids to use."""
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError):  # it is only advice
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class ShardWriter:
    def __init__(self, output: Output, number: int, start: int) -> None:
        if number >= MAX_SHARDS:
            raise LimitError(f"a corpus may have {MAX_SHARDS:,} shards; ask for more tokens a shard")
        self.output, self.number, self.start = output, number, start
        folder, stem = output.folder, output.prefix + shard_stem(number)
        self.name = f"{stem}.bin"
        self.tokens = self.documents = self._given = self._written_back = 0
        self.header = output.layout.header(output.shard_tokens)
        self.checksum = new_checksum(self.header)
        with folder.errors(self.name), ExitStack() as drafts:
            self.ids = drafts.enter_context(FolderDraft(folder, self.name))
            self.index = drafts.enter_context(FolderDraft(folder, stem + output.layout.index_suffix))
            self.starts = drafts.enter_context(FolderDraft(folder, "starts"))  # too many to hold, at times
            self.ids.file.write(self.header)
            self.close = drafts.pop_all().close

    def write(self, piece: AnyPiece, first: int, stop: int) -> None:
        """Takes a piece's tokens from `first` up to `stop`."""
        self._given += stop - first
        width, piece = self.output.layout.width, piece.load()
        ids = piece.ids[first * width : stop * width]
        starts = piece.starts[bisect_left(piece.starts, first) : bisect_left(piece.starts, stop)]
        with naming(self.ids.path if self.output.folder.remote else self.ids.target):
            self.starts.file.write(shifted(starts, self.tokens - first))
            self._append(ids)
        self.tokens += stop - first
        self.documents += len(starts)

    def _append(self, ids: memoryview) -> None:
        self.ids.file.write(ids)
        self.checksum.update(ids)
        size = self.output.layout.file_size(self.tokens) + len(ids)
        if size - self._written_back >= WRITE_BACK_BYTES and not self.output.folder.remote:
            self._written_back = size
            _write_back(self.ids.file)

    def finish(self) -> Shard:
        folder, layout = self.output.folder, self.output.layout
        with folder.errors(self.name), closing(self):
            if self.tokens != self._given:  # a thread goes on to this call whatever became of the last
                raise FileError(f"{folder.describe(self.name)}: a write to this shard failed")
            checksum = self.checksum.hexdigest()
            if layout.header(self.tokens) != self.header:  # only the last shard is not full
                self.ids.file.seek(0)
                self.ids.file.write(layout.header(self.tokens))
                checksum = self.ids.checksum()
            layout.write_index(self.index.file, self.starts.file, self.documents, self.tokens)
            checksums = {self.ids.name: checksum, self.index.name: self.index.checksum()}
            for draft in (self.index, self.ids):  # a shard that can be seen has its index
                self._publish(draft, checksums[draft.name])
        by_name = {name.removeprefix(self.output.prefix): checksum for name, checksum in checksums.items()}
        return Shard(self.number, self.start, self.tokens, self.documents, by_name)

    def _publish(self, draft: FolderDraft, checksum: str) -> None:
        """Never over someone else's file. One with the same bytes is left from a killed run."""
        folder = self.output.folder
        found = None if draft.name in self.output.replaceable else folder.checksum(draft.name)
        if found is None:
            draft.publish()
        elif found != checksum:
            raise FileError(f"{folder.describe(draft.name)}: this file is not from this job; move it away")
