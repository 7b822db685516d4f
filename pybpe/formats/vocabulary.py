"""Filling in a spec's tokens and merges, for every reader."""

from __future__ import annotations

from array import array

from pybpe.errors import DataError, LimitError
from pybpe.spec import Spec, TokenFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_TOKENS = 2_000_000

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_SHIFTED = [byte for byte in range(256) if byte not in _PRINTABLE]
ALPHABET = {byte: byte for byte in _PRINTABLE} | {byte: 256 + n for n, byte in enumerate(_SHIFTED)}
_BYTE_OF = {char: byte for byte, char in ALPHABET.items()} | dict.fromkeys(_SHIFTED, 0xFFFF)


def from_alphabet(text: str) -> bytes | None:
    try:
        return text.translate(_BYTE_OF).encode("latin-1")
    except UnicodeEncodeError:
        return None


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise DataError(f"{text[:80]!a} holds a lone surrogate") from None


def add_flags(spec: Spec, id: int, flags: int) -> None:
    spec.token_flags[id] = spec.token_flags.get(id, 0) | flags


def place(spec: Spec, id: int, token: bytes, flags: int = TokenFlag.HIDDEN) -> None:
    """Puts a token at an id that is free, leaving a gap before it if need be."""
    if not 0 <= id < MAX_TOKENS:
        raise LimitError(f"the id {id} is not between 0 and {MAX_TOKENS - 1:,}")
    gap = range(len(spec.tokens), id + 1)
    spec.tokens += [b""] * len(gap)
    spec.token_flags.update(dict.fromkeys(gap, TokenFlag.ABSENT))
    if not spec.token_flags.pop(id, 0) & TokenFlag.ABSENT:
        raise DataError(f"the id {id} is given to both {spec.tokens[id][:80]!r} and {token[:80]!r}")
    spec.tokens[id] = token
    if flags:
        spec.token_flags[id] = flags
    if spec.scores:
        spec.scores.extend([0.0] * len(gap))


def set_vocabulary(spec: Spec, ids: dict[str, Any], in_alphabet: bool = False) -> None:
    for text, id in ids.items():
        if type(id) is not int:
            raise DataError(f"the id of {text[:80]!r} is not an integer")
        raw = from_alphabet(text) if in_alphabet else utf8(text)
        place(spec, id, utf8(text) if raw is None else raw, TokenFlag.HIDDEN if raw is None else 0)


def set_merges(spec: Spec, ids: dict[str, Any], merges: list[Any]) -> None:
    pairs = []
    for number, merge in enumerate(merges, 1):
        try:
            left, right = merge.split(" ") if isinstance(merge, str) else merge
            pairs.append((ids[left], ids[right]))
        except (KeyError, ValueError, TypeError):
            raise DataError(f"merge {number} ({merge!r}) does not name two tokens") from None
    spec.merges = array("I", [id for pair in reversed(dict.fromkeys(reversed(pairs))) for id in pair])


def flag_byte_tokens(spec: Spec, ids: dict[str, int]) -> None:
    for byte in range(256):
        if (id := ids.get(f"<0x{byte:02X}>")) is not None:
            add_flags(spec, id, TokenFlag.BYTE)
