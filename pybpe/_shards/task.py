"""The one task, the same here and on a cluster: encode some sections, and write some shards."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from pybpe._base import BaseTokenizer
from pybpe._corpus.batch import Batch
from pybpe._corpus.documents import Corpus
from pybpe._corpus.threads import map_in_order
from pybpe._shards.folder import Folder
from pybpe._shards.layouts import Layout
from pybpe._shards.manifest import Counts, Shard
from pybpe._shards.packing import pack_documents
from pybpe._shards.writer import ShardCutter


class Job(NamedTuple):
    """What all tasks share."""

    tokenizer: BaseTokenizer
    eos_id: int
    add_special_tokens: bool
    layout: Layout
    shard_tokens: int
    folder: Folder


class Task(NamedTuple):
    """With no `shards`, it only counts. With some, it ends once they are written."""

    sections: list[Corpus]
    first_section: int  # in the whole plan
    position: int = 0  # of that section's first token, in the whole corpus
    shards: range = range(0)
    finished: frozenset[int] = frozenset()  # those of `shards` that are there already


class SectionDone(NamedTuple):
    number: int
    counts: Counts


Report = SectionDone | Shard | int  # the int is stored bytes that were read


class _Encoded(NamedTuple):
    ids: bytes
    starts: list[int]
    size: int


def run_task(job: Job, task: Task, threads: int, report: Callable[[Report], None]) -> None:
    def read() -> Iterator[Batch | SectionDone]:
        for number, section in enumerate(task.sections, task.first_section):
            fresh = section.section(section.sources)  # a task may be run twice, and must count from 0
            yield from fresh.batches_for(job.tokenizer)
            yield SectionDone(number, Counts(skipped=fresh.skipped))

    def encode(item: Batch | SectionDone) -> _Encoded | SectionDone:
        if isinstance(item, SectionDone):
            return item
        rows = item.encode(job.tokenizer, add_special_tokens=job.add_special_tokens)
        ids, starts = pack_documents(rows, item.cuts, job.eos_id, job.layout.eos_first, job.layout.width)
        return _Encoded(ids, starts, item.size)

    def wanted(number: int) -> bool:
        return number in task.shards and number not in task.finished

    cutter = ShardCutter(job.folder, job.layout, job.shard_tokens, task.position, wanted, report)
    tokens = documents = 0
    with closing(cutter), closing(map_in_order(encode, read(), threads)) as results:
        for result in results:
            if isinstance(result, SectionDone):
                report(SectionDone(result.number, Counts(tokens, documents, result.counts.skipped)))
                tokens = documents = 0
                continue
            cutter.write(result.ids, result.starts)
            tokens += len(result.ids) // job.layout.width
            documents += len(result.starts)
            report(result.size)
            if task.shards and cutter.number >= task.shards.stop:
                return
        cutter.finish()


def run_on_worker(job: Job, task: Task) -> list[SectionDone | Shard]:
    reports: list[Report] = []
    run_task(job, task, 1, reports.append)
    return [report for report in reports if not isinstance(report, int)]
