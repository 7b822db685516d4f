"""Views of a vocabulary: its merges, a text's way through them, and look-up by prefix."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from pybpe._base import BaseTokenizer
from pybpe._core import trace_words
from pybpe.errors import ArgumentTypeError
from pybpe.spec import TokenFlag
from pybpe.spec._token_text import END_OF_WORD, shown_end_of_word

if TYPE_CHECKING:
    from typing_extensions import Buffer


class WordState(NamedTuple):
    """One state of one word on its way through the model; see `Tokenizer.trace`."""

    word: bytes  # as the model sees it
    start: int
    end: int
    ids: list[int]
    merge: int | None  # the index in `Tokenizer.merges` of the last merge; None in a first state
    position: int  # of the token that it made, in `ids`


def word_states(
    tokenizer: BaseTokenizer, text: str | Buffer, at: int | None = None, allowed_special: Iterable[str] = ()
) -> list[WordState]:
    return list(map(WordState._make, trace_words(tokenizer, text, at, allowed_special)))


def list_merges(tokenizer: BaseTokenizer) -> list[tuple[bytes, bytes]]:
    spec = tokenizer.spec()
    shown = shown_end_of_word(spec)
    tokens = [token.replace(END_OF_WORD, shown) for token in spec.tokens]
    halves = map(tokens.__getitem__, spec.merges)
    return list(zip(halves, halves, strict=True))


def control_ids(tokenizer: BaseTokenizer) -> set[int]:
    """The tokens that stand for no text."""
    silent = tokenizer.spec().flagged(TokenFlag.UNKNOWN | TokenFlag.SILENT)
    return {*silent, *tokenizer.special_tokens.values()}


def text_ids(tokenizer: BaseTokenizer) -> list[int]:
    """All other tokens, ascending."""
    left_out = control_ids(tokenizer).union(tokenizer.spec().flagged(TokenFlag.ABSENT))
    return [id for id in range(tokenizer.vocab_size) if id not in left_out]


class PrefixIndex:
    """The ordinary tokens, sorted by what they decode to."""

    def __init__(self, tokenizer: BaseTokenizer) -> None:
        self._bytes_of = tokenizer.token_bytes
        self._ids = sorted(text_ids(tokenizer), key=self._bytes_of)

    def starting_with(self, prefix: str | bytes) -> list[int]:
        if not isinstance(prefix, str | bytes):
            raise ArgumentTypeError(f"a prefix must be str or bytes, not {type(prefix).__name__}")
        start = prefix.encode("utf-8", "surrogatepass") if isinstance(prefix, str) else prefix
        first = bisect_left(self._ids, start, key=self._bytes_of)
        last = bisect_right(self._ids, start, first, key=lambda id: self._bytes_of(id)[: len(start)])
        return sorted(self._ids[first:last])
