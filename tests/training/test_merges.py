"""The merge loop, against a naive trainer and against the references."""

import io
import json
import random

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from subword_nmt.learn_bpe import learn_bpe

from asv_bench.benchmarks.data import documents
from pybpe import Tokenizer
from pybpe.training import Trainer, trace
from tests.training.naive import BYTE_ORDER, byte_words, naive_merges

pytestmark = pytest.mark.filterwarnings("ignore::pybpe.training.TrainingWarning")

# Small counts tie often, and large ones overflow a cell, 32 bits and a double.
counts = st.one_of(st.integers(1, 4), st.integers(2040, 2050), st.integers(2**32, 2**54))


def corpora(letters, counts=counts):
    return st.dictionaries(st.text(letters, min_size=1, max_size=24), counts, min_size=1, max_size=12)


def steps(merges):
    return [(merge.left, merge.right, merge.frequency) for merge in merges]


@given(corpora("ab é\n"), st.sampled_from([1, 2, 5, 3000]), st.sampled_from([270, 400]))
def test_byte_level_merges_are_the_naive_ones(words, min_frequency, size):
    expected = naive_merges(byte_words(words), BYTE_ORDER, min_frequency=min_frequency, limit=size - 256)
    options = {"split": None, "min_frequency": min_frequency, "vocab_size": size}
    assert steps(trace(words, **options)) == expected
    assert Tokenizer.train(words, **options).merges == [merge[:2] for merge in expected]


def test_rare_pairs_wake_with_their_true_counts():
    """One very common word makes the first floor far too high, so it falls many times."""
    draw = random.Random(1)
    words = {"".join(draw.choices("abcd", k=draw.randint(1, 30))): draw.randint(1, 40) for _ in range(150)}
    words["z"] = 10**12
    assert steps(trace(words, split=None)) == naive_merges(byte_words(words), BYTE_ORDER)


@given(corpora("ab_猫"))
def test_the_end_of_word_symbol_is_no_character(words):
    alphabet = [letter.encode() for letter in sorted(set("".join(words)))] + [b"\xff"]
    spelled = [([*map(str.encode, word), b"\xff"], count) for word, count in words.items()]
    expected = [(a, b.replace(b"\xff", b"_"), n) for a, b, n in naive_merges(spelled, alphabet)]
    merges = trace(words, model="char-bpe", end_of_word="_")
    assert steps(merges) == expected
    tok, text = merges.tokenizer(), " ".join(words)
    assert tok.decode(tok.encode(text)) == text


@given(corpora("abcé", st.integers(1, 3000)), st.booleans(), st.integers(1, 3))
def test_wordpiece_merges_are_the_naive_ones(words, likelihood, min_frequency):
    spelled = [([w[0].encode(), *(b"##" + c.encode() for c in w[1:])], n) for w, n in words.items()]
    alphabet = [letter.encode() for letter in sorted(set("".join(words)))]
    alphabet += sorted({symbol for symbols, _ in spelled for symbol in symbols[1:]})
    expected = naive_merges(
        spelled, alphabet, prefix=b"##", likelihood=likelihood, min_frequency=min_frequency
    )
    score = "likelihood" if likelihood else "frequency"
    assert steps(trace(words, model="wordpiece", score=score, min_frequency=min_frequency)) == expected


@given(corpora("abc"))
def test_a_filter_passes_over_pairs(words):
    def allows(token):
        return b"ca" not in token

    expected = naive_merges(byte_words(words), BYTE_ORDER, allows=allows)
    assert steps(trace(words, split=None, token_filter=allows)) == expected


@given(corpora("abc"), st.integers(1, 6))
def test_going_on_from_a_vocabulary_is_as_never_having_stopped(words, first):
    start = Tokenizer.train(words, split=None, vocab_size=256 + first)
    continued = Trainer.continuing(start).count(words).train(300)
    assert continued.to_bytes() == Tokenizer.train(words, split=None, vocab_size=300).to_bytes()


def reference_merges(texts, vocab_size, **options):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE())
    reference.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=vocab_size, initial_alphabet=alphabet, show_progress=False, **options
    )
    reference.train_from_iterator(texts, trainer)
    return json.loads(reference.to_str())["model"]["merges"]


def spelled_merges(tok):
    halves = [tok.id_to_token(id) for id in tok.spec().merges]
    return [halves[at : at + 2] for at in range(0, len(halves), 2)]


@pytest.mark.parametrize("corpus", ["english", "code", "cjk", "multilingual"])
def test_merges_equal_those_of_tokenizers(corpus):
    texts = documents(corpus, 500_000)
    assert spelled_merges(Tokenizer.train(texts, vocab_size=8000, split="gpt2")) == reference_merges(
        texts, 8000
    )


@pytest.mark.parametrize(
    "options",
    [
        {"min_frequency": 20},
        {"max_token_length": 2},
        {"max_token_length": 3},
        {"max_token_length": 6},
        {"special_tokens": ["<|endoftext|>", "<|pad|>"]},
    ],
    ids=str,
)
def test_options_mean_what_they_do_in_tokenizers(options):
    texts = [text + "<|endoftext|>" for text in documents("english", 100_000)]
    tok = Tokenizer.train(texts, vocab_size=2000, split="gpt2", **options)
    for special in options.get("special_tokens", ()):  # tokenizers would learn from their spellings
        texts = [part for text in texts for part in text.split(special)]
    assert spelled_merges(tok) == reference_merges(texts, 2000, **options)


@pytest.mark.parametrize("corpus", ["english", "multilingual"])
def test_codes_equal_those_of_subword_nmt(corpus):
    text = " ".join(" ".join(documents(corpus, 60_000)).split())[:60_000]
    codes = io.StringIO()
    learn_bpe(io.StringIO(text), codes, 400)
    expected = [tuple(line.encode().split(b" ")) for line in codes.getvalue().split("\n")[1:-1]]
    assert len(expected) == 400
    assert Tokenizer.train(text, model="subword-nmt", vocab_size=10_000, max_merges=400).merges == expected


@pytest.mark.parametrize("letters", ["a", "ab", "ACGT", "abcdefghijklmnopqrstuvwxyz"])
def test_one_long_line(letters):
    line = "".join(random.Random(1).choices(letters, k=5000))
    tok = Tokenizer.train(line, vocab_size=400, split="gpt2")
    assert spelled_merges(tok) == reference_merges([line], 400)
