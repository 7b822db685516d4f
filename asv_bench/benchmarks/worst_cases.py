"""Worst cases: 10 MB with nothing to split at, and words that never repeat."""

from __future__ import annotations

import numpy

from pybpe import Tokenizer

from .data import vocabulary

SIZE = 10_000_000
ALPHABETS = {
    "letter": "a",
    "spaces": " ",
    "newlines": "\n",
    "digits": "0123456789",
    "dna": "ACGT",
    "base64": "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    "cjk": "".join(map(chr, range(0x4E00, 0x5A00))),
    "marks": "\u0301\u0323\u0308\u031b",
}


def unbroken_text(kind: str, size: int = SIZE) -> str:
    """About `size` bytes of UTF-8, drawn from one alphabet and ending in an x."""
    alphabet = numpy.array([ord(character) for character in ALPHABETS[kind]], dtype="<u2")
    count = size // len(ALPHABETS[kind][0].encode())
    picks = numpy.random.default_rng(0).integers(len(alphabet), size=count, dtype="u2")
    return alphabet[picks].tobytes().decode("utf-16-le") + "x"


class Unbroken:
    BPE = ["gpt2.json", "o200k_base.tiktoken", "modernbert.json", "mistral-v1.model"]
    params = ([*BPE, "bert-uncased.json", "xlmr.json"], list(ALPHABETS))
    param_names = ("vocabulary", "text")
    number, repeat, warmup_time = 1, 3, 0

    def setup(self, name: str, kind: str) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary(name))
        self.text = unbroken_text(kind)

    def time_encode(self, name: str, kind: str) -> None:
        self.tokenizer.encode(self.text)

    def peakmem_encode(self, name: str, kind: str) -> None:
        self.tokenizer.encode(self.text)


class NeverRepeating:
    """Words that are all new: the cache must level off at its bound."""

    params = [150, 300]
    param_names = ("megabytes",)
    number, repeat, warmup_time = 1, 1, 0

    def setup(self, megabytes: int) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary("cl100k_base.tiktoken"))

    def peakmem_count(self, megabytes: int) -> None:
        random = numpy.random.default_rng(0)
        for _ in range(megabytes):
            letters = random.integers(ord("a"), ord("z") + 1, size=1_000_000, dtype="u1")
            letters[::10] = ord(" ")
            self.tokenizer.count(letters)
