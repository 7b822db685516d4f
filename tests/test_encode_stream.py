"""A text fed in any pieces gives the ids of the whole."""

import itertools
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, ArgumentTypeError, LimitError
from tests.samples import FAMILIES, awkward_text, load


def streamed(stream, text, sizes):
    ids, start, sizes = [], 0, itertools.cycle(sizes)
    while start < len(text):
        ids += stream.feed(text[start : (start := start + next(sizes))]).tolist()
    return ids + stream.flush()


@pytest.mark.parametrize("name", [*FAMILIES, "t5.model", "cl100k_base.tiktoken"])
@given(text=awkward_text, sizes=st.lists(st.integers(0, 40), max_size=4), as_bytes=st.booleans())
def test_pieces_join_to_the_whole(name, text, sizes, as_bytes):
    tok, text = load(name), text.encode() if as_bytes else text
    for options in {}, {"allowed_special": "all", "add_special_tokens": False}:
        assert streamed(tok.encode_stream(**options), text, [*sizes, 1]) == tok.encode(text, **options)


def test_mistral_gets_one_start_token_and_one_dummy_space():
    tok = Tokenizer.from_file(vocabulary("mistral-v1.model"), bos=True)
    stream = tok.encode_stream()
    for _ in range(2):  # a flush starts the next text afresh
        assert streamed(stream, "Hello there, world", [7]) == [1, 22557, 736, 28725, 1526]


def test_sentencepiece_keeps_its_running_score():
    ties = " ".join(character * length for character in "0-=.az" for length in range(3, 12))
    text = ties.join(documents("code", 400_000))
    expected = SentencePieceProcessor(str(vocabulary("t5.model"))).encode(text)
    assert streamed(load("t5.model").encode_stream(), text, [1000]) == expected


def test_only_the_last_word_is_held():
    tok = Tokenizer.train("hug pug", vocab_size=257)
    stream = tok.encode_stream()
    tracemalloc.start()
    try:
        given_back = sum(len(stream.feed("hug pug " * 1000)) for _ in range(200))
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert given_back > 200 * 6000 - 5 and held < 100_000


def test_refusals(monkeypatch):
    tok = Tokenizer.train("hug pug", vocab_size=257)
    with pytest.raises(ArgumentError, match="not a special token"):
        tok.encode_stream(allowed_special=["<none>"])
    stream = tok.encode_stream()
    with pytest.raises(ArgumentTypeError, match="not int"):
        stream.feed(5)
    with pytest.raises(ArgumentTypeError, match="not Tokens"):
        stream.feed(tok.encode("hug"))
    stream.feed("hug")
    with pytest.raises(ArgumentTypeError, match="all str or all bytes"):
        stream.feed(b"s")
    monkeypatch.setattr("pybpe._streaming.MAX_UNBROKEN", 10)
    with pytest.raises(LimitError):
        stream.feed("s" * 8)
    assert stream.flush() == tok.encode("hug")
