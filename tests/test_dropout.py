"""BPE-dropout (Provilkov et al., 2020): at each step, each possible merge is passed over by chance."""

from collections import Counter

import pytest

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, Error


@pytest.fixture(scope="module", params=["gpt2.json", "cl100k_base.tiktoken", "mistral-v1.model"])
def tok(request):
    return Tokenizer.from_file(vocabulary(request.param))


@pytest.fixture(scope="module")
def texts():
    return documents("english", 200_000) + documents("cjk", 20_000)


def test_a_seed_fixes_the_ids_whatever_came_before(tok, texts):
    plain = tok.encode(texts[0])
    first = tok.encode(texts[0], dropout=0.1, seed=7)
    assert tok.encode(texts[0], dropout=0.1, seed=8) != first != plain
    assert tok.encode(texts[0], dropout=0.1, seed=7) == first
    assert tok.encode(texts[0], dropout=0.1, seed=7, offsets=True) == first
    assert tok.encode(texts[0]) == plain


def test_a_seed_without_dropout_gives_the_plain_ids(tok, texts):
    assert tok.encode(texts[0], dropout=0.0, seed=7) == tok.encode(texts[0], seed=8) == tok.encode(texts[0])
    assert tok.encode_batch(texts, dropout=0.0, seed=7).tolist() == tok.encode_batch(texts).tolist()


def test_without_a_seed_calls_differ(tok, texts):
    text = "".join(texts)[:5000]
    assert tok.encode(text, dropout=0.1) != tok.encode(text, dropout=0.1)


def test_threads_make_no_difference(tok, texts):
    texts = [*texts, "".join(texts) * 3]
    rows = [tok.encode_batch(texts, dropout=0.1, seed=1, threads=threads).tolist() for threads in (1, 2, 5)]
    assert rows[0] == rows[1] == rows[2]
    assert tok.decode_batch(rows[0]) == texts


def test_equal_texts_and_equal_words_are_cut_apart(tok):
    rows = tok.encode_batch(["internationalization"] * 50, dropout=0.3, seed=1).tolist()
    assert len(set(map(tuple, rows))) > 5
    words = "".join(f"{token}|" for token in tok.tokenize(" internationalization" * 50, dropout=0.3, seed=1))
    assert len(set(words.replace("Ġ", "▁").split("▁"))) > 5


def test_more_dropout_gives_more_tokens_up_to_one_a_letter(tok):
    text = "the quick brown fox jumps over the lazy dog" * 20
    counts = [len(tok.encode(text, dropout=chance, seed=0)) for chance in (0, 0.1, 0.5, 1)]
    assert counts == sorted(set(counts))
    assert counts[-1] - len(text) in (0, 1)  # SentencePiece adds a space


def test_a_word_is_cut_as_often_in_a_long_text_as_alone(tok):
    alone = tok.encode_batch(["the"] * 5000, dropout=0.3, seed=0)
    together = tok.encode(" ".join(["the"] * 5000), dropout=0.3, seed=0)
    assert len(together) == pytest.approx(len(alone.ids), rel=0.2)
    assert len(together) > 6000


def chances(symbols, merges, dropout):
    """The exact chance of each result."""
    pairs = zip(symbols, symbols[1:], strict=False)
    possible = sorted((merges.index(pair), place) for place, pair in enumerate(pairs) if pair in merges)
    results = Counter({symbols: dropout ** len(possible)})
    for passed_over, (_, place) in enumerate(possible):
        merged = (*symbols[:place], symbols[place] + symbols[place + 1], *symbols[place + 2 :])
        for result, chance in chances(merged, merges, dropout).items():
            results[result] += dropout**passed_over * (1 - dropout) * chance
    return results


def test_results_come_as_often_as_the_algorithm_says():
    tok = Tokenizer.train({"abab": 5, "abc": 3, "bcd": 2, "cd": 1}, vocab_size=261)
    expected = chances((b"a", b"b", b"a", b"b", b"c", b"d"), tok.merges, 0.3)
    rows = tok.encode_batch(["ababcd"] * 20_000, dropout=0.3, seed=0).tolist()
    seen = Counter(tuple(map(tok.token_bytes, row)) for row in rows)
    assert seen.keys() <= expected.keys()
    for result, chance in expected.items():
        assert seen[result] / len(rows) == pytest.approx(chance, abs=0.012)


@pytest.mark.parametrize("dropout", [-0.1, 1.5, float("nan")])
def test_refuses_what_is_no_chance(tok, dropout):
    with pytest.raises(ArgumentError, match="from 0 to 1"):
        tok.encode("text", dropout=dropout)


def test_refuses_other_models():
    with pytest.raises(Error, match="BPE"):
        Tokenizer.from_file(vocabulary("bert-uncased.json")).encode("text", dropout=0.1)
