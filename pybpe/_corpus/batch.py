"""What the reader of corpora hands out."""

from __future__ import annotations

from pybpe._core import encode_cut_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe._base import BaseTokenizer
    from pybpe._core import TokenBatch
    from pybpe._corpus.relay import Relay

BATCH_BYTES = 1 << 20  # small enough to stay in a core's cache between parsing and encoding
MAX_RECORD_BYTES = 1 << 30  # of a JSON line, and of text without a seam


class Batch:
    """Some documents in order, each a `str` or UTF-8 `bytes`.

    A long one comes in parts, cut at seams. With `cut_after`, the last text goes on as the first
    text of the next batch, which has `cut_before`. `size` is how much stored input they took.
    """

    __slots__ = ("cut_after", "cut_before", "ends_of_sources", "relay", "size", "texts")

    def __init__(
        self, texts: list[str | bytes], size: int = 0, cut_before: bool = False, cut_after: bool = False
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
