"""Feeds a corpus to the C trainer fast enough to keep its threads busy."""

from __future__ import annotations

from itertools import islice

from pybpe.errors import ArgumentError, ArgumentTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Mapping
    from typing import Any

    from pybpe._core import RawTrainer
    from pybpe._corpus.documents import Batch, Corpus

THREADS_A_BATCH = 4  # more would spend longer starting than counting
READ_AHEAD_BYTES = 64 << 20  # a smaller corpus is read before the threads' modules are imported


def count_corpus(
    raw: RawTrainer, corpus: Corpus, times: int, report: Callable[[int], object] | None = None
) -> None:
    """Counts each word so many `times`, and reports how much of the corpus's size is done."""
    before = size = 0

    def report_group(done: int, length: int) -> None:
        if report:
            report(before + (size * done // length if length else size))

    batches = _batches(raw, corpus)
    try:
        while group := list(islice(batches, max(raw.threads // THREADS_A_BATCH, 1))):
            texts: list[str | bytes] = []
            cuts = []
            for batch in group:
                cuts.append((len(texts), len(batch.texts), batch.cuts))
                texts += batch.texts
            size = sum(batch.size for batch in group)
            raw.count(texts, cuts, None if times == 1 else [times] * len(texts), report and report_group)
            before += size
    finally:
        batches.close()


def _batches(raw: RawTrainer, corpus: Corpus) -> Generator[Batch, None, None]:
    """Large files are read ahead. The caller's own iterables stay on the caller's thread."""
    if raw.threads > 1 and corpus.texts is None and (corpus.size or 0) > READ_AHEAD_BYTES:
        from pybpe._corpus.parallel import map_batches

        readers = max(raw.threads // THREADS_A_BATCH, 2)
        yield from map_batches(
            lambda batch: batch, corpus, raw.find_seam, readers, lambda batch: batch.text_size
        )
    else:
        yield from corpus.batches(raw.find_seam)


def count_mapping(raw: RawTrainer, counts: Mapping[Any, Any], times: int) -> None:
    for word, count in counts.items():
        if not isinstance(word, (str, bytes)) or not hasattr(count, "__index__"):
            raise ArgumentTypeError(
                f"a mapping must go from words to whole counts, not from {word!r:.60} to {count!r:.60}"
            )
        if not 0 <= count < 2**63:
            raise ArgumentError(f"the count of {word!r:.60} is {count}, but must be from 0 to 2**63 - 1")
    raw.count(list(counts), repeats=[min(int(count) * times, 2**64 - 1) for count in counts.values()])
