"""Training: the time of each phase, peak memory, and how well the result compresses held-out text."""

from __future__ import annotations

from pybpe import Tokenizer
from pybpe.training import Trainer

from .data import CORPORA, documents
from .worst_cases import unbroken_text

SAMPLE_BYTES = 4_000_000
VOCAB_SIZE = 16_000
RECIPES: dict[str, dict[str, str]] = {
    "bpe": {"model": "bpe"},
    "superbpe": {"model": "superbpe"},
    "char-bpe": {"model": "char-bpe"},
    "wordpiece": {"model": "wordpiece"},
    "wordpiece by likelihood": {"model": "wordpiece", "score": "likelihood"},
}


class Merging:
    params = (list(RECIPES), list(CORPORA))
    param_names = ("recipe", "corpus")

    def setup(self, recipe: str, corpus: str) -> None:
        self.texts = documents(corpus, SAMPLE_BYTES)
        self.held_out = self.texts[::10]
        del self.texts[::10]
        self.trainer = self.counted(recipe)

    def counted(self, recipe: str) -> Trainer:
        return Trainer(threads=None, progress=None, **RECIPES[recipe]).count(self.texts)

    def time_count(self, recipe: str, corpus: str) -> None:
        self.counted(recipe).word_counts()

    def time_learn(self, recipe: str, corpus: str) -> None:
        self.trainer.train(VOCAB_SIZE)

    def peakmem_learn(self, recipe: str, corpus: str) -> None:
        self.trainer.train(VOCAB_SIZE)

    def track_held_out_tokens(self, recipe: str, corpus: str) -> int:
        return sum(self.trainer.train(VOCAB_SIZE).count_batch(self.held_out, add_special_tokens=False))


class Mixtures:
    """All the corpora together, as the languages of one tokenizer."""

    def setup(self) -> None:
        self.languages = [documents(corpus, SAMPLE_BYTES) for corpus in CORPORA]

    def time_weighted(self) -> None:
        trainer = Trainer()
        for number, texts in enumerate(self.languages, 2):
            trainer.count(texts, weight=number**0.5)
        trainer.train(VOCAB_SIZE)

    def time_parity(self) -> None:
        ratios = [1] * len(self.languages)
        Tokenizer.train(self.languages, model="parity-bpe", ratios=ratios, vocab_size=VOCAB_SIZE)

    def time_count_within_a_bound(self) -> None:
        Trainer(counting_bytes=4_000_000).count(self.languages).word_counts()


class OneLine:
    """5 MB with nothing to split at."""

    params = ["dna", "base64", "cjk"]
    param_names = ("kind",)

    def setup(self, kind: str) -> None:
        self.line = unbroken_text(kind, 5_000_000)

    def time_train(self, kind: str) -> None:
        Tokenizer.train(self.line, vocab_size=32_000, split=None)
