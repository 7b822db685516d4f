import io
import math
import random
import re
import signal
import warnings
from collections import Counter
from itertools import pairwise

import pytest
import sentencepiece
from hypothesis import given, settings
from hypothesis import strategies as st

from asv_bench.benchmarks.data import CORPORA, documents
from pybpe import Tokenizer
from pybpe.errors import LimitError
from pybpe.spec import TokenFlag
from pybpe.training import Trainer, TrainingWarning

RESERVED = 3 + 256


def train(texts, vocab_size, **options):
    return Tokenizer.train(texts, vocab_size=vocab_size, model="unigram", **options)


def pieces(tok):
    """The learned pieces and their scores."""
    spec = tok.spec()
    return {
        token.decode(): score
        for id, (token, score) in enumerate(zip(spec.tokens, spec.scores, strict=True))
        if not spec.token_flags.get(id, 0) & TokenFlag.HIDDEN
    }


def lines_of(texts):
    return [line for text in texts for line in text.splitlines() if 0 < len(line) < 1000]


def random_text(alphabet, length):
    return "".join(random.Random(0).choices(alphabet, k=length))


WITHOUT_WORDS = {"dna": "AAACCGGTTT", "protein": "ACDEFGHIKLMNPQRSTVWYALGVES"}


@pytest.mark.parametrize("corpus", [*CORPORA, *WITHOUT_WORDS])
def test_compresses_held_out_text_as_well_as_sentencepiece(corpus, tmp_path):
    if corpus in WITHOUT_WORDS:
        texts, size = re.findall(".{500}", random_text(WITHOUT_WORDS[corpus], 200_000)), 1024
    else:
        texts, size = documents(corpus, 600_000), 4000
    held_out = lines_of(texts[::5])
    del texts[::5]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines_of(texts)),
        model_writer=model,
        vocab_size=size,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        num_threads=1,
        minloglevel=2,
    )
    reference = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    tok = train(lines_of(texts), size)
    assert tok.vocab_size == size
    assert sum(tok.count_batch(held_out)) < sum(map(len, reference.encode(held_out)))

    tok.save(tmp_path / "trained.model")
    saved = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "trained.model"))
    ids = tok.encode_batch(held_out).tolist()
    assert saved.encode(held_out) == ids
    assert saved.decode(ids) == held_out


def test_any_number_of_threads_and_any_order_give_the_same_file():
    texts = documents("multilingual", 1_000_000)
    expected = train(texts, 5000, threads=1).to_bytes()
    for threads in (2, 7):
        assert train(texts[::-1], 5000, threads=threads).to_bytes() == expected


def test_finds_the_pieces_that_the_text_was_made_of():
    rng = random.Random(1)
    parts = [random_text("abcdefghijklmnopqrstuvwxyz", 200)[start : start + 5] for start in range(0, 200, 5)]
    words = ["".join(rng.choices(parts, k=6)) for _ in range(3000)]
    letters = set("".join(parts))
    tok = train(words, RESERVED + len(letters) + len(parts), split="whitespace")
    assert set(pieces(tok)) == letters | set(parts)


def cuts(word, vocabulary):
    """Every way to spell a word."""
    if not word:
        yield []
    for end in range(1, len(word) + 1):
        if word[:end] in vocabulary:
            yield from ([word[:end], *rest] for rest in cuts(word[end:], vocabulary))


def test_scores_are_a_fixed_point_of_em():
    counts = Counter(random_text("aab ", 20_000).split())
    counts = {word: count for word, count in counts.items() if len(word) < 9}
    scores = pieces(train(counts, RESERVED + 8, split="whitespace"))
    uses = Counter()
    for word, count in counts.items():
        chances = [(cut, math.exp(sum(scores[piece] for piece in cut))) for cut in cuts(word, scores)]
        total = sum(chance for _, chance in chances)
        for cut, chance in chances:
            for piece in cut:
                uses[piece] += count * chance / total
    assert sum(map(math.exp, scores.values())) == pytest.approx(1, abs=1 / 255)  # scores are 128ths
    for piece, score in scores.items():
        assert math.exp(score) == pytest.approx(uses[piece] / uses.total(), abs=0.02)


