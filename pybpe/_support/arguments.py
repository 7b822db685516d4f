"""Checks of the arguments that several calls take. The compiled layer's `whole_number` checks integers."""

from __future__ import annotations

from pybpe.errors import ArgumentError, ArgumentTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def spelling(text: object, name: str) -> str:
    """A string that a tokenizer can hold."""
    if not isinstance(text, str):
        raise ArgumentTypeError(f"{name} must be a str, not {type(text).__name__}")
    if not text:
        raise ArgumentError(f"{name} must not be empty")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ArgumentError(f"{name} holds a lone surrogate: {text!r}") from None
    return text


def spellings(given: Any, name: str) -> list[str]:
    """One `spelling` or several, as a list. A set is sorted, so that ids are the same in every run."""
    is_one = isinstance(given, (str, bytes, dict)) or not hasattr(given, "__iter__")
    texts = [spelling(text, name) for text in ([given] if is_one else given)]
    return sorted(texts) if isinstance(given, (set, frozenset)) else texts
