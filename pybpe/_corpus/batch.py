"""What the reader of corpora hands out."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from pybpe._core import encode_cut_texts
from pybpe._corpus.scanning import unpack_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe._base import BaseTokenizer
    from pybpe._core import TokenBatch
    from pybpe._corpus.relay import Relay

BATCH_BYTES = 1 << 20  # small enough to stay in a core's cache between parsing and encoding
MAX_RECORD_BYTES = 1 << 30  # of a JSON line, and of text without a seam

FindSeam = Callable[[bytes, int], int]  # the first place, from a start on, where a text may be cut


class PackedTexts(Sequence[bytes]):
    """UTF-8 texts that lie end to end. The encoder takes them with no Python object for each."""

    def __init__(self, bounds: memoryview, data: memoryview) -> None:
        self.bounds = bounds  # int64; text i is data[bounds[i]:bounds[i + 1]]
        self.data = data

    @classmethod
    def of(cls, texts: Sequence[Any]) -> PackedTexts:
        """From the `bytes` that files give."""
        if isinstance(texts, PackedTexts):
            return texts
        bounds = array("q", accumulate(map(len, texts), initial=0))
        return cls(memoryview(bounds), memoryview(b"".join(texts)))

    @property
    def packed_chunks(self) -> list[tuple[memoryview, memoryview]]:
        return [(self.bounds, self.data)]

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[bytes]:
        return iter(unpack_texts(self.bounds, self.data))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        row = range(len(self))[index]
        return bytes(self.data[self.bounds[row] : self.bounds[row + 1]])


class Batch:
    """Some documents in order, each a `str` or UTF-8 `bytes`.

    A long one comes in parts, cut at seams. With `cut_after`, the last text goes on as the first
    text of the next batch, which has `cut_before`. `size` is how much stored input they took.
    """

    __slots__ = ("cut_after", "cut_before", "ends_of_sources", "relay", "size", "texts")

    def __init__(
        self, texts: Sequence[str | bytes], size: int = 0, cut_before: bool = False, cut_after: bool = False
    ) -> None:
        self.texts = texts
        self.size = size
        self.cut_before = cut_before
        self.cut_after = cut_after
        self.ends_of_sources: list[tuple[int, int]] = []  # a file's index, and where its texts end
        self.relay: Relay | None = None

    @property
    def cuts(self) -> int:
        """As `pybpe_text_cuts`: bit 0 is for the first text's start, bit 1 for the last one's end."""
        return self.cut_before | self.cut_after << 1

    @property
    def text_size(self) -> int:
        """The length of all texts together."""
        texts = self.texts
        return texts.bounds[-1] - texts.bounds[0] if isinstance(texts, PackedTexts) else sum(map(len, texts))

    def cuts_of_texts(self) -> list[int] | None:
        if not self.cuts:
            return None
        cuts = [0] * len(self.texts)
        cuts[0] |= self.cuts & 1
        cuts[-1] |= self.cuts & 2
        return cuts

    def encode(self, tokenizer: BaseTokenizer, threads: int | None = 1, **options: Any) -> TokenBatch:
        """The parts of a document give the ids that it would give whole."""
        rows: TokenBatch = self._call(tokenizer, threads=threads, **options)
        return rows

    def count(self, tokenizer: BaseTokenizer, **options: Any) -> list[int]:
        counts: list[int] = self._call(tokenizer, count_only=True, threads=1, **options)
        return counts

    def _call(self, tokenizer: BaseTokenizer, **options: Any) -> Any:
        if self.relay is None:
            return encode_cut_texts(tokenizer, self.texts, self.cuts_of_texts(), **options)
        with self.relay.turn() as score:
            return encode_cut_texts(tokenizer, self.texts, self.cuts_of_texts(), score, **options)
