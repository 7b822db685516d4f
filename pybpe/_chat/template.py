"""A compiled chat template, which renders real conversations, and samples that show how it frames turns."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from pybpe._chat.authorship import flatten
from pybpe._chat.messages import Message, read_messages
from pybpe._support.extras import needs_extra
from pybpe.errors import ArgumentError, DataError, Error, UnsupportedError

with needs_extra("chat", "a chat template"):
    import jinja2
    import jinja2.meta

    from pybpe._chat.sandbox import Sandbox

_TEMPLATE_ERRORS = (
    jinja2.TemplateError,
    TypeError,
    ValueError,
    LookupError,
    ArithmeticError,
    RecursionError,
    AttributeError,
    AssertionError,
)

_PROBE = "3141592653"  # no change of case and no escaping alters it
_SAMPLE_CALL_ID = "sample123"  # Mistral's templates want nine characters
_SAMPLE_TOOL = {
    "type": "function",
    "function": {
        "name": "sample",
        "description": "Sample",
        "parameters": {"type": "object", "properties": {}, "required": []},
    },
}


class Prompt(NamedTuple):
    """A rendered conversation. `runs` say who wrote each part of `text`; see authorship.pyx."""

    text: str
    runs: tuple[tuple[int, int, Any], ...]
    messages: list[Message]


class ChatTemplate:
    def __init__(self, source: str, markers: Collection[str]) -> None:
        self.source = source
        self._markers = markers
        self._compiled: dict[bool, jinja2.Template] = {}  # without and with bookmarks
        tree = self._parse()
        self.has_generation_tags = tree.find(jinja2.nodes.OverlayScope) is not None
        self.names = {name.name for name in tree.find_all(jinja2.nodes.Name)}
        self._strings = {node.value for node in tree.find_all(jinja2.nodes.Const)}

    def _parse(self) -> jinja2.nodes.Template:
        with _reporting_syntax_errors():
            return Sandbox(self._markers).parse(self.source)

    def _compile(self, bookmarks: bool) -> jinja2.Template:
        with _reporting_syntax_errors():
            self._compiled[bookmarks] = Sandbox(self._markers).template(self._parse(), bookmarks)
        return self._compiled[bookmarks]

    @cached_property
    def variables(self) -> set[str]:
        """Those of `names` that the template reads from its caller."""
        with _reporting_syntax_errors():
            return jinja2.meta.find_undeclared_variables(self._parse())

    def render(self, messages: list[Message], variables: dict[str, Any], bookmarks: bool = False) -> Prompt:
        template = self._compiled.get(bookmarks) or self._compile(bookmarks)
        try:
            return Prompt(*flatten(template.generate(variables, messages=messages)), messages)
        except Error:
            raise
        except _TEMPLATE_ERRORS as error:
            raise ArgumentError(f"the chat template refused these messages: {error}") from error

    def leaves_out(self, role: str, variables: dict[str, Any]) -> bool:
        """Whether the template never names a role, and skips its messages while it writes the user's."""
        if role in self._strings:
            return False
        probe = {"role": role, "content": _PROBE}
        messages = read_messages([probe, _sample("user", None), probe], numbered=False)
        try:
            text = self.render(messages, variables).text
        except Error:
            return False
        return messages[1]["content"] in text and _PROBE not in text

    def leaves_out_calls(self, variables: dict[str, Any]) -> bool:
        """Whether the template never names `tool_calls`, nor writes them with the rest of a message."""
        prompt = None if "tool_calls" in self.source else self.sample("user call", variables, False)
        return prompt is not None and _SAMPLE_CALL_ID not in prompt.text

    def sample(self, kinds: str, variables: dict[str, Any], add_generation_prompt: bool) -> Prompt | None:
        """Renders a made-up conversation, with bookmarks. It gives None if the template refuses that.

        `kinds` has a word for each message: a role, or "call" for the assistant's call of a tool.
        """
        for tools in (variables.get("tools"), [_SAMPLE_TOOL]):
            for arguments in ({"sample": "Sample"}, '{"sample": "Sample"}'):
                messages = read_messages([_sample(kind, arguments) for kind in kinds.split()], numbered=True)
                given = {**variables, "tools": tools, "add_generation_prompt": add_generation_prompt}
                try:
                    return self.render(messages, given, bookmarks=True)
                except (ArgumentError, UnsupportedError):
                    continue
        return None


@contextmanager
def _reporting_syntax_errors() -> Iterator[None]:
    try:
        yield
    except jinja2.TemplateSyntaxError as error:
        raise DataError(f"line {error.lineno} of the chat template is invalid: {error.message}") from None
    except SyntaxError as error:  # Jinja leaves some faults, such as a stray {% break %}, to Python
        raise DataError(f"the chat template is invalid: {error.msg}") from None


def _sample(kind: str, arguments: object) -> Message:
    if kind == "call":
        function = {"name": "sample", "arguments": arguments}
        call = {"id": _SAMPLE_CALL_ID, "type": "function", "function": function}
        return {"role": "assistant", "content": "", "tool_calls": [call]}
    if kind == "tool":
        return {"role": "tool", "content": "Sample", "name": "sample", "tool_call_id": _SAMPLE_CALL_ID}
    return {"role": kind, "content": "Sample"}
