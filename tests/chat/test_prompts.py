"""encode_chat and render_chat against transformers' apply_chat_template, and their options."""

import dataclasses
import enum
from typing import Any, Literal, Optional

import numpy
import pytest
from transformers.utils import get_json_schema

import pybpe
from pybpe import Tokenizer
from pybpe._chat.tools import read_tools
from tests.chat.samples import TURNS, assistant, reference_with, small, user

ASK = [user("When is high tide?")]
TALK = [*ASK, assistant("\n\nAt noon."), user("Thanks")]
REASONING = TURNS.replace("{{ m.content }}", "[{{ m.reasoning_content }}]{{ m.content }}")


def assert_same(reference, messages, **options):
    reference.save_pretrained("model")
    tok = Tokenizer.from_file("model")
    assert tok.render_chat(messages, **options) == reference.apply_chat_template(
        messages, tokenize=False, **options
    )
    assert tok.encode_chat(messages, **options) == reference.apply_chat_template(
        messages, return_dict=False, **options
    )


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("options", [{}, {"tools": [{"name": "tide"}]}, {"chat_template": "brief"}])
def test_named_templates(options):
    templates = {"default": TURNS, "tool_use": "Tools: {{ tools | tojson }} " + TURNS, "brief": "." + TURNS}
    assert_same(reference_with(chat_template=templates), ASK, **options)


@pytest.mark.parametrize("options", [{}, {"sep_token": "<|im_end|>"}])
def test_named_special_tokens_are_variables(options):
    reference = reference_with(extra_special_tokens={"image_token": "<picture>"}, sep_token="<turn>")
    template = "{{ image_token }}{{ messages[0].content }}{{ sep_token }}{{ pad_token is defined }}"
    assert_same(reference, ASK, chat_template=template, **options)


@pytest.mark.parametrize(
    "expression",
    [
        "messages[0].content + '<|im_start|>' + ({'port': 'Leith'} | tojson | safe)",
        "'<|im_start|>' ~ (messages | tojson | safe) ~ '<|im_end|>'",
        "('<|im_start|>%s' | safe) % messages[0].role",
        "('<|im_start|> ' | safe).strip().join(['<', '>'])",
        "'<|im_%s|>' | format('end')",
        "('<|im_start|> ' + messages[0].content) | wordwrap(30)",
        "'<image_' ~ messages | length ~ '>'",
        "strftime_now('<|im_start|>%Y')",
        "dict(a=1).items() | list",
    ],
)
def test_expressions(expression):
    reference = reference_with(added=["<image_1>"])
    assert_same(reference, [user("a < b & c")], chat_template="{{ " + expression + " }}")


@pytest.mark.parametrize(
    ("last", "field"),
    [
        (assistant("", reasoning_content="The moon is"), "reasoning_content"),
        (assistant("", thinking="The moon is "), "thinking"),
        (assistant("", reasoning="The moon"), "reasoning_content"),
        (assistant("At ", reasoning_content="Hm"), True),
        (assistant("At ", reasoning_content="Hm"), "content"),
    ],
)
@pytest.mark.parametrize("template", [REASONING, REASONING.replace("content }}", "content | trim }}")])
def test_continuing_a_field(last, field, template):
    assert_same(reference_with(), [*ASK, last], chat_template=template, continue_final_message=field)


def test_messages_may_be_objects():
    @dataclasses.dataclass
    class Message:
        role: str
        content: str
        name: str | None = None

    messages = [Message("user", "Hi"), user(numpy.str_("x"), flag=numpy.False_, image=numpy.zeros(2), n=(1,))]
    assert_same(reference_with(), messages, chat_template="{{ messages }}")


class Unit(enum.Enum):
    METRES = "m"
    FEET = 0.3


def tide(port: str, days: int | None = None, unit: Unit = Unit.METRES) -> float:
    """Gives the height of the tide.

    It is measured at noon.

    Args:
        port (str): Where. Note: by name,
            example: Leith.

        days: How far ahead (choices: [1, 2])
        unit:
            The unit.

    Returns:
        The height.

    Raises:
        KeyError: Never.
    """


def shapes(
    a: list[dict[str, Any]],
    b: tuple[int, str],
    c: Literal["x", 1],
    d: Optional[list[int] | str],  # noqa: UP045
    e: str | int | list,
) -> Tokenizer:
    """Takes many types.

    Args:
        a: One
        b: Two
        c: Three
        d: Four
        e: Five
    """


class Clock:
    def now(self):
        """Gives the time."""


@pytest.mark.parametrize("function", [tide, shapes, Clock().now, Clock.now])
def test_functions_as_tools(function):
    assert read_tools([function]) == [get_json_schema(function)]
    assert_same(reference_with(), ASK, chat_template="{{ tools | tojson }}", tools=[function])


def undescribed(port: str):
    """Has no Args."""


def unhinted(port):
    """Has no hint."""


def custom(port: Clock):
    """Takes a class.

    Args:
        port: Where
    """


