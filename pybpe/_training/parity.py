"""Parity-aware BPE (Foroutan et al., 2025): each language is counted by itself."""

from __future__ import annotations

from math import inf

from pybpe._core import whole_number
from pybpe._corpus.documents import is_mapping, refuse_unused_separator, share_field
from pybpe._training.counter import Sources, WordCounter
from pybpe._training.learner import Learner
from pybpe.errors import ArgumentError, ArgumentTypeError, LimitError, UnsupportedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe._core import Compiled, RawMerger
    from pybpe._training.counter import Report
    from pybpe._training.counts import WordCounts
    from pybpe._training.learner import Progress
    from pybpe._training.recipes import Recipe

MOST_LANGUAGES = 2000


class ParityLearner(Learner):
    def __init__(self, recipe: Recipe, threads: int | None, progress: Progress) -> None:
        super().__init__(recipe, threads, progress)
        own = recipe.own
        self._texts: list[WordCounter] = []  # by language
        self._devs: list[WordCounter] = []
        self._has_dev = "dev_texts" in own or "dev_files" in own
        self._ratios = [_positive(ratio, "a ratio") for ratio in _listed(own.get("ratios", ()), "ratios")]
        if self._has_dev and "ratios" in own:
            raise ArgumentError(
                "give either dev texts or ratios to say which language is worst off, not both"
            )
        if "window_alpha" in own and "window" not in own:
            raise ArgumentError("window_alpha= applies only with window=")
        self._turns = {
            "global_merges": whole_number(own.get("global_merges", 0), "global_merges", 0),
            "window": whole_number(own["window"], "window", 1) if "window" in own else None,
            "window_alpha": _positive(own.get("window_alpha", 2), "window_alpha"),
        }

    @property
    def skipped(self) -> int:
        return sum(counter.skipped for counter in self._texts + self._devs)

    @property
    def dropped(self) -> float:
        return sum(counter.dropped for counter in self._texts + self._devs)

    def count(self, texts: Any, files: Any, cluster: Any, reading: dict[str, Any], weight: float = 1) -> None:
        has_dev_files = not self._texts and "dev_files" in self.recipe.own  # the first call reads them
        languages = _by_language(texts, files, {} if files is None and has_dev_files else reading, weight)
        devs = [] if self._texts else self._find_devs(len(languages), reading if has_dev_files else {})
        corpora = [corpus for sources in languages + devs for corpus in sources.corpora.values()]
        share_field(*corpora)
        refuse_unused_separator(*corpora)
        if not self._texts:
            self._start(len(languages), len(devs))
        if len(languages) != len(self._texts):
            raise ArgumentError(
                f"there are {len(languages)} languages now, but {len(self._texts)} were counted"
            )
        weights = [weight for sources in languages + devs for weight in sources.weights]
        for counter in (self._counter, *self._texts, *self._devs):
            counter.make_whole(weights)  # so that all have one unit
        for counter, sources in zip(self._devs, devs, strict=False):
            counter.count(sources, None, None)
            counter.settle()
        with self._phase("counting") as report:
            sizes = [sources.size if report else 0 for sources in languages]
            total = None if None in sizes else sum(filter(None, sizes))
            before = 0

            def report_language(done: int, _total: int | None) -> None:
                if report:
                    report(before + done, total)

            for counter, sources, size in zip(self._texts, languages, sizes, strict=True):
                counter.count(sources, cluster, report and report_language)
                counter.settle()
                before += size or 0

    def _find_devs(self, count: int, reading: dict[str, Any]) -> list[Sources]:
        own = self.recipe.own
        devs = _by_language(own.get("dev_texts"), own.get("dev_files"), reading) if self._has_dev else []
        if self._has_dev and len(devs) != count:
            raise ArgumentError(f"there are {count} languages, but {len(devs)} dev texts")
        return devs

    def _start(self, count: int, dev_count: int) -> None:
        """Makes the counters."""
        if "ratios" in self.recipe.own and len(self._ratios) != count:
            raise ArgumentError(f"there are {count} languages, but {len(self._ratios)} ratios")
        share = max(self.recipe.counting_bytes // count, 1)
        self._texts = [self._new_counter(share) for _ in range(count)]
        self._devs = [self._new_counter(share) for _ in range(dev_count)]

    def _new_counter(self, counting_bytes: int) -> WordCounter:
        return WordCounter(self.recipe.counting_spec(), self._counter.raw.threads, counting_bytes)

    def _train(self, report: Report | None, options: dict[str, Any]) -> Compiled:
        if not self._texts:
            raise ArgumentError("the corpus is empty: nothing has been counted")
        whole = self._new_counter(self.recipe.counting_bytes).raw
        for counter in self._texts:
            whole.add_words(*counter.raw.words())
        languages = [
            (
                text.raw,
                self._devs[index].raw if self._devs else None,
                self._ratios[index] if self._ratios else 0,
            )
            for index, text in enumerate(self._texts)
        ]
        return whole.train(report, languages=languages, **self._turns, **options)

    def word_counts(self) -> WordCounts:
        raise UnsupportedError('the model "parity-bpe" has counts for each language, which cannot be moved')

    def add(self, counts: WordCounts) -> None:
        self.word_counts()

    def merger(self, vocab_size: int | None) -> RawMerger:
        raise UnsupportedError('the model "parity-bpe" cannot be traced')


def _by_language(texts: Any, files: Any, reading: dict[str, Any], weight: float = 1) -> list[Sources]:
    if (texts is None) == (files is None):
        raise ArgumentError(
            '"parity-bpe" takes either texts or files, as a list with an entry for each language'
        )
    if files is None:
        entries = _listed(texts, "texts")
        if any(isinstance(entry, (str, bytes)) for entry in entries):
            raise ArgumentTypeError('"parity-bpe" takes a list of documents for each language, not a string')
    else:
        entries = [dict([item]) for item in files.items()] if is_mapping(files) else _listed(files, "files")
    if len(entries) < 2:
        raise ArgumentError('"parity-bpe" needs two or more languages; each entry of the list is one')
    if len(entries) > MOST_LANGUAGES:
        raise LimitError(f"there are {len(entries):,} languages, and the limit is {MOST_LANGUAGES:,}")
    if files is None:
        return [Sources(entry, None, reading, weight) for entry in entries]
    return [Sources(None, entry, reading, weight) for entry in entries]


def _listed(given: Any, name: str) -> list[Any]:
    if not (isinstance(given, (list, tuple)) or hasattr(given, "tolist")):
        raise ArgumentTypeError(
            f"{name} must be a list with an entry for each language, not {type(given).__name__}"
        )
    return list(given)


def _positive(number: Any, name: str) -> float:
    if isinstance(number, (bool, str, bytes)) or not hasattr(number, "__float__") or not 0 < number < inf:
        raise ArgumentError(f"{name} must be a number above 0, not {number!r:.60}")
    return float(number)
