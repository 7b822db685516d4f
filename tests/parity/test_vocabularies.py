"""Samples of the comparison that `python -m tests.parity` makes in full."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asv_bench.benchmarks.data import CORPORA, documents

from .compare import assert_same
from .references import NAMES, load, reference
from .texts import HARD_TEXTS, code_point_texts, mixed_text


@pytest.fixture(scope="module", params=NAMES)
def both(request):
    return load(request.param), reference(request.param)


def test_hard_texts(both):
    for text in HARD_TEXTS:
        assert_same(*both, text)
        if both[1].added_texts:
            assert_same(*both, text, match_special=True)


def test_corpora(both):
    for corpus in CORPORA:
        for text in documents(corpus, 10_000):
            assert_same(*both, text)


def test_code_points(both):
    for text in code_point_texts(step=1499):
        assert_same(*both, text)


@settings(max_examples=25)
@given(data=st.data())
def test_random_text(both, data):
    spellings = both[1].added_texts[:20]
    assert_same(*both, data.draw(mixed_text(*spellings)), match_special=bool(spellings))


def test_decoding_ids_that_no_text_gives(both):
    """Shuffling cuts characters in two, and starts texts with bytes, spaces and ends of words."""
    tok, owner = both
    pool, chance = tok.encode(" ".join(HARD_TEXTS[:-8])).tolist(), random.Random(0)
    for _ in range(300):
        ids = chance.choices(pool, k=chance.randrange(6))
        stream = tok.decode_stream()
        assert tok.decode(ids) == owner.decode(ids), ids
        assert "".join([*map(stream.step, ids), stream.flush()]) == tok.decode(ids), ids


def test_plain_text_never_gives_a_special_token(both):
    tok = both[0]
    spellings = list(tok.special_tokens)[:30]
    fullwidth = [text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)}) for text in spellings]
    ids = tok.encode(" ".join(spellings + fullwidth) + "".join(spellings), add_special_tokens=False)
    assert set(ids) & set(tok.special_tokens.values()) <= {tok.unk_id}


def test_a_lone_surrogate_counts_as_the_replacement_character(both):
    assert both[0].encode("so \ud83d far \udc00\ud83d") == both[1].encode("so \ufffd far \ufffd\ufffd")
