"""What Tokenizer's methods take, and how they refuse the rest."""

import array
import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybpe
from pybpe import Tokenizer
from pybpe.errors import UnknownIdError
from tests.samples import FAMILIES, awkward_text, load

TEXTS = ["plain", "", "café", "東京", "👍 all three widths é 東"]


def test_import_is_light():
    code = "import sys; old = set(sys.modules); from pybpe import Tokenizer; print(*set(sys.modules) - old)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "pybpe._core" in imported
    assert not {"numpy", "typing", "enum", "re", "json", "pathlib"} & set(imported.split())
    assert all(getattr(pybpe, name) for name in pybpe.__all__)
    assert Path(pybpe.get_include(), "pybpe.h").is_file()
    assert inspect.signature(Tokenizer.encode).parameters["add_special_tokens"].default is True


def test_the_documented_modules_need_no_import_of_their_own():
    code = "import pybpe; print(pybpe.training.TrainingWarning.__name__, pybpe.tiktoken.Encoding.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"TrainingWarning Encoding\n"


@pytest.mark.parametrize("text", TEXTS)
def test_str_and_buffers_agree(text):
    tok, raw = load("gpt2.json"), text.encode()
    size = sys.getsizeof(text)
    ids = tok.encode(text)
    assert sys.getsizeof(text) == size, "a UTF-8 copy was left on the string"
    spread = np.frombuffer(raw, "uint8").repeat(2)[::2]
    for buffer in (raw, bytearray(raw), memoryview(raw), spread):
        assert tok.encode(buffer) == ids


def test_a_lone_surrogate_is_a_replacement_character():
    tok = load("gpt2.json")
    for other in ("", "👍"):
        assert tok.encode(f"a\ud800b{other}") == tok.encode(f"a\ufffdb{other}")


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view(), pa.binary()], ids=str)
def test_arrow_arrays(kind):
    tok = load("gpt2.json")
    column = pa.array(TEXTS, kind)
    assert tok.encode_batch(column[2:]) == tok.encode_batch(TEXTS[2:])
    assert tok.encode_batch(pa.chunked_array([column[:1], column[:0], column[1:]])) == tok.encode_batch(TEXTS)


def test_columns_of_strings_count_characters():
    tok = load("gpt2.json")
    wanted = tok.encode_batch(TEXTS, offsets=True)
    for column in (pd.Series(TEXTS), pd.Series(TEXTS, dtype="category"), np.array(TEXTS), pa.array(TEXTS)):
        assert tok.encode_batch(column) == wanted
        assert tok.encode_batch(column, offsets=True).offsets == wanted.offsets


