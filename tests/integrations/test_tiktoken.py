"""The stand-in against tiktoken itself."""

import base64
import inspect
import json
import pickle
from functools import cache
from unittest import mock

import pytest
import tiktoken as real
import tiktoken.load
from hypothesis import given, settings
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer, errors
from pybpe import tiktoken as stand_in
from tests.samples import awkward_text, load

END, PREFIX = "<|endoftext|>", "<|fim_prefix|>"
texts = st.lists(awkward_text | st.sampled_from([END, PREFIX, "<|", "\ud800"]), max_size=3).map("".join)
id_lists = st.lists(st.integers(0, 300) | st.integers(100250, 100280) | st.just(-1), max_size=6)


@cache
def both():
    ranks = tiktoken.load.load_tiktoken_bpe(str(vocabulary("cl100k_base.tiktoken")))
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
        return load("cl100k_base.tiktoken").as_tiktoken(), real.Encoding(**openai_public.cl100k_base())


def assert_same(method, *args, **options):
    ours, theirs = (getattr(encoding, method) for encoding in both())
    try:
        wanted = theirs(*args, **options)
    except Exception as error:
        with pytest.raises(type(error)):
            ours(*args, **options)
    else:
        assert repr(ours(*args, **options)) == repr(wanted)


def test_the_whole_surface_is_there():
    ours, theirs = both()
    for name in (name for name in dir(theirs) if not name.startswith("_")):
        if callable(wanted := getattr(theirs, name)):
            got = inspect.signature(getattr(ours, name)).parameters.values()
            expected = inspect.signature(wanted).parameters.values()
            assert [(p.name, p.kind, p.default) for p in got] == [
                (p.name, p.kind, p.default) for p in expected
            ]
        else:
            assert getattr(ours, name) == wanted
    assert repr(ours) == repr(theirs)
    assert ours.token_byte_values() == theirs.token_byte_values()


@given(
    text=texts,
    allowed=st.sampled_from(["all", set(), {END}, {END, "<|unheard of|>"}]),
    disallowed=st.sampled_from(["all", (), {PREFIX}, ["the"]]),
)
def test_encoding(text, allowed, disallowed):
    options = {"allowed_special": allowed, "disallowed_special": disallowed}
    assert_same("encode", text)
    assert_same("encode", text, **options)
    assert_same("encode_batch", [text, "more"], **options)
    assert_same("encode_to_numpy", text.replace("\ud800", ""), **options)
    assert_same("encode_ordinary", text)
    assert_same("encode_ordinary_batch", [text, ""], num_threads=2)


@given(id_lists)
def test_decoding(ids):
    if -1 in ids:
        ids = [-1]
    for method in ("decode", "decode_bytes", "decode_tokens_bytes", "decode_with_offsets"):
        assert_same(method, ids)
    assert_same("decode", ids, errors="strict")
    assert_same("decode_batch", [ids, []])
    assert_same("decode_bytes_batch", [ids, []])
    for id in ids:
        assert_same("decode_single_token_bytes", id)
        assert_same("is_special_token", id)


@pytest.mark.parametrize("token", ["hello", b" world", b"\xff", END, "no such token", ""])
def test_single_tokens(token):
    assert_same("encode_single_token", token)


@pytest.mark.parametrize("text", [None, b"bytes", ["a"]])
def test_what_is_not_text(text):
    assert_same("encode", text)
    assert_same("encode_ordinary", text)


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["hello", " fanta", "\n", "\t", "東", "!", END]), max_size=3).map("".join))
def test_unstable_endings(text):
    (stable, endings), wanted = (one.encode_with_unstable(text, allowed_special="all") for one in both())
    assert (stable, sorted(endings)) == (wanted[0], sorted(map(list, wanted[1])))


def test_extending_and_pickling():
    base, theirs = both()
    extended = stand_in.Encoding(
        "with_chat",
        pat_str=base._pat_str,
        mergeable_ranks=base._mergeable_ranks,
        special_tokens={**base._special_tokens, "<|im_start|>": 100264},
    )
    copy = pickle.loads(pickle.dumps(extended))
    assert copy.name == "with_chat"
    assert copy.encode("<|im_start|>It's 12345", allowed_special="all") == [
        100264,
        *theirs.encode("It's 12345"),
    ]


@pytest.mark.parametrize("allowed", [END, "ALL", None])
def test_allowed_special_is_a_set(allowed):
    for disallowed in "all", ():
        assert_same("encode", END, allowed_special=allowed, disallowed_special=disallowed)
        assert_same("encode_batch", [END], allowed_special=allowed, disallowed_special=disallowed)


def test_the_number_of_threads_may_be_left_open():
    assert_same("encode_ordinary_batch", ["a b"], num_threads=None)


def test_tiktokens_own_definition_of_harmony():
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value={b"a": 0}):
        definition = openai_public.o200k_harmony()
    ours, theirs = stand_in.Encoding(**definition), real.Encoding(**definition)
    text = "<|start|>a<|endofprompt|><|reserved_200019|>"
    assert ours.encode(text, allowed_special="all") == theirs.encode(text, allowed_special="all")
    assert theirs.special_tokens_set - ours.special_tokens_set == {"<|reserved_200018|>"}


