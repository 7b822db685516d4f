from array import array

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pybpe import Tokenizer
from pybpe.errors import ArgumentError
from pybpe.spec import Spec, SpecFlag

NAMES = ["gpt2.json", "cl100k_base.tiktoken", "mistral-v1.model", "bert-uncased.json", "t5.json", "t5.model"]


@pytest.mark.parametrize("name", [*NAMES, "roberta.json"])
def test_with_room_for_their_tokens_the_texts_are_cut_as_before(name, load, english, cjk, ids_elsewhere):
    old = load(name)
    new = old.prune(9000, english)
    assert new.vocab_size == 9000
    assert new.special_tokens.keys() == old.special_tokens.keys()
    for text in english:
        assert new.tokenize(text, add_special_tokens=True) == old.tokenize(text, add_special_tokens=True)
    for role in ("bos_id", "eos_id", "pad_id", "unk_id"):
        if getattr(old, role) is not None:
            assert new.id_to_token(getattr(new, role)) == old.id_to_token(getattr(old, role))
    assert new.decode(new.encode("a", "b")) == old.decode(old.encode("a", "b"))
    assert new.decode_batch(new.encode_batch(cjk)) == old.decode_batch(old.encode_batch(cjk))
    assert ids_elsewhere(new, name, cjk[:20]) == new.encode_batch(cjk[:20]).tolist()


@pytest.mark.parametrize("name", NAMES)
def test_texts_choose_better_than_the_vocabularys_own_order(name, load, english):
    old = load(name)
    blind, informed = old.prune(3000), old.prune(3000, english[::2])
    assert blind.vocab_size == informed.vocab_size == 3000
    assert sum(informed.count_batch(english[1::2])) < 0.97 * sum(blind.count_batch(english[1::2]))


def test_without_texts_bpe_keeps_its_earliest_merges(load):
    old = load("gpt2.json")
    assert old.prune(1257).merges == old.merges[:1000]


def test_placeholders_go_first(load):
    new = load("bert-uncased.json").prune(29_000)
    assert new.token_to_id("[unused0]") is None


def with_every_merge(tok):
    """The same tokens with a merge for each way to spell one, as in files converted from ranks."""
    spec = Spec(flags=SpecFlag.BYTE_LEVEL)
    spec.tokens = tok.spec().tokens
    ids = {token: id for id, token in enumerate(spec.tokens)}
    halves = [(token[:cut], token[cut:]) for token in spec.tokens for cut in range(1, len(token))]
    spec.merges = array("I", [ids[half] for pair in halves if set(pair) <= ids.keys() for half in pair])
    return Tokenizer(spec)


def reachable(tok):
    return {token for id, token in enumerate(tok.spec().tokens) if tok.encode(token) == [id]}


@pytest.mark.filterwarnings("ignore:training stopped")
@settings(max_examples=60)
@given(st.text("abc", min_size=30, max_size=200), st.text("abc", min_size=1), st.floats(0, 1), st.booleans())
def test_no_kept_token_becomes_unreachable(corpus, text, share, ambiguous):
    old = Tokenizer.train(corpus, vocab_size=300, split=None)
    old = with_every_merge(old) if ambiguous else old
    size = 256 + int(share * (old.vocab_size - 256))
    new = old.prune(size, text)
    assert new.vocab_size == size
    assert reachable(new) >= reachable(old) & set(new.spec().tokens)


@pytest.mark.parametrize(
    "options", [{"model": "subword-nmt"}, {"model": "char-bpe", "end_of_word": "_"}, {"model": "unigram"}]
)
def test_trained_models(options, english):
    old = Tokenizer.train(english, vocab_size=1500, **options)
    new = old.prune(800, english)
    assert new.vocab_size == 800
    assert new.decode_batch(new.encode_batch(english)) == old.decode_batch(old.encode_batch(english))


def test_keep_takes_ids_tokens_and_texts(load):
    old = load("gpt2.json")
    new = old.prune(400, keep=[50255, "Ġinformants", "quantum mechanics"])
    for text in (" gazed", " informants", "quantum mechanics"):
        assert new.tokenize(text) == old.tokenize(text)


def test_letters_go_only_on_request(load):
    old = load("bert-uncased.json")
    with pytest.raises(ArgumentError, match="keep_alphabet=False"):
        old.prune(500, "the café ω")
    new = old.prune(250, "the café ω", keep_alphabet=False)
    assert new.tokenize("ω the 語") == ["ω", "the", "[UNK]"]


def test_refusals(load):
    old = load("gpt2.json")
    with pytest.raises(ArgumentError, match="257 tokens must stay"):
        old.prune(256)
    with pytest.raises(ArgumentError, match="only 50,257"):
        old.prune(60_000)
    with pytest.raises(ArgumentError, match="the id 60000"):
        old.prune(1000, keep=[60_000])
    with pytest.raises(ArgumentError, match="texts are empty"):
        old.prune(1000, [])


@pytest.mark.parametrize("model", ["char-bpe", "unigram"])
def test_with_byte_fallback_the_texts_letters_come_before_ascii(model, english):
    text = "съешь же ещё этих мягких французских булок"
    old = Tokenizer.train([*english, *[text] * 99], model=model, vocab_size=1000)
    new = old.prune(259 + len(set(text)), text)
    assert "".join(new.tokenize(text)) == "▁" + text.replace(" ", "▁")
    assert new.decode(new.encode("plain ASCII")) == "plain ASCII"
