"""Keeping numbers short: a token that holds digits holds nothing else, and no more of them than asked.

Where it can, the pre-tokenizer cuts numbers, so that they are always grouped from the left. A model that
marks the starts or ends of words would then decode one number as several, so it is kept from learning
the tokens instead.
"""

from __future__ import annotations

import re

from pybpe.spec import SpecFlag, Split, Step, StepFlag
from pybpe.spec._merges import model_tokens
from pybpe.spec._patterns import PRESETS, preset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pybpe.spec import Spec

MOST_DIGITS = 1000
_LONGEST_EVIDENT = 4  # a vocabulary's longest number says nothing about its rule if it is longer than this
# The alternative of a published pattern that matches numbers, or a pattern that is only that.
_NUMBERS = rb"(?:\A|(?<=\|))\\p\{N\}(?:\{1,(\d+)\}\+?)?(?=\||\Z)"


def number_pattern(most: int) -> bytes:
    return rb"\p{N}" if most == 1 else rb"\p{N}{1,%d}" % most


def cut_numbers(most: int) -> Step:
    return Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS, number_pattern(most))


def with_digits(splitters: list[Step], most: int) -> list[Step]:
    """A pre-tokenizer that cuts numbers into groups of `most` digits, in place of any groups of its own."""
    if any(step.kind == Split.DIGITS for step in splitters):
        return [cut_numbers(most) if step.kind == Split.DIGITS else step for step in splitters]
    if splitters == preset("gpt2"):
        return [cut_numbers(most), *splitters]  # as StarCoder and SmolLM have it
    published = {re.sub(_NUMBERS, b"", step.pattern) for name in PRESETS for step in preset(name)}
    for index, step in enumerate(splitters):
        found = re.search(_NUMBERS, step.pattern)
        if found and re.sub(_NUMBERS, b"", step.pattern) in published:
            pattern = step.pattern[: found.start()] + number_pattern(most) + step.pattern[found.end() :]
            edited = step if int(found[1] or 1) == most else Step(step.kind, step.flags, pattern)
            return [*splitters[:index], edited, *splitters[index + 1 :]]
    return [*splitters, cut_numbers(most)]


def digit_filter(spec: Spec, most: int) -> Callable[[bytes], bool]:
    from unicodedata import category

    def allows(token: bytes) -> bool:
        text = token.removeprefix(spec.prefix).removesuffix(spec.suffix).decode(errors="ignore")
        digits = sum(category(letter)[0] == "N" for letter in text)
        return digits == 0 or digits == len(text) <= most

    return allows


def digits_of(spec: Spec) -> int | None:
    """The limit that a vocabulary was learned under, where its pre-tokenizer does not enforce one.

    Llama 2, Mistral and Gemma read numbers a digit at a time, which shows only in their tokens.
    """
    recorded = spec.metadata.get("digits")
    if isinstance(recorded, int) and 0 < recorded <= MOST_DIGITS:
        return recorded
    if spec.flags & SpecFlag.BYTE_LEVEL or spec.prefix or spec.suffix:
        return None
    added = {token.id for token in spec.added}
    numbers = {
        token for token, id in model_tokens(spec).items() if id not in added and re.search(rb"[0-9]", token)
    }
    if not (all(b"%d" % digit in numbers for digit in range(10)) and all(map(bytes.isdigit, numbers))):
        return None
    longest = max(map(len, numbers))
    return longest if longest <= _LONGEST_EVIDENT else None
