"""The two phases of training: count words, then learn from the counts."""

from __future__ import annotations

import sys
import warnings

from pybpe._core import RawMerger, RawTrainer, Tokenizer
from pybpe.corpus.documents import Corpus, is_mapping
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.formats.roles import assign_evident
from pybpe.progress import Bar
from pybpe.spec import MAX_TOKENS
from pybpe.training.counting import count_corpus, count_mapping
from pybpe.training.counts import WordCounts
from pybpe.training.recipes import Recipe, recipe_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from pybpe.corpus import documents
    from pybpe.training.tracing import Trace

    Texts = documents.Texts | Mapping[str, int] | Corpus
    Progress = bool | Callable[[str, int, int | None], object] | None


class TrainingWarning(UserWarning):
    """Training ended well, but not as asked: the vocabulary is smaller, or input was skipped."""


class Trainer:
    """Takes the options of `train`, less the corpus and the size.

    Count any number of times, or `add` the `word_counts` of trainers that have the same options,
    and then `train` for any number of sizes.
    """

    def __init__(
        self,
        model: str | Recipe = "bpe",
        *,
        threads: int | None = None,
        progress: Progress = None,
        **options: Any,
    ) -> None:
        self._recipe = model if isinstance(model, Recipe) else recipe_for(model, options)
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise ArgumentTypeError(f"progress must be a bool or a function, not {type(progress).__name__}")
        self._progress = progress
        self.skipped = 0  # lines and rows, under skip_bad
        self._raw = RawTrainer(Tokenizer(self._recipe.spec), threads)

    @classmethod
    def like(
        cls, tokenizer: Tokenizer, *, threads: int | None = None, progress: Progress = None, **options: Any
    ) -> Trainer:
        """A trainer of a new vocabulary for the pipeline, added tokens and template of `tokenizer`."""
        from pybpe.training.borrowed import recipe_like

        return cls(recipe_like(tokenizer, options), threads=threads, progress=progress)

    @classmethod
    def continuing(
        cls, tokenizer: Tokenizer, *, threads: int | None = None, progress: Progress = None, **options: Any
    ) -> Trainer:
        """A trainer that goes on from a BPE vocabulary, and keeps all its ids."""
        from pybpe.training.borrowed import recipe_continuing

        return cls(recipe_continuing(tokenizer, options), threads=threads, progress=progress)

    def count(
        self,
        texts: Texts | None = None,
        *,
        files: documents.Files | None = None,
        cluster: Any = None,
        **reading: Any,
    ) -> Trainer:
        """Counts more words, and returns the trainer. A mapping gives texts and how often each came."""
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
                from pybpe.training.cluster import count_on_cluster

                count_on_cluster(self._raw, self._recipe.spec, corpus, cluster, report)
        self.skipped += corpus.skipped
        return self

    def word_counts(self) -> WordCounts:
        return WordCounts(*self._raw.words())

    def add(self, counts: WordCounts) -> Trainer:
        """Adds what another trainer counted, and returns this one."""
        if not isinstance(counts, WordCounts):
            raise ArgumentTypeError(f"add takes a trainer's word_counts(), not {type(counts).__name__}")
        self._raw.add_words(counts.spellings, counts.bounds, counts.counts)
        return self

    def train(self, vocab_size: int) -> Tokenizer:
        """Learns `vocab_size` ids, special tokens included, or warns that the corpus gave fewer."""
        with Bar("learning", None, self._progress is True, unit="") as bar:
            trained = self._finish(
                self._raw.train(self._reporter("learning", bar), **self._options(vocab_size))
            )
        if trained.vocab_size < vocab_size and "max_merges" not in self._recipe.learning:
            _warn(
                f"training stopped at {trained.vocab_size:,} of the {vocab_size:,} ids asked for: "
                "the corpus has no more tokens to give"
            )
        return trained

    def trace(self, vocab_size: int | None = None) -> Trace:
        """The merges of `train`, one at a time; by default, until no pair is left."""
        from pybpe.training.tracing import Trace

        merger = RawMerger(self._raw, **self._options(MAX_TOKENS if vocab_size is None else vocab_size))
        return Trace(merger, self.word_counts(), self._recipe.spec, self._finish)

    def fit(
        self, texts: Texts | None, files: documents.Files | None, vocab_size: int, reading: dict[str, Any]
    ) -> Tokenizer:
        """Both phases. A mistake in the options shows before the corpus is read."""
        self._raw.check(**self._options(vocab_size))
        self.count(texts, files=files, **reading)
        if self.skipped:
            _warn(f"bad lines or rows skipped: {self.skipped:,}")
        return self.train(vocab_size)

    def _reporter(self, phase: str, bar: Bar) -> Callable[[int, int | None], object] | None:
        if callable(progress := self._progress):
            return lambda done, total: progress(phase, done, total)
        return bar.report if progress else None

    def _options(self, vocab_size: int) -> dict[str, Any]:
        specials = [text.encode() for text in self._recipe.last_specials]
        return {"vocab_size": vocab_size, "special_tokens": specials, **self._recipe.learning}

    def _finish(self, trained: Tokenizer) -> Tokenizer:
        if not (self._recipe.finish or self._recipe.last_specials):
            return trained
        spec = trained.spec()
        if self._recipe.finish:
            self._recipe.finish(spec)
        assign_evident(spec)
        return Tokenizer(spec)


def _warn(message: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pybpe."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, TrainingWarning, stacklevel=level)
