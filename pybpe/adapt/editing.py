"""What the edits share: reading their arguments, and compiling their result."""

from __future__ import annotations

import operator
from array import array
from collections.abc import Iterable

from pybpe._core import Tokenizer
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.spec import Spec, SpecFlag


def whole_number(value: int, name: str) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if number < 0:
        raise ArgumentError(f"{name} must not be negative, but is {number}")
    return number


def spellings(given: str | Iterable[str], name: str) -> list[str]:
    """One string or several, as a list. A set is sorted, so that ids are the same in every run."""
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    for text in texts:
        if not isinstance(text, str):
            raise ArgumentTypeError(f"{name} must be str, not {type(text).__name__}")
        if not text:
            raise ArgumentError(f"{name} must not be empty")
    return sorted(texts) if isinstance(given, set | frozenset) else texts


def compile_edited(spec: Spec, original: Tokenizer) -> Tokenizer:
    spec.metadata.pop("name", None)  # it is no longer the tokenizer that was published under it
    if spec.flags & SpecFlag.RANKED:
        spec.merges = array("I")  # they follow from the tokens
    return Tokenizer(spec, original.cache_bytes)
