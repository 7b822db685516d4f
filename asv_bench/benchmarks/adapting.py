"""Editing published vocabularies, and applying subword-nmt's codes."""

from __future__ import annotations

from pybpe import Tokenizer

from .data import documents, vocabulary


class Extend:
    params = (["gpt2.json", "llama3.tiktoken", "mistral-v1.model"],)
    param_names = ("vocabulary",)
    number, repeat, warmup_time = 1, 3, 0

    def setup(self, name: str) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary(name))
        self.texts = documents("cjk", 2_000_000)
        self.extended = self.extend()

    def extend(self) -> Tokenizer:
        return self.tokenizer.extend(self.texts[::2], new_tokens=3000, script=["Han", "Hiragana", "Katakana"])

    def time_extend(self, name: str) -> None:
        self.extend()

    def time_source_ids(self, name: str) -> None:
        self.extended.source_ids(self.tokenizer)

    def track_held_out_tokens(self, name: str) -> int:
        return sum(self.extended.count_batch(self.texts[1::2]))


class Prune:
    params = (["llama3.tiktoken", "mistral-v1.model", "bert-uncased.json", "xlmr.json"],)
    param_names = ("vocabulary",)
    number, repeat, warmup_time = 1, 3, 0

    def setup(self, name: str) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary(name))
        self.texts = documents("english", 4_000_000)

    def prune(self) -> Tokenizer:
        return self.tokenizer.prune(6000, self.texts[::2], keep_alphabet=False)

    def time_prune(self, name: str) -> None:
        self.prune()

    def track_held_out_tokens(self, name: str) -> int:
        return sum(self.prune().count_batch(self.texts[1::2]))


class Segment:
    params = ([0.0, 0.1],)
    param_names = ("dropout",)

    def setup(self, dropout: float) -> None:
        self.text = "".join(documents("english", 4_000_000))
        self.tokenizer = Tokenizer.train(self.text, vocab_size=8000, model="subword-nmt")

    def time_segment(self, dropout: float) -> None:
        self.tokenizer.segment(self.text, dropout=dropout, seed=0)
