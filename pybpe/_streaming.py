"""Encoding a text that arrives in pieces."""

from __future__ import annotations

from array import array

from pybpe._core import CUT_AFTER, CUT_BEFORE, MAX_UNBROKEN, TokenBatch, Tokenizer, Tokens, encode_cut_texts
from pybpe.errors import ArgumentTypeError, LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from typing_extensions import Buffer

_TWO_CHARACTERS = 8  # code units, at most; a seam lies between two whole characters
_NEAR_THE_END = 32  # code units; ordinary text has a seam among this many


class EncodeStream:
    """Encodes a text piece by piece. All that `feed` and `flush` give joins to `encode` of the whole text.

    The stream encodes up to the last place where no later text can change an id, and holds the rest.
    That is usually the last word or two. One thread at a time may use a stream.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        add_special_tokens: bool,
        allowed_special: Iterable[str],
        threads: int | None,
    ) -> None:
        if not isinstance(allowed_special, str) and hasattr(allowed_special, "__iter__"):
            allowed_special = tuple(allowed_special)  # it is read again for each part
        self._tokenizer = tokenizer
        self._options: dict[str, Any] = {
            "add_special_tokens": add_special_tokens,
            "allowed_special": allowed_special,
            "threads": threads,
        }
        self._nothing = self._encode("", CUT_BEFORE | CUT_AFTER, None)  # this also checks the options
        self._start_text()

    def _start_text(self) -> None:
        self._held: list[Any] = []  # pieces with no seam in them, all str or all bytes
        self._held_length = 0
        self._tail: Any = None  # the end of what is held, or None before the first piece
        self._cut_before = 0
        self._score = array("d", [0])  # SentencePiece's Unigram sums its scores along the whole text

    def feed(self, text: str | Buffer) -> Tokens:
        """Takes the next piece of the text, and gives the tokens that are now certain.

        Args:
            text: A `str`, or bytes that may end inside a character. All pieces of a text are of one kind.

        Raises:
            ArgumentTypeError: The piece is not text, or is not of the same kind as the earlier ones.
            LimitError: The stream would hold over 2**30 characters that cannot be split.

        Example:
            >>> stream = gpt2.encode_stream()
            >>> stream.feed("Hello wor"), stream.feed("ld again"), stream.flush()
            (Tokens([15496]), Tokens([995]), Tokens([757]))
        """
        piece = self._checked(text)
        tail = piece[:0] if self._tail is None else self._tail
        # Only the new piece is searched, so a long word that comes letter by letter takes linear time.
        window = tail + piece
        seam = self._last_seam(window)
        if seam is None:
            if self._held_length + len(piece) > MAX_UNBROKEN:
                raise LimitError(
                    f"the text has over {MAX_UNBROKEN:,} characters in a row that cannot be split"
                )
            self._held.append(piece)
            self._held_length += len(piece)
            self._tail = window[-_TWO_CHARACTERS:]
            return self._nothing
        rest = window[seam:]
        whole = piece[:0].join([*self._held, piece])
        tokens = self._encode(whole[: len(whole) - len(rest)], self._cut_before | CUT_AFTER, self._score)
        self._held, self._held_length, self._tail = [rest], len(rest), rest[-_TWO_CHARACTERS:]
        self._cut_before = CUT_BEFORE
        return tokens

    def flush(self) -> Tokens:
        """Ends the text, and gives its last tokens. The next `feed` starts another text.

        Example:
            >>> stream = bert.encode_stream()
            >>> stream.feed("Hello world") + stream.flush() == bert.encode("Hello world")
            True
        """
        rest = "" if self._tail is None else self._tail[:0].join(self._held)
        tokens = self._encode(rest, self._cut_before, self._score)
        self._start_text()
        return tokens

    def _checked(self, text: Any) -> Any:
        piece = text if isinstance(text, str) else _as_bytes(text)
        if self._tail is not None and isinstance(piece, str) != isinstance(self._tail, str):
            raise ArgumentTypeError("the pieces of one text must be all str or all bytes")
        return piece

    def _last_seam(self, text: str | bytes) -> int | None:
        find_seam = self._tokenizer._compiled.find_seam
        back = _NEAR_THE_END
        while (seam := find_seam(text, max(len(text) - back, 1), True)) == len(text):
            if back >= len(text):
                return None
            back *= 4
        while (later := find_seam(text, seam + 1, True)) < len(text):
            seam = later
        return seam

    def _encode(self, part: str | bytes, cuts: int, score: array[float] | None) -> Tokens:
        batch: TokenBatch = encode_cut_texts(self._tokenizer, [part], [cuts], score, **self._options)
        return batch.ids


def _as_bytes(text: Any) -> bytes:
    try:
        view = memoryview(text)
    except (TypeError, ValueError):
        view = None
    if view is None or view.itemsize != 1:  # an array of ids is a buffer too
        raise ArgumentTypeError(f"a text must be str or bytes, not {type(text).__name__}")
    return view.tobytes()
