import pytest

from pybpe import Tokenizer
from pybpe.errors import ArgumentTypeError


def shown(new, old, *tokens):
    sources = new.source_ids(old)
    return [[old.id_to_token(id) for id in sources[new.token_to_id(token)]] for token in tokens]


@pytest.mark.parametrize("name", ["gpt2.json", "cl100k_base.tiktoken", "mistral-v1.model"])
def test_old_tokens_are_their_own_source_and_new_ones_are_spelled(name, load, cjk):
    old = load(name)
    new = old.extend(cjk, new_tokens=1000)
    sources = new.source_ids(old)
    for id in range(old.vocab_size):
        assert sources[id] == ([] if old.id_to_token(id) is None else [id])
    for id in range(old.vocab_size, new.vocab_size):
        assert b"".join(map(old.token_bytes, sources[id])) == new.token_bytes(id)


@pytest.mark.parametrize("names", [("gpt2.json", "mistral-v1.model"), ("mistral-v1.model", "gpt2.json")])
def test_bytes_are_equal_across_families(names, load):
    new, old = map(load, names)
    specials = new.special_tokens.values()
    for id, ids in enumerate(new.source_ids(old)):
        if id not in specials:
            assert b"".join(map(old.token_bytes, ids)) == new.token_bytes(id)


@pytest.mark.parametrize("name", ["gpt2.json", "mistral-v1.model", "bert-uncased.json", "t5.json"])
def test_a_pruned_token_has_its_old_id(name, load):
    old = load(name)
    new = old.prune(4000)
    assert new.source_ids(old) == [[old.token_to_id(new.id_to_token(id))] for id in range(4000)]


def test_the_middle_of_a_word_stays_the_middle(load):
    new = load("gpt2.json")
    assert shown(new, load("bert-uncased.json"), "ĠThe", "izers", "ĠTokens", "Ċ") == [
        ["the"],
        ["##izer", "##s"],
        ["token", "##s"],
        ["[UNK]"],
    ]
    for name in ("t5.json", "t5.model"):
        inside, first = map("".join, shown(new, load(name), "izations", "ĠTokens"))
        assert (inside, first) == ("izations", "▁Tokens")


@pytest.mark.parametrize("options", [{"model": "subword-nmt"}, {"model": "char-bpe", "end_of_word": "</w>"}])
def test_only_a_space_ends_a_word(options):
    old = Tokenizer.train({"ab": 9, "abc": 3, "ca": 2, "cb": 1}, vocab_size=100, max_merges=2, **options)
    new = Tokenizer.train("x", vocab_size=256).with_tokens("cab", "cab ")
    assert list(map("".join, shown(new, old, "cab", "cab "))) == ["cab", "cab</w>"]


def test_special_tokens_go_by_spelling_then_by_role_but_never_to_plain_text(load):
    old = load("mistral-v1.model")
    new = load("gpt2.json").with_tokens("</s>", special_tokens=["<s>", "<|x|>"])
    by_spelling, by_role, as_text, plain = shown(new, old, "<s>", "<|endoftext|>", "<|x|>", "</s>")
    assert (by_spelling, by_role) == (["<s>"], ["</s>"])
    assert "".join(as_text) == "<|x|>"
    assert plain == ["</", "s", ">"]


def test_refuses_what_is_no_tokenizer(load):
    with pytest.raises(ArgumentTypeError, match="not str"):
        load("gpt2.json").source_ids("gpt2")
