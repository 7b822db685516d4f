"""From conversations to prompts and tokens, by the model's chat template."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from pybpe._base import BaseTokenizer
from pybpe._chat.authorship import TEMPLATE, ReplyMarkers, runs_of, substring, with_runs
from pybpe._chat.markers import ControlTokens
from pybpe._chat.masks import Span, TurnFormat, empty_mask_error, generation_spans
from pybpe._chat.messages import (
    NO_MARKERS,
    ROLES,
    Message,
    find_open_end,
    mark_open_end,
    plain,
    read_messages,
)
from pybpe._chat.template import ChatTemplate, Prompt
from pybpe._chat.tools import read_tools
from pybpe._core import TokenBatch, Tokens, encode_trusted, join_rows, mark_spans
from pybpe._support.arguments import spelling
from pybpe._support.warning import warn_caller
from pybpe.errors import ArgumentError, ArgumentTypeError, Error
from pybpe.spec import AddedFlag
from pybpe.spec._settings import STANDARD_TOKEN_KEYS

if TYPE_CHECKING:
    from pybpe._core import _Side

_MOST_CACHED = 32  # templates of a tokenizer, and sets of variables of a template
_INSTEAD_OF_TRANSFORMERS = {
    "tokenize": "render_chat gives text, and encode_chat gives ids",
    "add_special_tokens": "the template alone writes the special tokens",
    "chat_template_kwargs": "pass each variable as a keyword of its own",
    "truncation": "max_length alone cuts",
    "return_assistant_tokens_mask": "pass assistant_mask=True",
    "return_tensors": "call to_torch() or to_numpy() on the result",
    **dict.fromkeys(("padding", "return_dict"), "call padded() on the result of encode_chat_batch"),
}


class PromptOptions(NamedTuple):
    """The arguments of `render_chat`."""

    add_generation_prompt: bool
    tools: Iterable[Any] | None
    documents: Iterable[Any] | None
    chat_template: str | None
    continue_final_message: bool | str
    variables: dict[str, Any]


class EncodeOptions(NamedTuple):
    """The further arguments of `encode_chat`."""

    assistant_mask: bool
    max_length: int | None
    truncation_side: _Side | None
    offsets: bool


class _Compiled:
    """A template, with what has been found out about it for one tokenizer."""

    def __init__(self, source: str, tokens: ControlTokens) -> None:
        self.template = ChatTemplate(source, tokens.all)
        self._tokens = tokens
        self._guarded: BaseTokenizer | None = None
        self._formats: dict[str, TurnFormat] = {}
        self._left_out: dict[str, bool] = {}
        self._leaves_out_calls: bool | None = None

    @cached_property
    def rules(self) -> tuple[ReplyMarkers, frozenset[str]]:
        return self._tokens.rules_for(self.template)

    def guarded(self, tokenizer: BaseTokenizer) -> BaseTokenizer:
        """The tokenizer, or a copy in which the ordinary tokens that frame turns are special."""
        if self._guarded is None and (framing := self.rules[1]):
            spec = tokenizer.spec()
            for token in spec.added:
                if token.text in framing:
                    token.flags |= AddedFlag.SPECIAL
            self._guarded = type(tokenizer)(spec, tokenizer.cache_bytes)
        return tokenizer if self._guarded is None else self._guarded

    def leaves_out(self, role: str, variables: dict[str, Any]) -> bool:
        if (found := self._left_out.get(role)) is None:
            found = self.template.leaves_out(role, variables)
            _remember(self._left_out, role, found)
        return found

    def leaves_out_calls(self, variables: dict[str, Any]) -> bool:
        if self._leaves_out_calls is None:
            self._leaves_out_calls = self.template.leaves_out_calls(variables)
        return self._leaves_out_calls

    def assistant_spans(self, prompt: Prompt, variables: dict[str, Any]) -> list[Span]:
        if self.template.has_generation_tags:
            return generation_spans(prompt)
        # Tools and documents differ from row to row, but only their presence bears on a turn's frame.
        key = repr(
            {**variables, "tools": bool(variables["tools"]), "documents": bool(variables["documents"])}
        )
        found = self._formats.get(key)
        if found is None:
            found = TurnFormat(self.template, variables, self._tokens.right_stripping)
            _remember(self._formats, key, found)
        return found.spans(prompt)


class _Templates:
    """A tokenizer's chat templates. The tokenizer keeps this, so it must not refer back to it."""

    def __init__(self, tokenizer: BaseTokenizer) -> None:
        self.tokens = ControlTokens(tokenizer)
        own = tokenizer.chat_template
        self._named = own if isinstance(own, dict) else {"default": own} if own else {}
        self._compiled: dict[str, _Compiled] = {}

    def choose(self, wanted: str | None, has_tools: bool) -> _Compiled:
        source = self._source(wanted, has_tools)
        return self._compiled.get(source) or _remember(self._compiled, source, _Compiled(source, self.tokens))

    def _source(self, wanted: str | None, has_tools: bool) -> str:
        names = self._named
        if wanted is not None:
            # Taken for Jinja, a mistyped name would stand in for the whole conversation.
            if spelling(wanted, "chat_template") not in names and "{" not in wanted:
                raise ArgumentError(
                    f"chat_template={wanted[:80]!r} is neither Jinja nor one of {list(names)}"
                )
            return names.get(wanted, wanted)
        if source := has_tools and names.get("tool_use") or names.get("default"):
            return source
        if names:
            raise ArgumentError(f"no chat template is the default; pass chat_template= one of {list(names)}")
        raise ArgumentError(
            "this tokenizer has no chat template; load the model's folder or hub id, or pass chat_template="
        )


