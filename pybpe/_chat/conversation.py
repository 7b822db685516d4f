"""Conversations, rendered by the model's chat template. Only the template can write control tokens."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from functools import lru_cache
from os import PathLike
from typing import TYPE_CHECKING, Any

from pybpe._base import BaseTokenizer
from pybpe._chat.authorship import concatenate, written, written_spans
from pybpe._chat.parts import ROLES, Guards
from pybpe._chat.trusted import Trusted
from pybpe._core import Tokens, encode_trusted
from pybpe._support.arguments import spelling
from pybpe._support.extras import needs_extra
from pybpe.errors import ArgumentError, ArgumentTypeError, DataError, Error

if TYPE_CHECKING:
    from jinja2 import Template

with needs_extra("chat", "a chat template"):
    import jinja2

_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
_GO_ON = "PYBPE_THE_MESSAGE_GOES_ON"


class _Chat:
    """What one tokenizer needs to render conversations."""

    def __init__(self, tokenizer: BaseTokenizer) -> None:
        self.guards = tokenizer._derive(Guards)
        self.templates = tokenizer.chat_template
        self.compile = lru_cache(32)(self._compile)
        spellings = {id: text for text, id in tokenizer.added_tokens.items()}
        roles = {"bos": tokenizer.bos_id, "eos": tokenizer.eos_id, "pad": tokenizer.pad_id}
        self.variables = {
            f"{role}_token": written(spellings.get(id) or tokenizer.id_to_token(id) or "")
            for role, id in (roles | {"unk": tokenizer.unk_id}).items()
            if id is not None
        }

    def _compile(self, source: str) -> tuple[Template, BaseTokenizer]:
        from pybpe._chat.sandbox import Sandbox

        guarded = self.guards.for_template(source)
        try:
            return Sandbox(guarded.special_tokens).template(source), guarded
        except jinja2.TemplateSyntaxError as error:
            raise DataError(f"the chat template, line {error.lineno}: {error.message}") from None

    def source(self, wanted: str | None, has_tools: bool) -> str:
        named = self.templates if isinstance(self.templates, dict) else {"default": self.templates}
        if wanted is not None:
            # Taken for Jinja, a mistyped name would stand in for the whole conversation.
            if not named.get(spelling(wanted, "chat_template")) and "{" not in wanted:
                names = [name for name in named if named[name]]
                raise ArgumentError(f"chat_template={wanted[:80]!r} is neither Jinja nor one of {names}")
            return named.get(wanted) or wanted
        if source := has_tools and named.get("tool_use") or named.get("default"):
            return source
        if self.templates:
            raise ArgumentError(f"no chat template is the default; pass chat_template= one of {list(named)}")
        raise ArgumentError(
            "this tokenizer has no chat template; load the model's folder or hub id, or pass chat_template="
        )


def encode_chat(
    tokenizer: BaseTokenizer,
    messages: Iterable[Any],
    add_generation_prompt: bool = False,
    *,
    tools: Iterable[Any] | None = None,
    chat_template: str | None = None,
    continue_final_message: bool = False,
    **variables: Any,
) -> Tokens:
    chat = tokenizer._derive(_Chat)
    template, guarded = chat.compile(chat.source(chat_template, tools is not None))
    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        raise ArgumentTypeError('messages must be a list, such as [{"role": "user", "content": "Hello"}]')
    conversation = [_message(message, index) for index, message in enumerate(messages)]
    if continue_final_message:
        if add_generation_prompt:
            raise ArgumentError("add_generation_prompt starts a new message, so it cannot continue the last")
        _mark_end(conversation)
    if tools is not None:
        tools = _plain(list(tools))
        if not all(isinstance(tool, dict) for tool in tools or ()):
            raise ArgumentTypeError("each tool must be a dict that holds its JSON schema")
    given = {"messages": conversation, "tools": tools, "add_generation_prompt": add_generation_prompt}
    try:
        text = template.render({"documents": None, **chat.variables, **_plain(variables), **given})
    except Error:
        raise
    except (
        jinja2.TemplateError,
        TypeError,
        ValueError,
        LookupError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise ArgumentError(f"the chat template refused these messages: {error}") from error
    if continue_final_message:
        text = _cut_at_end(text)
    return encode_trusted(guarded, text, written_spans(text), False, False)


def _plain(value: Any) -> Any:
    """A copy of JSON's types alone: templates are strangers' code, and must not reach live objects."""
    if isinstance(value, str):
        return written(value) if isinstance(value, Trusted) else str.__str__(value)
    if value is None or type(value) in (bool, int, float):
        return value
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):  # pydantic, as in OpenAI's client
        return _plain(value.model_dump())
    if getattr(value, "ndim", None) == 0:  # a numpy scalar
        return _plain(value.item())
    return f"<{type(value).__name__}>"


def _message(given: Any, index: int) -> dict[str, Any]:
    fields = _plain(given)
    if not isinstance(fields, dict):
        raise ArgumentTypeError(f"messages[{index}] must be a dict, not {type(given).__name__}")
    if isinstance(given, Mapping) and isinstance(content := given.get("content"), bytes | PathLike):
        raise ArgumentTypeError(
            f"the content of messages[{index}] must be text, not {type(content).__name__}"
        )
    message = {key: value for key, value in fields.items() if value is not None}
    if message.get("role") in ROLES:  # some templates spell a marker as "<|" + role + "|>"
        message["role"] = written(message["role"])
    for field in _REASONING_FIELDS:
        if field in message:
            return {"thinking": message[field], **message, "reasoning_content": message[field]}
    return message


def _mark_end(conversation: list[dict[str, Any]]) -> None:
    holder, key = conversation[-1] if conversation else {}, "content"
    if isinstance(holder.get(key), list | tuple):
        holder, key = next((part for part in reversed(holder[key]) if "text" in part), {}), "text"
    if not isinstance(holder, dict) or not isinstance(holder.get(key), str):
        raise ArgumentError("continue_final_message needs a last message that has text")
    holder[key] = concatenate((holder[key], f"{_GO_ON} "))


def _cut_at_end(text: str) -> str:
    end = text.rfind(_GO_ON)
    if end < 0:
        raise ArgumentError("the chat template leaves out the last message, so it cannot be continued")
    is_trimmed = not text.startswith(" ", end + len(_GO_ON))
    return text[: len(text[:end].rstrip()) if is_trimmed else end]
