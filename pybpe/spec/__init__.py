"""The plain description of a tokenizer: what every reader and trainer makes and every writer reads.

It mirrors `pybpe_spec` in pybpe.h, which explains each field and flag. The constants are plain
integers and the records plain classes, because enum and dataclasses take longer to import than a
small vocabulary takes to load. The private modules beside this one are all the ways to edit a spec.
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
    BEFORE_DUMMY = 1 << 9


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

_SHOWN_ITEMS = 6


def _constants(*groups: type) -> dict[int, str]:
    """{8: "Normalize.BERT", ...}"""
    return {
        value: f"{group.__name__}.{name}"
        for group in groups
        for name, value in vars(group).items()
        if name.isupper()
    }


def _name(value: int, *groups: type) -> str:
    return _constants(*groups).get(value, repr(value))


def _flag_names(flags: int, group: type) -> str:
    return " | ".join(_name(1 << bit, group) for bit in range(flags.bit_length()) if flags >> bit & 1) or "0"


class _Record:
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)


class Step(_Record):
    """A normalizer, a pre-tokenizer or a decoder. `kind` is one of `Normalize`, `Split` and `Decode`."""

    def __init__(self, kind: int, flags: int = 0, pattern: bytes = b"", text: bytes = b"") -> None:
        self.kind = kind
        self.flags = flags
        self.pattern = pattern
        self.text = text

    def __repr__(self) -> str:
        shown = [_name(self.kind, Normalize, Split, Decode)]
        shown += [_flag_names(self.flags, StepFlag)] if self.flags else []
        for name, value in (("pattern", self.pattern), ("text", self.text)):
            if value:  # a character map takes hundreds of kilobytes
                shown.append(f"{name}={value!r}" if len(value) <= 1000 else f"{name}=<{len(value):,} bytes>")
        return f"Step({', '.join(shown)})"


class AddedToken(_Record):
    """A token that is matched in the text before the model sees it. `flags` are `AddedFlag`s."""

    def __init__(self, text: str, id: int, flags: int = 0) -> None:
        self.text = text
        self.id = id
        self.flags = flags

    def __repr__(self) -> str:
        flags = f", {_flag_names(self.flags, AddedFlag)}" if self.flags else ""
        return f"AddedToken({self.text!r}, {self.id}{flags})"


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

    def __repr__(self) -> str:
        texts = {FIRST_TEXT: "FIRST_TEXT", SECOND_TEXT: "SECOND_TEXT"}
        listed = {
            "token_flags": [f"{id}: {_flag_names(own, TokenFlag)}" for id, own in self.token_flags.items()],
            "single_template": [f"({texts.get(id, id)}, {kind})" for id, kind in self.single_template],
            "pair_template": [f"({texts.get(id, id)}, {kind})" for id, kind in self.pair_template],
            "metadata": [f"{key!r}: ..." for key in self.metadata],
        }
        lines = [_name(self.model, Model), _flag_names(self.flags, SpecFlag)]
        for name, value in vars(self).items():
            if name in ("model", "flags") or not value:
                continue
            if isinstance(value, (bytes, int)):
                lines.append(f"{name}={value!r}")
                continue
            items = listed[name][:_SHOWN_ITEMS] if name in listed else list(map(repr, value[:_SHOWN_ITEMS]))
            if len(value) > _SHOWN_ITEMS:
                items.append(f"<{len(value) - _SHOWN_ITEMS:,} more>")
            opening, closing = "{}" if isinstance(value, dict) else "[]"
            lines.append(f"{name}={opening}{', '.join(items)}{closing}")
        return "Spec(\n" + "".join(f"    {line},\n" for line in lines) + ")"

    def flagged(self, flags: int) -> list[int]:
        """The ids of the tokens that have any of these TokenFlags."""
        return [id for id, own in self.token_flags.items() if own & flags]