@settings(max_examples=60)
@given(st.lists(st.text("abcé語", min_size=1, max_size=9), min_size=1, max_size=6), st.integers(0, 60))
def test_gives_the_size_asked_for_while_substrings_last(words, wanted):
    substrings = {word[start:end] for word in words for end in range(10) for start in range(end)} - {""}
    substrings = {text for text in substrings if len(text) <= 5}
    size = len(set("".join(words))) + wanted
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tok = train(words, RESERVED + size, split="whitespace", max_token_length=5)
    assert tok.vocab_size == RESERVED + min(size, len(substrings))
    assert set(pieces(tok)) <= substrings
    assert [warning.category for warning in caught] == [TrainingWarning] * (size > len(substrings))


@pytest.fixture(scope="module")
def english():
    return train(documents("english", 300_000), 2000)


@given(st.text(st.characters(codec="utf-8")))
def test_loses_nothing(english, text):
    assert english.decode(english.encode(text)) == text


def test_learns_indentation_but_nothing_across_words():
    tok = train(documents("code", 300_000), 2000)
    assert tok.tokenize("if\n        return") == ["▁if", "\n", "▁" * 7, "▁return"]
    assert not [piece for piece in pieces(tok) if "▁" in piece[1:] and piece.strip("▁")]


def test_rare_characters_fall_back_to_bytes_or_the_unknown_token():
    text = "ab ba abba " * 100 + "é"
    assert train(text, RESERVED + 6, character_coverage=0.99).tokenize("é")[1:] == ["<0xC3>", "<0xA9>"]
    assert train(text, RESERVED + 6, character_coverage=1).tokenize("é")[1:] == ["é"]
    assert train(text, 9, character_coverage=0.99, byte_fallback=False).tokenize("é")[1:] == ["<unk>"]


def test_never_learns_a_reserved_or_refused_spelling():
    text = "<s> a<s> <0x41> b<0x41> <mask> c<mask> xy xyz " * 20
    with pytest.warns(TrainingWarning):
        tok = train(text, 1000, special_tokens=["<mask>"], token_filter=lambda token: b"xy" not in token)
    assert not {"<s>", "<0x41>", "<mask>", "xy", "xyz"} & set(pieces(tok))
    assert "yz" in pieces(tok)


@pytest.mark.parametrize("alphabet", ["ACGT", "".join(map(chr, range(0x4E00, 0x5A00)))], ids=["dna", "cjk"])
def test_one_line_without_spaces(alphabet):
    text = random_text(alphabet, 200_000)
    tok = train(text, 8000)
    assert tok.vocab_size == 8000
    assert all(-40 < score < 0 for score in pieces(tok).values())
    assert tok.count(text) < 0.97 * len(text)
    assert tok.decode(tok.encode(text)) == text


def test_counts_of_very_different_sizes():
    rare = random_text([chr(code) for code in range(0x400, 0x480)], 3000)
    tok = train({"the": 10**17, rare: 2}, 1000, character_coverage=1, max_token_length=64)
    assert tok.vocab_size == 1000
    assert tok.tokenize("the") == ["▁the"]
    assert tok.decode(tok.encode(rare)) == rare


def test_a_sample_of_a_huge_corpus_keeps_the_share_of_each_piece():
    noise = random.Random(0).randbytes(9_000_000).hex()
    rare = [noise[start : start + 60] + "xyz" for start in range(0, len(noise), 60)]
    trainer = Trainer("unigram", split="whitespace", max_token_length=3, character_coverage=1)
    scores = pieces(trainer.count(rare).count({"uvw": len(rare)}).train(RESERVED + 22 + 2))
    assert scores["xyz"] == pytest.approx(scores["uvw"], abs=0.01)


def test_refuses_pieces_past_the_limit():
    with pytest.raises(LimitError, match="up to 64 characters"):
        train("some text", 300, max_token_length=65)


def test_progress_rises_to_its_total():
    reports = []
    train(documents("english", 100_000), 1000, progress=lambda *report: reports.append(report))
    learning = [(done, total) for phase, done, total in reports if phase == "learning"]
    assert len(learning) > 5
    assert all(earlier <= later for (earlier, _), (later, _) in pairwise(learning))
    assert learning[-1][0] == learning[-1][1]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that sends signals")
@pytest.mark.parametrize("rounds_before", [0, 2])
def test_a_signal_stops_training_before_it_ends(rounds_before):
    rounds = []

    def note_round(phase, done, total):
        if phase == "learning" and done:
            rounds.append(done == total)
            if len(rounds) == rounds_before:
                signal.setitimer(signal.ITIMER_REAL, 0.01)

    trainer = Trainer("unigram", progress=note_round).count(random_text("ACGT", 3_000_000))
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0 if rounds_before else 0.01)
            trainer.train(8000)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert not any(rounds)
