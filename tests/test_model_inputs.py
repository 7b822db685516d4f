"""Pairs, truncation, overflow, padding, packing and lists of words, against tokenizers."""

import pickle
from functools import cache

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import pybpe
from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer
from pybpe.spec import StepFlag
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


def configured(name, **config):
    spec = load(name).spec()
    spec.metadata["config"] = config
    return Tokenizer(spec)


def as_lists(arrays):
    return {name: array.tolist() for name, array in arrays.items()}


@pytest.mark.parametrize("copy", [lambda batch: batch, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_padded_follows_the_model(copy):
    batch = copy(configured("gpt2.json", padding_side="left").encode_batch(["a", "a b"]))
    wanted = {"input_ids": [[0, 64], [64, 275]], "attention_mask": [[0, 1], [1, 1]]}
    assert as_lists(batch.padded(pad_id=0)) == as_lists(batch.padded(pad_id=0, tensors="np")) == wanted
    assert batch.padded(pad_id=0, side="right")["input_ids"][0].tolist() == [64, 0]
    fnet = configured("bert-uncased.json", model_input_names=["input_ids", "token_type_ids"])
    assert list(copy(fnet.encode_batch(["a"])).padded()) == ["input_ids", "token_type_ids"]
    assert list(copy(load("roberta.json").encode_batch(["a"], ["b"])).padded()) == list(wanted)


def test_the_model_says_which_side_is_cut():
    tok = configured("gpt2.json", truncation_side="left")
    assert tok.encode("a b", max_length=1) == tok.encode_words(["a", "b"], max_length=1) == [275]
    assert tok.encode_batch(["a b"], max_length=1) == [[275]]
    assert tok.tokenize("a b", max_length=1) == ["Ġb"]
    assert tok.encode("a b", max_length=1, truncation_side="right") == [64]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tok: tok.encode("a", truncation=True), "only_first"),
        (lambda tok: tok.encode("a", truncation_side="start"), "'left'"),
        (lambda tok: tok.encode_batch(["a"], truncation="longest"), "only_first"),
        (lambda tok: tok.encode_batch(["a"], stride=None), "integer"),
        (lambda tok: tok.encode_words(["a"], truncation_side="Left"), "'left'"),
        (lambda tok: tok.encode_words_batch([["a"]], stride=1), "need max_length"),
        (lambda tok: tok.encode_words_batch(["a", "b"]), r"texts\[0\] must be a list"),
        (lambda tok: tok.encode_batch(["a"]).padded(tensors="tf"), "'pt'"),
        (lambda tok: tok.encode_batch(["a", "a b c"]).packed(4), "row 1 has 5 tokens"),
        (lambda tok: tok.decode_batch([1, 2]), "use decode"),
    ],
)
def test_options_are_checked(call, cause):
    with pytest.raises(pybpe.Error, match=cause):
        call(load("roberta.json"))


def test_decode_takes_one_id():
    tok = load("gpt2.json")
    assert tok.decode(995) == tok.decode(np.int64(995)) == tok.decode(np.array(995)) == " world"
    assert tok.decode_bytes(995) == b" world"


def test_to_numpy_has_room_for_ignored_labels():
    ids = load("gpt2.json").encode("a b").to_numpy()
    assert np.where([True, False], -100, ids).tolist() == [-100, 275] and ids.flags.writeable


@given(lengths=st.lists(st.integers(0, 12), max_size=30), width=st.integers(12, 20))
def test_packed_keeps_each_row_whole(lengths, width):
    batch = load("gpt2.json").encode_batch([f" {row}" * length for row, length in enumerate(lengths)])
    packed = batch.packed(width, pad_id=0)
    ids, edges = packed["input_ids"], packed["cu_seq_lens_q"]
    rows = [row.tolist() for row in np.split(ids.ravel(), edges[1:-1])]
    assert sorted(row for row in rows if any(row)) == sorted(filter(None, batch.tolist()))
    assert packed["position_ids"].ravel().tolist() == [place for row in rows for place in range(len(row))]
    assert set(range(0, ids.size + 1, width)) <= set(edges) and ids.shape[1] == width
    assert packed["max_length_q"] == max(map(len, rows))
    used = np.sort((ids != 0).sum(axis=1))
    assert len(used) < 2 or used[0] + used[1] > width  # no two lines could have been one


@cache
def _spaced_reference(name):
    """What transformers makes of `add_prefix_space=True`."""
    theirs = tokenizers.Tokenizer.from_file(str(vocabulary(name)))
    if name in ("gpt2.json", "roberta.json"):
        theirs.pre_tokenizer.add_prefix_space = True
    if name == "roberta.json":
        theirs.post_processor.add_prefix_space = True
    return theirs


@pytest.mark.parametrize("name", NAMES)
@given(texts=st.lists(st.lists(sentences | st.just(" a"), max_size=5), max_size=3), side=sides)
def test_words(name, texts, side):
    tok, theirs = load(name), _spaced_reference(name)
    theirs.enable_truncation(9, stride=2, direction=side)
    options = {"offsets": True, "max_length": 9, "truncation_side": side}
    rows = iter(batch := tok.encode_words_batch(texts, stride=2, **options))
    sources = []
    for index, words in enumerate(texts):
        wanted = theirs.encode(words, is_pretokenized=True)
        for ours, window in [(tok.encode_words(words, **options), wanted)] + [
            (next(rows), window) for window in (wanted, *wanted.overflowing)
        ]:
            assert ours == window.ids
            assert ours.word_ids == [-1 if word is None else word for word in window.word_ids]
            for (start, end), (their_start, their_end) in zip(ours.offsets, window.offsets, strict=True):
                # With add_prefix_space, RoBERTa leaves a real space in the offsets of a first token.
                assert end == their_end and start - their_start in (0, name == "roberta.json")
        sources += [index] * (1 + len(wanted.overflowing))
    assert batch.sources == sources


@pytest.mark.parametrize("name", ["gpt2.json", "llama3.tiktoken", "mistral-v1.model", "t5.model"])
@pytest.mark.parametrize("adds_a_space", [True, False])
def test_words_are_never_glued(name, adds_a_space):
    spec = load(name).spec()
    for step in [*spec.normalizers, *spec.splitters] * (not adds_a_space):
        step.flags &= ~StepFlag.LEFT
    tok, words = Tokenizer(spec), ["Tides", "turn", "café", "über"]
    assert tok.decode(tok.encode_words(words), skip_special_tokens=True).strip() == " ".join(words)
