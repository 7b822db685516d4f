"""`digits` is the most digits in a token."""

import random

import pytest
import sentencepiece
import tokenizers

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer

pytestmark = pytest.mark.filterwarnings("ignore::pybpe.training.TrainingWarning")
NUMBERS = [*map(str, random.Random(1).sample(range(10**6), 20)), "2024", "1,000", "3rd", "x86", "٢٠٢٤١"]
LINES = [f"paid {number} euros" for number in NUMBERS] * 5
RECIPES = [
    *({"split": split} for split in ("gpt2", "cl100k", "qwen2", "o200k", "deepseek", r"\S+", None)),
    *({"model": model} for model in ("char-bpe", "unigram", "wordpiece", "subword-nmt")),
    {"model": "char-bpe", "end_of_word": "_"},
    {"model": "char-bpe", "split": None},
    {"model": "unigram", "split": "gpt2"},
]


def most_digits(tok):
    learned = [id for token, id in tok.get_vocab().items() if not token.startswith(("<", "["))]
    pieces = map(tok.token_bytes, learned)
    return max(sum(map(str.isdigit, piece.decode(errors="ignore"))) for piece in pieces)


@pytest.mark.parametrize("digits", [1, 2, 4])
@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_no_token_has_more_digits(options, digits):
    tok = Tokenizer.train(LINES, vocab_size=600, digits=digits, **options)
    assert most_digits(tok) == digits
    assert tok.decode(tok.encode("paid 2024 euros", add_special_tokens=False)) == "paid 2024 euros"
    assert most_digits(tok.train_like(LINES)) == digits
    assert most_digits(tok.extend(LINES, new_tokens=50) if tok.merges else tok) == digits


@pytest.mark.parametrize("split", ["gpt2", "cl100k", "o200k", "deepseek"])
def test_numbers_are_grouped_from_the_left_in_tokenizers_too(split, tmp_path):
    tok = Tokenizer.train(LINES, vocab_size=600, digits=2, split=split)
    assert tok.tokenize(" 20242") == ["Ġ", "20", "24", "2"]
    tok.save(tmp_path / "mine.json")
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "mine.json"))
    assert [reference.encode(line).ids for line in LINES] == tok.encode_batch(LINES).tolist()


@pytest.mark.parametrize("model", ["char-bpe", "unigram"])
def test_raw_text_models_still_suit_sentencepiece(model, tmp_path):
    tok = Tokenizer.train(LINES, model=model, vocab_size=320, digits=1)
    tok.save(tmp_path / "mine.model")
    reference = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "mine.model"))
    assert reference.encode("2024", out_type=str) == ["▁", *"2024"]
    assert most_digits(Tokenizer.from_file(tmp_path / "mine.model").train_like(LINES, vocab_size=600)) == 1


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("mistral-v1.model", 1),
        ("smollm2.json", 1),
        ("cl100k_base.tiktoken", 3),
        ("t5.model", 6),
        ("bert-uncased.json", 6),
    ],
)
def test_train_like_keeps_the_way_with_numbers_unless_told(name, kept):
    old = Tokenizer.from_file(vocabulary(name))
    assert most_digits(old.train_like(LINES, vocab_size=700)) == kept
    assert most_digits(old.train_like(LINES, vocab_size=700, digits=2)) == 2
