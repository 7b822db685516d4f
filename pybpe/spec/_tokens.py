"""Putting tokens into a spec."""

from __future__ import annotations

from pybpe.errors import DataError, LimitError
from pybpe.spec import MAX_TOKENS, Spec, TokenFlag

BYTE_TOKENS = tuple(f"<0x{high}{low}>" for high in "0123456789ABCDEF" for low in "0123456789ABCDEF")


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise DataError(f"{text[:80]!a} holds a lone surrogate") from None


def add_flags(spec: Spec, id: int, flags: int) -> None:
    spec.token_flags[id] = spec.token_flags.get(id, 0) | flags


def place(spec: Spec, id: int, token: bytes) -> None:
    """Puts a token that the model does not see at a free id, leaving a gap before it if need be."""
    if not 0 <= id < MAX_TOKENS:
        raise LimitError(f"the id {id} is not between 0 and {MAX_TOKENS - 1:,}")
    if id < len(spec.tokens) and not spec.token_flags.get(id, 0) & TokenFlag.ABSENT:
        raise DataError(f"the id {id} is given to both {spec.tokens[id][:80]!r} and {token[:80]!r}")
    for absent in range(len(spec.tokens), id + 1):
        spec.tokens.append(b"")
        spec.token_flags[absent] = TokenFlag.ABSENT
        if spec.scores:
            spec.scores.append(0)
    spec.tokens[id], spec.token_flags[id] = token, TokenFlag.HIDDEN


def find_id(spec: Spec, text: str) -> int | None:
    for token in spec.added:
        if token.text == text:
            return token.id
    spelling = utf8(text)
    return spec.tokens.index(spelling) if spelling in spec.tokens else None
