"""Pairs, truncation, overflow, padding and word ids, against tokenizers."""

from functools import cache

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import pybpe
from asv_bench.benchmarks.data import documents, vocabulary
from tests.samples import load

NAMES = ["bert-uncased.json", "roberta.json", "t5.json", "gpt2.json"]

words = st.lists(
    st.sampled_from(["a", "the", "unaffable", "Zürich", "東京", "isn't", "1984", "!"]), max_size=25
)
sentences = words.map(" ".join)
sides = st.sampled_from(["right", "left"])


@cache
def _reference(name):
    return tokenizers.Tokenizer.from_file(str(vocabulary(name)))


def reference(name):
    theirs = _reference(name)
    theirs.no_truncation()
    theirs.no_padding()
    return theirs


def assert_same(ours, theirs, type_ids=None):
    assert ours == theirs.ids
    assert ours.offsets == theirs.offsets
    assert ours.word_ids == [-1 if word is None else word for word in theirs.word_ids]
    assert (ours.type_ids or [0] * len(ours)) == (type_ids or theirs.type_ids)


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=300)
@given(
    text=sentences,
    pair=st.none() | sentences,
    max_length=st.integers(12, 40),
    stride=st.integers(0, 3),
    strategy=st.sampled_from(["longest_first", "only_first", "only_second"]),
    side=sides,
    template=st.booleans(),
)
def test_truncation_and_overflow(name, text, pair, max_length, stride, strategy, side, template):
    theirs = reference(name)
    theirs.enable_truncation(max_length, stride=stride, strategy=strategy, direction=side)
    options = {"max_length": max_length, "truncation": strategy, "truncation_side": side}
    options |= {"add_special_tokens": template, "offsets": True, "word_ids": True}

    def encode_windows():
        pairs = None if pair is None else [pair] * 2
        return load(name).encode_batch([text] * 2, pairs, stride=stride, overflow=True, **options)

    if strategy == "only_second" and pair is None:
        with pytest.raises(pybpe.Error, match="no pairs"):
            encode_windows()
        return
    try:
        wanted = theirs.encode(text, pair, add_special_tokens=template)
    except BaseException:  # a stride that is too long is a Rust panic
        with pytest.raises(pybpe.Error, match="no room|stride"):
            encode_windows()
        return
    windows, batch = [wanted, *wanted.overflowing], encode_windows()
    assert batch.sources == [0] * len(windows) + [1] * len(windows)
    for ours, window in zip(batch, windows * 2, strict=True):
        # In overflow rows alone, tokenizers overlooks that these templates give the second text type 0.
        assert_same(ours, window, [0] * len(ours) if name in ("t5.json", "roberta.json") else None)
    assert_same(load(name).encode(text, pair, **options), wanted)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("max_length", [127, 128])
def test_stopping_early_changes_nothing(name, side, max_length):
    texts = [text[:4000] for text in documents("english", 60_000)]
    theirs = reference(name)
    theirs.enable_truncation(max_length, direction=side)
    options = {"max_length": max_length, "truncation_side": side}
    assert load(name).encode_batch(texts, **options) == [row.ids for row in theirs.encode_batch(texts)]
    wanted = theirs.encode_batch(list(zip(texts, texts[::-1], strict=True)))
    assert load(name).encode_batch(texts, texts[::-1], **options) == [row.ids for row in wanted]


@given(
    pairs=st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4),
    length=st.sampled_from([None, 33]),
    multiple=st.sampled_from([None, 1, 8]),
    side=sides,
)
def test_padded(pairs, length, multiple, side):
    theirs = reference("bert-uncased.json")
    theirs.enable_truncation(30)
    theirs.enable_padding(direction=side, length=length, pad_to_multiple_of=multiple)
    wanted = theirs.encode_batch(pairs)
    batch = load("bert-uncased.json").encode_batch(*zip(*pairs, strict=True), max_length=30)
    got = batch.padded(length=length, side=side, multiple_of=multiple)
    assert {array.dtype.name for array in got.values()} == {"int64"}
    assert got["input_ids"].tolist() == [row.ids for row in wanted]
    assert got["attention_mask"].tolist() == [row.attention_mask for row in wanted]
    assert got["token_type_ids"].tolist() == [row.type_ids for row in wanted]


def test_padding_with_another_id():
    got = load("gpt2.json").encode_batch(["a", "a b"]).padded(pad_id=-100)
    assert got["input_ids"].tolist() == [[64, -100], [64, 275]]
    assert not got["token_type_ids"].any()


@pytest.mark.parametrize("name", NAMES)
@given(words=st.lists(sentences, max_size=5), max_length=st.sampled_from([None, 9]), side=sides)
def test_words(name, words, max_length, side):
    theirs = reference(name)
    if max_length:
        theirs.enable_truncation(max_length, direction=side)
    ours = load(name).encode_words(words, offsets=True, max_length=max_length, truncation_side=side)
    assert_same(ours, theirs.encode(words, is_pretokenized=True))
