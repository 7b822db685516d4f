"""Views of a vocabulary: how tokens are spelled for people, its merges, and look-up by prefix."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING, NamedTuple

from pybpe._core import from_alphabet
from pybpe.errors import ArgumentTypeError
from pybpe.spec import Spec, SpecFlag, TokenFlag

if TYPE_CHECKING:
    from pybpe._core import Tokenizer

END_OF_WORD = b"\xff"

_LETTERS = {raw[0]: letter for letter in range(0x200) if (raw := from_alphabet(chr(letter)))}


def to_alphabet(token: bytes) -> str:
    """Writes bytes in GPT-2's printable alphabet."""
    return token.decode("latin-1").translate(_LETTERS)


def shown_end_of_word(spec: Spec) -> bytes:
    """What to write in place of END_OF_WORD, which in other models is a byte like any other."""
    return spec.suffix if spec.flags & SpecFlag.END_OF_WORD_SYMBOL else END_OF_WORD


class WordState(NamedTuple):
    """One state of one word on its way through the model; see `Tokenizer.trace`."""

    word: bytes  # as the model sees it
    start: int
    end: int
    ids: list[int]
    merge: int | None  # the index in `Tokenizer.merges` of the last merge; None in a first state
    position: int  # of the token that it made, in `ids`


class WordTrace(list[WordState]):
    """A list of WordStates that a notebook can draw."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.tokenizer = tokenizer

    def _repr_html_(self) -> str:
        from pybpe.explorer.notebook import draw_word_trace

        return draw_word_trace(self)


class Spelling:
    """Converts between a token's bytes in the spec and the str that vocabulary files give it."""

    def __init__(self, flags: int, suffix: bytes, added: dict[str, int]) -> None:
        self._byte_level = bool(flags & SpecFlag.BYTE_LEVEL)
        self._end_of_word = suffix if flags & SpecFlag.END_OF_WORD_SYMBOL else None
        self._added = {id: text for text, id in added.items()}

    def show(self, id: int, token: bytes) -> str:
        if id in self._added:
            return self._added[id]
        if self._byte_level:
            return to_alphabet(token)
        if self._end_of_word is not None:
            token = token.replace(END_OF_WORD, self._end_of_word)
        return token.decode("utf-8", "backslashreplace")

    def readings(self, token: str) -> list[bytes]:
        """The byte strings that `token` may stand for, likeliest first."""
        plain = token.encode("utf-8", "surrogatepass")
        if self._byte_level and (raw := from_alphabet(token)) is not None:
            return [raw, plain]
        if self._end_of_word and plain.endswith(self._end_of_word):
            return [plain.removesuffix(self._end_of_word) + END_OF_WORD, plain]
        return [plain]


def list_merges(tokenizer: Tokenizer) -> list[tuple[bytes, bytes]]:
    spec = tokenizer.spec()
    shown = shown_end_of_word(spec)
    tokens = [token.replace(END_OF_WORD, shown) for token in spec.tokens]
    halves = map(tokens.__getitem__, spec.merges)
    return list(zip(halves, halves, strict=True))


def control_ids(tokenizer: Tokenizer) -> set[int]:
    """The tokens that stand for no text."""
    silent = tokenizer.spec().flagged(TokenFlag.UNKNOWN | TokenFlag.SILENT)
    return {*silent, *tokenizer.special_tokens.values()}


def text_ids(tokenizer: Tokenizer) -> list[int]:
    """All other tokens, ascending."""
    left_out = control_ids(tokenizer).union(tokenizer.spec().flagged(TokenFlag.ABSENT))
    return [id for id in range(tokenizer.vocab_size) if id not in left_out]


class PrefixIndex:
    """The ordinary tokens, sorted by what they decode to."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._bytes_of = tokenizer.token_bytes
        self._ids = sorted(text_ids(tokenizer), key=self._bytes_of)

    def starting_with(self, prefix: str | bytes) -> list[int]:
        if not isinstance(prefix, str | bytes):
            raise ArgumentTypeError(f"a prefix must be str or bytes, not {type(prefix).__name__}")
        start = prefix.encode("utf-8", "surrogatepass") if isinstance(prefix, str) else prefix
        first = bisect_left(self._ids, start, key=self._bytes_of)
        last = bisect_right(self._ids, start, first, key=lambda id: self._bytes_of(id)[: len(start)])
        return sorted(self._ids[first:last])
