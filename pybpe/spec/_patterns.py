"""Split patterns: the published ones by name, and regular expressions."""

from __future__ import annotations

from pybpe._core import split_preset
from pybpe.errors import ArgumentError
from pybpe.spec import Split, Step, StepFlag
from pybpe.spec._tokens import utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

PRESETS = ("gpt2", "cl100k", "llama3", "qwen2", "qwen3.5", "o200k", "tekken", "deepseek")
KEEP_MATCHES = StepFlag.INVERT | StepFlag.REMOVED


def is_name(split: str) -> bool:
    """Taken for a regular expression, a mistyped name would match nothing."""
    return all(char.isalnum() or char in "._-" for char in split)


def preset(name: str, other_names: Iterable[str] = ()) -> list[Step]:
    if (steps := split_preset(name)) is None:
        names = ", ".join([*PRESETS, *other_names])
        raise ArgumentError(f"there is no split called {name!r}; the names are {names}")
    return [Step(*step) for step in steps]


def tiktoken_pattern(regex: str) -> Step:
    return Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN | KEEP_MATCHES, utf8(regex))
