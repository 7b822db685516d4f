"""What applications do around encoding: budgets, prompts, model inputs, lists and streams."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor

from pybpe import Tokenizer, Trusted

from .data import documents, vocabulary


def sample_lines() -> list[str]:
    return list(filter(None, "\n".join(documents("english", 1_000_000)).splitlines()))


class Budgets:
    params = (["gpt2.json", "bert-uncased.json"], ["english", "cjk"])
    param_names = ("vocabulary", "corpus")

    def setup(self, name: str, corpus: str) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary(name))
        self.text = "\n\n".join(documents(corpus, 1_000_000))

    def time_chunk(self, name: str, corpus: str) -> None:
        self.tokenizer.chunk(self.text, 256)

    def time_truncate(self, name: str, corpus: str) -> None:
        self.tokenizer.truncate(self.text, 512)


class ModelInputs:
    def setup(self) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary("bert-uncased.json"))
        self.lines = sample_lines()
        self.words = " ".join(self.lines).split()

    def time_padded_pairs(self) -> None:
        for start in range(0, len(self.lines), 256):
            lines = self.lines[start : start + 256]
            self.tokenizer.encode_batch(lines, lines[::-1], max_length=128).padded()

    def time_encode_words(self) -> None:
        self.tokenizer.encode_words(self.words)


class Serving:
    def setup(self) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary("smollm2.json"))
        self.lines = sample_lines()
        self.batch = self.tokenizer.encode_batch(self.lines)
        self.ids = self.batch.ids.tolist()

    def time_encode_parts(self) -> None:
        self.tokenizer.encode_parts([Trusted("<|im_start|>user\n"), self.lines[0], Trusted("<|im_end|>")])

    def time_tokens_with_prefix(self) -> None:
        self.tokenizer.tokens_with_prefix(" inter")

    def time_as_tiktoken(self) -> None:
        list(map(self.tokenizer.as_tiktoken().encode, self.lines))

    def time_count(self) -> None:
        list(map(self.tokenizer.count, self.lines))

    def time_small_batches(self) -> None:
        for start in range(0, len(self.lines), 8):
            self.tokenizer.encode_batch(self.lines[start : start + 8])

    def time_tolist(self) -> None:
        self.batch.tolist()

    def time_decode_batch(self) -> None:
        self.tokenizer.decode_batch(self.batch)

    def time_decode_stream(self) -> None:
        list(map(self.tokenizer.decode_stream().step, self.ids))


class SharedByThreads:
    params = (1, 2)
    param_names = ("python_threads",)

    def setup(self, count: int) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary("gpt2.json"))
        self.texts = documents("english", 4_000_000)

    def time_encode(self, count: int) -> None:
        def encode_all(texts: list[str]) -> int:
            return sum(len(self.tokenizer.encode(text, threads=1)) for text in texts)

        with ThreadPoolExecutor(count) as pool:
            list(pool.map(encode_all, [self.texts * (4 // count)] * count))


class HugeText:
    """One text of over 4 GiB. It needs that much memory, so it runs only if PYBPE_HUGE is set."""

    number, repeat, warmup_time, timeout = 1, 1, 0, 600
    PHRASE, REPEATS = b" one two three four five", 180_000_000

    def setup(self) -> None:
        if not os.environ.get("PYBPE_HUGE"):
            raise NotImplementedError
        self.tokenizer = Tokenizer.from_file(vocabulary("gpt2.json"))
        self.text = self.PHRASE * self.REPEATS

    def time_count(self) -> None:
        assert self.tokenizer.count(self.text) == 5 * self.REPEATS