def test_names():
    assert stand_in.list_encoding_names() == real.list_encoding_names()
    assert stand_in.model.MODEL_TO_ENCODING == real.model.MODEL_TO_ENCODING
    for start in real.model.MODEL_PREFIX_TO_ENCODING:
        assert stand_in.encoding_name_for_model(start + "x") == real.encoding_name_for_model(start + "x")
    with pytest.raises(KeyError, match="llama"):
        stand_in.encoding_for_model("llama")
    with pytest.raises(ValueError, match="Unknown encoding"):
        stand_in.get_encoding("openai-community/gpt2")


@given(texts, st.binary(max_size=4))
def test_private_methods(text, ending):
    text = text.replace("\ud800", "")
    assert_same("_encode_bytes", text.encode() + ending)
    assert_same("_encode_single_piece", text.encode() + ending + b"x")
    ours, theirs = both()
    assert ours._encode_only_native_bpe(text) == theirs.encode_ordinary(text)
    assert ours._core_bpe.encode(text, {END}) == theirs._core_bpe.encode(text, {END})
    assert ours._special_token_values == theirs._special_token_values


def test_reading_and_writing_ranks(tmp_path):
    ranks = both()[1]._mergeable_ranks
    stand_in.load.dump_tiktoken_bpe(ranks, tmp_path / "ranks")
    assert (tmp_path / "ranks").read_bytes() == vocabulary("cl100k_base.tiktoken").read_bytes()
    assert stand_in.load.load_tiktoken_bpe(str(tmp_path / "ranks")) == ranks
    stand_in.load.dump_tiktoken_bpe({b"b": 7, b"a": 2}, tmp_path / "ranks")
    assert stand_in.load.load_tiktoken_bpe(str(tmp_path / "ranks")) == {b"a": 2, b"b": 7}
    with pytest.raises(ValueError, match="checksum"):
        stand_in.load.load_tiktoken_bpe(str(tmp_path / "ranks"), expected_hash="0" * 64)


def test_the_ranks_of_gpt2s_files(monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    files = str(vocabulary("gpt2-merges.txt")), str(vocabulary("gpt2-vocab.json"))
    wanted = real.load.data_gym_to_mergeable_bpe_ranks(*files)
    assert stand_in.load.data_gym_to_mergeable_bpe_ranks(*files) == wanted


def by_hand(module, without=b"", specials=None):
    ranks = {bytes([byte]): byte for byte in range(256) if byte not in without} | {b"ab": 256}
    return module.Encoding("mine", pat_str="[^,]+", mergeable_ranks=ranks, special_tokens=specials or {})


def test_a_byte_without_a_rank_is_refused_only_where_it_is_met():
    ours, theirs = (by_hand(module, b"z,\xff", {"<z>": 257}) for module in (stand_in, real))
    text = "ab,é<z>"  # the pattern leaves the comma out
    for encoding in (ours, pickle.loads(pickle.dumps(ours))):
        assert encoding.n_vocab == theirs.n_vocab
        assert encoding.encode(text, allowed_special="all") == theirs.encode(text, allowed_special="all")
        assert encoding.encode_batch([text, ""], allowed_special="all") == [[256, 195, 169, 257], []]
        for method in (
            "encode",
            "encode_ordinary",
            "encode_to_numpy",
            "encode_with_unstable",
            "_encode_single_piece",
        ):
            with pytest.raises(errors.DataError, match="byte 0x7A"):
                getattr(encoding, method)("azb")
        with pytest.raises(errors.DataError, match="byte 0x7A"):
            encoding.encode_ordinary_batch(["ab", text])
        with pytest.raises(errors.DataError, match="byte 0xFF"):
            encoding._encode_bytes(b"a\xff")


def test_a_file_of_ranks_needs_every_byte(tmp_path):
    tokens = [base64.b64encode(bytes([byte])).decode() for byte in range(256) if byte != 0x7A]
    (tmp_path / "a.tiktoken").write_text("".join(f"{token} {rank}\n" for rank, token in enumerate(tokens)))
    config = {"pattern": ".", "default_vocab_size": 275, "default_num_special_tokens": 20, "version": "v3"}
    vocab = [{"rank": rank, "token_bytes": token} for rank, token in enumerate(tokens)]
    (tmp_path / "tekken.json").write_text(json.dumps({"config": config, "vocab": vocab}))
    for name in ("a.tiktoken", "tekken.json"):
        with pytest.raises(errors.DataError, match="byte 0x7A"):
            Tokenizer.from_file(tmp_path / name)


def test_a_special_token_that_is_also_a_rank():
    with pytest.raises(errors.UnsupportedError, match="'ab' is also in mergeable_ranks"):
        by_hand(stand_in, specials={"ab": 256})
    for specials in ({"ab": 257}, {"a": 97}):
        ours, theirs = (by_hand(module, specials=specials) for module in (stand_in, real))
        assert ours.encode_ordinary("abc a") == theirs.encode_ordinary("abc a")
        assert ours.encode("abc a", allowed_special="all") == theirs.encode("abc a", allowed_special="all")
        assert ours.token_byte_values() == theirs.token_byte_values()
