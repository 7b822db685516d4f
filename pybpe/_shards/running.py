"""Does what a ledger says is left of a job: here, or on a cluster."""

from __future__ import annotations

from bisect import bisect_right
from contextlib import closing
from itertools import accumulate, takewhile
from typing import Any

from pybpe._corpus.documents import Corpus
from pybpe._corpus.sources import REQUEST_BYTES
from pybpe._shards.cutter import ShardCutter
from pybpe._shards.folder import VALIDATION
from pybpe._shards.ledger import Ledger
from pybpe._shards.manifest import Manifest, Shard
from pybpe._shards.pieces import AnyPiece
from pybpe._shards.task import Job, Report, SectionDone, Task, run_on_worker, run_task
from pybpe._support.progress import Bar

EVERY_LATER_SHARD = 2**63 - 1
BYTES_A_REPEATED_BYTE = 10  # on a cluster, so much of a remote corpus is read for each byte read twice


class Recorder:
    """Takes the reports of tasks. The held-out ids come from all over the corpus, so their shards
    are written here, and they must be reported in order from the corpus's start."""

    def __init__(self, job: Job, ledger: Ledger) -> None:
        self._ledger = ledger
        self._validation = validation = ledger.manifest.validation
        self.needs_validation = validation is not None and not validation.complete
        finished = {shard.number for shard in validation.shards} if validation else set()
        self._cutter = ShardCutter(
            job.output._replace(prefix=VALIDATION),
            position=0,
            wanted=lambda number: number not in finished,
            before_publishing=ledger.commit,
            on_shard=lambda shard: ledger.record_shard(shard, VALIDATION),
        )
        self.close = self._cutter.close

    def record(self, report: Report) -> None:
        if isinstance(report, AnyPiece):
            self._cutter.write(report)
        elif isinstance(report, Shard):
            self._ledger.record_shard(report)
        elif isinstance(report, SectionDone):
            self._ledger.record_section(*report)

    def end_validation(self) -> None:
        if self._validation and self.needs_validation:
            self._cutter.end_shard()
            self._validation.tokens = sum(shard.tokens for shard in self._validation.shards)
            self._validation.documents = sum(shard.documents for shard in self._validation.shards)
            self._validation.complete = True


def run_here(job: Job, sections: list[Corpus], ledger: Ledger, threads: int, progress: bool) -> None:
    """One task, from the first missing shard to the end."""
    shard = ledger.tokens_written() // job.output.shard_tokens
    positions = _positions(ledger.manifest)
    first = bisect_right(positions, shard * job.output.shard_tokens) - 1
    finished = frozenset(shard.number for shard in ledger.manifest.shards)
    with closing(Recorder(job, ledger)) as recorder:
        shards = range(shard, EVERY_LATER_SHARD)
        tasks = [
            Task(sections[first:], first, positions[first], shards, finished, True, recorder.needs_validation)
        ]
        done = _size(sections[:first]) or 0
        if first and recorder.needs_validation:
            tasks.insert(0, Task(sections[:first], 0, training=False, validation=True))
            done = 0
        with Bar("tokenizing", _size(sections), progress, done=done) as bar:

            def report(news: Report) -> None:
                if isinstance(news, int):
                    bar.advance(news)
                else:
                    recorder.record(news)

            for task in tasks:
                run_task(job, task, threads, report, ledger.commit)
        recorder.end_validation()


def run_on_cluster(job: Job, sections: list[Corpus], ledger: Ledger, client: Any, progress: bool) -> None:
    """Counts each section's tokens, which tells where each shard starts; then writes the shards."""
    from pybpe._corpus.cluster import map_on_cluster

    def run(label: str, tasks: list[Task], in_order: bool) -> None:
        with Bar(label, len(tasks), progress, unit="task") as bar:
            for _, reports in map_on_cluster(client, run_on_worker, job, tasks, in_order):
                for report in reports:
                    recorder.record(report)
                bar.advance(1)

    with closing(Recorder(job, ledger)) as recorder:
        counting = [
            Task([section], number, training=counts is None, validation=recorder.needs_validation)
            for number, (section, counts) in enumerate(zip(sections, ledger.manifest.sections, strict=True))
            if counts is None or recorder.needs_validation
        ]
        run("counting", counting, in_order=recorder.needs_validation)
        recorder.end_validation()
        if writing := _writing_tasks(job.output.shard_tokens, sections, ledger.manifest):
            ledger.commit()
            run("writing", writing, in_order=False)


def _positions(manifest: Manifest) -> list[int]:
    """Where each section starts, in tokens, as far as sections have been counted."""
    counted = takewhile(lambda counts: counts is not None, manifest.sections)
    return [0, *accumulate(counts.tokens for counts in counted if counts)]


def _writing_tasks(shard_tokens: int, sections: list[Corpus], manifest: Manifest) -> list[Task]:
    """Each task starts at a section in which a missing shard starts, and reads on until its shards are
    full. So the start of that section is read by two tasks, and remote sections are joined to spare that."""
    positions = _positions(manifest)
    documents = [counts.documents if counts else 0 for counts in manifest.sections]
    offsets = [0, *accumulate(section.size or 0 for section in sections)]
    finished = {shard.number for shard in manifest.shards}
    spans: list[tuple[int, range]] = []  # a task's first section, and its shards
    for number, section in enumerate(sections):
        start, stop = positions[number : number + 2]
        shards = range(-(-start // shard_tokens), -(-stop // shard_tokens))
        if finished.issuperset(shards):
            continue
        if spans and spans[-1][1].stop == shards.start and any(source.remote for source in section.sources):
            first, earlier = spans[-1]
            size = section.size or 0
            repeated = min(
                size * (shards.start * shard_tokens - start) // (stop - start) + REQUEST_BYTES, size
            )
            if offsets[number] - offsets[first] < BYTES_A_REPEATED_BYTE * repeated:
                spans[-1] = (first, range(earlier.start, shards.stop))
                continue
        spans.append((number, shards))
    tasks = []
    for first, shards in spans:
        # The last shard may wait for a document to end, which the next one's start shows.
        last = bisect_right(positions, shards.stop * shard_tokens)
        while last < len(sections) and not documents[last]:
            last += 1
        done = frozenset(finished.intersection(shards))
        tasks.append(Task(sections[first : last + 1], first, positions[first], shards, done))
    return tasks


def _size(sections: list[Corpus]) -> int | None:
    sizes = [section.size for section in sections]
    return None if None in sizes else sum(filter(None, sizes))
