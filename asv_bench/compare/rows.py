"""The work that the tools are compared on. A row's name is job/vocabulary/text/cores."""

from __future__ import annotations

import functools
import random
import re
from collections.abc import Iterator
from itertools import product

from ..benchmarks.data import CORPORA, documents
from .tools import VOCABULARIES

MOST_BYTES = 40_000_000
MOST_UNIGRAM_BYTES = 10_000_000  # sentencepiece trains on about one MB a second
MOST_LINES = 100_000
SAMPLE_BYTES = 1_000_000
WORD_BYTES = 4_000_000
WORD_ALPHABETS = {"one-letter": "a", "dna": "ACGT", "letters": "abcdefghijklmnopqrstuvwxyz"}
# The peers that are not listed take many seconds over such a word.
WORD_PEERS = {"GPT-2": ["tokie", "tokenizers"], "cl100k": ["quicktok"], "Mistral": []}
BULK_VOCABULARIES = ["GPT-2", "o200k", "Qwen3", "Gemma 3", "BERT"]
# Some peers cannot be told to take these as plain text.
SPECIAL_SPELLINGS = re.compile(r"</?s>|<pad>|<unk>|<mask>|<\|endoftext\|>|\[(?:CLS|SEP|MASK|PAD|UNK)\]")


def row_names() -> Iterator[str]:
    for parts in (
        (["batch"], VOCABULARIES, CORPORA, "1"),
        (["bulk"], BULK_VOCABULARIES, ["mixed"], "12"),
        (["line", "decode"], VOCABULARIES, ["english"], "1"),
        (["word"], WORD_PEERS, WORD_ALPHABETS, "1"),
        (["start"], VOCABULARIES, ["none"], "2"),
        (["train"], ["bpe"], CORPORA, "2"),
        (["train"], ["unigram"], ["english", "multilingual"], "2"),
    ):
        yield from map("/".join, product(*parts))


@functools.cache
def corpus(name: str, most_bytes: int = MOST_BYTES) -> list[str]:
    return [SPECIAL_SPELLINGS.sub("", text) for text in documents(name, most_bytes)]


def texts_for(job: str, subject: str, source: str) -> list[str]:
    match job:
        case "start":
            return []
        case "word":
            return ["".join(random.Random(0).choices(WORD_ALPHABETS[source], k=WORD_BYTES))]
        case "line":
            return [line for text in corpus(source) for line in text.split("\n") if line][:MOST_LINES]
        case "decode":
            return corpus(source, MOST_BYTES // 8)
        case "bulk":
            texts = [text for name in CORPORA for text in corpus(name)]
            return random.Random(0).sample(texts, len(texts))
        case "train" if subject == "unigram":
            return corpus(source, MOST_UNIGRAM_BYTES)
    return corpus(source)


def sample_of(texts: list[str]) -> list[str]:
    """About SAMPLE_BYTES from all over the texts, for the libraries that would take minutes on them all."""
    stride = max(1, round(sum(len(text.encode()) for text in texts) / SAMPLE_BYTES))
    return [text[:SAMPLE_BYTES] for text in texts[::stride]]
