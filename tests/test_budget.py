"""truncate and chunk: the budget, coverage and where the cuts fall."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybpe
from asv_bench.benchmarks.data import CORPORA, documents
from tests.samples import FAMILIES, awkward_text, load

budgets = st.integers(14, 60)  # the costliest character in any family, with the template, takes 14 at most


def assert_sound(tok, text, chunks, n, overlap):
    for chunk in chunks:
        assert chunk.text == text[chunk.start : chunk.end] != ""
        assert chunk.ids == tok.encode(chunk.text)
        assert len(chunk.ids) <= n
    if text:
        assert chunks[0].start == 0
        assert len(chunks) == 1 or text[chunks[-2].end : chunks[-1].end].strip()
        left_out = text[chunks[-1].end :]
        assert not left_out or left_out.isspace() and tok.count(text[max(len(text.rstrip()) - 1, 0) :]) > n
    for one, other in pairwise(chunks):
        assert one.start < other.start <= one.end < other.end
        assert overlap or other.start == one.end


@pytest.mark.parametrize("name", FAMILIES)
@given(text=awkward_text, n=budgets, overlap=st.integers(0, 11))
def test_chunks_fit_and_cover(name, text, n, overlap):
    tok = load(name)
    assert_sound(tok, text, tok.chunk(text, n, overlap), n, overlap)


@pytest.mark.parametrize("name", FAMILIES)
@given(text=awkward_text, n=budgets)
def test_truncate_fits(name, text, n):
    tok = load(name)
    start, end = tok.truncate(text, n), tok.truncate(text, n, side="left")
    assert text.startswith(start) and text.endswith(end)
    assert max(tok.count(start), tok.count(end)) <= n
    assert (start == text) == (end == text) == (tok.count(text) <= n)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("corpus", CORPORA)
def test_real_text_fills_its_chunks(name, corpus):
    tok, text = load(name), "\n\n".join(documents(corpus, 100_000))
    chunks = tok.chunk(text, 256)
    assert_sound(tok, text, chunks, 256, 0)
    assert len(chunks) < tok.count(text) / 256 * 1.5 + 1
    overlapping = tok.chunk(text, 256, overlap=32)
    assert_sound(tok, text, overlapping, 256, 32)
    shared = [tok.count(text[b.start : a.end], add_special_tokens=False) for a, b in pairwise(overlapping)]
    assert sum(shared) > 24 * len(shared) and max(shared) <= 32


def test_cuts_prefer_paragraphs_then_sentences_then_words():
    tok = load("gpt2.json")

    def first(text):
        return tok.chunk(text + " and so on" * 9, 16)[0].text

    assert first("One two three four five six seven.\n\nEight. Nine").endswith("seven.\n\n")
    assert first('One two three four five six "seven." Eight\nnine').endswith('"seven."')
    assert first("one two " * 7 + "antidisestablishmentarianism").endswith("one two")
    assert {chunk.text[-1] for chunk in tok.chunk("今日は晴れです。" * 20, 40)} == {"。"}
    assert {chunk.text[0] for chunk in tok.chunk("e\u0301\u0302" * 50, 16)} == {"e"}


@pytest.mark.parametrize("overlap", [0, 1])
def test_no_last_chunk_of_white_space(overlap):
    def texts(text):
        return [chunk.text for chunk in load("gpt2.json").chunk(text, 4, overlap)]

    assert texts("One two three.\n") == ["One two", " two" * overlap + " three.\n"]
    assert texts("One two three." + "\n" * 99) == ["One two three."]


def test_truncate_reads_only_what_it_keeps():
    class Watched(str):
        def __getitem__(self, part):
            lengths.append(len(piece := super().__getitem__(part)))
            return piece

    lengths = []
    for side in ("right", "left"):
        kept = load("gpt2.json").truncate(Watched(" word" * 1_000_000), 100, side=side)
        assert kept == " word" * 100
    assert 0 < sum(lengths) < 10_000


@pytest.mark.parametrize(
    ("name", "call", "cause"),
    [
        ("bert-uncased.json", lambda tok: tok.truncate("a", 1), "post-processor adds 2"),
        ("bert-uncased.json", lambda tok: tok.chunk("a", 2), "'a' at position 0 takes 3"),
        ("gpt2.json", lambda tok: tok.chunk("a 龘", 1), "'龘' at position 2"),
        ("gpt2.json", lambda tok: tok.truncate("a 龘", 1, side="left"), "'龘' at position 2"),
        ("gpt2.json", lambda tok: tok.chunk("a", 8, overlap=8), "overlap"),
        ("gpt2.json", lambda tok: tok.chunk("a", 8, overlap=-1), "overlap"),
        ("gpt2.json", lambda tok: tok.chunk("a", 8.0), "integer"),
        ("gpt2.json", lambda tok: tok.chunk(b"a", 8), "must be str"),
        ("gpt2.json", lambda tok: tok.chunk("a", 8, allowed_special=True), "allowed_special must be"),
    ],
)
def test_impossible_budgets(name, call, cause):
    with pytest.raises(pybpe.Error, match=cause):
        call(load(name))


@pytest.mark.parametrize(
    "flag", ["🇩🇪", "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"], ids=["pair", "tags"]
)
@pytest.mark.parametrize("n", [150, 155, 161])
def test_a_flag_stays_whole(flag, n):
    tok, text = pybpe.Tokenizer.train("a", vocab_size=256), flag * 60
    pieces = [chunk.text for overlap in (0, 5, 37) for chunk in tok.chunk(text, n, overlap=overlap)]
    pieces += [tok.truncate(text, n, side=side) for side in ("left", "right")]
    assert {piece.replace(flag, "") for piece in pieces} == {""}
