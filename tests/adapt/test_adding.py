import pytest
import tokenizers

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, ArgumentTypeError

NAMES = ["gpt2.json", "llama3.tiktoken", "mistral-v1.model", "bert-uncased.json", "t5.json", "t5.model"]


@pytest.mark.parametrize("name", NAMES)
def test_new_tokens_take_the_next_ids(name, load, english, ids_elsewhere):
    old = load(name)
    new = old.with_tokens("qubitq", special_tokens=["<|tool|>"], pad="<|fill|>")
    plain, special, pad = range(old.vocab_size, new.vocab_size)
    assert new.encode_batch(english).tolist() == old.encode_batch(english).tolist()
    text = "a qubitq<|tool|> b"
    assert plain in new.encode(text)
    assert special not in new.encode(text)
    assert special in new.encode(text, allowed_special="all")
    assert (new.pad_id, new.special_tokens["<|fill|>"]) == (pad, pad)
    assert ids_elsewhere(new, name, [text]) == [new.encode(text).tolist()]


@pytest.mark.parametrize("name", ["gpt2.json", "bert-uncased.json"])
@pytest.mark.parametrize("matching", [{}, {"lstrip": True}, {"rstrip": True}, {"single_word": True}])
def test_tokens_match_as_those_that_tokenizers_adds(name, matching, load):
    tokens = ["COVID", "the", "new york"]
    reference = tokenizers.Tokenizer.from_file(str(vocabulary(name)))
    reference.add_tokens([tokenizers.AddedToken(token, **matching) for token in tokens])
    text = "Other COVID  cases, covid19 in the new york  area"
    assert load(name).with_tokens(tokens, **matching).encode(text) == reference.encode(text).ids


def test_sentencepiece_tokens_may_hold_spaces(load):
    new = load("mistral-v1.model").with_tokens(" New York")
    assert new.tokenize("in New York.") == ["▁in", "▁New▁York", "."]
    assert new.decode(new.encode("in New York.")) == "in New York."


def test_adding_twice_changes_nothing(load):
    once = load("gpt2.json").with_tokens("a b", "a b", special_tokens="<x>")
    assert once.vocab_size == 50257 + 2
    assert once.with_tokens("a b", special_tokens=["<x>"]).to_bytes() == once.to_bytes()


def test_a_set_gives_the_same_ids_in_every_run(load):
    new = load("gpt2.json").with_tokens({f"<{letter}>" for letter in "dbeac"})
    assert [new.id_to_token(id) for id in range(50257, 50262)] == ["<a>", "<b>", "<c>", "<d>", "<e>"]


@pytest.mark.parametrize(
    ("name", "token"),
    [("bert-uncased.json", "hello"), ("gpt2.json", " gazed"), ("mistral-v1.model", "▁Python")],
)
def test_marking_keeps_the_id_and_takes_it_out_of_plain_text(name, token, load):
    old, text = load(name), token.replace("▁", "")
    id = old.token_to_id(token)
    new = old.with_tokens(special_tokens=[token])
    assert (new.vocab_size, new.special_tokens[token]) == (old.vocab_size, id)
    assert id in old.encode(text)
    assert id not in new.encode(text)
    assert new.decode(new.encode(text)) == old.decode(old.encode(text))


def test_a_role_moves_to_an_existing_token(load):
    new = load("llama3.tiktoken").with_tokens(eos="<|eot_id|>", pad="<|eot_id|>")
    assert (new.eos_id, new.pad_id, new.vocab_size, new.name) == (128009, 128009, 128256, None)


def test_renaming_keeps_ids_templates_and_the_chat_template(load):
    spec = load("bert-uncased.json").spec()
    spec.metadata["chat_template"] = "[CLS]{{ messages }}[SEP]"
    new = Tokenizer(spec).with_tokens(rename={"[CLS]": "[SEP]", "[SEP]": "<end>", "[unused0]": "covid"})
    assert new.encode("Covid") == [101, 1, 102]
    assert new.decode([101, 1, 102]) == "[SEP] covid <end>"
    assert new.chat_template == "[SEP]{{ messages }}<end>"
    assert new.token_to_id("[CLS]") is None


def test_a_renamed_special_token_is_found_by_its_new_name_only(load):
    old = load("llama3.tiktoken")
    id = old.token_to_id("<|reserved_special_token_0|>")
    new = old.with_tokens(rename={"<|reserved_special_token_0|>": "<think>"})
    assert new.encode("<think>", allowed_special="all") == [id]
    assert id not in new.encode("<think><|reserved_special_token_0|>")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"special_tokens": [""]}, ArgumentError, "must not be empty"),
        ({"special_tokens": [5]}, ArgumentTypeError, "not int"),
        ({"special_tokens": ["a"]}, ArgumentError, "cannot be special"),
        ({"special_tokens": ["the"]}, ArgumentError, "cannot be special"),
        ({"rename": {"<nothing>": "x"}}, ArgumentError, "no such token"),
        ({"rename": {" gazed": "<x>"}}, ArgumentError, "part of a merge"),
        ({"rename": {"<|endoftext|>": "the"}}, ArgumentError, "the id 1169 has that text"),
        ({"lstrip": True}, ArgumentError, "there are none"),
        ({"rename": ["a"]}, ArgumentTypeError, "must map"),
    ],
)
def test_refusals(options, error, message, load):
    with pytest.raises(error, match=message):
        load("gpt2.json").with_tokens(**options)


@pytest.mark.parametrize("name", ["t5.json", "t5.model", "mistral-v1.model", "gpt2.json"])
def test_added_words_decode_as_written(name, load):
    tok = load(name).with_tokens("H2O", "güneş")
    for text in ("drink H2O now", "H2O, güneş.", "aH2Ob güneşH2O"):
        ids = tok.encode(text, add_special_tokens=False)
        assert tok.token_to_id("H2O") in ids
        assert tok.decode(ids) == text


def test_markers_added_to_a_sentencepiece_model_decode_as_written(load):
    tok = load("mistral-v1.model").with_tokens(special_tokens=["<|turn|>"], eos="<|done|>")
    for text in ("<|turn|>user\nHi<|done|>\n", "a <|turn|> b<|turn|><|done|>  c", "word " * 40 + "<|done|>x"):
        ids = tok.encode(text, allowed_special="all")
        stream = tok.decode_stream()
        assert tok.decode(ids) == "".join(map(stream.step, ids)) + stream.flush() == text
    assert tok.decode(tok.encode("a<|turn|>b", allowed_special="all"), skip_special_tokens=True) == "a b"
