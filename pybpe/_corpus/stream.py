"""One open file of a corpus: its unpacked bytes in blocks, and where in it a fault lies."""

from __future__ import annotations

from collections.abc import Iterator

from pybpe._corpus.batch import BATCH_BYTES
from pybpe._corpus.sources import Source
from pybpe._support.files import BOM
from pybpe.errors import DataError, Error, FileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO


class Stream:
    def __init__(self, source: Source, stored: BinaryIO) -> None:
        if source.codec and source.size == 0:
            raise DataError(f"{source.name}: the archive is empty, so it was cut short")
        self.source = source
        self.stored = self.file = stored
        if source.codec:
            from pybpe._corpus.archives import unpacked

            self.file = unpacked(stored, source.codec)
        self.position = source.start  # in the unpacked bytes
        self.lines_done = 0  # kept by whoever reads the blocks
        self._reported = source.start
        if source.start:
            stored.seek(source.start)

    def blocks(self, size: int = BATCH_BYTES, max_overrun: int = 0) -> Iterator[bytes]:
        """Blocks of `size` bytes, which run on to a line's end if it comes within `max_overrun`."""
        source = self.source
        at_start = self.position == 0 and source.format != "bytes"
        if source.size and not source.codec:  # a small file need not cost a large allocation
            size = min(source.size + 1, size)
        while block := self._read_block(size, max_overrun):
            ended = len(block) < size
            yield block.removeprefix(BOM) if at_start else block
            if ended:  # at a terminal, another read would wait for another Ctrl-D
                break
            at_start = False
        if source.remote and source.size and self.stored.tell() < source.start + source.size:
            raise FileError(f"{source.name}: the download ended after {self.stored.tell():,} bytes")

    def _read_block(self, size: int, max_overrun: int) -> bytes:
        stop = self.source.stop
        left = size + max_overrun if stop is None else stop - self.position
        try:
            block = self.file.read(min(size, left))
            if max_overrun and len(block) == size and not block.endswith(b"\n"):
                block += self.file.readline(min(max_overrun, left - size))
        except (Error, MemoryError):
            raise
        except Exception as error:  # each codec has kinds of its own
            raise self._unreadable(error) from error
        self.position += len(block)
        return block

    def _unreadable(self, error: Exception) -> Error:
        place = f"{self.source.name}, from line {self._line_number(0)}"
        if self.source.codec is None or getattr(error, "errno", None):
            return FileError(f"{place}: {error}")
        return DataError(f"{place}: the archive is cut short or damaged ({error})")

    def progress(self) -> int:
        """How many stored bytes were read since the last call."""
        packed = self.source.codec is not None and self.source.size is not None
        before, self._reported = self._reported, self.stored.tell() if packed else self.position
        return self._reported - before

    def place(self, index: int) -> str:
        """Of a line of the current block. The lines before a stretch are counted only now."""
        return f"{self.source.name}, line {self._line_number(index)}"

    def _line_number(self, index: int) -> int:
        before = 0
        if start := self.source.start:
            with self.source.stretch(0, start, start).open(in_order=True) as file:
                sizes = (min(left, BATCH_BYTES) for left in range(start, 0, -BATCH_BYTES))
                before = sum(file.read(size).count(b"\n") for size in sizes)
        return before + self.lines_done + index + 1
