"""Normalizers and custom patterns, in front of a model that does next to nothing."""

from pybpe import Tokenizer
from pybpe.spec import Model, Spec, Split, Step, StepFlag, TokenFlag

from .data import documents, vocabulary

CORPORA = ["english", "code", "cjk", "multilingual"]
CUSTOM_PATTERN = rb"(?i:'[st])| ?\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def word_counter(normalizers: list[Step], splitter: Step) -> Tokenizer:
    spec = Spec(Model.WORD_LEVEL)
    spec.tokens, spec.token_flags = [b"?"], {0: TokenFlag.UNKNOWN}
    spec.normalizers, spec.splitters = normalizers, [splitter]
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
