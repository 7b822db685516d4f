"""Special tokens: their ids, and their spellings in the corpus."""

import pytest

import pybpe
from pybpe import Tokenizer

pytestmark = pytest.mark.filterwarnings("ignore::pybpe.training.TrainingWarning")
MODELS = ["bpe", "superbpe", "char-bpe", "subword-nmt", "wordpiece", "unigram", "char"]
LINES = ["the ferry leaves the harbour at dawn", "invoice 2024 paid 100 euros"] * 20


def test_roles_follow_the_ids():
    wanted = {"<pad>": 0, "</s>": 1, "<unk>": 2}
    tok = Tokenizer.train(LINES, model="unigram", vocab_size=290, special_tokens=wanted)
    assert (tok.pad_id, tok.eos_id, tok.unk_id, tok.bos_id, tok.vocab_size) == (0, 1, 2, 3, 290)


@pytest.mark.parametrize("model", MODELS)
def test_special_tokens_take_the_ids_asked_for(model, tmp_path):
    wanted = {"<b>": 20, "<a>": 0, "<c>": None}
    tok = Tokenizer.train(LINES, model=model, vocab_size=290, special_tokens=wanted)
    plain = Tokenizer.train(LINES, model=model, vocab_size=290, special_tokens=list(wanted))
    assert (tok.token_to_id("<a>"), tok.token_to_id("<b>")) == (0, 20)
    assert tok.get_vocab().keys() == plain.get_vocab().keys()
    tok.save(tmp_path / "mine.json")
    for each in (tok, Tokenizer.from_file(tmp_path / "mine.json")):
        assert each.tokenize(LINES[0], add_special_tokens=True) == plain.tokenize(
            LINES[0], add_special_tokens=True
        )


def test_an_id_holds_though_the_corpus_runs_out():
    tok = Tokenizer.train("ab", vocab_size=300, special_tokens={"<a>": 299})
    assert (tok.special_tokens, tok.encode("ab"), tok.id_to_token(257)) == ({"<a>": 299}, [256], None)


def test_other_ways_to_train_place_them_too():
    old = Tokenizer.train(LINES, vocab_size=260, special_tokens=["<a>"])
    like = old.train_like(LINES, special_tokens={"<a>": 1, "<b>": 0})
    assert like.special_tokens == {"<a>": 1, "<b>": 0}
    longer = old.extend(LINES, new_tokens=5, special_tokens={"<b>": 260})
    assert longer.special_tokens == {"<a>": 259, "<b>": 260} and longer.vocab_size == 265
    for ids in ({"<b>": 0}, {"<a>": 261}):
        with pytest.raises(pybpe.Error, match=r"new ids start at 260|no old id moves"):
            old.extend(LINES, new_tokens=5, special_tokens=ids)


@pytest.mark.parametrize("model", MODELS)
def test_nothing_is_learned_from_a_special_tokens_spelling(model):
    text = "a cat sat<|endoftext|>" * 20_000  # long enough to be cut among threads
    tok = Tokenizer.train(text, model=model, vocab_size=300, special_tokens=["<|endoftext|>"], threads=2)
    apart = Tokenizer.train(
        {"a cat sat": 20_000}, model=model, vocab_size=300, special_tokens=["<|endoftext|>"]
    )
    assert tok.to_bytes() == apart.to_bytes()


def test_nor_from_those_that_the_tokenizer_brings():
    old = Tokenizer.train("ab", vocab_size=257, special_tokens=["<end>"])
    text = "xy<end><end><end>"
    assert old.train_like(text, vocab_size=300).merges == [(b"x", b"y")]
    assert old.extend(text, new_tokens=9).merges == [(b"x", b"y")]
    assert "un" not in Tokenizer.train("a <unk> " * 9, model="char-bpe", vocab_size=300).get_vocab()


@pytest.mark.parametrize("model", ["char", "char-bpe", "unigram"])
@pytest.mark.parametrize("format", ["json", "transformers", "sentencepiece"])
def test_a_special_token_does_not_replace_the_byte_that_is_written_alike(model, format, tmp_path):
    tok = Tokenizer.train(
        LINES, model=model, vocab_size=300, special_tokens=["<0x41>"], character_coverage=0.9
    )
    with pytest.raises(pybpe.errors.UnsupportedError, match="both be written as|have the same text"):
        tok.save(tmp_path / "saved", format=format)
    tok.save(tmp_path / "a.pybpe")
    assert Tokenizer.from_file(tmp_path / "a.pybpe").encode("A") == tok.encode("A")
