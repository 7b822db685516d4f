"""Cuts the corpus's one long stream of ids into shards.

With N tokens a shard, the token at position p goes to shard p // N. Where documents stay whole, a
document goes to the shard of its first token. So a shard's bytes follow from positions alone, and
any machine can write any shard.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from pybpe._shards.folder import Folder, FolderDraft, new_checksum, shard_stem
from pybpe._shards.layouts import Layout
from pybpe._shards.manifest import Shard
from pybpe._support.files import naming
from pybpe.errors import LimitError

MAX_SHARDS = 1_000_000  # so that names of six digits sort in order


class ShardWriter:
    """One shard and its index."""

    def __init__(self, folder: Folder, layout: Layout, number: int, start: int, full_size: int) -> None:
        if number >= MAX_SHARDS:
            raise LimitError(f"a corpus may have {MAX_SHARDS:,} shards; ask for more tokens a shard")
        self.folder, self.layout, self.number, self.start = folder, layout, number, start
        self.stem = shard_stem(number)
        self.path = folder.locate(f"{self.stem}.bin")
        self.tokens = self.documents = 0
        self.header = layout.header(full_size)
        self.checksum = new_checksum(self.header)
        with naming(self.path), ExitStack() as drafts:
            self.ids = drafts.enter_context(FolderDraft(folder, f"{self.stem}.bin"))
            self.index = drafts.enter_context(FolderDraft(folder, self.stem + layout.index_suffix))
            self.starts = drafts.enter_context(FolderDraft(folder, "starts"))  # too many to hold, at times
            self.ids.file.write(self.header)
            self.close = drafts.pop_all().close

    def write(self, ids: memoryview, starts: Sequence[int], origin: int) -> None:
        """`starts` are the documents that start among `ids`, the first of which is at `origin`."""
        shift = self.tokens - origin
        with naming(self.path):
            self.ids.file.write(ids)
            self.starts.file.write(array("Q", [start + shift for start in starts]))
        self.checksum.update(ids)
        self.tokens += len(ids) // self.layout.width
        self.documents += len(starts)

    def finish(self) -> Shard:
        with naming(self.path), closing(self):
            checksum = self.checksum.hexdigest()
            if self.layout.header(self.tokens) != self.header:  # only the last shard is not full
                self.ids.file.seek(0)
                self.ids.file.write(self.layout.header(self.tokens))
                checksum = self.ids.checksum()
            self.layout.write_index(self.index.file, self.starts.file, self.documents, self.tokens)
            checksums = {self.ids.name: checksum, self.index.name: self.index.checksum()}
            for draft in (self.index, self.ids):  # a shard that can be seen has its index
                draft.publish_new(checksums[draft.name])
        return Shard(self.number, self.start, self.tokens, self.documents, checksums)


class ShardCutter:
    """Takes ids from `position` on, and writes those that belong to the `wanted` shards."""

    def __init__(
        self,
        folder: Folder,
        layout: Layout,
        shard_tokens: int,
        position: int,
        wanted: Callable[[int], bool],
        on_shard: Callable[[Shard], None],
    ) -> None:
        self.folder, self.layout, self.shard_tokens = folder, layout, shard_tokens
        self.position, self.wanted, self.on_shard = position, wanted, on_shard
        self.number = -1  # of the shard that the ids are going to
        self.writer: ShardWriter | None = None

    def write(self, ids: bytes, starts: Sequence[int]) -> None:
        """`starts` holds where in `ids` each document starts, in tokens."""
        width = self.layout.width
        count = len(ids) // width
        done = 0
        while done < count:
            cut = max((self.number + 1) * self.shard_tokens - self.position, done)
            if self.layout.whole_documents:
                following = bisect_left(starts, cut)
                cut = starts[following] if following < len(starts) else count
            cut = min(cut, count)
            if self.writer:
                inside = starts[bisect_left(starts, done) : bisect_left(starts, cut)]
                self.writer.write(memoryview(ids)[done * width : cut * width], inside, done)
            if cut < count:
                self._turn_to(self.position + cut)
            done = cut
        self.position += count

    def _turn_to(self, position: int) -> None:
        self.finish()
        self.number = position // self.shard_tokens
        if self.wanted(self.number):
            self.writer = ShardWriter(self.folder, self.layout, self.number, position, self.shard_tokens)

    def finish(self) -> None:
        writer, self.writer = self.writer, None
        if writer:
            self.on_shard(writer.finish())

    def close(self) -> None:
        """Drops an unfinished shard."""
        if self.writer:
            self.writer.close()
