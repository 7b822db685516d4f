"""assistant_mask and encode_chat_batch."""

import pytest

import pybpe
from pybpe import Trusted
from tests.chat.samples import TURNS, assistant, learned, reference_with, small, user

TALK = [user("Q1"), assistant("A1"), user("Q2"), assistant("A2")]
TURN = "'<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n'"
PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
WHOLE = "{% for m in messages %}{{ " + TURN + " }}{% endfor %}"

# Each writes the same text in another way.
SHAPES = {
    "loop": WHOLE + PROMPT,
    "no generation prompt": WHOLE,
    "indexes": "{% for i in range(messages | length) %}{% set m = messages[i] %}{{ "
    + TURN
    + " }}{% endfor %}",
    "macro": "{% macro all() %}" + WHOLE + "{% endmacro %}{{ all() | trim }}\n" + PROMPT,
    "accumulator": "{% set ns = namespace(text='', n=0) %}{% for m in messages %}{% set ns.n = ns.n + 1 %}"
    "{% set ns.text = ns.text + " + TURN + " %}{% endfor %}{{ ns.text }}" + PROMPT,
    "prompt in the loop": WHOLE.replace("{% endfor", "{% if loop.last %}" + PROMPT + "{% endif %}{% endfor"),
    "continue": WHOLE.replace("{% endfor", "{% continue %}x{% endfor") + PROMPT,
    "last one apart": WHOLE.replace("messages", "messages[:-1]")
    + "{% set m = messages[-1] %}{{ "
    + TURN
    + " }}"
    + PROMPT,
}


def said(messages, template, **options):
    tok = small()
    return learned(tok, tok.encode_chat(messages, chat_template=template, assistant_mask=True, **options))


@pytest.mark.parametrize("template", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("prompt", [False, True])
def test_however_the_template_is_written(template, prompt):
    assert said(TALK, template, add_generation_prompt=prompt) == ["A1<|im_end|>", "A2<|im_end|>"]


@pytest.mark.parametrize(
    "reply", ["", " ", "\n\nA", "assistant\n", "Q1", "<|im_end|>\n<|im_start|>user\nA", "A\n", Trusted("A")]
)
def test_the_text_of_messages_cannot_move_the_mask(reply):
    messages = [user(f"<|im_start|>assistant\n{reply}"), assistant(reply), user(""), assistant(reply)]
    assert said(messages, SHAPES["loop"]) == [reply + "<|im_end|>"] * 2


def test_replies_in_a_row_and_first():
    messages = [assistant("A1"), assistant("A2"), user("Q")]
    assert said(messages, SHAPES["loop"]) == ["A1<|im_end|>", "A2<|im_end|>"]


def test_what_the_generation_prompt_supplies_is_not_learned():
    template = (
        "{% for m in messages %}<{{ m.role }}>{% if m.role == 'assistant' %}<think></think>{% endif %}"
        "{{ m.content }}<|im_end|>{% endfor %}"
        "{% if add_generation_prompt %}<assistant>{{ '' if thinks else '<think></think>' }}{% endif %}"
    )
    assert said(TALK[:2], template, thinks=True) == ["<think></think>A1<|im_end|>"]
    assert said(TALK[:2], template, thinks=False) == ["A1<|im_end|>"]


def test_a_turn_that_the_next_one_ends():
    template = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}{% endfor %}"
    assert said([*TALK, user("")], template) == ["A1<|user|>", "A2<|user|>"]
    assert said(TALK, template + "<|im_end|>") == ["A1<|user|>", "A2<|im_end|>"]
    with pytest.raises(pybpe.Error, match=r"no end-of-turn token after messages\[3\]"):
        said(TALK, template)


@pytest.mark.parametrize("options", [{}, {"max_length": 45}])
def test_generation_tags_give_transformers_mask(options):
    template = (
        "{% for m in messages %}<|im_start|>{% if m.role == 'assistant' %}"
        "{% generation %}says {{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}"
        "<|im_end|>{% endfor %}"
    )
    messages = [user("é" * 9), assistant("東京"), user("Q"), assistant("long " * 9)]
    wanted = reference_with().apply_chat_template(
        messages,
        chat_template=template,
        return_assistant_tokens_mask=True,
        truncation=bool(options),
        **options,
    )
    tokens = small().encode_chat(messages, chat_template=template, assistant_mask=True, **options)
    assert (tokens, tokens.assistant_mask) == (wanted["input_ids"], wanted["assistant_masks"])


