"""The two phases of training: count words, then learn from the counts."""

from __future__ import annotations

from contextlib import contextmanager

from pybpe._base import BaseTokenizer
from pybpe._core import Compiled, RawMerger, whole_number
from pybpe._corpus.documents import refuse_unused_separator
from pybpe._support.progress import Bar
from pybpe._support.warning import warn_caller
from pybpe._training.counter import Sources, WordCounter
from pybpe._training.roles import assign_roles, prepare_for
from pybpe._training.specials import check_ids, place_specials
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.spec import MAX_TOKENS
from pybpe.spec._compiling import compile_spec, spec_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from pybpe._training.counter import Report, TrainingTexts
    from pybpe._training.counts import WordCounts
    from pybpe._training.recipes import Recipe
    from pybpe._training.weights import WeightedFiles

    Progress = bool | Callable[[str, int, int | None], object] | None


class TrainingWarning(UserWarning):
    """Training ended well, but not as asked: the vocabulary is smaller, or input was left out."""


class Learner:
    """Follows a recipe: counts any number of times, and then learns any number of sizes."""

    def __init__(self, recipe: Recipe, threads: int | None, progress: Progress) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise ArgumentTypeError(f"progress must be a bool or a function, not {type(progress).__name__}")
        self.recipe = recipe
        self._progress = progress
        self._base = BaseTokenizer(recipe.spec)
        self._counter = WordCounter(recipe.counting_spec(), threads, recipe.counting_bytes)

    @property
    def skipped(self) -> int:
        return self._counter.skipped

    def count(
        self,
        texts: TrainingTexts | None,
        files: WeightedFiles | None,
        cluster: Any,
        reading: dict[str, Any],
        weight: float = 1,
    ) -> None:
        sources = Sources(texts, files, reading, weight)
        refuse_unused_separator(*sources.corpora.values())
        with self._phase("counting") as report:
            self._counter.count(sources, cluster, report)

    def word_counts(self) -> WordCounts:
        return self._counter.word_counts()

    def add(self, counts: WordCounts) -> None:
        self._counter.add(counts)

    def learn(self, vocab_size: int | None) -> Compiled:
        """Learns `vocab_size` ids, special tokens included, or warns that the corpus gave fewer."""
        with self._phase("learning", unit="") as report:
            trained = self._train(report, self._options(vocab_size))
        self._warn_of_dropped_words()
        size = BaseTokenizer(trained).vocab_size
        if vocab_size is not None and size < vocab_size and "max_merges" not in self.recipe.learning:
            _warn(
                f"training stopped at {size:,} of the {vocab_size:,} ids asked for: "
                "the corpus has no more tokens to give"
            )
        return self.finish(trained)

    def merger(self, vocab_size: int | None) -> RawMerger:
        """The merges of `learn`, one at a time; by default, until no pair is left."""
        merger = RawMerger(
            self._counter.raw, **self._options(MAX_TOKENS if vocab_size is None else vocab_size)
        )
        self._warn_of_skipped_records()
        self._warn_of_dropped_words()
        return merger

    def fit(
        self,
        texts: TrainingTexts | None,
        files: WeightedFiles | None,
        vocab_size: int | None,
        cluster: Any,
        reading: dict[str, Any],
    ) -> Compiled:
        """Both phases. A mistake in the options shows before the corpus is read."""
        self._counter.raw.check(**self._options(vocab_size))
        self.count(texts, files, cluster, reading)
        self._warn_of_skipped_records()
        return self.learn(vocab_size)

    def finish(self, trained: Compiled) -> Compiled:
        """Gives the special tokens their ids and their roles."""
        recipe = self.recipe
        if not (recipe.finish or recipe.specials or recipe.objective):
            return trained
        spec = spec_of(trained)
        if recipe.finish:
            recipe.finish(spec)
        place_specials(spec, recipe.special_ids)
        assign_roles(spec, recipe.specials)
        if recipe.objective:
            prepare_for(recipe.objective, spec)
        return compile_spec(spec)

    def _train(self, report: Report | None, options: dict[str, Any]) -> Compiled:
        return self._counter.raw.train(report, **options)

    @property
    def dropped(self) -> float:
        return self._counter.dropped

    def _warn_of_skipped_records(self) -> None:
        if self.skipped:
            _warn(f"bad lines or rows skipped: {self.skipped:,}")

    def _warn_of_dropped_words(self) -> None:
        if self.dropped:
            _warn(
                f"the distinct words needed more than counting_bytes={self.recipe.counting_bytes:,}, "
                f"so the rarest were dropped; together they came {self.dropped:,.0f} times"
            )

    @contextmanager
    def _phase(self, phase: str, unit: str = "B") -> Iterator[Report | None]:
        with Bar(phase, None, self._progress is True, unit=unit) as bar:
            if callable(progress := self._progress):
                yield lambda done, total: progress(phase, done, total)
            else:
                yield bar.report if progress else None

    def _options(self, vocab_size: int | None) -> dict[str, Any]:
        """The keywords of `RawTrainer.train`."""
        recipe = self.recipe
        if vocab_size is None and "max_merges" not in recipe.learning:
            raise ArgumentError("say how much to learn: pass vocab_size= or, for BPE, max_merges=")
        size = MAX_TOKENS if vocab_size is None else whole_number(vocab_size, "vocab_size", 1)
        check_ids(recipe.special_ids, size)
        options = {**recipe.learning, "base": self._base, "vocab_size": size}
        options["special_tokens"] = [text.encode() for text in recipe.last_specials]
        if "min_frequency" in options:
            least = whole_number(options["min_frequency"], "min_frequency", 0)
            options["min_frequency"] = least * self._counter.unit
        return options


def _warn(message: str) -> None:
    warn_caller(message, TrainingWarning)
