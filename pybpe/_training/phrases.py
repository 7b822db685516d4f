"""The pre-tokenizer of SuperBPE, whose words are phrases."""

from __future__ import annotations

import re

from pybpe._training.digits import number_pattern
from pybpe.spec import Split, Step, StepFlag

# A phrase runs over single spaces, up to a number, other white space or the end of its line. It may take the
# next line's indentation, less the space that belongs to the first word there. Nothing looks past the start
# of a line that is not indented, so a long text can be cut there for threads.
_INDENT = rb"(?:[^\S\r\n]+(?!\S))?"
_PHRASE = (
    rb"|(?: ?[^\s\p{N}]++)++(?:[\r\n]+" + _INDENT + rb"| (?=\p{N}))?"
    rb"|\s*[\r\n]+" + _INDENT + rb"|[^\S\r\n]+(?!\S)|[^\S\r\n]+"
)


def phrase_splitters(digits: int) -> list[Step]:
    return [Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS, number_pattern(digits) + _PHRASE)]


def digits_in_phrases(splitters: list[Step]) -> int | None:
    """The `digits` that gave these splitters, if `phrase_splitters` did."""
    if len(splitters) != 1 or not splitters[0].pattern.endswith(_PHRASE):
        return None
    found = re.match(rb"\\p\{N\}\{1,(\d+)\}", splitters[0].pattern)
    return int(found[1]) if found else 1
