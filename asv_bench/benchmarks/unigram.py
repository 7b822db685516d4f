"""Unigram training: time, memory, and how well the result compresses other text. Also sampling."""

from __future__ import annotations

from pybpe import Tokenizer

from .data import CORPORA, documents, vocabulary
from .worst_cases import unbroken_text


class TrainUnigram:
    params = (list(CORPORA),)
    param_names = ("corpus",)
    number, repeat, warmup_time = 1, 3, 0

    def setup(self, corpus: str) -> None:
        self.texts = documents(corpus, 50_000_000)
        self.held_out = self.texts[::10]
        del self.texts[::10]

    def train(self) -> Tokenizer:
        return Tokenizer.train(self.texts, vocab_size=16_000, model="unigram")

    def time_train(self, corpus: str) -> None:
        self.train()

    def peakmem_train(self, corpus: str) -> None:
        self.train()

    def track_held_out_tokens(self, corpus: str) -> int:
        return sum(self.train().count_batch(self.held_out))


class TrainUnigramOnOneLine:
    params = (["dna", "base64", "cjk"],)
    param_names = ("text",)
    number, repeat, warmup_time = 1, 1, 0

    def setup(self, kind: str) -> None:
        self.text = unbroken_text(kind, 5_000_000)

    def time_train(self, kind: str) -> None:
        Tokenizer.train(self.text, vocab_size=32_000, model="unigram")

    def peakmem_train(self, kind: str) -> None:
        self.time_train(kind)


class Sampling:
    def setup(self) -> None:
        self.tok = Tokenizer.from_file(vocabulary("t5.model"))
        self.lines = "".join(documents("english", 500_000)).splitlines()

    def time_sample(self) -> None:
        self.tok.encode_batch(self.lines, alpha=0.1, seed=0)

    def time_list_the_best(self) -> None:
        for line in self.lines:
            self.tok.encode_nbest(line, 8)
