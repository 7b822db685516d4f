"""Cuts the corpus's one long stream of ids into shards.

With N tokens a shard, the token at position p goes to shard p // N. Where documents stay whole, a
document goes to the shard of its first token. So a shard's bytes follow from positions alone, and
any machine can write any shard.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from pybpe._corpus.threads import BYTES_A_THREAD
from pybpe._shards.manifest import Shard
from pybpe._shards.pieces import AnyPiece
from pybpe._shards.writer import Output, ShardWriter


class _Finishing(NamedTuple):
    writer: ShardWriter
    thread: ThreadPoolExecutor
    shard: Future[Shard]


class ShardCutter:
    """Takes ids from `position` on, and writes those that belong to the `wanted` shards.

    With several `threads`, each shard is written, synced and uploaded by a thread of its own. The
    callbacks always run on the caller's.
    """

    def __init__(
        self,
        output: Output,
        position: int,
        wanted: Callable[[int], bool],
        before_publishing: Callable[[], None],
        on_shard: Callable[[Shard], None],
        threads: int = 1,
    ) -> None:
        self.output, self.position, self.wanted, self.threads = output, position, wanted, threads
        self.before_publishing, self.on_shard = before_publishing, on_shard
        self.number = -1  # of the shard that the ids are going to
        self._writer: ShardWriter | None = None
        self._thread: ThreadPoolExecutor | None = None  # the writer's
        self._writes: deque[tuple[Future[None], int]] = deque()  # each with the memory that it holds
        self._memory = 0
        self._finishing: deque[_Finishing] = deque()

    def write(self, piece: AnyPiece) -> None:
        layout = self.output.layout
        count = piece.size // layout.width
        done = 0
        while done < count:
            cut = min(max((self.number + 1) * self.output.shard_tokens - self.position, done), count)
            if layout.whole_documents and cut < count:
                piece = piece.load()
                following = bisect_left(piece.starts, cut)
                cut = piece.starts[following] if following < piece.documents else count
            if self._writer and self._thread:
                self._writes.append((self._thread.submit(self._writer.write, piece, done, cut), piece.memory))
                self._memory += piece.memory
            elif self._writer:
                self._writer.write(piece, done, cut)
            if cut < count:
                self._turn_to(self.position + cut)
            done = cut
            self._collect(self.threads * BYTES_A_THREAD, self.threads)
        self.position += count

    def _turn_to(self, position: int) -> None:
        self.end_shard()
        self.number = position // self.output.shard_tokens
        if self.wanted(self.number):
            self._writer = ShardWriter(self.output, self.number, position)
            self._thread = ThreadPoolExecutor(1) if self.threads > 1 else None

    def end_shard(self) -> None:
        if self._writer:
            self.before_publishing()
            if self._thread:
                self._finishing.append(
                    _Finishing(self._writer, self._thread, self._thread.submit(self._writer.finish))
                )
            else:
                self.on_shard(self._writer.finish())
            self._writer = self._thread = None

    def wait(self) -> None:
        """Until every shard that has ended is published."""
        self._collect(0, 0)

    def _collect(self, most_memory: int, most_shards: int) -> None:
        """Takes what the threads have done or failed at, and waits while they have more than this left."""
        while self._writes and (self._memory > most_memory or self._writes[0][0].done()):
            write, memory = self._writes.popleft()
            write.result()
            self._memory -= memory
        while self._finishing and (len(self._finishing) > most_shards or self._finishing[0].shard.done()):
            if self._finishing[0].shard.exception():
                for write, _ in self._writes:  # a failed write is the cause to tell
                    write.result()
            shard = self._finishing[0].shard.result()
            self._finishing.popleft().thread.shutdown()
            self.on_shard(shard)

    def close(self) -> None:
        """Drops the shards that are not yet published."""
        unpublished = [(each.writer, each.thread) for each in self._finishing]
        for writer, thread in [*unpublished, (self._writer, self._thread)]:
            if thread:
                thread.shutdown(cancel_futures=True)
            if writer:
                writer.close()
