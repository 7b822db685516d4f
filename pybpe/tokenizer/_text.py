"""The methods that build on encoding and decoding: streams and budgets."""

from __future__ import annotations

from pybpe._base import BaseTokenizer
from pybpe._core import DecodeStream
from pybpe._streaming import EncodeStream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pybpe._chunking import Chunk
    from pybpe._core import _Ids, _Side, _Unknown


class TextMethods(BaseTokenizer):
    __slots__ = ()

    # ---- Streams

    def encode_stream(
        self,
        *,
        add_special_tokens: bool = True,
        allowed_special: Iterable[str] = (),
        threads: int | None = None,
    ) -> EncodeStream:
        """Gives an `EncodeStream`, for a text that arrives in pieces or is too large to hold.

        Args:
            add_special_tokens: As in `encode`. They go around the whole text, not around each piece.
            allowed_special: As in `encode`. A special token may lie across two pieces.
            threads: As in `encode`.

        Raises:
            ArgumentError: `allowed_special` holds something that is not a special token.

        Example:
            >>> stream = gpt2.encode_stream()
            >>> stream.feed("Hello, wor") + stream.feed("ld!") + stream.flush()
            [15496, 11, 995, 0]
        """
        return EncodeStream(self, add_special_tokens, allowed_special, threads)

    def decode_stream(
        self,
        prompt: _Ids = (),
        stop: str | Iterable[str] | None = (),
        *,
        skip_special_tokens: bool = False,
        unknown: _Unknown = "raise",
    ) -> DecodeStream:
        """Gives a `DecodeStream`, which turns ids into whole characters as a model generates them.

        Args:
            prompt: The ids that came before, which decide the first word's spacing. Their text is left out.
            stop: Strings that end the text, and are left out of it. The stream holds back what may begin
                one, and its `stopped` says that one came.
            skip_special_tokens: As in `decode`.
            unknown: As in `decode`.

        Raises:
            UnknownIdError: The prompt holds an id that is not in the vocabulary.
            ArgumentError: A stop string is empty.

        Example:
            >>> stream = gpt2.decode_stream()
            >>> [stream.step(id) for id in [15496, 11, 995]]
            ['Hello', ',', ' world']
            >>> stream = gpt2.decode_stream(stop=[", w"])
            >>> [stream.step(id) for id in [15496, 11, 995]], stream.stopped
            (['Hello', '', ''], True)
        """
        return DecodeStream(self, prompt, stop, skip_special_tokens=skip_special_tokens, unknown=unknown)

    # ---- Budgets

    def truncate(
        self,
        text: str,
        n: int,
        *,
        side: _Side = "right",
        add_special_tokens: bool = True,
        allowed_special: Iterable[str] = (),
    ) -> str:
        """Shortens a text to at most `n` tokens, at the end of a paragraph, sentence or word if one is near.

        Args:
            text: The text.
            n: The most tokens, special tokens included.
            side: `"right"` keeps the start of the text, and `"left"` its end.
            add_special_tokens: As in `encode`.
            allowed_special: As in `encode`.

        Raises:
            ArgumentError: `n` is too small for the special tokens and one character.

        Example:
            >>> gpt2.truncate("One two three. Four five six.", 4)
            'One two three.'
        """
        from pybpe._chunking import truncate

        return truncate(self, text, n, side, add_special_tokens, allowed_special)

    def chunk(
        self,
        text: str,
        n: int,
        overlap: int = 0,
        *,
        add_special_tokens: bool = True,
        allowed_special: Iterable[str] = (),
    ) -> list[Chunk]:
        """Splits a text into `Chunk`s of at most `n` tokens that cover all of it.

        The last chunk never adds only white space. White space at the end of the text goes with the last
        words, and is left out only if it is too long to fit beside them.

        Args:
            text: The text.
            n: The most tokens in each chunk, special tokens included.
            overlap: The most tokens that a chunk repeats from the one before.
            add_special_tokens: As in `encode`.
            allowed_special: As in `encode`.

        Raises:
            ArgumentError: `n` is too small for one character, or is not above the overlap.

        Example:
            >>> [chunk.text for chunk in gpt2.chunk("One two three. Four five six.", 5)]
            ['One two three.', ' Four five six.']
        """
        from pybpe._chunking import chunk

        return chunk(self, text, n, overlap, add_special_tokens, allowed_special)
