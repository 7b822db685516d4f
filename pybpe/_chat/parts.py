"""Prompts made of trusted and untrusted parts."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from pybpe._base import BaseTokenizer
from pybpe._chat.trusted import Trusted
from pybpe._core import Tokens, encode_trusted
from pybpe.errors import ArgumentTypeError
from pybpe.spec import AddedFlag

ROLES = ("system", "developer", "user", "assistant", "model", "tool", "function", "ipython", "observation")

_PUNCTUATED = re.compile(r"[^\w\s▁]")  # added words and runs of white space are text, never markers
_BRACKETED = re.compile(r"[<\[｜].*\w|\w.*[>\]]")
_BARRED = re.compile(r"<[|｜].+[|｜]>")


class Guards:
    """Copies of a tokenizer in which markers are special, although its file does not say so."""

    def __init__(self, tokenizer: BaseTokenizer) -> None:
        self._tokenizer = tokenizer
        self._special = tokenizer.special_tokens
        self._candidates = [
            text for text in tokenizer.added_tokens if text not in self._special and _PUNCTUATED.search(text)
        ]
        self._guarding = lru_cache(8)(self._compile)
        self.for_template = lru_cache(32)(self._for_template)
        templates = tokenizer.chat_template
        self.own_template = "\n".join(templates.values()) if isinstance(templates, dict) else templates

    def _for_template(self, template: str | None) -> BaseTokenizer:
        """Without a template to tell which tokens are markers, all that look like one are."""
        return self._guarding(
            frozenset(
                text
                for text in self._candidates
                if (_BARRED.fullmatch(text) or _uses(template, text) if template else _BRACKETED.match(text))
            )
        )

    def _compile(self, markers: frozenset[str]) -> BaseTokenizer:
        if not markers:
            return self._tokenizer
        spec = self._tokenizer.spec()
        for token in spec.added:
            if token.text in markers:
                token.flags |= AddedFlag.SPECIAL
        return type(self._tokenizer)(spec, self._tokenizer.cache_bytes)


def _uses(template: str, token: str) -> bool:
    """Whether `template` spells `token`, or could do so by putting a role between two halves."""
    halves = (re.split(role, token, maxsplit=1, flags=re.IGNORECASE) for role in ROLES)
    return token in template or any(all(half in template for half in pair) for pair in halves)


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
            spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
    guards = tokenizer._derive(Guards)
    guarded = guards.for_template(guards.own_template)
    return encode_trusted(guarded, "".join(texts), spans, add_special_tokens, offsets)
