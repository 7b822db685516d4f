"""An analysis as tables, for a terminal or a page."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from pybpe._analysis import wording
from pybpe._analysis.wording import decimal, millions, percent
from pybpe._support.printable import printable

if TYPE_CHECKING:
    from pybpe._analysis.findings import Findings
    from pybpe._analysis.measures import Measure, Overlap

NOTE_COLUMNS = 100


class Table(NamedTuple):
    title: str
    name_columns: int  # these come first and line up on the left; figures line up on the right
    rows: list[list[str]]  # the first holds the headings
    notes: list[str]
    marked_rows: Sequence[int] = ()  # those that a page draws in the colour of a warning

    def as_text(self) -> str:
        widths = [max(map(_width, column)) for column in zip(*self.rows, strict=True)]
        lines = [self.title]
        for row in [self.rows[0], ["─" * width for width in widths], *self.rows[1:]]:
            cells = []
            for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
                padding = " " * (width - _width(cell))
                cells.append(cell + padding if column < self.name_columns else padding + cell)
            lines.append("  ".join(cells))
        return "\n".join(lines + [line for note in self.notes for line in wrap(note, NOTE_COLUMNS)])

    def as_html(self) -> str:
        lines = []
        for number, row in enumerate(self.rows):
            tag = "td" if number else "th"
            sides = ("left" if column < self.name_columns else "right" for column in range(len(row)))
            cells = (
                f'<{tag} style="text-align: {side}"><bdi>{escape(cell)}</bdi></{tag}>'
                for side, cell in zip(sides, row, strict=True)
            )
            start = '<tr class="marked">' if number in self.marked_rows else "<tr>"
            lines.append(f"{start}{''.join(cells)}</tr>")
        table = f"<table><caption>{escape(self.title)}</caption>{''.join(lines)}</table>"
        return f'<div class="table" tabindex="0">{table}</div>{paragraphs(self.notes)}'


def paragraphs(notes: list[str]) -> str:
    return "".join(f"<p>{escape(note)}</p>" for note in notes)


def tables(analysis: Findings) -> list[Table]:
    every = [_measures_table(analysis.measures), _overlaps_table(analysis.overlaps)]
    if analysis.sizes:
        every.append(_sizes_table(analysis))
    return [table for table in every if len(table.rows) > 1]


def _measures_table(measures: list[Measure]) -> Table:
    headings = ["Text", "Tokenizer", "Tokens", "Fertility", "Bytes/token", "Rank", "Lost"]
    headings += ["Unknown", "Fallback", "Fragments", "Vocab used", "Round trip"]
    marked = [number for number, measure in enumerate(measures, 1) if measure.loses_text]
    notes = [f"{wording.LOSES_TEXT} Such a tokenizer's figures are in parentheses."] * bool(marked)
    return Table("Tokenizers on each text", 2, [headings, *map(_measure_row, measures)], notes, marked)


def _measure_row(measure: Measure) -> list[str]:
    fertility = f"{decimal(measure.fertility)}/{measure.unit[:4]}"
    scores = [f"{measure.tokens:,}", fertility, decimal(measure.bytes_per_token)]
    shares = measure.unknown_rate, measure.byte_fallback_rate, measure.fragment_rate, measure.vocabulary_used
    kept = measure.documents - measure.changed_documents
    return [
        printable(measure.text),
        printable(measure.tokenizer),
        *(f"({score})" if measure.loses_text else score for score in scores),
        "loses text" if measure.loses_text else str(measure.rank or "–"),
        *map(percent, (measure.lost_rate, *shares)),
        "yes" if measure.round_trips else f"{kept:,} of {measure.documents:,}" if kept else "no",
    ]


def _overlaps_table(overlaps: list[Overlap]) -> Table:
    rows = [["First", "Second", "Shared", "Of first", "Of second", "Jaccard"]]
    for pair in overlaps:
        shares = map(percent, (pair.share_of_first, pair.share_of_second, pair.jaccard))
        rows.append([printable(pair.first), printable(pair.second), f"{pair.shared:,}", *shares])
    note = (
        "Shared counts the tokens that stand for the same bytes in both vocabularies. Jaccard is their "
        "share of all the tokens that either has."
    )
    return Table("Vocabulary overlap", 2, rows, [note])


def _sizes_table(analysis: Findings) -> Table:
    smallest = analysis.sizes[0]
    rows = [["Vocabulary", "Held-out tokens", "Bytes/token", "Length", "Embedding parameters"]]
    for size in analysis.sizes:
        length = percent(size.held_out_tokens / smallest.held_out_tokens)
        counts = [f"{size.vocab_size:,}", f"{size.held_out_tokens:,}"]
        rows.append([*counts, decimal(size.bytes_per_token), length, millions(size.embedding_parameters)])
    rows += [[f"{size:,}", "not reached", "–", "–", "–"] for size in analysis.unreached_sizes]
    note = f"Length compares the held-out tokens with those of the vocabulary of {smallest.vocab_size:,}."
    return Table("Vocabulary sizes", 0, rows, [*wording.size_notes(analysis), note])


def wrap(note: str, columns: int) -> list[str]:
    """Lines of at most that many columns. A wide character takes two, which textwrap does not know."""
    padded = "".join(character + "\0" * (_width(character) - 1) for character in note)
    return [line.replace("\0", "") for line in textwrap.wrap(padded, columns, break_on_hyphens=False)]


def _width(text: str) -> int:
    """In a terminal's cells: two for a wide character, and none for a combining one."""
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in spacing)
