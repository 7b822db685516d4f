"""Prompts made of trusted and untrusted parts."""

from __future__ import annotations

from collections.abc import Iterable

from pybpe._base import BaseTokenizer
from pybpe._chat.trusted import Trusted
from pybpe._core import Tokens, encode_trusted
from pybpe.errors import ArgumentTypeError


def encode_parts(
    tokenizer: BaseTokenizer, parts: Iterable[str], add_special_tokens: bool, offsets: bool
) -> Tokens:
    texts = list(parts) if isinstance(parts, Iterable) and not isinstance(parts, str) else [parts]
    spans: list[tuple[int, int]] = []
    end = 0
    for index, part in enumerate(texts):
        if not isinstance(part, str):
            raise ArgumentTypeError(f"parts[{index}] must be str or Trusted, not {type(part).__name__}")
        start, end = end, end + len(part)
        if part and isinstance(part, Trusted):
            spans.append((start, end))
    return encode_trusted(tokenizer, "".join(texts), spans, add_special_tokens, offsets)