@pytest.mark.parametrize("kind", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"])
def test_decode_takes_any_integers(kind):
    tok, ids = load("gpt2.json"), np.array([39, 72, 0], kind)
    assert tok.decode(ids) == tok.decode(list(ids)) == tok.decode(ids[::-1])[::-1] == "Hi!"
    assert tok.decode_batch(np.stack([ids, ids])) == ["Hi!", "Hi!"]


def test_decode_takes_any_sequence():
    tok, ids = load("gpt2.json"), [39, 72, 0]
    for sequence in (tuple(ids), iter(ids), array.array("H", ids), pa.array(ids)):
        assert tok.decode(sequence) == "Hi!"
    batch = tok.encode_batch(TEXTS)
    assert tok.decode_batch(batch) == tok.decode_batch(pa.array(batch)) == TEXTS


@pytest.mark.parametrize("id", [50257, -100, 2**32 - 1, 2**32 + 39, 2**70])
def test_unknown_ids(id):
    tok = load("gpt2.json")
    for ids in ([39, id], np.array([39, id])):
        with pytest.raises(UnknownIdError, match=rf"{id} at position 1"):
            tok.decode(ids)
        assert tok.decode(ids, unknown="skip") == "H"
    with pytest.raises(UnknownIdError, match="row 1"):
        tok.decode_batch([[39], [id]])
    assert tok.id_to_token(id) is None


@given(st.lists(st.integers(0, 255) | st.integers(0, 50256)), st.sampled_from(["replace", "ignore"]))
def test_decode_treats_bad_bytes_as_python_does(ids, errors):
    tok = load("gpt2.json")
    assert tok.decode(ids, errors=errors) == tok.decode_bytes(ids).decode(errors=errors)


@pytest.mark.parametrize("text", ["-" * 10**6, "é" * 10**5, "plain " * 10**5 + "東", "👍 a" * 10**4])
def test_long_texts_round_trip(text):
    tok = load("gpt2.json")
    assert tok.decode(tok.encode(text)) == text


@pytest.mark.parametrize("name", FAMILIES)
@given(text=awkward_text, prompt=awkward_text)
def test_a_stream_joins_to_the_text(name, text, prompt):
    tok = load(name)
    before, ids = tok.encode(prompt), tok.encode(text)
    stream = tok.decode_stream()
    assert "".join([*map(stream.step, ids), stream.flush()]) == tok.decode(ids)
    stream = tok.decode_stream(before)
    assert tok.decode(before) + "".join([*map(stream.step, ids), stream.flush()]) == tok.decode(before + ids)


def test_allowed_special():
    tok, text = load("roberta.json"), "<s></s>"
    options = {"add_special_tokens": False}
    assert not {0, 2} & set(tok.encode(text, **options))
    assert tok.encode(text, allowed_special="all", **options) == [0, 2]
    assert {0, 2} & set(tok.encode(text, allowed_special={"</s>"}, **options)) == {2}


def test_dropout_follows_its_seed():
    tok, text = load("gpt2.json"), "tokenization is unbelievably interesting " * 20
    assert tok.encode(text, dropout=0.3, seed=1) == tok.encode(text, dropout=0.3, seed=1)
    assert tok.encode(text, dropout=0.3) != tok.encode(text, dropout=0.3)
    assert tok.decode(tok.encode(text, dropout=0.3)) == text


def test_look_ups():
    gpt2, bert = load("gpt2.json"), load("bert-uncased.json")
    assert gpt2.tokenize("Hello world\n") == ["Hello", "Ġworld", "Ċ"]
    assert [gpt2.token_to_id(token) for token in ("Ġworld", " world", b" world")] == [995] * 3
    assert gpt2.token_to_id("no such token") is None
    assert (gpt2.token_bytes(995), gpt2.merges[0], len(gpt2.merges)) == (b" world", (b" ", b"t"), 50000)
    assert (gpt2.vocab_size, gpt2.special_tokens, gpt2.pad_id) == (50257, {"<|endoftext|>": 50256}, None)
    assert (bert.tokenize("unaffable"), bert.pad_id, bert.unk_id) == (["una", "##ffa", "##ble"], 0, 100)
    for tok in map(load, FAMILIES):
        assert all(tok.token_to_id(tok.id_to_token(id)) == id for id in range(0, tok.vocab_size, 7))


@pytest.mark.parametrize("name", ["gpt2.json", "mistral-v1.model"])
@pytest.mark.parametrize("prefix", [b"", b" inter", b"\xe2\x80", b"<", b"\xff", b"no such token"])
def test_tokens_with_prefix(name, prefix):
    tok = load(name)
    ordinary = set(range(tok.vocab_size)) - {*tok.special_tokens.values(), tok.unk_id}
    assert tok.tokens_with_prefix(prefix) == sorted(
        i for i in ordinary if tok.token_bytes(i).startswith(prefix)
    )


def test_trace_shows_each_merge():
    tok = load("gpt2.json")
    states = [state for state in tok.trace("é the") if state.word == b" the"]
    assert [[tok.token_bytes(id) for id in state.ids] for state in states] == [
        [b" ", b"t", b"h", b"e"],
        [b" t", b"h", b"e"],
        [b" t", b"he"],
        [b" the"],
    ]
    assert (states[0].merge, states[0].start, states[0].end) == (None, 1, 5)
    assert (tok.merges[states[2].merge], states[2].position) == ((b"h", b"e"), 1)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_spec_compiles_to_the_same_tokenizer(name):
    assert Tokenizer(load(name).spec()).to_bytes() == load(name).to_bytes()


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda tok: tok.encode(None), TypeError, "not NoneType"),
        (lambda tok: tok.encode(["a"]), TypeError, "batch"),
        (lambda tok: tok.encode(np.arange(3)), TypeError, "not ndarray"),
        (lambda tok: tok.encode("a", allowed_special={"<eos>"}), ValueError, "'<eos>'"),
        (lambda tok: tok.encode("a", max_length=0), ValueError, "max_length"),
        (lambda tok: tok.encode("a", max_length=2, truncation="middle"), ValueError, "only_first"),
        (lambda tok: tok.encode("a", dropout=2), ValueError, "dropout"),
        (lambda tok: tok.encode_batch("abc"), TypeError, "list of texts"),
        (lambda tok: tok.encode_batch(["a", 1.5]), TypeError, r"texts\[1\]"),
        (lambda tok: tok.encode_batch(pa.array(["a", None])), TypeError, r"texts\[1\] is null"),
        (lambda tok: tok.encode_batch(pa.array([1])), TypeError, "int64"),
        (lambda tok: tok.encode_batch(["a"], []), ValueError, "1 texts but 0 pairs"),
        (lambda tok: tok.encode_batch(["a"], threads=0), ValueError, "threads"),
        (lambda tok: tok.encode_batch(["a"], stride=2), ValueError, "max_length"),
        (lambda tok: tok.encode_batch(["a"]).padded(), ValueError, "pad_id="),
        (lambda tok: tok.encode_batch(["a b"]).padded(1, pad_id=0), ValueError, "has 2 tokens"),
        (lambda tok: tok.decode("abc"), TypeError, "not str"),
        (lambda tok: tok.decode([1, 2.0]), TypeError, "position 1"),
        (lambda tok: tok.decode(np.zeros((2, 2), int)), TypeError, "decode_batch"),
        (lambda tok: tok.decode([1], unknown="ignore"), ValueError, "'skip'"),
        (lambda tok: tok.decode_stream().step(60000), ValueError, "60000"),
        (lambda tok: tok.token_bytes(60000), ValueError, "60000"),
        (lambda tok: Tokenizer("gpt2.json"), TypeError, "from_file"),
        (lambda tok: Tokenizer.from_bytes(tok.to_bytes()[:-1]), ValueError, "."),
    ],
)
def test_mistakes_are_named(call, kind, cause):
    with pytest.raises(kind, match=cause) as caught:
        call(load("gpt2.json"))
    assert isinstance(caught.value, pybpe.Error)
