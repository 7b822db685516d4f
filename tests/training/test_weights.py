"""A weight multiplies a source's counts."""

import pickle

import pytest

import pybpe
from pybpe import Tokenizer
from pybpe.training import Trainer, trace


def test_a_weight_decides_the_first_merge(write):
    write(a="ab " * 10, b="xy " * 3)
    assert Tokenizer.train(files={"a.txt": 1, "b.txt": 5}, vocab_size=257).token_bytes(256) == b"xy"
    assert Tokenizer.train(files={"a.txt": 0.1, "b.txt": 1}, vocab_size=257).token_bytes(256) == b"xy"
    assert Tokenizer.train(files={"a.txt": 0, "b.txt": 1}, vocab_size=257).token_bytes(256) == b"xy"


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram"])
def test_weights_equal_repeating_the_files(write, texts, model):
    a, b = "\n".join(texts)[:60_000], "\n".join(texts)[-20_000:]
    write(a=a, b=b)
    options = {"vocab_size": 1500, "model": model}
    expected = Tokenizer.train([a] * 2 + [b] * 5, **options).to_bytes()
    for weights in ({"a.txt": 2, "b.txt": 5}, {"b.txt": 1, "a.txt": 0.4}):
        assert Tokenizer.train(files=weights, **options).to_bytes() == expected


def test_a_light_source_loses_no_word(write):
    write(a="once", b="twice twice")
    trainer = Trainer(split="whitespace").count("once").count(files={"a.txt": 0.1, "b.txt": 2**0.5})
    trainer.count({"twice": 3}, weight=1 / 3)
    expected = {b"once": 1.1, b"twice": 2 * 2**0.5 + 1}
    assert dict(trainer.word_counts()) == pytest.approx(expected, rel=1e-3)
    other = Trainer(split="whitespace").count("once", weight=0.25)
    other.add(pickle.loads(pickle.dumps(trainer.word_counts())))
    assert dict(other.word_counts()) == pytest.approx(expected | {b"once": 1.35}, rel=1e-3)


def test_frequencies_are_weighted(write):
    write(a="ab\n" * 5, b="xy\n" * 3)
    merges = trace(files={"a.txt": 0.5, "b.txt": 0.5}, min_frequency=2)
    assert [(merge.token, merge.frequency) for merge in merges] == [(b"ab", 2.5)]


def test_pruning_heeds_weights(write):
    write(a="ab\n" * 10, b="xy\n" * 3)
    tok = Tokenizer.train(files=["a.txt", "b.txt"], vocab_size=258)
    assert tok.prune(257, files={"a.txt": 1, "b.txt": 5}).merges == [(b"x", b"y")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": -1}, "weight of a.txt is -1"),
        ({"a.txt": float("nan")}, "is nan"),
        ({"a.txt": "2"}, "must be a number"),
        ({"a.txt": 0}, "every weight is 0"),
        ({".": 1, "a.txt": 2}, "two weights"),
        ({"a.txt": 1, "none.txt": 0}, "none.txt"),
    ],
    ids=str,
)
def test_bad_weights_are_refused(write, files, message):
    write(a="ab")
    with pytest.raises(pybpe.Error, match=message):
        Tokenizer.train(files=files, vocab_size=257)
