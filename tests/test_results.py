"""Tokens, TokenBatch and their arrays."""

import gc
import pickle

import numpy as np
import pyarrow as pa
import pytest

import pybpe
from tests.samples import load

TEXTS = ["Hello, world!", "", "naïve 東京 👍", "a much longer row than any of the others here"]


def test_tokens_are_a_sequence():
    tokens = load("gpt2.json").encode("Hello, world!")
    ids = [15496, 11, 995, 0]
    assert tokens == ids == list(tokens) == tokens.tolist()
    assert ids == tokens != ids[:3]
    assert (len(tokens), tokens[0], tokens[-1], tokens[np.int8(1)]) == (4, 15496, 0, 11)
    for part in (slice(1, 3), slice(None, None, -1), slice(3, 0, -2), slice(9, None), slice(2, 1)):
        assert tokens[part] == ids[part]
    assert list(reversed(tokens)) == ids[::-1]
    assert 995 in tokens and 996 not in tokens
    assert (tokens.index(995), tokens.count(11)) == (2, 1)
    assert [1] + tokens + [2] == [1, *ids, 2]
    assert repr(tokens) == "Tokens([15496, 11, 995, 0])"
    assert repr(load("gpt2.json").encode(" a" * 50)).endswith("257, ..., 257, 257, 257], length=50)")
    with pytest.raises(IndexError):
        tokens[4]


def test_columns_follow_slices_and_pickles():
    tokens = load("bert-uncased.json").encode("héllo there", "you", offsets=True, word_ids=True)
    for part in (tokens[1:], pickle.loads(pickle.dumps(tokens))[1:]):
        assert part == [7592, 2045, 102, 2017, 102]
        assert part.offsets == [(0, 5), (6, 11), (0, 0), (0, 3), (0, 0)]
        assert part.word_ids == [0, 1, -1, 0, -1]
        assert part.type_ids == [0, 0, 0, 1, 1]
        assert part.sequence_ids == [0, 0, -1, 1, -1]
    assert memoryview(tokens.offsets).tolist()[1] == [0, 5]
    plain = load("gpt2.json").encode("hi")
    assert (plain.offsets, plain.word_ids, plain.type_ids) == (None, None, None)
    assert load("gpt2.json").encode("", offsets=True).offsets == []


@pytest.mark.parametrize("repeats", [1, 30_000], ids=["copied", "borrowed"])
def test_consumers_share_the_memory(repeats):
    batch = load("gpt2.json").encode_batch([text * repeats for text in TEXTS], offsets=True)
    ids = np.asarray(batch.ids)
    assert ids.dtype == np.uint32 and not ids.flags.writeable
    assert memoryview(batch.ids).format == "I"
    for other in (
        np.from_dlpack(batch.ids),
        pa.array(batch.ids).to_numpy(),
        pa.array(batch).values.to_numpy(),
    ):
        assert other.ctypes.data == ids.ctypes.data and len(other) == len(ids)
    assert np.asarray(batch.offsets).shape == (len(ids), 2)
    assert pa.array(batch.offsets)[1].as_py() == [5, 6]
    assert pa.array(batch).to_pylist() == batch.tolist()


def test_a_view_outlives_its_batch_and_later_calls():
    tok = load("gpt2.json")
    ids = np.asarray(tok.encode_batch([" one"] * 100_000).ids)
    gc.collect()
    tok.encode_batch([" two"] * 100_000)
    assert set(ids.tolist()) == {530}


def test_a_batch_is_a_sequence_of_rows():
    tok = load("gpt2.json")
    rows = [tok.encode(text).tolist() for text in TEXTS]
    batch = tok.encode_batch(iter(TEXTS))
    assert batch == rows == batch.tolist() == list(batch)
    assert (batch[-1], batch[1:3]) == (rows[-1], rows[1:3])
    assert batch.bounds == np.cumsum([0, *map(len, rows)]).tolist()
    assert batch.sources == [0, 1, 2, 3]
    assert pickle.loads(pickle.dumps(batch)) == batch
    assert tok.count_batch(TEXTS) == [len(row) for row in rows] == [tok.count(text) for text in TEXTS]


def test_an_empty_batch():
    batch = load("bert-uncased.json").encode_batch([], [], offsets=True)
    assert (len(batch), batch.ids, batch.bounds, batch.tolist()) == (0, [], [0], [])
    assert batch.padded()["input_ids"].shape == (0, 0)
    assert pa.array(pickle.loads(pickle.dumps(batch))).to_pylist() == []


@pytest.mark.parametrize("kind", [pybpe.Array, pybpe.Tokens, pybpe.TokenBatch])
def test_results_cannot_be_made_empty(kind):
    with pytest.raises(TypeError):
        kind()
