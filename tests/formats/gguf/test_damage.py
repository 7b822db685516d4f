"""A GGUF file that is damaged, or that pybpe cannot follow, gives an error that names the cause."""

import io
import os
import random
import struct
import tracemalloc

import pytest

from pybpe import Tokenizer, errors
from pybpe._formats.gguf import reader
from pybpe._formats.gguf.head import Head
from pybpe._formats.options import Options

from .writing import BERT, GPT2, LLAMA, MODELS, T5, head, string, typed

MUTATIONS = 300
ODD_SIZES = (0, 1, 9, 255, 2**20, 2**31, 2**32 - 1, 2**61 + 1, 2**63, 2**64 - 1)
ODD_VALUES = (
    None,
    "",
    "x",
    "\udcff",
    True,
    0,
    2**31,
    b"",
    b"\4\0\0\0abcde",
    [],
    [""],
    [0],
    [7] * 300,
    [1.5] * 300,
)


def from_bytes(data):
    return Tokenizer(reader.read(Head(io.BytesIO(data).read), Options()))


def assert_refused_or_works(data):
    try:
        tokenizer = from_bytes(data)
    except errors.Error:
        return
    ids = tokenizer.encode("Hi hi,  <s><think> 犬", allowed_special="all")
    assert all(id < tokenizer.vocab_size for id in ids)
    tokenizer.decode(ids)


@pytest.mark.parametrize(
    ("contents", "kind", "message"),
    [
        ({**GPT2, "pre": "from-the-future"}, errors.UnsupportedError, "pre-tokenizer 'from-the-future'"),
        ({**GPT2, "model": "rwkv"}, errors.UnsupportedError, "model 'rwkv' is not supported"),
        ({"general.architecture": "clip"}, errors.DataError, "holds no tokenizer"),
        ({"split.no": 1}, errors.DataError, "part numbered 00001"),
        ({**GPT2, "merges": None}, errors.DataError, "merges is missing"),
        ({**GPT2, "merges": ["h i", "hi ho"]}, errors.DataError, "merge 2 names 'ho'"),
        ({**GPT2, "merges": ["hi"]}, errors.DataError, "merge 1 is not two tokens"),
        ({**GPT2, "eos_token_id": 264}, errors.DataError, "eos_token_id is 264, but there are only 264"),
        ({**GPT2, "tokens": "hi"}, errors.DataError, "tokens must be an array of strings"),
        ({**GPT2, "token_type": [1]}, errors.DataError, "token_type has 1 items for 264"),
        ({**GPT2, "token_type": [9] * 264}, errors.DataError, "token 0 has the unknown type 9"),
        ({**GPT2, "add_bos_token": True, "bos_token_id": None}, errors.DataError, "bos_token_id is missing"),
        ({**LLAMA, "scores": None}, errors.DataError, "scores is missing"),
        ({**T5, "scores": [float("nan")] * 8}, errors.DataError, "not a finite number"),
        ({**BERT, "unknown_token_id": None}, errors.DataError, "unknown_token_id is missing"),
        (b"", errors.DataError, "cut short"),
        (b"<html>Not found</html>", errors.DataError, "not a GGUF file"),
        (b"version https://git-lfs.github.com/spec/v1\n", errors.DataError, "git lfs pull"),
        (b"GGUF\1\0\0\0", errors.UnsupportedError, "version 1 of GGUF"),
        (b"GGUF\0\0\0\3", errors.UnsupportedError, "big-endian"),
        (head({"a.b": 1, "a.c": 2}).replace(b"a.c", b"a.b"), errors.DataError, "'a.b' twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(load, contents, kind, message):
    with pytest.raises(kind, match=f"model.gguf: .*{message}"):
        load(contents)


def test_every_cut_is_refused():
    data = head(T5)
    for size in range(len(data)):
        with pytest.raises(errors.DataError, match="cut short"):
            from_bytes(data[:size])


@pytest.mark.posix("sparse files")
@pytest.mark.parametrize(
    "value",
    [
        struct.pack("<IQ", 8, 1 << 33),  # a string
        struct.pack("<IIQ", 9, 6, 1 << 31),  # floats
        struct.pack("<IIQ", 9, 8, 1 << 31),  # strings
        typed(["a"])[:-9] + struct.pack("<Q", 1 << 33),  # a string among strings
    ],
)
def test_a_wrong_size_does_not_read_the_weights(value, tmp_path):
    path = tmp_path / "model.gguf"
    path.write_bytes(b"GGUF" + struct.pack("<IQQ", 3, 0, 1) + string("key") + value)
    os.truncate(path, 40 << 30)  # sparse
    tracemalloc.start()
    try:
        with pytest.raises(errors.LimitError, match="'key' would take the file's head past the limit"):
            Tokenizer.from_file(path)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("model", MODELS)
def test_mutated_bytes(model):
    whole, rng = head(MODELS[model]), random.Random(model)
    # The small fields around the keys steer the reader, so half of the changes go there.
    keys = [at for at in range(len(whole)) if whole.startswith(b"tokenizer.", at)]
    for _ in range(MUTATIONS):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            at = rng.choice([rng.randrange(len(data)), rng.choice(keys) + rng.randrange(-8, 56)])
            new = rng.choice([b"", rng.randbytes(1), struct.pack("<Q", rng.choice(ODD_SIZES))])
            data[at : at + (len(new) or 1)] = new
        assert_refused_or_works(data)


@pytest.mark.parametrize("model", MODELS)
def test_odd_values(model):
    keys = {"precompiled_charsmap": None, "tokenizer.chat_template": None, **MODELS[model]}
    for key in keys:
        for value in ODD_VALUES:
            assert_refused_or_works(head({**keys, key: value}))
