"""Prompts and masks for each chat template that llama.cpp has collected."""

import re
from functools import cache
from pathlib import Path

import pytest

import pybpe
from asv_bench.benchmarks.data import llama_cpp_folder
from pybpe import Tokenizer
from tests.chat.samples import assistant, learned, reference_with, user

pytestmark = pytest.mark.filterwarnings("ignore:the chat template has no place for")

SOURCES = {path.stem: path.read_text("utf-8") for path in sorted(llama_cpp_folder().glob("*.jinja"))}
MARKER = r"<[|｜][^\s<>'\"{}]+[|｜]>|</?(?:think|tool_call|tool_response)>|\[/?[A-Z_]{4,}\]"
MARKERS = sorted({marker for source in SOURCES.values() for marker in re.findall(MARKER, source)})

# These write nothing after the last reply, so a model would not learn to stop there.
NO_FINAL_END = {
    "Apertus-8B-Instruct",
    "Apriel-1.6-15b-Thinker-fixed",
    "GLM-4.6",
    "GLM-4.7-Flash",
    "tencent-Hy3",
}
NO_END_AFTER_A_CALL = {"CohereForAI-c4ai-command-r-plus-tool_use"}
OPEN_WHEN_PROMPTED = {"NVIDIA-Nemotron-Nano-v2"}  # a generation prompt continues the last reply

PLACE = {"type": "object", "properties": {"port": {"type": "string", "description": "Where"}}, "required": []}
TOOLS = [{"type": "function", "function": {"name": "tide", "description": "High water", "parameters": PLACE}}]
CALL = {"id": "abcdefghi", "type": "function", "function": {"name": "tide", "arguments": {"port": "Said0"}}}
RESULT = {"role": "tool", "name": "tide", "tool_call_id": "abcdefghi", "content": "Heard3"}

# Whatever starts with "Said" is the assistant's, and whatever starts with "Heard" is not.
TALK = [user("Heard1 <b>é"), assistant("\n\nSaid1 東京 "), user("Heard2"), assistant("Said2")]
CONVERSATIONS = {
    "plain": TALK,
    "system": [{"role": "system", "content": "Heard0"}, *TALK],
    "reasoning": [*TALK[:3], assistant("Said2", reasoning_content="Said3")],
    "inline reasoning": [*TALK[:3], assistant("<think>\nSaid3\n</think>\n\nSaid2")],
    "parts": [user([{"type": "text", "text": "Heard1"}]), assistant([{"type": "text", "text": "Said1"}])],
    "tools": [user("Heard1"), assistant("", tool_calls=[CALL]), RESULT, assistant("Said1"), user("Heard2")],
}


@cache
def tokenizers():
    reference = reference_with((), MARKERS, bos_token="<bos>", eos_token="<eos>")
    return Tokenizer.from_transformers(reference), reference


def cases(name):
    """Each conversation that transformers renders with this template, with its options and its ids."""
    for kind, messages in CONVERSATIONS.items():
        for prompt in (False, True):
            options = {"chat_template": SOURCES[name], "add_generation_prompt": prompt}
            if kind == "tools" or "tool_use" in name:
                options["tools"] = TOOLS
            if "firefunction" in name:
                options |= {"functions": "[]", "datetime": "noon"}
            try:
                ids = tokenizers()[1].apply_chat_template(messages, return_dict=False, **options)
            except Exception:
                with pytest.raises(pybpe.Error):
                    tokenizers()[0].encode_chat(messages, **options)
            else:
                yield kind, messages, options, ids


@pytest.mark.parametrize("name", SOURCES)
def test_prompts_and_masks(name):
    tok, reference = tokenizers()
    refused, checked = set(), set()
    for kind, messages, options, ids in cases(name):
        if kind == "parts" and "{'type'" in tok.decode(ids):
            continue  # the template takes no parts, and prints Python's repr of them
        assert tok.encode_chat(messages, **options) == ids, kind
        try:
            tokens = tok.encode_chat(messages, assistant_mask=True, **options)
        except pybpe.errors.UnsupportedError:
            if not (name in OPEN_WHEN_PROMPTED and options["add_generation_prompt"]):
                refused.add(kind)
            continue
        assert tokens == ids
        checked.add(kind)
        if "endgeneration" in SOURCES[name]:
            wanted = reference.apply_chat_template(messages, return_assistant_tokens_mask=True, **options)
            assert tokens.assistant_mask == wanted["assistant_masks"], kind
        else:
            check_mask(tok, tokens, messages, options)
    assert "plain" in checked | refused
    if name in NO_FINAL_END:
        assert "plain" in refused and "tools" in checked
    else:
        assert refused == ({"tools"} if name in NO_END_AFTER_A_CALL else set())


def check_mask(tok, tokens, messages, options):
    text, stretches = tok.decode(tokens), learned(tok, tokens)
    assert re.findall(r"Said\d|Heard\d", "".join(stretches)) == re.findall(r"Said\d", text)
    assert len(stretches) == sum(message["role"] == "assistant" for message in messages)
    for stretch in stretches:
        assert not re.search(r"(?i)assistant|chatbot|\bmodel\b", stretch[:20].replace("assistant_end", ""))
        assert stretch.endswith((">", "[e~[", "\n\n"))

    # The slow and obvious way: a reply is what follows the prompt that asks for it.
    first = next(index for index, message in enumerate(messages) if message["role"] == "assistant")
    asking = tok.encode_chat(messages[:first], **options | {"add_generation_prompt": True})
    if tokens[: len(asking)] == asking:
        assert tokens.assistant_mask.tolist().index(1) == len(asking)


def test_gemma_4_learns_a_call_alike_with_and_without_its_result():
    tok, asked = tokenizers()[0], CONVERSATIONS["tools"][:2]
    options = {"chat_template": SOURCES["google-gemma-4-31B-it"], "tools": TOOLS, "assistant_mask": True}
    (call,) = learned(tok, tok.encode_chat(asked, **options))
    assert call.startswith("<|tool_call>") and call.endswith("<tool_call|><|tool_response>")
    assert learned(tok, tok.encode_chat(CONVERSATIONS["tools"], **options))[0] == call
    answered = asked[1] | {"tool_responses": [{"name": "tide", "response": "Heard3"}]}
    with pytest.raises(pybpe.Error, match="a tool's result inside"):
        tok.encode_chat([asked[0], answered], **options)


def test_the_manual_states_how_many_raise():
    page = " ".join((Path(__file__).parents[2] / "docs/chat.md").read_text("utf-8").split())
    assert f"the {len(SOURCES)} templates" in page
    assert f"{len(NO_FINAL_END | NO_END_AFTER_A_CALL | OPEN_WHEN_PROMPTED)} of them can raise" in page
