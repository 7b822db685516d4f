"""Encoding and decoding real text, on cold and warm caches."""

from __future__ import annotations

from pybpe import Tokenizer

from .data import CORPORA, documents, vocabulary

VOCABULARIES = ["gpt2.json", "o200k_base.tiktoken", "mistral-v1.model", "bert-uncased.json", "xlmr.json"]
SAMPLE_BYTES = 4_000_000


class Cold:
    """Each sample gets a new tokenizer, so every word is new once."""

    params = (VOCABULARIES, list(CORPORA))
    param_names = ("vocabulary", "corpus")
    number, repeat, warmup_time = 1, 5, 0

    def setup(self, name: str, corpus: str) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary(name))
        self.texts = documents(corpus, SAMPLE_BYTES)

    def time_encode_batch(self, name: str, corpus: str) -> None:
        self.tokenizer.encode_batch(self.texts, threads=1)


class Warm:
    params = VOCABULARIES
    param_names = ("vocabulary",)

    def setup(self, name: str) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary(name))
        self.texts = documents("english", SAMPLE_BYTES)
        self.lines = "\n".join(self.texts).splitlines()[:20_000]
        self.rows = list(self.tokenizer.encode_batch(self.texts, threads=1))

    def time_encode_batch(self, name: str) -> None:
        self.tokenizer.encode_batch(self.texts, threads=1)

    def time_offsets(self, name: str) -> None:
        self.tokenizer.encode_batch(self.texts, offsets=True, threads=1)

    def time_one_line_a_call(self, name: str) -> None:
        list(map(self.tokenizer.encode, self.lines))

    def time_decode(self, name: str) -> None:
        list(map(self.tokenizer.decode, self.rows))

    def peakmem_encode_batch(self, name: str) -> None:
        self.tokenizer.encode_batch(self.texts)


class Scaling:
    """One text, at ten times the size and on twice the threads."""

    params = ([4, 40], [1, 2])
    param_names = ("megabytes", "threads")

    def setup(self, megabytes: int, threads: int) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary("cl100k_base.tiktoken"))
        self.text = "\n".join(documents("code", SAMPLE_BYTES)) * (megabytes // 4)

    def time_encode(self, megabytes: int, threads: int) -> None:
        self.tokenizer.encode(self.text, threads=threads)

    def peakmem_encode(self, megabytes: int, threads: int) -> None:
        self.tokenizer.encode(self.text, threads=threads)
