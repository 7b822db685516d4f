"""Each written file gives pybpe's ids in the library that owns its format."""

import functools
import json

import pytest
import tokenizers
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from asv_bench.benchmarks.data import CORPORA, documents
from pybpe import Tokenizer
from pybpe.errors import UnsupportedError
from pybpe.spec._patterns import preset

from .references import SentencePiece, Tiktoken, Tokenizers, load, read_ranks
from .test_pipelines import llama2, load_both
from .texts import HARD, HARD_TEXTS

RECIPES = {
    "bpe": {"special_tokens": ["<|endoftext|>"]},
    "bpe, gpt2": {"split": "gpt2"},
    "bpe, own pattern": {"split": r"^\pL{2}?|\w{1,3}+|[\w-]|\W$|\x41|\s+"},
    "char-bpe": {"model": "char-bpe"},
    "char": {"model": "char"},
    "unigram": {"model": "unigram"},
    "wordpiece": {"model": "wordpiece"},
    "subword-nmt": {"model": "subword-nmt"},
    "end of word": {"model": "char-bpe", "end_of_word": "_"},
}


@functools.cache
def sample():
    return [text for corpus in CORPORA for text in documents(corpus, 5000)]


def make(name):
    if name not in RECIPES:
        return load(name)
    return Tokenizer.train(
        documents("english", 60_000), vocab_size=330 if name == "char" else 900, **RECIPES[name]
    )


def assert_same_ids(tok, encode, **options):
    for text in HARD_TEXTS + sample():
        assert tok.encode(text, **options) == encode(text), ascii(text[:200])


@pytest.mark.parametrize(
    "name",
    [*(name for name in RECIPES if name != "end of word"), "cl100k_base.tiktoken", "mistral-v1.model"]
    + ["modernbert.json", "roberta.json", "t5.json", "bert-vocab.txt"],
)
def test_tokenizer_json(name, tmp_path):
    tok, path = make(name), tmp_path / "tokenizer.json"
    tok.save(path)
    owner, again = Tokenizers(tokenizers.Tokenizer.from_file(str(path))), Tokenizer.from_file(path)
    assert_same_ids(tok, lambda text: owner.answer(text, match_special=True).ids, allowed_special="all")
    assert_same_ids(tok, again.encode)
    assert again.special_tokens == tok.special_tokens
    ids = tok.encode(sample()[0], add_special_tokens=False).tolist()
    assert owner.decode(ids) == tok.decode(ids)


def test_unigram_scores_survive_tokenizers_rounding(tmp_path):
    load("t5.json").save(tmp_path / "t5.json")
    read = json.loads(tokenizers.Tokenizer.from_file(str(tmp_path / "t5.json")).to_str())["model"]["vocab"]
    assert [score for _, score in read] == load("t5.json").spec().scores.tolist()


def test_cl100k_pattern_comes_back_as_the_preset(tmp_path):
    make("bpe").save(tmp_path / "tokenizer.json")
    assert Tokenizer.from_file(tmp_path / "tokenizer.json").spec().splitters == preset("cl100k")


@pytest.mark.parametrize("name", ["bpe", "unigram", "wordpiece", "smollm2.json"])
def test_transformers_folder(name, tmp_path):
    from transformers import AutoTokenizer

    spec = make(name).spec()
    spec.metadata["chat_template"] = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
    tok = Tokenizer(spec)
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')
    tok.save(tmp_path)
    owner, again = AutoTokenizer.from_pretrained(tmp_path), Tokenizer.from_file(tmp_path)
    assert_same_ids(tok, owner.encode, allowed_special="all")
    assert (owner.bos_token_id, owner.eos_token_id, owner.pad_token_id) == (
        tok.bos_id,
        tok.eos_id,
        tok.pad_id,
    )
    assert owner.chat_template == again.chat_template == tok.chat_template


@pytest.mark.parametrize(
    ("name", "split"), [("bpe", "cl100k"), ("gpt2.json", "gpt2"), ("p50k_base.tiktoken", "gpt2")]
)
def test_rank_file(name, split, tmp_path):
    tok, path = make(name), tmp_path / "ranks.tiktoken"
    tok.save(path)
    pattern = preset(split)[0].pattern.decode()
    owner = Tiktoken(name=name, pat_str=pattern, mergeable_ranks=read_ranks(path), special_tokens={})
    assert_same_ids(tok, owner.encode)
    assert_same_ids(tok, Tokenizer.from_file(path, split=split).encode)


@pytest.mark.parametrize("name", ["char-bpe", "char", "unigram", "mistral-v3.model", "t5.model"])
def test_sentencepiece_model(name, tmp_path):
    tok = make(name)
    tok.save(tmp_path / "own.model")
    owner = SentencePiece(tmp_path / "own.model")
    assert_same_ids(tok, owner.encode)
    assert owner.processor.eos_id() == tok.eos_id


