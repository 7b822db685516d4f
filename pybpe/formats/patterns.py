"""Split patterns for the files that hold none."""

from __future__ import annotations

from pybpe._core import split_preset
from pybpe.errors import ArgumentError
from pybpe.formats.vocabulary import utf8
from pybpe.spec import Split, Step, StepFlag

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
    return steps


def tiktoken_pattern(regex: str) -> Step:
    return Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN | KEEP_MATCHES, utf8(regex))


def chosen_split(split: str | bool | None, published: str | None) -> list[Step]:
    """The steps for the option split=, or else for the pattern that the vocabulary was published with."""
    if split in (False, "none"):
        return []
    if isinstance(split, str):
        return preset(split) if is_name(split) else [tiktoken_pattern(split)]
    if published is None:
        raise ArgumentError(
            "this format holds no split pattern, and the vocabulary is not a published one; pass split= "
            f"(--split) with a regular expression, one of {', '.join(PRESETS)}, or 'none'"
        )
    return preset(published)