def _remember(cache: dict[str, Any], key: str, value: Any) -> Any:
    if len(cache) >= _MOST_CACHED:
        cache.clear()
    cache[key] = value
    return value


class Chat:
    """A template and its checked variables, for any number of conversations."""

    def __init__(self, tokenizer: BaseTokenizer, options: PromptOptions) -> None:
        add_generation_prompt, tools, documents, chat_template, continue_final_message, variables = options
        if isinstance(add_generation_prompt, str | list | tuple):  # transformers has tools in this place
            raise ArgumentTypeError("add_generation_prompt must be True or False; pass tools as tools=")
        if continue_final_message and add_generation_prompt:
            raise ArgumentError("add_generation_prompt starts a new message, so it cannot continue the last")
        self._tokenizer = tokenizer
        templates = tokenizer._derive(_Templates)
        self._compiled = templates.choose(chat_template, tools is not None)
        self._continued = continue_final_message and (
            continue_final_message if isinstance(continue_final_message, str) else "content"
        )
        self._variables: dict[str, Any] = {
            **templates.tokens.named,
            "tools": None if tools is None else read_tools(tools),
            "documents": None if documents is None else _read_documents(documents),
            "add_generation_prompt": add_generation_prompt,
        }
        for name in ("tools", "documents"):
            if self._variables[name] and name not in self._compiled.template.names:
                warn_caller(f"the chat template has no place for {name}, so it leaves them out")
        for name, value in variables.items():
            is_token = name in templates.tokens.named or name in STANDARD_TOKEN_KEYS
            if not is_token and name not in self._compiled.template.variables or name == "messages":
                raise self._unknown_keyword(name)
            self._variables[name] = plain(value, TEMPLATE if is_token or name.endswith("_token") else None)

    def _unknown_keyword(self, name: str) -> ArgumentError:
        known = [
            *PromptOptions._fields[:-1],
            *EncodeOptions._fields,
            *sorted(self._compiled.template.variables - {"messages"}),
        ]
        close = [other for other in difflib.get_close_matches(name, known) if other != name]
        hint = _INSTEAD_OF_TRANSFORMERS.get(name) or close and f"did you mean {close[0]}?"
        return ArgumentError(
            f"{name} is neither an option of this call nor a variable of the chat template"
            + (f"; {hint}" if hint else "")
        )

    def render(
        self, messages: Iterable[Any], for_mask: bool = False, markers: ReplyMarkers = NO_MARKERS
    ) -> Prompt:
        template = self._compiled.template
        copies = read_messages(messages, for_mask, markers)
        if not copies:
            raise ArgumentError("messages is empty; a conversation needs at least one message")
        self._check_fields(copies)
        if "role" in template.source:
            self._check_roles(copies)
        if not self._continued:
            return template.render(copies, self._variables, bookmarks=for_mask)
        continued = mark_open_end(copies, self._continued)
        text, runs, _ = template.render(copies, self._variables)
        end = find_open_end(text, continued, self._continued)
        return Prompt(text[:end], runs_of(substring(with_runs(text, runs), 0, end)), copies)

    def _check_fields(self, messages: list[Message]) -> None:
        """Many templates write an empty turn where they do not find the fields that they know."""
        for message in messages:
            if "tool_calls" in message:
                if message["tool_calls"] and self._compiled.leaves_out_calls(self._variables):
                    warning = "the chat template has no place for tool_calls, so it leaves them out"
                    warn_caller(warning)
            elif (
                "content" not in message
                and "thinking" not in message
                and message.get("role") in ("user", "assistant")
                and "content" in self._compiled.template.source
            ):
                warn_caller(f'a message has no "content"; its keys are {list(message)}')

    def _check_roles(self, messages: list[Message]) -> None:
        """Many templates skip a message whose role they do not know, such as ShareGPT's "human"."""
        for index, message in enumerate(messages):
            role = message.get("role")
            if role in ("user", "assistant"):
                continue
            if role is None:
                raise ArgumentError(f'messages[{index}] has no "role"; its keys are {list(message)}')
            if not self._compiled.leaves_out(str(role), self._variables):
                continue
            if role not in ROLES:
                raise ArgumentError(
                    f"the chat template does not know the role {role!r}, and would leave out "
                    f'messages[{index}]; the usual roles are "system", "user", "assistant" and "tool"'
                )
            warn_caller(f"the chat template has no place for {role} messages, so it leaves them out")

    def encode(self, messages: Iterable[Any], options: EncodeOptions) -> Tokens:
        assistant_mask, max_length, truncation_side, offsets = options
        if assistant_mask and self._continued:
            raise ArgumentError("assistant_mask needs finished turns, so it cannot continue the last message")
        markers = self._compiled.rules[0]
        prompt = self.render(messages, assistant_mask, markers)
        trusted = markers.trusted_spans(prompt.text, prompt.runs)
        tokenizer = self._compiled.guarded(self._tokenizer)
        tokens = encode_trusted(
            tokenizer, prompt.text, trusted, False, offsets or assistant_mask, max_length, truncation_side
        )
        if not assistant_mask:
            return tokens
        spans = self._compiled.assistant_spans(prompt, self._variables)
        tokens = mark_spans(tokens, spans, offsets)
        if 1 not in bytes(tokens.assistant_mask):
            raise empty_mask_error(prompt, max_length if spans else None)
        return tokens

    def encode_nothing(self, options: EncodeOptions) -> Tokens:
        """No tokens, with the columns that `encode` gives."""
        assistant_mask, max_length, side, offsets = options
        tokens = encode_trusted(self._tokenizer, "", [], False, offsets or assistant_mask, max_length, side)
        return mark_spans(tokens, [], offsets) if assistant_mask else tokens


