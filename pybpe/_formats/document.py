"""JSON whose fields are checked as they are read, so that a fault is reported with its place."""

from __future__ import annotations

import json

from pybpe._formats.parsing import parse_score
from pybpe._support.files import decode_text
from pybpe.errors import DataError
from pybpe.spec._tokens import utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    T = TypeVar("T")

_TYPE_NAMES = {dict: "an object", list: "a list", str: "a string", int: "an integer", bool: "true or false"}


class Node:
    """A JSON object. A field that is null counts as missing."""

    def __init__(self, fields: object, place: str = "") -> None:
        if not isinstance(fields, dict):
            raise DataError(f"{place or 'the JSON'} must be an object")
        self.fields: dict[str, Any] = fields
        self.place = place

    def where(self, name: str) -> str:
        return f"{self.place}.{name}" if self.place else name

    def has(self, name: str) -> bool:
        return self.fields.get(name) is not None

    def get(self, name: str, kind: type[T], default: T | None = None) -> T:
        value = self.fields.get(name)
        if value is None and default is not None:
            return default
        if type(value) is not kind:
            problem = "is missing" if value is None else f"must be {_TYPE_NAMES[kind]}"
            raise DataError(f"{self.where(name)} {problem}")
        return value

    def text(self, name: str, default: str | None = None) -> bytes:
        return utf8(self.get(name, str, default))

    def character(self, name: str) -> bytes:
        if len(self.get(name, str)) != 1:
            raise DataError(f"{self.where(name)} must be one character")
        return self.text(name)

    def number(self, name: str, below: int, default: int | None = None) -> int:
        if not 0 <= (value := self.get(name, int, default)) < below:
            raise DataError(f"{self.where(name)} must be between 0 and {below - 1:,}")
        return value

    def choice(self, name: str, choices: dict[str, T], default: str | None = None) -> T:
        if (value := self.get(name, str, default)) not in choices:
            raise DataError(f"{self.where(name)} is {value!r}, not one of {', '.join(choices)}")
        return choices[value]

    def child(self, name: str) -> Node:
        return Node(self.get(name, dict), self.where(name))

    def children(self, name: str, default: list[Any] | None = None) -> list[Node]:
        items = self.get(name, list, default)
        return [Node(item, f"{self.where(name)}[{index}]") for index, item in enumerate(items)]


def parse(data: bytes) -> Node:
    try:
        return Node(json.loads(decode_text(data), parse_float=parse_score))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise DataError(f"the JSON is damaged or cut short at {where}: {error.msg}") from None
    except DataError:
        raise
    except (RecursionError, ValueError):
        raise DataError("the JSON is nested too deeply, or holds a number that is too long") from None


def render(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=2).encode() + b"\n"
