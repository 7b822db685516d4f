"""Cutting a text at seams, into windows or among threads never changes the result."""

import functools
import random
from array import array

import pytest
from sentencepiece import SentencePieceProcessor

from asv_bench.benchmarks.data import CORPORA, documents, vocabulary
from asv_bench.benchmarks.split_variants import VARIANTS
from pybpe import Error, Tokenizer
from pybpe._core import CUT_AFTER, CUT_BEFORE, encode_cut_texts
from pybpe.spec import Normalize, Split, Step, StepFlag
from tests.test_patterns import TIKTOKEN, TOKENIZERS, random_pattern, random_texts
from tests.test_scanners import PARTS, hard_texts
from tests.text_tools import byte_tokenizer, normalized, words

WITH_SEAMS = [
    *["gpt2.json", "roberta.json", "smollm2.json", "modernbert.json", "deepseek.json", "llama3.tiktoken"],
    *["cl100k_base.tiktoken", "o200k_base.tiktoken", "mistral-v3.model", "bert-uncased.json", "t5.json"],
]


@functools.cache
def load(name):
    return Tokenizer.from_file(vocabulary(name))


def cut_at_every_seam(tok, text, scored=False):
    bounds = [0]
    while bounds[-1] < len(text):
        bounds.append(tok._compiled.find_seam(text, bounds[-1] + 1, scored=scored))
    parts = [text[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
    return parts, [CUT_BEFORE * (i > 0) | CUT_AFTER * (i < len(parts) - 1) for i in range(len(parts))]


@pytest.mark.parametrize("name", WITH_SEAMS)
def test_parts_join_to_the_whole(name):
    tok, rng, seams = load(name), random.Random(0), 0
    pieces = [*PARTS, *list(tok.special_tokens)[:5], "<mask>", "[MASK]", "[REFERENCE_DOC_1]", " the", "▁"]
    hard = ["".join(rng.choices(rng.sample(pieces, 6) + [" ", "e"], k=30)) for _ in range(400)]
    for text in hard + [text[:500] for corpus in CORPORA for text in documents(corpus, 20_000)]:
        for form in text, text.encode():
            parts, cuts = cut_at_every_seam(tok, form)
            joined = encode_cut_texts(tok, parts, cuts, allowed_special="all").ids
            assert joined == tok.encode(text, allowed_special="all"), ascii(text)
            seams += len(parts) - 1
    assert seams > 1000


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variants_seams_lie_between_its_words(name):
    tok, seams = byte_tokenizer(splitters=VARIANTS[name]), 0
    for text in hard_texts(150, seed=name):
        parts, _ = cut_at_every_seam(tok, text[:200])
        assert [word for part in parts for word in words(tok, part)] == words(tok, text[:200]), ascii(text)
        seams += len(parts) - 1
    assert seams > 100 or name == "pairs of digits"  # the text between pairs is one word


@pytest.mark.parametrize("name", [*WITH_SEAMS, "t5.model"])
def test_threads_and_encodings_do_not_matter(name):
    tok = load(name)
    texts = [text for corpus in CORPORA for text in documents(corpus, 100_000)]
    texts += ["", "\n".join(texts), ""]
    alone = tok.encode_batch(texts, threads=1, offsets=True)
    assert tok.encode_batch([text.encode() for text in texts], threads=1).tolist() == alone.tolist()
    for threads in 2, 3, 16:
        shared = tok.encode_batch(texts, threads=threads, offsets=True)
        assert shared.tolist() == tok.encode_batch(texts, threads=threads).tolist() == alone.tolist()
        assert bytes(shared.offsets) == bytes(alone.offsets)
        assert tok.count_batch(texts, threads=threads) == [len(row) for row in alone]


def test_a_trained_unigram_has_seams_that_sentencepiece_agrees_with(tmp_path):
    text = "\n".join(documents("english", 400_000))  # long enough for its running score to be reset
    tok = Tokenizer.train(text[:100_000], vocab_size=1000, model="unigram")
    tok.save(tmp_path / "own.model")
    expected = SentencePieceProcessor(str(tmp_path / "own.model")).encode(text)
    parts, cuts = cut_at_every_seam(tok, text)
    assert len(parts) > 10_000
    assert encode_cut_texts(tok, parts, cuts, add_special_tokens=False).ids == expected
    assert not tok._compiled.carries_score


@pytest.mark.parametrize("name", ["t5.model", "xlmr.model"])
def test_a_score_carries_from_part_to_part(name):
    ties = " ".join(character * length for character in "0-=.az" for length in range(3, 12))
    tok, text = load(name), ties.join(documents("code", 400_000))
    expected = SentencePieceProcessor(str(vocabulary(name))).encode(text)
    assert tok._compiled.carries_score
    assert tok._compiled.find_seam(text, 1) == len(text)
    parts, cuts = cut_at_every_seam(tok, text, scored=True)
    assert encode_cut_texts(tok, parts, cuts, add_special_tokens=False).ids != expected
    score, ids = array("d", [0]), []
    for part, cut in zip(parts, cuts, strict=True):
        ids += encode_cut_texts(tok, [part], [cut], score=score, add_special_tokens=False)[0].tolist()
    assert ids == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"score": 0.0}, "an array of one float"),
        ({"score": array("f", [0])}, "an array of one float"),
        ({"score": array("d", [float("nan")])}, "finite"),
        ({"score": array("d", [0]), "cuts": [CUT_AFTER, CUT_BEFORE]}, "first text"),
    ],
)
def test_a_wrong_score_is_refused(options, cause):
    with pytest.raises(Error, match=cause):
        encode_cut_texts(load("t5.model"), ["a", " b"], **options)


