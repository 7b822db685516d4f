"""The vocabulary report, and recording the trainer for the simulator."""

from __future__ import annotations

from pybpe import Tokenizer, analyze
from pybpe._explorer import simulator

from .data import documents, vocabulary

SAMPLE_BYTES = 4_000_000


class Analysis:
    params = ["english", "multilingual"]
    param_names = ("corpus",)

    def setup(self, corpus: str) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary("gpt2.json"))
        self.texts = documents(corpus, SAMPLE_BYTES)

    def time_measures(self, corpus: str) -> None:
        analyze(self.tokenizer, texts=self.texts)

    def time_sizes(self, corpus: str) -> None:
        analyze(texts=self.texts, sizes=[1000, 4000, 16_000])

    def time_simulator(self, corpus: str) -> None:
        simulator.record("\n".join(self.texts))