def _read_documents(documents: Iterable[Any]) -> list[dict[str, Any]]:
    copies: list[Any] = plain(list(documents)) if isinstance(documents, Iterable) else [documents]
    if not all(isinstance(document, dict) for document in copies):
        raise ArgumentTypeError('documents must be a list of dicts, such as [{"title": ..., "text": ...}]')
    return copies


def encode_batch(
    tokenizer: BaseTokenizer, conversations: Iterable[Any], prompt: PromptOptions, encoding: EncodeOptions
) -> TokenBatch:
    if isinstance(conversations, str | bytes | Mapping) or not isinstance(conversations, Iterable):
        raise ArgumentTypeError(f"conversations must be a list, not {type(conversations).__name__}")
    for name in ("tools", "documents"):
        if isinstance(given := getattr(prompt, name), Iterator):  # a row with options reads it again
            prompt = prompt._replace(**{name: list(given)})  # type: ignore[arg-type]
    shared = None
    rows = []
    for index, conversation in enumerate(conversations):
        try:
            if isinstance(conversation, Mapping):
                messages, own = _read_row(conversation, prompt)
            else:
                messages, own = conversation, prompt
            if own is prompt:
                chat = shared = shared or Chat(tokenizer, prompt)
            else:
                chat = Chat(tokenizer, own)
            rows.append(chat.encode(messages, encoding))
        except Error as error:
            raise type(error)(f"conversations[{index}]: {error}") from error.__cause__
    return join_rows(rows, rows[0] if rows else Chat(tokenizer, prompt).encode_nothing(encoding))


def _read_row(row: Mapping[str, Any], options: PromptOptions) -> tuple[Any, PromptOptions]:
    """The messages of a dataset's row, and the call's options with the row's own added."""
    if "messages" not in row:
        raise ArgumentTypeError(
            f'a conversation must be a list of messages or a dict with "messages", not one with {list(row)}'
        )
    own = {name: row[name] for name in ("tools", "documents") if row.get(name) is not None}
    for name in own:
        if getattr(options, name) is not None:
            raise ArgumentError(f"it has its own {name}, so the call cannot have {name}= too")
    if variables := row.get("chat_template_kwargs"):
        if not isinstance(variables, Mapping):
            raise ArgumentTypeError(f"chat_template_kwargs must be a dict, not {type(variables).__name__}")
        given = {name: value for name, value in variables.items() if value is not None}
        own["variables"] = options.variables | given
    return row["messages"], options._replace(**own) if own else options
