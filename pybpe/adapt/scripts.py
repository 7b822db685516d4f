"""Tells which tokens belong to a script, so that learning them leaves other text alone."""

from __future__ import annotations

import functools
from collections.abc import Callable

import regex

from pybpe.errors import ArgumentError

# Characters that English text uses, whatever other scripts use them too.
_SHARED = r"[\p{scx=Common}\p{scx=Inherited}\p{scx=Latin}]"
_UNFINISHED = regex.compile(rb"(?:[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{1,2})\Z")


def script_filter(scripts: list[str]) -> Callable[[bytes], bool]:
    """Allows a token that holds a character of the scripts, and no letter of any other."""
    own = "[" + "".join(map(_characters_of, scripts)) + "]"
    find_own = regex.compile(own, regex.V1).search
    find_foreign = regex.compile(rf"[\p{{L}}--\p{{Common}}--{own}]", regex.V1).search

    @functools.cache
    def starts_own(start: bytes) -> bool:
        """Byte-level BPE can only reach a long character by way of its first bytes."""
        characters = _completions(start)
        others = regex.findall(rf"[{_SHARED}--{own}]", characters, regex.V1)
        return bool(find_own(characters)) and 2 * len(others) < len(regex.findall(r"\P{Cn}", characters))

    def allows(token: bytes) -> bool:
        text = token.decode(errors="ignore")
        if find_foreign(text):
            return False
        return bool(find_own(text) or ((start := _UNFINISHED.search(token)) and starts_own(start[0])))

    return allows


def _characters_of(script: str) -> str:
    """A character class: the script, and the marks and punctuation that go with it but not with Latin."""
    characters = rf"[\p{{sc={script}}}[\p{{scx={script}}}--\p{{scx=Latin}}]]"
    try:
        if regex.fullmatch(r"[\w -]+", script) and regex.compile(characters, regex.V1):
            return characters
    except regex.error:
        pass
    raise ArgumentError(f"{script!r} is no Unicode script; names are like Devanagari, Han or Cyrillic")


def _completions(start: bytes) -> str:
    """Every character whose UTF-8 begins with `start`."""
    spellings = [start]
    for _ in range((3 if start[0] < 0xF0 else 4) - len(start)):
        spellings = [spelling + bytes([byte]) for spelling in spellings for byte in range(0x80, 0xC0)]
    return b"".join(spellings).decode(errors="ignore")
