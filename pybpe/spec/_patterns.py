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


def words_by_case(within: str = "") -> str:
    """o200k's words, which end where lower case turns to upper case. `within` narrows their letters."""
    lead, contraction = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    upper = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}" + within + "]"
    lower = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}" + within + "]"
    return f"{lead}{upper}*{lower}+{contraction}|{lead}{upper}+{lower}*{contraction}"


KIMI_PATTERN = (
    r"[\p{Han}]+|"
    + words_by_case(within=r"&&[^\p{Han}]")
    + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def is_name(split: str) -> bool:
    """Taken for a regular expression, a mistyped name would match nothing."""
    has_letters = any(char.isalnum() for char in split) or not split
    return has_letters and not any(char in "\\[(|*+?{" for char in split)


def preset(name: str, other_names: Iterable[str] = ()) -> list[Step]:
    if (steps := split_preset(name)) is None:
        names = ", ".join([*PRESETS, *other_names])
        raise ArgumentError(f"there is no split called {name!r}; the names are {names}")
    return [Step(*step) for step in steps]


def tiktoken_pattern(regex: str) -> Step:
    return Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN | KEEP_MATCHES, utf8(regex))


def splitting_pattern(regex: str) -> Step:
    """Unlike tiktoken, this keeps the text between the matches."""
    return Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN, utf8(regex))
