"""Cutting a text at seams, into windows or among threads never changes the result."""

import functools
import random

import pytest
from sentencepiece import SentencePieceProcessor

from asv_bench.benchmarks.data import CORPORA, documents, vocabulary
from pybpe import Tokenizer
from pybpe._core import CUT_AFTER, CUT_BEFORE
from tests.test_scanners import PARTS

WITH_SEAMS = [
    *["gpt2.json", "roberta.json", "smollm2.json", "modernbert.json", "deepseek.json", "llama3.tiktoken"],
    *["cl100k_base.tiktoken", "o200k_base.tiktoken", "mistral-v3.model", "bert-uncased.json", "t5.json"],
]


@functools.cache
def load(name):
    return Tokenizer.from_file(vocabulary(name))


def cut_at_every_seam(tok, text):
    bounds = [0]
    while bounds[-1] < len(text):
        bounds.append(tok.find_seam(text, bounds[-1] + 1))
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
            joined = tok.encode_batch(parts, cuts=cuts, allowed_special="all").ids
            assert joined == tok.encode(text, allowed_special="all"), ascii(text)
            seams += len(parts) - 1
    assert seams > 1000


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
    assert tok.encode_batch(parts, cuts=cuts, add_special_tokens=False).ids == expected
    assert load("t5.model").find_seam(text, 1) == len(text)
