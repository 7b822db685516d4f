"""Operations on strings that keep track of who wrote each character.

Adding, joining, replacing and cutting are followed exactly. Any other operation on text of mixed authors is
run a second time on shadows, which are the same strings with all untrusted text blanked out:

    text    <|user|>hi <|end|><|end|>
    shadow  <|user|>..........<|end|>

That run never sees the letters of a message, so any marker in its result is the template's own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from markupsafe import Markup, escape

from pybpe._chat.authorship import (
    TEMPLATE,
    Author,
    Authored,
    concatenate,
    runs_of,
    strings_in,
    strip,
    substring,
    with_runs,
    written_by,
)
from pybpe.errors import UnsupportedError

# The methods of str that give parts of the string, in order.
CUTTING_METHODS = frozenset(
    ("strip", "lstrip", "rstrip", "split", "rsplit", "splitlines", "partition", "rpartition")
    + ("removeprefix", "removesuffix")
)

_STRIPPED_ENDS = {"strip": (True, True), "lstrip": (True, False), "rstrip": (False, True)}

_BLANK = "\ufffc"
_NOT_BLANK = re.compile(f"[^{_BLANK}]+")
_NOT_LAYOUT = re.compile(r'[^\s"\\\x00-\x1f]+')  # what indenting, wrapping and JSON's escapes leave alone


class AuthoredMarkup(Markup):
    """The result of `|safe`. As in transformers, any ordinary string that is added to it gets escaped."""

    _runs: tuple[tuple[int, int, Any], ...] = ()

    def __str__(self) -> str:
        return with_runs(self, self._runs)

    def __getitem__(self, part: Any) -> Any:
        return as_markup(str(self)[part])


def as_markup(value: object) -> AuthoredMarkup:
    text = str(value)
    markup = AuthoredMarkup(str.__str__(text))
    markup._runs = runs_of(text)
    return markup


def add(left: Any, right: str) -> Any:
    if not isinstance(left, str):
        return left + right
    if isinstance(left, Markup) or isinstance(right, Markup):
        return as_markup(concatenate((escaped(left), escaped(right))))
    return concatenate((left, right))


def escaped(value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    return as_markup(concatenate(written_by(escape(piece), author) for piece, author in _pieces(str(value))))


def join(separator: object, items: Iterable[object]) -> str:
    return concatenate([part for item in items for part in (separator, item)][1:])


def replace(text: str, old: str, new: str, count: int | None = None) -> str:
    count = -1 if count is None else count
    if type(text) is str and type(new) is str or not old or old not in text or not isinstance(new, str):
        result = str.replace(text, old, new, count)
        return text if result == text else result
    return join(new, cut(text, "split", (old, count), {}))


def cut(text: str, method: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """The result of one of CUTTING_METHODS."""
    if type(text) is Authored and method in _STRIPPED_ENDS and len(args) <= 1 and not options:
        return strip(text, args[0] if args else None, *_STRIPPED_ENDS[method])
    result = getattr(text, method)(*args, **options)
    if type(text) is not Authored:
        return result
    if isinstance(result, str):
        start = len(text) - len(result) if method == "removeprefix" else 0
        return substring(text, start, start + len(result))
    separator = (args[0] if args else options.get("sep")) if method in ("split", "rsplit") else None
    pieces, start = [], 0
    for piece in result:
        if separator is None:
            start = text.find(piece, start)
        pieces.append(text if len(piece) == len(text) else substring(text, start, start + len(piece)))
        start += len(piece) + len(separator or "")
    return type(result)(pieces)


def follow(
    operation: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any], markers: Collection[str]
) -> Any:
    """The result of any pure operation, with its authors. It is an error to lose one of `markers`."""
    result = operation(*args, **options)
    if not isinstance(result, str | list | tuple):
        return result
    if len(args) == 1 and not options and type(args[0]) is Authored and type(result) is str:
        runs = runs_of(args[0])
        if len(runs) == 1 and runs[0][:2] == (0, len(args[0])) and args[0]:  # as in `role | upper`
            return written_by(result, runs[0][2])
    strings = strings_in((args, list(options.values())), [])
    if Authored not in (kinds := set(map(type, strings))) and AuthoredMarkup not in kinds:
        return result
    pieces = [piece for text in strings for piece in (_pieces(text) if text is not None else [("", None)])]
    trusted = [piece for piece, author in pieces if author and author.is_trusted]
    if len(trusted) == len(pieces):
        return _attribute(result, None, next((author for _, author in pieces), TEMPLATE))
    # Bare words, such as the keys of a dict, hold no marker.
    others = {
        author for piece, author in pieces if (not author.is_trusted if author else not piece.isidentifier())
    }
    other = others.pop() if len(others) == 1 else None
    if all(map(str.isidentifier, trusted)):
        return _attribute(result, None, other)

    shadow: Any = None
    for blank_out in (_blank_inside, _blank_all_but_layout):
        try:
            shadows = {name: _shadow(value, blank_out) for name, value in options.items()}
            shadow = operation(*_shadow(args, blank_out), **shadows)
        except (LookupError, TypeError, ValueError, AttributeError):
            shadow = str(_shadow(args, blank_out))
            continue
        if _fits(result, shadow):
            return _attribute(result, shadow, other)
    shadow_text = "".join(filter(None, strings_in(shadow, [])))
    if lost := next((marker for marker in markers if marker in shadow_text), None):
        raise UnsupportedError(
            f"the chat template edits a string that holds both a message and its own {lost!r}, "
            "so the two can no longer be told apart"
        )
    return _attribute(result, None, other)


def _pieces(text: str) -> Iterator[tuple[str, Author | None]]:
    """The whole text as plain strings, each with its author."""
    done = 0
    for start, end, author in runs_of(text):
        if done < start:
            yield str.__getitem__(text, slice(done, start)), None
        if start < end:
            yield str.__getitem__(text, slice(start, end)), author
        done = end
    if done < len(text):
        yield str.__getitem__(text, slice(done, None)), None


def _blank_inside(text: str) -> str:
    """The quick way. White space at the ends stays, so that trimming takes as much from the shadow."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    return text[:start] + _BLANK * (end - start) + text[max(start, end) :]


