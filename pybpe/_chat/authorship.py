"""Strings that remember which of their characters a chat template wrote.

Each has a shadow: the same string with everything that came from a message blanked out.

    text    <|user|>hi <|end|><|end|>
    shadow  <|user|>..........<|end|>

An operation on strings is run a second time, on their shadows, to get the result's shadow. That run
never sees a message's characters, so whatever it spells is the template's own. A plain str is all
blanks: an operation that is not followed can take trust away, but never give it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex

BLANK = "\ufffc"
_WRITTEN = re.compile(f"[^{BLANK}]+")


class Authored(str):
    _shadow: str | None = None

    def __str__(self) -> str:
        return self

    def __getitem__(self, part: SupportsIndex | slice) -> str:
        return authored(str.__getitem__(self, part), _shadow_text(self)[part])


def authored(text: str, shadow: str) -> Authored:
    result = Authored(text)
    result._shadow = shadow
    return result


def written(text: str) -> Authored:
    """A string that is all the template's own."""
    return authored(text, str.__str__(text))


def written_spans(text: str) -> list[tuple[int, int]]:
    return [run.span() for run in _WRITTEN.finditer(_shadow_text(text))]


def _shadow_text(text: str) -> str:
    if isinstance(text, Authored) and text._shadow is not None:
        return text._shadow
    # Outer white space stays, so that trimming takes as much from the shadow as from the text.
    text = str.__str__(text)
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    return text[:start] + BLANK * (end - start) + text[max(start, end) :]


def shadow_of(value: Any) -> Any:
    if isinstance(value, str):
        return _shadow_text(value)
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(shadow_of, value))
    if isinstance(value, dict):
        return {shadow_of(key): shadow_of(item) for key, item in value.items()}
    return value if value is None or isinstance(value, int | float) else BLANK


def concatenate(parts: Iterable[Any]) -> str:
    texts = [written(str(part)) if type(part) is int else str(part) for part in parts]
    return authored("".join(texts), "".join(map(_shadow_text, texts)))


def replace(text: str, old: str, new: str, count: int | None = None) -> str:
    """As str.replace. The shadow lacks what is to be replaced, so the places come from the text."""
    count = -1 if count is None else count
    if not old:
        return str.replace(text, old, new, count)
    parts, start = [], 0
    for kept in str.split(text, old, count):
        parts += [text[start : start + len(kept)], new]
        start += len(kept) + len(old)
    return concatenate(parts[:-1])


def follow(
    operation: Callable[..., Any],
    args: tuple[Any, ...],
    options: dict[str, Any],
    on_loss: Callable[[str], None],
) -> Any:
    """The result of a pure operation, with its shadow. `on_loss` gets a shadow that does not fit."""
    result = operation(*args, **options)
    if not isinstance(result, str | list | tuple) or not _any_authored([*args, *options.values()]):
        return result
    try:
        shadow = operation(*shadow_of(args), **{name: shadow_of(value) for name, value in options.items()})
    except (LookupError, TypeError, ValueError):
        shadow = str(shadow_of(args))
    return _attach(result, shadow, on_loss)


def _any_authored(values: Iterable[Any]) -> bool:
    return any(
        isinstance(value, Authored) or isinstance(value, list | tuple) and _any_authored(value)
        for value in values
    )


def _attach(result: Any, shadow: Any, on_loss: Callable[[str], None]) -> Any:
    if isinstance(result, str):
        fits = len(result) == len(shadow) and all(
            result.startswith(run[0], run.start()) for run in _WRITTEN.finditer(shadow)
        )
        if fits and type(result) in (str, Authored):
            return authored(result, shadow)
    elif not isinstance(shadow, str) and len(result) == len(shadow):
        return type(result)(_attach(*pair, on_loss) for pair in zip(result, shadow, strict=True))
    on_loss(str(shadow))
    return result
