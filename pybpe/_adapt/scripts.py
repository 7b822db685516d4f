"""Tells which tokens belong to a script, so that learning them leaves other text alone."""

from __future__ import annotations

import functools
import re
from array import array
from collections.abc import Callable

from pybpe._base import BaseTokenizer
from pybpe.errors import ArgumentError, UnsupportedError
from pybpe.spec import Model, Spec, SpecFlag
from pybpe.spec._patterns import tiktoken_pattern

# Characters that English text uses, whatever other scripts use them too.
_SHARED = r"[\p{scx=Common}\p{scx=Inherited}\p{scx=Latin}]"
_UNFINISHED = re.compile(rb"(?:[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{1,2})\Z")


def script_filter(scripts: list[str]) -> Callable[[bytes], bool]:
    """Allows a token that holds a character of the scripts, and no letter of any other."""
    assigned = _matching(r"[\P{Cn}--\p{Co}]", _all_characters())
    own = frozenset("".join(_characters_of(script, assigned) for script in scripts))
    foreign = frozenset(_matching(r"[\p{L}--\p{Common}]", assigned)) - own
    shared = frozenset(_matching(_SHARED, assigned)) - own

    @functools.cache
    def starts_own(start: bytes) -> bool:
        """Byte-level BPE can only reach a long character by way of its first bytes."""
        characters = _completions(start)
        if own.isdisjoint(characters):
            return False
        return 2 * len(shared.intersection(characters)) < len(_matching(r"\P{Cn}", characters))

    def allows(token: bytes) -> bool:
        text = token.decode(errors="ignore")
        if not foreign.isdisjoint(text):
            return False
        return not own.isdisjoint(text) or bool((start := _UNFINISHED.search(token)) and starts_own(start[0]))

    return allows


def _characters_of(script: str, among: str) -> str:
    """The script, and the marks and punctuation that go with it but not with Latin."""
    try:
        if re.fullmatch(r"[\w -]+", script):
            return _matching(rf"[\p{{sc={script}}}[\p{{scx={script}}}--\p{{scx=Latin}}]]", among)
    except UnsupportedError:
        pass
    raise ArgumentError(f"{script!r} is no Unicode script; names are like Devanagari, Han or Cyrillic")


def _matching(character_class: str, characters: str) -> str:
    """Those of `characters` that are in a class. A tokenizer that keeps only its matches has the tables."""
    spec = Spec(Model.BPE, SpecFlag.BYTE_LEVEL)
    spec.tokens = [bytes([byte]) for byte in range(256)]
    spec.splitters = [tiktoken_pattern(character_class + "+")]
    finder = BaseTokenizer(spec)
    return finder.decode(finder.encode(characters))


def _all_characters() -> str:
    return array("I", range(0x110000)).tobytes().decode("utf-32-le", "ignore")


def _completions(start: bytes) -> str:
    """Every character whose UTF-8 begins with `start`."""
    spellings = [start]
    for _ in range((3 if start[0] < 0xF0 else 4) - len(start)):
        spellings = [spelling + bytes([byte]) for spelling in spellings for byte in range(0x80, 0xC0)]
    return b"".join(spellings).decode(errors="ignore")
