"""Which way tokens run on a line that mixes scripts, as in Arabic with "iPhone 2024" in it.

A browser orders characters by Unicode's bidirectional algorithm, but not the boxes that tokens are
drawn in. So this gives each token that algorithm's level: even levels run left to right, odd ones right
to left, and a higher level is a run within a lower one. It leaves out the rules for brackets, and those
for control characters, which labels show as escapes.
"""

from __future__ import annotations

import re
import unicodedata
from codecs import getincrementaldecoder
from collections.abc import Sequence

# Unicode's classes, a letter each: left to right, right to left, digit, separator within a number,
# sign beside a number, combining mark. Any other character is neutral.
KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "0", "AN": "0", "CS": ",", "ES": ",", "ET": "%", "NSM": "m"}
NEUTRAL = " "


def _kinds(line: str) -> str:
    return "".join(KINDS.get(unicodedata.bidirectional(character), NEUTRAL) for character in line)


def base_level(line: str) -> int:
    """1 if the first letter is of a script that runs right to left, else 0."""
    return int(_kinds(line).lstrip("0,%m" + NEUTRAL).startswith("R"))


def character_levels(line: str) -> list[int]:
    kinds, base = _kinds(line), base_level(line)
    if "R" not in kinds:
        return [0] * len(line)
    edge = "LR"[base]
    kinds = edge + kinds + edge

    def fill(pattern: str, kind: str) -> str:
        return re.sub(pattern, lambda run: kind * len(run[0]), kinds)

    kinds = re.sub("([^m])m+", lambda run: run[1] * len(run[0]), kinds)  # a mark goes with its letter
    kinds = fill("(?<!%)%*0(?:,?0)*%*", "0")  # "$1,000" is one number
    kinds = fill("L(?:[^LR]*[L0])*", "L")  # a run of Latin takes in the gaps and numbers after a letter
    kinds = fill("(?<=[R0])[ ,%]+(?=[R0])", "R")  # other numbers follow each other from the right
    levels = {"L": 2 * base, "R": 1, "0": 2}
    return [levels.get(kind, base) for kind in kinds[1:-1]]


def first_visible(text: str, start: int, end: int) -> int:
    """A position that stands for a token: tokenizers disagree on which word a space belongs to."""
    return next((at for at in range(start, end) if not text[at].isspace()), start)


def token_levels(tokens: Sequence[bytes]) -> tuple[int, list[int]]:
    """The base level of the line that these tokens make up, and the level of each."""
    decode = getincrementaldecoder("utf-8")("replace").decode
    line, spans = "", []
    for token in tokens:  # one that only begins a character is given that character's position
        start = len(line)
        line += decode(token)
        spans.append((start, len(line)))
    base = base_level(line)
    levels = [*character_levels(line), base]
    return base, [levels[first_visible(line, start, end)] for start, end in spans]
