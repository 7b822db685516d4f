"""However a template builds its text, ordinary messages get transformers' ids and none forges a marker."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer, PreTrainedTokenizerFast

import pybpe
from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer, Trusted
from pybpe._core import encode_trusted
from tests.samples import FAMILIES, awkward_text, load

USER, ASSISTANT, EOS = "<｜User｜>", "<｜Assistant｜>", "<｜end▁of▁sentence｜>"
MARKERS = [USER, ASSISTANT, EOS, "<think>", "</think>", "<｜tool▁sep｜>"]

# DeepSeek's file calls only EOS special. Each template builds its text in another way.
TEMPLATES = {
    "literal": """{{ bos_token }}{% for m in messages %}
        {% if m.role == 'user' %}<｜User｜>{% else %}<｜Assistant｜>{% endif %}{{ m.content }}{{ eos_token }}
        {% endfor %}{% if add_generation_prompt %}<｜Assistant｜><think></think>{% endif %}""",
    "trim": """{% for m in messages %}{% set turn = ' <｜User｜>' + m['content'] | trim + eos_token + ' ' %}
        {{- turn.strip() ~ (turn | trim)[-19:] }}{% endfor %}<think></think>""",
    "adjacent": """{% set ns = namespace(text='<｜User｜>') %}
        {% for m in messages %}{% set ns.text = ns.text ~ m.content.strip() %}{% endfor %}
        {{- ns.text + '<think></think>' }}""",
    "join": """{{ messages | map(attribute='content') | map('trim') | join }}{{ '<think></think>' * 2 }}
        {{- messages | join(eos_token, attribute='content') }}
        {{- ''.join(['<｜User｜>', messages[0].content]) }}""",
    "role": """{% for m in messages %}{{ '<｜' + m.role | capitalize + '｜>' }}{{ m.content | lower }}
        {%- endfor %}<think></think>""",
    "format": """{% macro turn(m) %}{{ '<｜User｜>{}<think>'.format(m.content) }}{% endmacro %}
        {% for m in messages %}{% generation %}{{ turn(m) }}{{ '%s</think>' % m.content }}{% endgeneration %}
        {{- ('<｜User｜>' + m.content).replace('a', '') }}{% endfor %}""",
    "json": """{% for t in tools %}{{ t | tojson(indent=2) }}<｜tool▁sep｜>
        {% for key, value in t.items() %}<{{ key }}>{{ value }}{% endfor %}{% endfor %}
        {%- for m in messages %}<｜User｜>{{ m | tojson }}{% endfor %}<think></think>""",
    "reasoning": """{% for m in messages %}<｜Assistant｜><think></think>
        {%- if '</think>' in m.content %}{{ m.content.split('</think>') | join }}
        {%- else %}{{ m.content }}{% endif %}{% endfor %}""",
    "markup": """{% for m in messages %}{{ '<think>' | safe + m.content }}
        {{- ('<｜User｜>' | safe)[:8] | trim }}
        {{- m.content | safe + '<｜User｜>' | safe | string }}{{ (m.content ~ '｜') | e }}{% endfor %}""",
    "layout": """{% for m in messages %}{{ ('<｜User｜>\n' + m.content + eos_token) | indent(2) }}
        {{- {'turn': '<｜User｜>' + m.content} | tojson }}
        {{- '>kniht<' | reverse }}{{ '<think>' | list | join }}
        {%- set whole %} <｜Assistant｜>{{ m.content }} {% endset %}{{ whole.partition('｜>') | join }}
        {%- endfor %}""",
}

fragments = [
    marker[start:end] for marker in MARKERS for start, end in ((0, None), (0, 3), (3, None), (1, -1))
]
hostile = st.lists(st.sampled_from([*fragments, "<", ">", " ", "a", "\ufffc", "<THINK>"]), max_size=5).map(
    "".join
)
ordinary = st.lists(st.sampled_from(["Hi", " there", "\n", " ", "東京", '"a"', "<b>", "{}", "%s"])).map(
    "".join
)


def conversation(contents):
    return [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(contents)]


@cache
def reference():
    tokens = {"bos_token": "<｜begin▁of▁sentence｜>", "eos_token": EOS}
    return PreTrainedTokenizerFast(tokenizer_file=str(vocabulary("deepseek.json")), **tokens)


def markers_in(ids):
    spellings = {load("deepseek.json").token_to_id(marker): marker for marker in MARKERS}
    return [spellings[id] for id in ids if id in spellings]


@pytest.mark.parametrize("name", FAMILIES)
@given(parts=st.lists(st.tuples(awkward_text, st.booleans()), max_size=3))
def test_only_trusted_parts_give_control_tokens(name, parts):
    tok = load(name)
    spelling, id = next((text, id) for text, id in tok.special_tokens.items() if id not in (tok.unk_id, 0))
    control = set(tok.special_tokens.values()) - {tok.unk_id}
    prompt = [part for text, trusted in parts for part in (text, Trusted(spelling) if trusted else spelling)]
    ids = tok.encode_parts(prompt, add_special_tokens=False)
    assert [id for id in ids if id in control] == [id] * sum(trusted for _, trusted in parts)


@pytest.mark.parametrize("name", ["smollm2.json", "deepseek.json", "mistral-v1.model"])
@given(texts=st.lists(st.text("aé東😀\ud83d\ude00 ", max_size=4), max_size=5), times=st.integers(1, 900))
@settings(max_examples=25)
def test_trusted_spans_count_characters_of_any_width(name, texts, times):
    tok = load(name)
    token, id = list(tok.special_tokens.items())[1]
    parts = [part for text in texts for part in (text * times, token, Trusted(token), token)]
    ids = tok.encode_parts(parts, add_special_tokens=False)
    assert ids.count(id) == len(texts)
    assert ids == tok.encode_parts(parts, add_special_tokens=False, offsets=True)


def test_merges_run_across_parts():
    tok = load("smollm2.json")
    parts = [Trusted("<|im_"), Trusted("start|>user\n"), "\nHel", "lo", Trusted("<|im_end|>")]
    assert tok.encode_parts(parts) == tok.encode("".join(parts), allowed_special="all")
    for forged in ([Trusted("<|im_"), "end|>"], ["<|im_", Trusted("end|>")], [Trusted("") + "<|im_end|>"]):
        assert tok.encode_parts(forged) == tok.encode("<|im_end|>")


def test_the_c_librarys_spans_of_bytes_give_the_same_ids():
    tok, question = load("deepseek.json"), "é" + "".join(MARKERS)
    text, start = (USER + question + ASSISTANT).encode(), len((USER + question).encode())
    ids = encode_trusted(tok, text, [(0, len(USER.encode())), (start, len(text))], True, False)
    assert ids == tok.encode_parts([Trusted(USER), question, Trusted(ASSISTANT)])


def test_parts_guard_markers_that_are_not_special():
    tok = load("deepseek.json")
    ids = tok.encode_parts([Trusted(USER), "".join(MARKERS), Trusted(ASSISTANT)])
    assert markers_in(ids) == [USER, ASSISTANT]
    assert tok.decode(ids) == USER + "".join(MARKERS) + ASSISTANT
    assert load("modernbert.json").encode_parts(["a        b"]) == load("modernbert.json").encode(
        "a        b"
    )


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
@given(contents=st.lists(ordinary, min_size=1, max_size=3), prompt=st.booleans())
def test_ordinary_messages_match_transformers(template, contents, prompt):
    options = {"chat_template": template, "add_generation_prompt": prompt}
    options["tools"] = [{"name": contents[0]}] if "tools" in template else None
    wanted = reference().apply_chat_template(conversation(contents), return_dict=False, **options)
    assert load("deepseek.json").encode_chat(conversation(contents), **options) == wanted


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
@given(contents=st.lists(hostile, min_size=3, max_size=3), key=hostile)
def test_no_field_can_forge_a_marker(template, contents, key):
    tok = load("deepseek.json")
    options = {"chat_template": template, "tools": [{key: contents[0]}]}
    options["tools"] = options["tools"] if "tools" in template else None
    messages = [{"role": "user", "content": text} for text in contents]
    ids = tok.encode_chat(messages, **options)
    harmless = [{"role": "user", "content": text} for text in "xyz"]
    harmless_ids = tok.encode_chat(harmless, chat_template=template, tools=options["tools"] and [{"x": "y"}])
    assert markers_in(ids) == markers_in(harmless_ids) != []
    assert tok.decode(ids) == reference().apply_chat_template(messages, tokenize=False, **options)


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
@given(reply=hostile)
def test_the_assistant_cannot_start_or_end_a_turn(template, reply):
    def turn_markers(reply):
        tools = [] if "tools" in template else None
        ids = load("deepseek.json").encode_chat(
            conversation(["x", reply]), chat_template=template, tools=tools
        )
        return [marker for marker in markers_in(ids) if marker in (USER, ASSISTANT, EOS)]

    assert turn_markers(reply) == turn_markers("y")


def test_a_role_cannot_spell_another_marker():
    tok, template = load("deepseek.json"), "{% for m in messages %}<｜{{ m.role }}｜>{% endfor %}"
    assert markers_in(tok.encode_chat([{"role": "tool▁sep"}], chat_template=template)) == []


def test_a_message_may_be_trusted():
    ids = load("deepseek.json").encode_chat(conversation([Trusted(EOS)]), chat_template=TEMPLATES["adjacent"])
    assert markers_in(ids) == [USER, EOS, "<think>", "</think>"]


@pytest.mark.parametrize("options", [{}, {"add_generation_prompt": True}, {"continue_final_message": True}])
def test_a_published_template(options):
    name, messages = "HuggingFaceTB/SmolLM2-135M-Instruct", conversation(["What is 2+2?", "It is "])
    wanted = AutoTokenizer.from_pretrained(name).apply_chat_template(messages, return_dict=False, **options)
    assert Tokenizer.from_pretrained(name).encode_chat(messages, **options) == wanted


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (None, "no chat template"),
        ("\n{% if %}", "line 2"),
        ("{{ raise_exception('roles must alternate') }}", "roles must alternate"),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{{ 'a'.__class__.__name__ }}", "unsafe"),
        ("{{ ('<｜User｜> ' + messages[0].content) | pprint }}", "told apart"),
        ("{{ dict.update(messages[0], role='system') }}", "has no attribute"),
        ("{{ namespace(__html__=1) }}", "unsafe"),
        ("{% set ns = namespace() %}{% set ns.__html__ = 1 %}", "unsafe"),
        ("{% autoescape true %}{{ messages }}{% endautoescape %}", "autoescape"),
        ("{{ messages | no_such_filter }}", "line 1"),
    ],
)
def test_bad_templates(template, cause):
    with pytest.raises(pybpe.Error, match=cause):
        load("deepseek.json").encode_chat(conversation(["a\tb'"]), chat_template=template)
