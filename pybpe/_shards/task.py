"""The one task, the same here and on a cluster: encode some sections, and write some shards."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import starmap
from typing import NamedTuple

from pybpe._base import BaseTokenizer
from pybpe._corpus.batch import Batch
from pybpe._corpus.documents import Corpus
from pybpe._corpus.threads import map_lanes
from pybpe._shards.cutter import ShardCutter
from pybpe._shards.layouts import Packing
from pybpe._shards.manifest import Counts, Shard
from pybpe._shards.packing import pack_documents
from pybpe._shards.pieces import AnyPiece, Piece, Shelf
from pybpe._shards.validation import TRAINING_SIDE, VALIDATION_SIDE, with_sides
from pybpe._shards.writer import Output


class Job(NamedTuple):
    """What all tasks share."""

    tokenizer: BaseTokenizer
    add_special_tokens: bool
    packing: Packing
    validation: float | None
    output: Output


class Task(NamedTuple):
    """With no `shards`, it only counts. With some, it ends once they are written."""

    sections: list[Corpus]
    first_section: int  # in the whole plan
    position: int = 0  # of that section's first token, in the whole corpus
    shards: range = range(0)
    finished: frozenset[int] = frozenset()  # those of `shards` that are there already
    training: bool = True  # whether it encodes the documents for training
    validation: bool = False  # whether it reports the ids of the held-out ones


class SectionDone(NamedTuple):
    number: int
    counts: Counts
    left_out: dict[str, str]


# A piece holds held-out ids, and an int is stored bytes that were read.
Report = SectionDone | Shard | AnyPiece | int


class _Encoded(NamedTuple):
    training: AnyPiece | None
    validation: AnyPiece | None
    size: int


def run_task(
    job: Job, task: Task, threads: int, report: Callable[[Report], None], commit: Callable[[], None]
) -> None:
    """`commit` is called before any shard is published."""

    def read(number: int, planned: Corpus) -> Iterator[tuple[Batch, bytes | None] | SectionDone]:
        section = planned.section(planned.sources)  # a task may be run twice, and must count from 0
        yield from with_sides(section.batches_for(job.tokenizer), job.validation)
        yield SectionDone(number, Counts(skipped=section.skipped), section.skips.files)

    def encode(item: tuple[Batch, bytes | None] | SectionDone) -> _Encoded | SectionDone:
        return item if isinstance(item, SectionDone) else _encode(job, task, *item)

    def wanted(number: int) -> bool:
        return number in task.shards and number not in task.finished

    cutter = ShardCutter(job.output, task.position, wanted, commit, report, threads)
    lanes = starmap(read, enumerate(task.sections, task.first_section))
    results = map_lanes(encode, lanes, threads, _weigh, lambda: partial(_shelved, Shelf(job.output.folder)))
    tokens = documents = 0
    with closing(cutter), closing(results):
        for result in results:
            if isinstance(result, SectionDone):
                if task.training:
                    report(result._replace(counts=Counts(tokens, documents, result.counts.skipped)))
                tokens = documents = 0
                continue
            if result.validation:
                report(result.validation)
            if result.training:
                cutter.write(result.training)
                tokens += result.training.size // job.packing.width
                documents += result.training.documents
            report(result.size)
            if task.shards and cutter.number >= task.shards.stop:
                break
        else:
            cutter.end_shard()
        cutter.wait()


def _encode(job: Job, task: Task, batch: Batch, sides: bytes | None) -> _Encoded:
    if sides and not task.training:
        batch.texts = [text if side else b"" for text, side in zip(batch.texts, sides, strict=True)]
    rows = batch.encode(job.tokenizer, add_special_tokens=job.add_special_tokens)

    def pack(side: int) -> Piece:
        return Piece(*pack_documents(rows, batch.cuts, job.packing, sides, side))

    return _Encoded(
        pack(TRAINING_SIDE) if task.training else None,
        pack(VALIDATION_SIDE) if task.validation and sides and VALIDATION_SIDE in sides else None,
        batch.size,
    )


def _weigh(result: _Encoded | SectionDone) -> int:
    return sum(piece.memory for piece in result[:2] if piece) if isinstance(result, _Encoded) else 0


def _shelved(shelf: Shelf, result: _Encoded | SectionDone) -> _Encoded | SectionDone:
    if isinstance(result, SectionDone):
        return result
    training, validation = (piece and shelf.put(piece.load()) for piece in result[:2])
    return _Encoded(training, validation, result.size)


def run_on_worker(job: Job, task: Task) -> list[Report]:
    """The job is committed before a worker is given any shard."""
    reports: list[Report] = []
    run_task(job, task, 1, reports.append, commit=lambda: None)
    return [report for report in reports if not isinstance(report, int)]