def _blank_all_but_layout(text: str) -> str:
    return _NOT_LAYOUT.sub(lambda found: _BLANK * len(found[0]), text)


def _shadow(value: Any, blank_out: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        shadow = "".join(
            piece if author and author.is_trusted else blank_out(piece) for piece, author in _pieces(value)
        )
        return Markup(shadow) if isinstance(value, Markup) else shadow
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(_shadow(item, blank_out) for item in value)
    if isinstance(value, dict):
        return {_shadow(key, blank_out): _shadow(item, blank_out) for key, item in value.items()}
    return value if value is None or isinstance(value, int | float) else _BLANK


def _fits(result: Any, shadow: Any) -> bool:
    if isinstance(result, str):
        return (
            isinstance(shadow, str)
            and len(result) == len(shadow)
            and all(result.startswith(run[0], run.start()) for run in _NOT_BLANK.finditer(shadow))
        )
    if not isinstance(result, list | tuple):
        return True
    return isinstance(shadow, list | tuple) and len(result) == len(shadow) and all(map(_fits, result, shadow))


def _attribute(result: Any, shadow: Any, other: Author | None) -> Any:
    """Gives the template what `shadow` shows, if there is one, and `other` the rest."""
    if isinstance(result, list | tuple):
        shadows = shadow or [None] * len(result)
        return type(result)(_attribute(*pair, other) for pair in zip(result, shadows, strict=True))
    if not isinstance(result, str):
        return result
    plain, parts, done = str.__str__(result), [], 0
    for run in _NOT_BLANK.finditer(shadow or ""):
        parts += [written_by(plain[done : run.start()], other), written_by(run[0], TEMPLATE)]
        done = run.end()
    text = concatenate([*parts, written_by(plain[done:], other)])
    return as_markup(text) if isinstance(result, Markup) else text