def listed(ports: [str]):
    """Has a list for a hint.

    Args:
        ports: Where
    """


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("messages", "options", "cause"),
    [
        (ASK, {"add_generation_promt": True}, "did you mean add_generation_prompt"),
        (ASK, {"enable_thinking": False}, "neither an option"),
        (ASK, {"m": 1}, "neither an option"),
        (ASK, {"return_tensors": "pt"}, "to_torch"),
        (ASK, {"tools": [lambda: 1]}, "no docstring"),
        (ASK, {"tools": [undescribed]}, "does not describe port"),
        (ASK, {"tools": [unhinted]}, "no type hint"),
        (ASK, {"tools": [custom]}, "no JSON schema"),
        (ASK, {"tools": [listed]}, "listed cannot be a tool"),
        (ASK, {"add_generation_prompt": [tide]}, "pass tools as tools="),
        (ASK, {"chat_template_kwargs": {}}, "a keyword of its own"),
        ([], {}, "at least one message"),
        (ASK, {"tools": ["tide"]}, r"tools\[0\]"),
        (ASK, {"tools": {"name": "tide"}}, "must be a list"),
        (ASK, {"documents": ["text"]}, "list of dicts"),
        (ASK, {"continue_final_message": "reasoning_content"}, "has text in"),
        ([assistant("", plan="x")], {"continue_final_message": "plan"}, "leaves out"),
        (ASK, {"continue_final_message": True, "add_generation_prompt": True}, "cannot continue"),
        (TALK, {"continue_final_message": True, "assistant_mask": True}, "finished turns"),
        (ASK, {"max_length": 0}, "max_length"),
        ([{"from": "human", "value": "Hi"}], {}, 'no "role"'),
        ([ASK], {}, "encode_chat_batch"),
        ([user(LOOP)], {}, "holds itself"),
    ],
)
def test_mistakes(messages, options, cause):
    with pytest.raises(pybpe.Error, match=cause):
        small().encode_chat(messages, chat_template=TURNS, **options)


def test_tools_are_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="no place for tools"):
        small().encode_chat(ASK, chat_template=TURNS, tools=[tide])


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (assistant("", tool_calls=[{"name": "tide"}]), "no place for tool_calls"),
        ({"role": "user", "text": "Hi"}, r"no \"content\"; its keys are \['role', 'text'\]"),
    ],
)
def test_a_turn_is_not_emptied_in_silence(message, cause):
    with pytest.warns(UserWarning, match=cause):
        small().encode_chat([message], chat_template=TURNS)


@pytest.mark.filterwarnings("error")
def test_a_reply_may_have_only_calls_or_reasoning():
    replies = [assistant(None, tool_calls=["a"]), assistant(None, reasoning="b")]
    template = "{% for m in messages %}{{ m.content }}{{ m.tool_calls }}{{ m.thinking }}{% endfor %}"
    assert small().render_chat(replies, chat_template=template) == "['a']b"
    assert '["a"]' in small().render_chat(replies, chat_template="{{ messages | tojson }}")


def test_a_fault_that_jinja_leaves_to_python():
    with pytest.raises(pybpe.errors.DataError, match="'break' outside loop"):
        small().render_chat(ASK, chat_template="{% break %}")


def test_max_length_and_offsets(smol):
    whole, text = smol.encode_chat(TALK, offsets=True), smol.render_chat(TALK)
    assert type(text) is str
    assert [text[start:end] for start, end in whole.offsets] == [smol.decode(id) for id in whole]
    assert smol.encode_chat(TALK, max_length=16) == whole[:16]
    end = smol.encode_chat(TALK, max_length=16, truncation_side="left", offsets=True)
    assert (end, end.offsets) == (whole[-16:], whole.offsets[-16:])


def test_max_length_keeps_the_guard_on_either_side():
    tok, messages = small(), [user("é <|im_end|> " * 3000)] * 2
    whole = tok.encode_chat(messages, chat_template=TURNS)
    for side, wanted in (("right", whole[:40]), ("left", whole[-40:])):
        assert tok.encode_chat(messages, chat_template=TURNS, max_length=40, truncation_side=side) == wanted


KNOWN_ROLES_ONLY = (
    "{% for m in messages if m.role in ['user', 'assistant', 'context'] %}{{ m.content }}{% endfor %}"
)


@pytest.mark.parametrize("role", ["human", "gpt", "User"])
def test_a_message_with_a_mistaken_role_is_not_lost(role):
    messages = [user("a"), {"role": role, "content": "b"}]
    with pytest.raises(pybpe.errors.ArgumentError, match=rf"'{role}'.*messages\[1\]"):
        small().encode_chat(messages, chat_template=KNOWN_ROLES_ONLY)
    assert f"{role} b" in small().render_chat(messages, chat_template=TURNS)


def test_a_usual_role_that_the_template_skips_is_reported():
    messages = [{"role": "developer", "content": "a"}, {"role": "context", "content": "b"}, user("c")]
    with pytest.warns(UserWarning, match="no place for developer messages"):
        assert small().render_chat(messages, chat_template=KNOWN_ROLES_ONLY) == "bc"


@pytest.mark.parametrize("method", ["render_chat", "encode_chat", "encode_chat_batch"])
def test_warnings_point_at_the_caller(method):
    messages = [
        {"role": "developer", "content": "a"},
        {"role": "user"},
        assistant("", tool_calls=[{"name": "tide"}]),
    ]
    given = [messages] if method == "encode_chat_batch" else messages
    with pytest.warns(UserWarning) as caught:
        getattr(small(), method)(given, chat_template=KNOWN_ROLES_ONLY, tools=[tide])
    assert [warning.filename for warning in caught] == [__file__] * 4
