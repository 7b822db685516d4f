"""The first phase of training: weighted sources to word counts."""

from __future__ import annotations

from pybpe._base import BaseTokenizer
from pybpe._core import RawTrainer
from pybpe._corpus.documents import is_mapping
from pybpe._training.counting import count_corpus, count_mapping
from pybpe._training.counts import WordCounts
from pybpe._training.weights import checked_weight, finer_unit, weighted_corpora, whole_weight
from pybpe.errors import ArgumentError, ArgumentTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping
    from typing import Any

    from pybpe._corpus.documents import Corpus, Texts
    from pybpe._training.weights import WeightedFiles
    from pybpe.spec import Spec

    TrainingTexts = Texts | Mapping[str, int] | Corpus
    Report = Callable[[int, int | None], object]


class Sources:
    """What one call was given to count. Making it finds the files, and reads nothing."""

    def __init__(
        self,
        texts: TrainingTexts | None,
        files: WeightedFiles | None,
        reading: dict[str, Any],
        weight: float = 1,
    ) -> None:
        if texts is None and files is None:
            raise ArgumentError("there is nothing to train on: pass texts or files=")
        self.weight = checked_weight(weight, "weight")
        self.counts: Any = texts if is_mapping(texts) else None  # of texts, by how often each came
        if self.counts is not None:
            texts = () if files is None else None  # with no files, the options for files are refused
        corpora = weighted_corpora(texts, files, reading)
        self.corpora = {own * self.weight: corpus for own, corpus in corpora.items() if self.weight}

    @property
    def weights(self) -> list[float]:
        return [*self.corpora, *([self.weight] if self.counts and self.weight else [])]

    @property
    def size(self) -> int | None:
        sizes = [corpus.size for corpus in self.corpora.values()]
        return None if None in sizes else sum(filter(None, sizes))


class WordCounter:
    """The words that a pipeline has found. `raw` holds their counts, each multiplied by `unit`."""

    def __init__(self, pipeline: Spec, threads: int | None, counting_bytes: int) -> None:
        self._counting_bytes = counting_bytes
        self._pipeline = pipeline
        self.raw = RawTrainer(BaseTokenizer(pipeline), threads, counting_bytes)
        self.unit = 1
        self.skipped = 0  # lines and rows, under skip_bad
        self._other_dropped = 0.0  # what `raw.dropped / unit` lacks

    @property
    def dropped(self) -> float:
        """How often the words came that were dropped to stay within counting_bytes."""
        return self.raw.dropped / self.unit + self._other_dropped

    def count(self, sources: Sources, cluster: Any, report: Report | None) -> None:
        self.make_whole(sources.weights)
        if sources.counts:
            count_mapping(self.raw, sources.counts, whole_weight(sources.weight, self.unit))
        total, before = sources.size if report else None, 0

        def report_corpus(done: int) -> None:
            if report:
                report(before + done, total)

        for weight, corpus in sources.corpora.items():
            times = whole_weight(weight, self.unit)
            if cluster is None:
                count_corpus(self.raw, corpus, times, report and report_corpus)
            else:
                from pybpe._training.cluster import count_on_cluster

                self._other_dropped += weight * count_on_cluster(
                    self.raw, self._pipeline, self._counting_bytes, corpus, times, cluster, report_corpus
                )
            self.skipped += corpus.skipped
            before += (corpus.size or 0) if report else 0

    def settle(self) -> None:
        """Gives back the threads' caches, for a caller that has many counters."""
        self.raw.words()

    def word_counts(self) -> WordCounts:
        return WordCounts(*self.raw.words(), self.unit, self.dropped)

    def add(self, counts: WordCounts) -> None:
        if not isinstance(counts, WordCounts):
            raise ArgumentTypeError(f"add takes a trainer's word_counts(), not {type(counts).__name__}")
        self.make_whole([1 / counts.unit])
        times = whole_weight(1 / counts.unit, self.unit)
        self.raw.add_words(counts.spellings, counts.bounds, counts.counts, times)
        self._other_dropped += counts.dropped

    def make_whole(self, weights: Collection[float]) -> None:
        """Takes a unit that suits these weights too, and scales up what has been counted."""
        unit = finer_unit(self.unit, weights)
        if unit != self.unit:
            self.raw.add_words(*self.raw.words(), whole_weight(unit // self.unit - 1, 1))
            self._other_dropped += self.raw.dropped * (1 / self.unit - 1 / unit)
            self.unit = unit
