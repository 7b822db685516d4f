"""Divides a corpus into sections that can be read on their own, here or on another machine."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import BinaryIO

from pybpe._corpus.batch import FindSeam
from pybpe._corpus.documents import Corpus
from pybpe._corpus.formats import TABLE_FORMATS
from pybpe._corpus.sources import Source, map_sources
from pybpe._corpus.text import Separator, late_seam
from pybpe._support.files import naming
from pybpe._support.urls import is_web

SECTION_COUNT = 16  # aimed at, within these sizes
MIN_SECTION_BYTES = 1 << 18
MIN_REMOTE_SECTION_BYTES = 1 << 21  # each costs requests
MAX_SECTION_BYTES = 1 << 26
WINDOW_BYTES = 1 << 14  # of text, searched for a seam
# What the plan reads of a remote file, and each section of a Parquet footer, is downloaded twice.
BYTES_A_SEARCHED_BYTE = 16


def plan_sections(corpus: Corpus, find_seam: FindSeam | None) -> list[Corpus]:
    """Groups small files and divides large ones. The number of threads or workers plays no part.

    Without `find_seam`, each section starts with a document.
    """
    size = sum(source.size or 0 for source in corpus.sources)
    is_remote = any(source.remote for source in corpus.sources)
    smallest = MIN_REMOTE_SECTION_BYTES if is_remote else MIN_SECTION_BYTES
    target = min(max(size // SECTION_COUNT, smallest), MAX_SECTION_BYTES)

    def divide(source: Source) -> list[Source]:
        return _stretches(corpus, source, target, find_seam)

    groups: list[list[Source]] = []
    room = 0
    for stretches in map_sources(divide, corpus.sources):
        for stretch in stretches:
            if (stretch.size or 0) > room or not groups:
                groups.append([])
                room = target
            groups[-1].append(stretch)
            room -= stretch.size or 0
    return [corpus.section(group) for group in groups]


def _stretches(corpus: Corpus, source: Source, target: int, find_seam: FindSeam | None) -> list[Source]:
    if source.size is None or source.size < 2 * target or source.codec:
        return [source]
    if source.format == "parquet":
        return list(_row_group_stretches(source, target))
    if is_web(source.path) or source.format in TABLE_FORMATS:  # a line end may lie in a quoted cell
        return [source]
    if source.format != "jsonl" and find_seam is None:
        return [source]
    if source.format == "text" and corpus.skip_bad:
        return [source]  # a seam could lie in a line that is to be dropped
    cuts = [0]
    with source.open() as file, naming(source.name):
        for offset in range(target, source.size - target + 1, target):
            if offset > cuts[-1]:
                file.seek(offset)
                if find_seam and source.format != "jsonl":
                    step = _to_seam(file, corpus, find_seam)
                else:
                    step = _to_line_end(file, target // BYTES_A_SEARCHED_BYTE if source.remote else target)
                if step and offset + step < source.size:
                    cuts.append(offset + step)
    stretches = [source.stretch(start, stop, stop - start) for start, stop in pairwise([*cuts, source.size])]
    for stretch in stretches[:-1]:
        stretch.ends_in_cut = source.format != "jsonl"
    return stretches


def _to_line_end(file: BinaryIO, farthest: int) -> int:
    line = file.readline(farthest)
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

    sizes, footer = measure_file(source)
    target = max(target, BYTES_A_SEARCHED_BYTE * footer)
    ends = list(accumulate(sizes))
    start = offset = 0
    for stop, end in enumerate(ends[:-1], 1):
        if end - offset >= target:
            yield source.stretch(start, stop, end - offset)
            start, offset = stop, end
    yield source.stretch(start, len(ends), (source.size or 0) - offset)
