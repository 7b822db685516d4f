"""The two phases of training: count words, then learn from the counts."""

from __future__ import annotations

import sys
import warnings

from pybpe._base import BaseTokenizer
from pybpe._core import Compiled, RawMerger, RawTrainer
from pybpe._corpus.documents import Corpus, is_mapping
from pybpe._support.progress import Bar
from pybpe._training.counting import count_corpus, count_mapping
from pybpe._training.counts import WordCounts
from pybpe._training.recipes import Recipe
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.spec import MAX_TOKENS
from pybpe.spec._compiling import compile_spec, spec_of
from pybpe.spec._roles import assign_evident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from pybpe._corpus import documents

    TrainingTexts = documents.Texts | Mapping[str, int] | Corpus
    Progress = bool | Callable[[str, int, int | None], object] | None


class TrainingWarning(UserWarning):
    """Training ended well, but not as asked: the vocabulary is smaller, or input was skipped."""


class Learner:
    """Follows a recipe: counts any number of times, and then learns any number of sizes."""

    def __init__(self, recipe: Recipe, threads: int | None, progress: Progress) -> None:
        self.recipe = recipe
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise ArgumentTypeError(f"progress must be a bool or a function, not {type(progress).__name__}")
        self._progress = progress
        self.skipped = 0  # lines and rows, under skip_bad
        self._raw = RawTrainer(BaseTokenizer(self.recipe.spec), threads)

    def count(
        self,
        texts: TrainingTexts | None,
        files: documents.Files | None,
        cluster: Any,
        reading: dict[str, Any],
    ) -> None:
        """A mapping gives texts and how often each came."""
        if texts is None and files is None:
            raise ArgumentError("there is nothing to train on: pass texts or files=")
        rest: Any = texts
        if is_mapping(rest):
            count_mapping(self._raw, rest)
            rest = None
        corpus = rest if isinstance(rest, Corpus) else Corpus(rest, files, **reading)
        with Bar("counting", None, self._progress is True) as bar:
            report = self._reporter("counting", bar)
            if cluster is None:
                count_corpus(self._raw, corpus, report)
            else:
                from pybpe._training.cluster import count_on_cluster

                count_on_cluster(self._raw, self.recipe.spec, corpus, cluster, report)
        self.skipped += corpus.skipped

    def word_counts(self) -> WordCounts:
        return WordCounts(*self._raw.words())

    def add(self, counts: WordCounts) -> None:
        if not isinstance(counts, WordCounts):
            raise ArgumentTypeError(f"add takes a trainer's word_counts(), not {type(counts).__name__}")
        self._raw.add_words(counts.spellings, counts.bounds, counts.counts)

    def learn(self, vocab_size: int) -> Compiled:
        """Learns `vocab_size` ids, special tokens included, or warns that the corpus gave fewer."""
        with Bar("learning", None, self._progress is True, unit="") as bar:
            trained = self.finish(
                self._raw.train(self._reporter("learning", bar), **self._options(vocab_size))
            )
        size = BaseTokenizer(trained).vocab_size
        if size < vocab_size and "max_merges" not in self.recipe.learning:
            _warn(
                f"training stopped at {size:,} of the {vocab_size:,} ids asked for: "
                "the corpus has no more tokens to give"
            )
        return trained

    def merger(self, vocab_size: int | None) -> RawMerger:
        """The merges of `learn`, one at a time; by default, until no pair is left."""
        return RawMerger(self._raw, **self._options(MAX_TOKENS if vocab_size is None else vocab_size))

    def fit(
        self,
        texts: TrainingTexts | None,
        files: documents.Files | None,
        vocab_size: int,
        cluster: Any,
        reading: dict[str, Any],
    ) -> Compiled:
        """Both phases. A mistake in the options shows before the corpus is read."""
        self._raw.check(**self._options(vocab_size))
        self.count(texts, files, cluster, reading)
        if self.skipped:
            _warn(f"bad lines or rows skipped: {self.skipped:,}")
        return self.learn(vocab_size)

    def _reporter(self, phase: str, bar: Bar) -> Callable[[int, int | None], object] | None:
        if callable(progress := self._progress):
            return lambda done, total: progress(phase, done, total)
        return bar.report if progress else None

    def _options(self, vocab_size: int) -> dict[str, Any]:
        specials = [text.encode() for text in self.recipe.last_specials]
        return {"vocab_size": vocab_size, "special_tokens": specials, **self.recipe.learning}

    def finish(self, trained: Compiled) -> Compiled:
        if not (self.recipe.finish or self.recipe.last_specials):
            return trained
        spec = spec_of(trained)
        if self.recipe.finish:
            self.recipe.finish(spec)
        assign_evident(spec)
        return compile_spec(spec)


def _warn(message: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pybpe."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, TrainingWarning, stacklevel=level)
