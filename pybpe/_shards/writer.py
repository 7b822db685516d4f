"""Cuts the corpus's one long stream of ids into shards.

With N tokens a shard, the token at position p goes to shard p // N. Where documents stay whole, a
document goes to the shard of its first token. So a shard's bytes follow from positions alone, and
any machine can write any shard.
"""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import Any, NamedTuple

from pybpe._shards.folder import Folder, FolderDraft, new_checksum, shard_stem
from pybpe._shards.layouts import Layout
from pybpe._shards.manifest import Shard
from pybpe._shards.packing import shifted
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


class Piece:
    """Some of the stream: ids as a shard holds them, and where among them documents start, in tokens."""

    def __init__(self, ids: memoryview | bytes, starts: bytes) -> None:
        self.ids = memoryview(ids)
        self.starts = memoryview(starts).cast("Q")

    def __reduce__(self) -> tuple[Any, ...]:
        return Piece, (bytes(self.ids), bytes(self.starts))


class ShardWriter:
    """One shard and its index."""

    def __init__(self, output: Output, number: int, start: int) -> None:
        if number >= MAX_SHARDS:
            raise LimitError(f"a corpus may have {MAX_SHARDS:,} shards; ask for more tokens a shard")
        self.output, self.number, self.start = output, number, start
        folder, stem = output.folder, output.prefix + shard_stem(number)
        self.name = f"{stem}.bin"
        self.tokens = self.documents = self._written_back = 0
        self.header = output.layout.header(output.shard_tokens)
        self.checksum = new_checksum(self.header)
        with folder.errors(self.name), ExitStack() as drafts:
            self.ids = drafts.enter_context(FolderDraft(folder, self.name))
            self.index = drafts.enter_context(FolderDraft(folder, stem + output.layout.index_suffix))
            self.starts = drafts.enter_context(FolderDraft(folder, "starts"))  # too many to hold, at times
            self.ids.file.write(self.header)
            self.close = drafts.pop_all().close

    def write(self, piece: Piece, first: int, stop: int) -> None:
        """Takes a piece's tokens from `first` up to `stop`."""
        width = self.output.layout.width
        ids = piece.ids[first * width : stop * width]
        starts = piece.starts[bisect_left(piece.starts, first) : bisect_left(piece.starts, stop)]
        with naming(self.ids.path if self.output.folder.remote else self.ids.target):
            self.ids.file.write(ids)
            self.starts.file.write(shifted(starts, self.tokens - first))
        self.checksum.update(ids)
        self.tokens += stop - first
        self.documents += len(starts)
        self._write_back(self.tokens * width)

    def _write_back(self, size: int) -> None:
        """Lets the disk work while the job does, so that little is left to wait for at the shard's end."""
        waiting = size - self._written_back
        if waiting >= WRITE_BACK_BYTES and hasattr(os, "posix_fadvise") and not self.output.folder.remote:
            with suppress(OSError):  # it is only advice
                os.posix_fadvise(self.ids.file.fileno(), self._written_back, waiting, os.POSIX_FADV_DONTNEED)
            self._written_back = size

    def finish(self) -> Shard:
        folder, layout = self.output.folder, self.output.layout
        with folder.errors(self.name), closing(self):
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
        if found not in (None, checksum):
            raise FileError(f"{folder.describe(draft.name)}: this file is not from this job; move it away")
        draft.publish()


class ShardCutter:
    """Takes ids from `position` on, and writes those that belong to the `wanted` shards."""

    def __init__(
        self,
        output: Output,
        position: int,
        wanted: Callable[[int], bool],
        before_publishing: Callable[[], None],
        on_shard: Callable[[Shard], None],
    ) -> None:
        self.output, self.position, self.wanted = output, position, wanted
        self.before_publishing, self.on_shard = before_publishing, on_shard
        self.number = -1  # of the shard that the ids are going to
        self.writer: ShardWriter | None = None

    def write(self, piece: Piece) -> None:
        layout = self.output.layout
        count = len(piece.ids) // layout.width
        done = 0
        while done < count:
            cut = max((self.number + 1) * self.output.shard_tokens - self.position, done)
            if layout.whole_documents:
                following = bisect_left(piece.starts, cut)
                cut = piece.starts[following] if following < len(piece.starts) else count
            cut = min(cut, count)
            if self.writer:
                self.writer.write(piece, done, cut)
            if cut < count:
                self._turn_to(self.position + cut)
            done = cut
        self.position += count

    def _turn_to(self, position: int) -> None:
        self.end_shard()
        self.number = position // self.output.shard_tokens
        if self.wanted(self.number):
            self.writer = ShardWriter(self.output, self.number, position)

    def end_shard(self) -> None:
        if self.writer:
            self.before_publishing()
            writer, self.writer = self.writer, None
            self.on_shard(writer.finish())

    def wait(self) -> None:
        pass

    def close(self) -> None:
        """Drops an unfinished shard."""
        if self.writer:
            self.writer.close()
