"""Normalizers and custom patterns, in front of a model that does next to nothing."""

import time
import timeit

from pybpe import Tokenizer
from pybpe.spec import Model, Spec, Split, Step, StepFlag, TokenFlag
from pybpe.spec._patterns import preset

from .data import documents, vocabulary
from .split_variants import VARIANTS

CORPORA = ["english", "code", "cjk", "multilingual"]
NEAREST_PRESETS = {
    "Kimi K2": "o200k",
    "minbpe's GPT-4": "cl100k",
    "nanochat": "cl100k",
    "llama.cpp's Llama 3": "llama3",
    "StarCoder": "gpt2",
    "Digits, then cl100k": "cl100k",
    "BLOOM": "gpt2",
    "Falcon": "gpt2",
    "DeepSeek-Coder": "gpt2",
}
CUSTOM_PATTERN = rb"(?i:'[st])| ?\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def word_counter(normalizers: list[Step], *splitters: Step) -> Tokenizer:
    spec = Spec(Model.WORD_LEVEL)
    spec.tokens, spec.token_flags = [b"?"], {0: TokenFlag.UNKNOWN}
    spec.normalizers, spec.splitters = normalizers, list(splitters)
    return Tokenizer(spec)


class Normalizers:
    params = (["bert-uncased.json", "modernbert.json", "xlmr.json", "t5.model"], CORPORA)
    param_names = ("vocabulary", "corpus")

    def setup(self, name: str, corpus: str) -> None:
        steps = Tokenizer.from_file(vocabulary(name)).spec().normalizers
        self.tokenizer = word_counter(steps, Step(Split.WHITESPACE))
        self.texts = documents(corpus, 2_000_000)

    def time_normalize(self, name: str, corpus: str) -> None:
        self.tokenizer.count_batch(self.texts, threads=1)


class CustomPattern:
    params = CORPORA
    param_names = ("corpus",)

    def setup(self, corpus: str) -> None:
        self.step = Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN, CUSTOM_PATTERN)
        self.tokenizer = word_counter([], self.step)
        self.texts = documents(corpus, 2_000_000)

    def time_compile(self, corpus: str) -> None:
        word_counter([], self.step)

    def time_split(self, corpus: str) -> None:
        self.tokenizer.count_batch(self.texts, threads=1)


class PatternVariants:
    params = (list(NEAREST_PRESETS), CORPORA)
    param_names = ("variant", "corpus")

    def setup(self, variant: str, corpus: str) -> None:
        self.variant = word_counter([], *VARIANTS[variant])
        self.preset = word_counter([], *preset(NEAREST_PRESETS[variant]))
        self.texts = documents(corpus, 2_000_000)

    def seconds_with(self, tokenizer: Tokenizer) -> float:
        timer = timeit.Timer(lambda: tokenizer.count_batch(self.texts, threads=1), timer=time.thread_time)
        return min(timer.repeat(repeat=5, number=1))

    def track_time_over_presets(self, variant: str, corpus: str) -> float:
        return self.seconds_with(self.variant) / self.seconds_with(self.preset)

    track_time_over_presets.unit = "times"
