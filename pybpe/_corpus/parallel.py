"""Works on the batches of a corpus on many threads, which read its sections side by side."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

from pybpe._base import BaseTokenizer
from pybpe._corpus.batch import Batch, FindSeam
from pybpe._corpus.documents import Corpus
from pybpe._corpus.plan import plan_sections
from pybpe._corpus.threads import map_lanes

Result = TypeVar("Result")


def map_batches(
    work: Callable[[Batch], Result],
    corpus: Corpus,
    cutter: BaseTokenizer | FindSeam,
    threads: int,
    weigh: Callable[[Result], int],
) -> Generator[Result, None, None]:
    """`work` on each batch of a corpus of files, in order. `weigh` gives the memory that a result holds.

    `cutter` is the tokenizer that `work` encodes with, or else says where a long document may be cut.
    """
    numbers = {source.location: number for number, source in enumerate(corpus.sources)}

    def read(section: Corpus) -> Iterator[Batch]:
        for batch in (
            section.batches_for(cutter) if isinstance(cutter, BaseTokenizer) else section.batches(cutter)
        ):
            batch.ends_of_sources = [
                (numbers[section.sources[index].location], stop) for index, stop in batch.ends_of_sources
            ]
            yield batch

    sections = plan_sections(
        corpus, cutter._compiled.find_seam if isinstance(cutter, BaseTokenizer) else cutter
    )
    yield from map_lanes(work, map(read, sections), threads, weigh)
    for section in sections:
        corpus.skips.add(section.skips)
    corpus.finish()