@pytest.mark.parametrize("seed", range(5))
def test_random_patterns_match_alike_across_their_seams(seed):
    rng, seams = random.Random(seed), [0, 0]
    behaviours = [0, StepFlag.REMOVED, StepFlag.INVERT | StepFlag.REMOVED, StepFlag.MERGED_WITH_NEXT]
    anywhere = Step(Split.PATTERN, TIKTOKEN, b"(?s).")
    for _ in range(600):
        pattern, dialect = random_pattern(rng), rng.choice([TOKENIZERS, TIKTOKEN])
        step = Step(Split.PATTERN, dialect | rng.choice(behaviours), pattern.encode())
        try:
            splitter = byte_tokenizer(splitters=[step])
            replacer = byte_tokenizer([Step(Normalize.REPLACE, dialect, pattern.encode(), b"~")], [anywhere])
        except Error:
            continue
        for text in random_texts(rng):
            parts, _ = cut_at_every_seam(splitter, text)
            assert [word for part in parts for word in words(splitter, part)] == words(splitter, text), (
                pattern
            )
            seams[0] += len(parts) - 1
            parts, _ = cut_at_every_seam(replacer, text)
            assert "".join(normalized(replacer, part) for part in parts) == normalized(replacer, text), (
                pattern
            )
            seams[1] += len(parts) - 1
    assert min(seams) > 1000


@pytest.mark.parametrize(
    "pattern", [r" ?\w+| ?[^\s\w]+|\s+(?!\S)|\s+", r" ?[^(\s|[.,!?…。，、।۔،])]+", r"\s++$|\S+|\s", r"[\r\n]"]
)
def test_usual_patterns_have_seams(pattern):
    tok = byte_tokenizer(splitters=[Step(Split.PATTERN, TOKENIZERS, pattern.encode())])
    assert 0 < tok._compiled.find_seam("Some words,\nand some more.", 1) <= 12


def test_a_pattern_that_runs_away_on_one_character_still_loads():
    pattern = rb"(?:\d?|\s?|x?)" * 30 + rb"[\s\S](?!\z)"
    assert (
        byte_tokenizer(splitters=[Step(Split.PATTERN, TOKENIZERS, pattern)])._compiled.find_seam("a b", 1)
        == 3
    )
