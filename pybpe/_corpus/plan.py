"""Divides a corpus into sections that can be read on their own, here or on another machine."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import BinaryIO

from pybpe._corpus.batch import BATCH_BYTES, FindSeam
from pybpe._corpus.documents import Corpus
from pybpe._corpus.formats import TABLE_FORMATS
from pybpe._corpus.sources import Source
from pybpe._corpus.text import Separator, late_seam
from pybpe._support.urls import is_web

SECTION_COUNT = 64  # aimed at, within these sizes
MIN_SECTION_BYTES = 1 << 18
MAX_SECTION_BYTES = 1 << 28
WINDOW_BYTES = 1 << 14  # of text, searched for a seam
MAX_LINE_SEARCH = 16 * BATCH_BYTES


def plan_sections(corpus: Corpus, find_seam: FindSeam) -> list[Corpus]:
    """Groups small files and divides large ones. The number of threads or workers plays no part."""
    target = min(max((corpus.size or 0) // SECTION_COUNT, MIN_SECTION_BYTES), MAX_SECTION_BYTES)
    groups: list[list[Source]] = []
    room = 0
    for source in corpus.sources:
        for stretch in _stretches(corpus, source, target, find_seam):
            if (stretch.size or 0) > room or not groups:
                groups.append([])
                room = target
            groups[-1].append(stretch)
            room -= stretch.size or 0
    return [corpus.section(group) for group in groups]


def _stretches(corpus: Corpus, source: Source, target: int, find_seam: FindSeam) -> list[Source]:
    if source.size is None or source.size < 2 * target or source.codec:
        return [source]
    if source.format == "parquet":
        return list(_row_group_stretches(source, target))
    if is_web(source.path) or source.format in TABLE_FORMATS:  # a line end may lie in a quoted cell
        return [source]
    if source.format == "text" and corpus.skip_bad:
        return [source]  # a seam could lie in a line that is to be dropped
    cuts = [0]
    with source.open() as file:
        for offset in range(target, source.size - target + 1, target):
            if offset > cuts[-1]:
                file.seek(offset)
                step = _to_line_end(file) if source.format == "jsonl" else _to_seam(file, corpus, find_seam)
                if step and offset + step < source.size:
                    cuts.append(offset + step)
    stretches = [source.stretch(start, stop, stop - start) for start, stop in pairwise([*cuts, source.size])]
    for stretch in stretches[:-1]:
        stretch.ends_in_cut = source.format != "jsonl"
    return stretches


def _to_line_end(file: BinaryIO) -> int:
    line = file.readline(MAX_LINE_SEARCH)
    return len(line) if line.endswith(b"\n") else 0


def _to_seam(file: BinaryIO, corpus: Corpus, find_seam: FindSeam) -> int:
    """How far it is to a seam well inside a document, or 0 if there is none near."""
    window = file.read(WINDOW_BYTES)
    if corpus.separator is None:
        return late_seam(window, 0, find_seam)
    separator = Separator(corpus.separator)
    longest = max(separator.split(window), key=len)
    seam = late_seam(longest, separator.max_size, find_seam)
    return seam and window.index(longest) + seam


def _row_group_stretches(source: Source, target: int) -> Iterator[Source]:
    from pybpe._corpus.parquet import measure_file

    ends = list(accumulate(measure_file(source)[0]))
    start = offset = 0
    for stop, end in enumerate(ends[:-1], 1):
        if end - offset >= target:
            yield source.stretch(start, stop, end - offset)
            start, offset = stop, end
    yield source.stretch(start, len(ends), (source.size or 0) - offset)