def test_llama2_json_as_a_sentencepiece_model(tmp_path):
    tok, _ = load_both(llama2(), tmp_path / "tokenizer.json")
    tok.save(tmp_path / "own.model")
    assert_same_ids(tok, SentencePiece(tmp_path / "own.model").encode, add_special_tokens=False)


@pytest.mark.parametrize("name", ["bpe, gpt2", "p50k_base.tiktoken"])
def test_vocab_and_merges(name, tmp_path):
    tok = make(name)
    tok.save(tmp_path / "vocab.json")
    owner = tokenizers.ByteLevelBPETokenizer(str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt"))
    assert_same_ids(tok, lambda text: owner.encode(text).ids)
    assert_same_ids(tok, Tokenizer.from_file(tmp_path / "vocab.json", split="gpt2").encode)


def test_vocab_txt(tmp_path):
    tok = make("wordpiece")
    tok.save(tmp_path / "vocab.txt")
    owner = tokenizers.BertWordPieceTokenizer(str(tmp_path / "vocab.txt"), lowercase=False)
    assert_same_ids(tok, lambda text: owner.encode(text).ids, allowed_special="all")


def assert_same_pieces(tok, codes):
    with codes.open(encoding="utf-8") as file:
        owner = BPE(file, separator="")
    for line in "\n".join(sample() + HARD["scripts"]).splitlines():
        spans = dict.fromkeys(map(tuple, tok.encode(line, offsets=True).offsets.tolist()))
        assert [line[start:end] for start, end in spans if start < end] == owner.segment_tokens(
            line.split(" ")
        )


@pytest.mark.parametrize("name", ["subword-nmt", "end of word"])
def test_writing_codes(name, tmp_path):
    tok, path = make(name), tmp_path / "bpe.codes"
    tok.save(path)
    again = Tokenizer.from_file(path)
    assert_same_pieces(again, path)
    line = "the quick brown fox documents these settings"
    assert (
        again.encode(line, offsets=True).offsets.tolist() == tok.encode(line, offsets=True).offsets.tolist()
    )
    assert again.decode(again.encode("犬が naïve \U0001f44d")) == "犬が naïve \U0001f44d"


def test_reading_codes_of_subword_nmt_and_fastbpe(tmp_path):
    with (tmp_path / "codes").open("w", encoding="utf-8") as file:
        learn_bpe(sample()[0].splitlines(), file, 150)
    merges = (tmp_path / "codes").read_text(encoding="utf-8").splitlines()[1:]
    (tmp_path / "fast").write_text("".join(f"{merge} 7\n" for merge in merges), encoding="utf-8")
    for name in ("codes", "fast"):
        assert_same_pieces(Tokenizer.from_file(tmp_path / name), tmp_path / "codes")


@pytest.mark.parametrize(
    ("name", "file", "reason"),
    [
        ("roberta.json", "a.tiktoken", "token 50260"),
        ("smollm2.json", "a.tiktoken", "more than one pattern"),
        ("modernbert.json", "vocab.json", "normalizer"),
        ("llama3.tiktoken", "vocab.json", "whole word"),
        ("t5.model", "a.json", "character map"),
        ("end of word", "a.json", "symbol of their own"),
        ("bpe", "a.model", "byte-level"),
        ("bpe", "a.codes", "character BPE"),
        ("unigram", "vocab.txt", "not WordPiece"),
    ],
)
def test_refusals_leave_no_file(name, file, reason, tmp_path):
    with pytest.raises(UnsupportedError, match=f"{file}: .* cannot express .*{reason}"):
        make(name).save(tmp_path / file)
    assert not list(tmp_path.iterdir())


def test_ranks_that_would_merge_otherwise_are_refused(tmp_path):
    """The merges make "abc" from "a" + "bc", but "ab" comes first, so they never do; ranks would."""
    spec = make("bpe, gpt2").spec()
    spec.tokens[256:] = [b"ab", b"bc", b"abc"]
    spec.merges = [*b"ab", *b"bc", ord("a"), 257]
    with pytest.raises(UnsupportedError, match="token 258"):
        Tokenizer(spec).save(tmp_path / "a.tiktoken")


@pytest.mark.parametrize("pattern", [r"\b\w+", r"(?i)ss|.", r"[[:alpha:]]+", r"(?s).", r"(?i:ss)|."])
def test_patterns_without_a_sure_translation_are_refused(pattern, tmp_path):
    with pytest.raises(UnsupportedError, match="its pattern"):
        Tokenizer.train("a b", vocab_size=256, split=pattern).save(tmp_path / "a.json")


def test_a_pattern_with_many_escapes_in_one_set_is_saved(tmp_path):
    letters = "".join(f"\\u{code:04x}" for code in range(ord("a"), ord("a") + 60))
    tok = Tokenizer.train("hug pug, hugs", vocab_size=258, split=f"[{letters}]+")
    tok.save(tmp_path / "tokenizer.json")
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert tok.encode("pugs, Hug") == reference.encode("pugs, Hug").ids
