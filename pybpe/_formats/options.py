"""The caller's options for loading. One that no reader takes is an error, never ignored."""

from __future__ import annotations

import os

from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.spec._patterns import PRESETS, is_name, preset, splitting_pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe.spec import Step

# name: (its types, the files that it applies to)
_OPTIONS: dict[str, tuple[tuple[type, ...], str]] = {
    "merges": ((str, os.PathLike), "a vocab.json"),
    "split": ((str, bool), "a rank file, a vocab.json or a GGUF file of byte-level BPE"),
    "encoding": ((str,), "a rank file"),
    "lowercase": ((bool,), "a vocab.txt or a GGUF file of BERT"),
    "special_tokens": ((dict, list, tuple, set, frozenset, str), "any file"),
    "bos": ((bool, str), "any file"),
    "eos": ((bool, str), "any file"),
}


class Options:
    def __init__(self, **given: Any) -> None:
        self.unused = {name: value for name, value in given.items() if value is not None}
        self.unmerged_tokens: set[str] = set()  # those that a folder's config adds, and no merge need make
        for name, value in self.unused.items():
            if not isinstance(value, types := _OPTIONS[name][0]):
                wanted = " or ".join(kind.__name__ for kind in types)
                raise ArgumentTypeError(f"{name}= takes a {wanted}, not {type(value).__name__}")

    def __bool__(self) -> bool:
        return bool(self.unused)

    def take(self, name: str) -> Any:
        return self.unused.pop(name, None)

    def suggest(self, name: str, value: object) -> None:
        """Sets an option that the caller did not."""
        if value is not None:
            self.unused.setdefault(name, value)

    def refuse_unused(self) -> None:
        for name in self.unused:
            raise ArgumentError(f"{name}= applies only to {_OPTIONS[name][1]}")


def chosen_split(split: str | bool | None, published: str | None) -> list[Step]:
    """The steps for the option split=, or else for the pattern that the vocabulary was published with."""
    if split in (False, "none"):
        return []
    if isinstance(split, str):
        return preset(split) if is_name(split) else [splitting_pattern(split)]
    if split is True:
        raise ArgumentError(f"split= takes a regular expression, one of {', '.join(PRESETS)}, or 'none'")
    if published is None:
        raise ArgumentError(
            "this format holds no split pattern, and the vocabulary is not a published one; pass split= "
            f"(--split) with a regular expression, one of {', '.join(PRESETS)}, or 'none'"
        )
    return preset(published)
