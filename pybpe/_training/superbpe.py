"""SuperBPE (Liu et al., 2025): BPE whose first merges stay within words, and whose later ones join them.

The corpus is read once, and counted as phrases. The words of the first stage are counted from those.
"""

from __future__ import annotations

from pybpe._base import BaseTokenizer
from pybpe._core import RawTrainer, whole_number
from pybpe._training.learner import Learner
from pybpe.errors import ArgumentError, UnsupportedError
from pybpe.spec import Spec, SpecFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe._core import Compiled, RawMerger
    from pybpe._training.counter import Report

WITHIN_WORDS = 0.75  # the default share of the merges
MOST_WORDS = 4  # in a token, as in the paper; longer ones mostly memorize a corpus's boilerplate


class SuperLearner(Learner):
    def merger(self, vocab_size: int | None) -> RawMerger:
        raise UnsupportedError('the model "superbpe" cannot be traced')

    def _options(self, vocab_size: int | None) -> dict[str, Any]:
        options = super()._options(vocab_size)
        if "max_merges" in options:
            merges = whole_number(options.pop("max_merges"), "max_merges", 1)
            size = self._first_merge + merges + len(self.recipe.last_specials)
            options["vocab_size"] = min(options["vocab_size"], size)
        self._transition(options["vocab_size"])
        return options

    @property
    def _first_merge(self) -> int:
        return len(self.recipe.spec.tokens) + 256

    def _transition(self, vocab_size: int) -> int:
        """The size of the vocabulary after the first stage."""
        first, end = self._first_merge, vocab_size - len(self.recipe.last_specials)
        if (given := self.recipe.own.get("transition")) is None:
            return first + int(WITHIN_WORDS * (end - first))
        if not first <= whole_number(given, "transition", 0) <= end:
            raise ArgumentError(f"transition is {given:,}, but the merges run from {first:,} to {end:,} ids")
        return int(given)

    def _train(self, report: Report | None, options: dict[str, Any]) -> Compiled:
        phrases, size = self._counter.raw, options["vocab_size"]
        phrases.check(**options)
        specials, own_filter = set(options["special_tokens"]), options.get("token_filter")

        def allows(token: bytes) -> bool:
            if token in specials or len(token.split()) > MOST_WORDS:
                return False
            return own_filter is None or own_filter(token)

        def report_of_all(done: int, _total: int) -> None:
            if report:
                report(done, size)

        options = options | {"token_filter": allows}
        first_stage = options | {"vocab_size": self._transition(size), "special_tokens": []}
        within_words = self._words().train(report and report_of_all, **first_stage)
        return phrases.train(report, **options | {"base": BaseTokenizer(within_words)})

    def _words(self) -> RawTrainer:
        pipeline = Spec(flags=SpecFlag.BYTE_LEVEL)  # the phrases are normalized already
        pipeline.splitters = self.recipe.own["word_splitters"]
        words = RawTrainer(BaseTokenizer(pipeline), self._counter.raw.threads)
        words.count_words_of(self._counter.raw)
        return words
