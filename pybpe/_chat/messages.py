"""Copies of a caller's messages and variables that are fit to be given to a template.

A template is a stranger's code, so it gets JSON's types alone and can reach no live object.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from pybpe._chat.authorship import TEMPLATE, Author, ReplyMarkers, concatenate, copy_data, written_by
from pybpe._chat.trusted import Trusted
from pybpe.errors import ArgumentError, ArgumentTypeError

Message = dict[str, Any]

ASSISTANT_ROLES = ("assistant", "model")
ROLES = ("system", "developer", "user", *ASSISTANT_ROLES, "tool", "function", "ipython", "observation")

# Some templates build a marker as "<|" + role + "|>", so the standard roles count as the template's own.
_TRUSTED_ROLES = {role: written_by(role, TEMPLATE) for role in ROLES}
NO_MARKERS = ReplyMarkers(())
_ASSISTANT = Author(None, False, True)
# Fields that the model does not write, even in its own message.
_UNSPOKEN_FIELDS = frozenset(("role", "name", "tool_responses"))
_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
_OPEN_END = "PYBPE_THE_MESSAGE_GOES_ON"


def plain(value: Any, author: Author | None = None) -> Any:
    try:
        return copy_data(value, author, _convert)
    except RecursionError:
        raise ArgumentError("a message, tool or variable is nested too deeply, or holds itself") from None


def _convert(value: Any, author: Author | None) -> Any:
    if isinstance(value, Trusted):
        message = author.message if author else None
        return written_by(value, TEMPLATE if message is None else Author(message, True, False))
    if isinstance(value, str):
        return written_by(value, author)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, list | tuple):
        items = plain(list(value), author)
        return items if isinstance(value, list) else tuple(items)
    if (fields := _fields_of(value)) is not None:
        return plain(dict(fields), author)
    if getattr(value, "ndim", None) == 0:  # a numpy scalar
        return plain(value.item(), author)
    if getattr(value, "dtype", None) == "O":  # a list, as pandas reads it from Parquet
        return plain(value.tolist(), author)
    return f"<{type(value).__name__}>"  # such as an image, of which a template only asks whether it is there


def _fields_of(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, type):
        return None
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.model_dump() if hasattr(value, "model_dump") else None  # pydantic, as in OpenAI's client


def read_messages(
    messages: Iterable[Any], numbered: bool, markers: ReplyMarkers = NO_MARKERS
) -> list[Message]:
    """With `numbered`, each string knows its message.

    Otherwise it only knows if it is the assistant's, which matters only where it may hold `markers`.
    """
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise ArgumentTypeError('messages must be a list, such as [{"role": "user", "content": "Hello"}]')
    copies = []
    for index, given in enumerate(messages):
        # Nearly every message is like this, and the general way takes several times as long.
        if type(given) is dict and len(given) == 2:
            role, content = given.get("role"), given.get("content")
            if type(content) is str and type(role) is str and role in _TRUSTED_ROLES:
                copy = given.copy()
                copy["role"] = _TRUSTED_ROLES[role]
                if numbered or role in ASSISTANT_ROLES and markers.occur_in(content):
                    copy["content"] = written_by(content, _author(role, index, numbered))
                copies.append(copy)
                continue
        copies.append(_read_message(given, index, numbered))
    return copies


def _author(role: object, index: int, numbered: bool) -> Author | None:
    if numbered:
        return Author(index, False, role in ASSISTANT_ROLES)
    return _ASSISTANT if role in ASSISTANT_ROLES else None


def _read_message(given: Any, index: int, numbered: bool) -> Message:
    fields = _fields_of(given)
    if fields is None:
        hint = "; for many conversations, use encode_chat_batch" if isinstance(given, list) else ""
        raise ArgumentTypeError(f"messages[{index}] must be a dict, not {type(given).__name__}{hint}")
    if isinstance(content := fields.get("content"), bytes | PathLike):
        raise ArgumentTypeError(
            f"the content of messages[{index}] must be text, not {type(content).__name__}"
        )
    role = plain(fields.get("role"))
    author = _author(role, index, numbered)
    message = {
        plain(key): plain(value, None if key in _UNSPOKEN_FIELDS else author)
        for key, value in fields.items()
        if value is not None
    }
    if role in ROLES:
        message["role"] = _TRUSTED_ROLES[role]
    for field in _REASONING_FIELDS:  # templates differ in the name that they read
        if field in message:
            return {"thinking": message[field], **message, "reasoning_content": message[field]}
    return message


def mark_open_end(messages: list[Message], field: str) -> str:
    """Marks the end of a field of the last message, for `find_open_end`. It gives the field's text."""
    last = messages[-1] if messages else {}
    holder, value, keys = last, last.get(field), [field]
    if isinstance(value, list | tuple):
        holder = next((part for part in reversed(value) if isinstance(part, dict) and "text" in part), {})
        value, keys = holder.get("text"), ["text"]
    elif field in _REASONING_FIELDS:
        keys = [key for key in _REASONING_FIELDS if last.get(key) == value]
    if not isinstance(value, str):
        raise ArgumentError(f"continue_final_message needs a last message that has text in {field!r}")
    holder.update(dict.fromkeys(keys, concatenate((value, f"{_OPEN_END} "))))
    return value


def find_open_end(text: str, continued: str, field: str) -> int:
    """Where a prompt must end for the model to go on with the text that `mark_open_end` gave."""
    end = text.rfind(_OPEN_END)
    if end < 0 or continued.strip() not in text:
        raise ArgumentError(
            f"the chat template changes or leaves out the last message's {field!r}, so it cannot be continued"
        )
    is_trimmed = not text.startswith(" ", end + len(_OPEN_END))
    return len(text[:end].rstrip()) if is_trimmed else end
