"""The plain description of a tokenizer: what every reader and trainer makes and every writer reads.

It mirrors `pybpe_spec` in pybpe.h, which explains each field and flag. The constants are plain
integers and the records plain classes, because enum and dataclasses take longer to import than a
small vocabulary takes to load.
"""

from __future__ import annotations

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Model:
    BPE, WORDPIECE, UNIGRAM, WORD_LEVEL = range(4)


class SpecFlag:
    BYTE_LEVEL = 1 << 0
    RANKED = 1 << 1
    IGNORE_MERGES = 1 << 2
    BYTE_FALLBACK = 1 << 3
    FUSE_UNKNOWN = 1 << 4
    END_OF_WORD_SYMBOL = 1 << 5
    RUNNING_SCORE = 1 << 6
    TRIM_OFFSETS = 1 << 7
    KEEP_FIRST_SPACE = 1 << 8
    CHARACTERS_ONLY = 1 << 9


class TokenFlag:
    HIDDEN = 1 << 0
    ABSENT = 1 << 1
    UNKNOWN = 1 << 2
    BYTE = 1 << 3
    USER_DEFINED = 1 << 4
    SILENT = 1 << 5
    BOS = 1 << 6
    EOS = 1 << 7
    PAD = 1 << 8


class AddedFlag:
    SPECIAL = 1 << 0
    LSTRIP = 1 << 1
    RSTRIP = 1 << 2
    SINGLE_WORD = 1 << 3
    NORMALIZED = 1 << 4
    VERBATIM = 1 << 5


class Normalize:
    NFC, NFD, NFKC, NFKD, LOWERCASE, STRIP, STRIP_ACCENTS = range(1, 8)
    BERT, NMT, REPLACE, PREPEND, PRECOMPILED, SENTENCEPIECE = range(8, 14)


class Split:
    PATTERN, WHITESPACE, WORDS, BERT, PUNCTUATION, DIGITS = range(32, 38)
    METASPACE, PREFIX_SPACE, BYTE_ALPHABET = range(38, 41)


class Decode:
    SPACES, REPLACE, BYTE_FALLBACK, FUSE, STRIP = range(64, 69)
    METASPACE, WORDPIECE, SUFFIX, BYTE_ALPHABET, SENTENCEPIECE = range(69, 74)


class StepFlag:
    LEFT = 1 << 0
    RIGHT = 1 << 1
    FIRST_ONLY = 1 << 2
    SQUEEZE = 1 << 3
    CLEAN = 1 << 4
    PAD_CHINESE = 1 << 5
    STRIP_ACCENTS = 1 << 6
    LOWERCASE = 1 << 7
    REGEX_TIKTOKEN = 1 << 8
    REGEX_TOKENIZERS = 1 << 9
    INVERT = 1 << 10
    REMOVED = 1 << 11
    MERGED_WITH_PREVIOUS = 1 << 12
    MERGED_WITH_NEXT = 1 << 13
    CONTIGUOUS = 1 << 14


MAX_TOKENS = 2_000_000
FIRST_TEXT = 0xFFFFFFFE
SECOND_TEXT = 0xFFFFFFFD

# How SentencePiece writes a space in a token, and decodes the unknown token.
SPACE = "▁".encode()
UNKNOWN_SURFACE = " ⁇ ".encode()


class _Record:
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        import reprlib

        fields = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class Step(_Record):
    """A normalizer, splitter or decoder."""

    def __init__(self, kind: int, flags: int = 0, pattern: bytes = b"", text: bytes = b"") -> None:
        self.kind = kind
        self.flags = flags
        self.pattern = pattern
        self.text = text


class AddedToken(_Record):
    """A token that is found by its spelling, before the model sees the text."""

    def __init__(self, text: str, id: int, flags: int = 0) -> None:
        self.text = text
        self.id = id
        self.flags = flags


class Spec(_Record):
    """Fill in the fields, then compile with `Tokenizer(spec)`. `Tokenizer.spec()` returns a copy."""

    def __init__(self, model: int = Model.BPE, flags: int = 0) -> None:
        self.model = model
        self.flags = flags
        self.tokens: list[bytes] = []
        self.token_flags: dict[int, int] = {}  # by id; most tokens have none
        self.scores = array("d")
        self.merges = array("I")  # left id, right id, left id, ...
        self.prefix = b""
        self.suffix = b""
        self.max_word_chars = 0
        self.added: list[AddedToken] = []
        self.normalizers: list[Step] = []
        self.splitters: list[Step] = []
        self.decoders: list[Step] = []
        self.single_template: list[tuple[int, int]] = []  # (id, type id)
        self.pair_template: list[tuple[int, int]] = []
        self.metadata: dict[str, Any] = {}  # JSON values, such as "name" and "chat_template"

    def flagged(self, flags: int) -> list[int]:
        """The ids of the tokens that have any of these TokenFlags."""
        return [id for id, own in self.token_flags.items() if own & flags]