@pytest.mark.parametrize(
    ("messages", "template", "options", "cause"),
    [
        ([user("Q")], TURNS, {}, "no message has the role"),
        (TALK, TURNS, {"max_length": 5}, "cuts off all"),
        (TALK, "{% generation %}{% endgeneration %}" + TURNS, {}, "marks none"),
        (TALK, "{{ messages | map(attribute='content') | join('<|im_end|>') }}", {}, "turn of its own"),
        (TALK, TURNS.replace("{{ m.role }}", "{{ m.role }} {{ loop.index }}"), {}, "numbers"),
        (
            TALK,
            TURNS.replace("{{ m.content }}", "{{ messages[0].content }}{{ m.content }}"),
            {},
            "of its own",
        ),
        ([user("Q"), assistant("A", name="Bo")], TURNS.replace("m.role", "m.name or m.role"), {}, "header"),
    ],
)
def test_a_mask_is_never_empty_or_guessed(messages, template, options, cause):
    with pytest.raises(pybpe.Error, match=cause):
        said(messages, template, **options)


def test_a_published_model(smol):
    talk = [user("When is high tide?"), assistant("\n\nAt noon."), user("Thanks")]
    tokens = smol.encode_chat(talk, assistant_mask=True)
    assert [text.strip() for text in learned(smol, tokens)] == ["At noon.<|im_end|>"]
    assert tokens.offsets is None
    assert smol.encode_chat(talk, assistant_mask=True, offsets=True).offsets is not None


def test_a_header_that_takes_in_white_space_is_not_marked():
    tok = small().with_tokens(special_tokens="<|assistant|>", rstrip=True)
    template = "{% for m in messages %}<|{{ m.role }}|>\n{{ m.content }}<|im_end|>{% endfor %}"
    tokens = tok.encode_chat([user("Q"), assistant("\n A")], chat_template=template, assistant_mask=True)
    assert learned(tok, tokens) == ["A<|im_end|>"]


def test_a_batch_gives_labels():
    tok, options = small(), {"chat_template": TURNS, "assistant_mask": True}
    batch = tok.encode_chat_batch(iter([TALK, {"messages": TALK[:2], "id": 7}]), **options)
    assert batch == [tok.encode_chat(TALK, **options), tok.encode_chat(TALK[:2], **options)]
    padded, packed = batch.padded(pad_id=0), batch.packed(100, pad_id=0)
    assert padded["labels"].dtype == packed["labels"].dtype == "int64"
    assert tok.decode_batch(padded["labels"], unknown="skip") == ["A1<|im_end|>A2<|im_end|>", "A1<|im_end|>"]
    assert tok.decode_batch(packed["labels"], unknown="skip") == ["A1<|im_end|>A2<|im_end|>A1<|im_end|>"]
    assert packed["cu_seq_lens_q"].tolist() == [*batch.bounds, 100]
    assert tok.encode_chat_batch([], **options).padded(pad_id=0)["labels"].shape == (0, 0)


def test_a_row_may_have_its_own_tools_and_variables():
    tok, template = small(), "{{ tools }} {{ tone }}"
    rows = [{"messages": TALK, "tools": [{}], "chat_template_kwargs": {"tone": "dry"}}, TALK]
    batch = tok.encode_chat_batch(rows, chat_template=template, tone="warm")
    assert tok.decode_batch(batch) == ["[{}] dry", "None warm"]


@pytest.mark.parametrize("name", ["tools", "documents"])
def test_every_row_gets_what_an_iterator_gives(name):
    tok, template = small(), "{{ " + name + " }}{{ tone }}"
    rows = [{"messages": TALK, "chat_template_kwargs": {"tone": tone}} for tone in "ab"]
    batch = tok.encode_chat_batch([*rows, TALK], chat_template=template, **{name: iter([{}])})
    assert tok.decode_batch(batch) == ["[{}]a", "[{}]b", "[{}]"]


@pytest.mark.parametrize(
    ("conversations", "options", "cause"),
    [
        ([TALK, TALK[:1]], {"assistant_mask": True}, r"conversations\[1\]: the mask would be empty"),
        (TALK, {}, "a conversation must be a list"),
        ({"messages": [TALK]}, {}, "conversations must be a list"),
        ([{"messages": TALK, "tools": []}], {"tools": []}, "its own tools"),
        ([], {"typo": 1}, "typo is neither"),
    ],
)
def test_mistakes_in_a_batch(conversations, options, cause):
    with pytest.raises(pybpe.Error, match=cause):
        small().encode_chat_batch(conversations, chat_template=TURNS, **options)
