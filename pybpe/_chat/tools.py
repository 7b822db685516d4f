"""Python functions as tools: the JSON schema that transformers makes from type hints and a docstring."""

from __future__ import annotations

import enum
import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from pybpe._chat.messages import plain
from pybpe.errors import ArgumentError, ArgumentTypeError

Schema = dict[str, Any]

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_TYPES = {**_SCALARS, list: "array", tuple: "array", dict: "object"}
_MEDIA = {"PIL.Image.Image": "image", "torch.Tensor": "audio"}  # by name, so that neither is imported

_HEADING = re.compile(r"(Args|Returns|Raises):")
_ARGUMENT = re.compile(r"(\s*)(\w+)\s*(?:\([^()]*\))?:(.*)")
_CHOICES = re.compile(r"\(choices:(.*)\)$", re.IGNORECASE)


def read_tools(tools: Iterable[Any]) -> list[Schema]:
    if isinstance(tools, str | bytes | Mapping) or not isinstance(tools, Iterable):
        raise ArgumentTypeError(f"tools must be a list, not {type(tools).__name__}")
    schemas = []
    for index, tool in enumerate(tools):
        schemas.append(plain(_describe(tool) if inspect.isfunction(tool) or inspect.ismethod(tool) else tool))
        if not isinstance(schemas[-1], dict):
            raise ArgumentTypeError(
                f"tools[{index}] must be a function or a dict with its JSON schema, not {type(tool).__name__}"
            )
    return schemas


def _describe(function: Callable[..., Any]) -> Schema:
    try:
        return {"type": "function", "function": _function_schema(function)}
    except (ValueError, TypeError, NameError, AttributeError, SyntaxError) as error:  # hints are evaluated
        raise ArgumentError(f"the function {function.__name__} cannot be a tool: {error}") from None


def _function_schema(function: Callable[..., Any]) -> Schema:
    docstring = inspect.getdoc(function)
    if not docstring:
        raise ValueError("it has no docstring")
    summary, *parts = _HEADING.split(docstring)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    descriptions = _argument_descriptions(sections.get("Args", ""))
    hints = typing.get_type_hints(function)

    properties, required = {}, []
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if name not in hints and position == 0 and name in ("self", "cls"):
            continue
        if name not in hints:
            raise ValueError(f"its argument {name} has no type hint")
        if name not in descriptions:
            raise ValueError(f"its docstring does not describe {name} under 'Args:'")
        schema = properties[name] = _type_schema(hints[name])
        description = descriptions[name]
        if choices := _CHOICES.search(description):
            schema["enum"] = [
                item.strip() if isinstance(item, str) else item for item in json.loads(choices[1])
            ]
            description = description[: choices.start()].strip()
        schema["description"] = description
        if parameter.default is parameter.empty:
            required.append(name)

    parameters = {"type": "object", "properties": properties} | ({"required": required} if required else {})
    described: Schema = {"name": function.__name__, "description": summary.strip(), "parameters": parameters}
    if "return" in hints:
        with suppress(ValueError):  # the model never writes a result, so it needs no schema for one
            described["return"] = _type_schema(hints["return"])
            if sections.get("Returns", "").startswith("\n"):
                described["return"]["description"] = sections["Returns"].strip()
    return described


def _argument_descriptions(section: str) -> dict[str, str]:
    """Reads lines of "name: description". A line that is indented further goes on with the one before."""
    lines: dict[str, list[str]] = {}
    current: list[str] = []
    indent = len(section)
    for line in filter(str.strip, section.split("\n")):
        found = _ARGUMENT.match(line)
        if found and len(found[1]) <= indent:
            indent, current = len(found[1]), lines.setdefault(found[2], [])
            line = found[3]
        current.append(line.strip())
    return {name: " ".join(parts).strip() for name, parts in lines.items()}


def _type_schema(hint: Any) -> Schema:
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return {}
    if origin in (typing.Union, types.UnionType):
        return _union_schema(args)
    if origin is typing.Literal:
        return _enum_schema(list(args))
    if origin is list and args:
        return {"type": "array", "items": _type_schema(args[0])}
    if origin is dict and args:
        return {"type": "object", "additionalProperties": _type_schema(args[-1])}
    if origin is tuple and args:
        if len(args) == 1 or ... in args:
            raise ValueError(f"{hint} has no JSON schema; use a list")
        return {"type": "array", "prefixItems": [_type_schema(arg) for arg in args]}
    if isinstance(hint, enum.EnumMeta):
        return _enum_schema([member.value for member in hint])  # type: ignore[var-annotated]
    name = _TYPES.get(origin or hint) or _MEDIA.get(f"{hint.__module__}.{getattr(hint, '__name__', '')}")
    if name is None:
        raise ValueError(f"{hint} has no JSON schema; pass the tool's schema as a dict")
    return {"type": name}


def _union_schema(members: tuple[Any, ...]) -> Schema:
    schemas = [_type_schema(member) for member in members if member is not type(None)]
    if len(schemas) == 1:
        union = schemas[0]
    elif all(list(schema) == ["type"] and isinstance(schema["type"], str) for schema in schemas):
        union = {"type": _one_or_all(sorted({schema["type"] for schema in schemas}))}
    else:
        union = {"anyOf": schemas}
    return union | {"nullable": True} if len(schemas) < len(members) else union


def _enum_schema(values: list[Any]) -> Schema:
    if not values or any(type(value) not in _SCALARS for value in values):
        raise ValueError(f"the choices {values} must be strings, numbers, booleans or None")
    names = dict.fromkeys(_SCALARS[type(value)] for value in values)
    return {"type": _one_or_all(list(names)), "enum": values}


def _one_or_all(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names
