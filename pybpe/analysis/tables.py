"""An analysis as tables, for a terminal or a page."""

from __future__ import annotations

import unicodedata
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from pybpe.printable import printable

if TYPE_CHECKING:
    from pybpe.analysis.measures import Measure
    from pybpe.analysis.result import Analysis


class Table(NamedTuple):
    title: str
    name_columns: int  # these come first and line up on the left; figures line up on the right
    rows: list[list[str]]  # the first holds the headings

    def as_text(self) -> str:
        widths = [max(map(_width, column)) for column in zip(*self.rows, strict=True)]
        lines = [self.title]
        for row in [self.rows[0], ["─" * width for width in widths], *self.rows[1:]]:
            cells = []
            for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
                padding = " " * (width - _width(cell))
                cells.append(cell + padding if column < self.name_columns else padding + cell)
            lines.append("  ".join(cells))
        return "\n".join(lines)

    def as_html(self) -> str:
        lines = []
        for number, row in enumerate(self.rows):
            tag = "td" if number else "th"
            sides = ("left" if column < self.name_columns else "right" for column in range(len(row)))
            cells = (
                f'<{tag} style="text-align: {side}"><bdi>{escape(cell)}</bdi></{tag}>'
                for side, cell in zip(sides, row, strict=True)
            )
            lines.append(f"<tr>{''.join(cells)}</tr>")
        return f"<table><caption>{escape(self.title)}</caption>{''.join(lines)}</table>"


def tables(analysis: Analysis) -> list[Table]:
    measures = [
        ["Text", "Tokenizer", "Tokens", "Fertility", "Bytes/token"]
        + ["Unknown", "Fallback", "Fragments", "Vocab used", "Round trip"],
        *map(_measure_row, analysis.measures),
    ]
    overlaps = [["First", "Second", "Shared", "Of first", "Of second", "Jaccard"]]
    for pair in analysis.overlaps:
        shares = map(_percent, (pair.share_of_first, pair.share_of_second, pair.jaccard))
        overlaps.append([printable(pair.first), printable(pair.second), f"{pair.shared:,}", *shares])
    sizes = [["Vocabulary", "Held-out tokens", "Bytes/token", "Length", "Embedding parameters"]]
    for size in analysis.sizes:
        length = _percent(size.held_out_tokens / analysis.sizes[0].held_out_tokens)
        counts = [f"{size.vocab_size:,}", f"{size.held_out_tokens:,}"]
        sizes.append([*counts, _decimal(size.bytes_per_token), length, _millions(size.embedding_parameters)])
    every = [
        Table("Tokenizers on each text", 2, measures),
        Table("Vocabulary overlap", 2, overlaps),
        Table(f"Vocabulary sizes, with embeddings of {analysis.dim:,} dimensions", 0, sizes),
    ]
    return [table for table in every if len(table.rows) > 1]


def _millions(count: float) -> str:
    return f"{count / 1e6:,.1f}M" if count >= 1e5 else f"{count:,.0f}"


def _measure_row(measure: Measure) -> list[str]:
    shares = measure.unknown_rate, measure.byte_fallback_rate, measure.fragment_rate, measure.vocabulary_used
    kept = measure.documents - measure.changed_documents
    return [
        printable(measure.text),
        printable(measure.tokenizer),
        f"{measure.tokens:,}",
        f"{_decimal(measure.fertility)}/{measure.unit[:4]}",
        _decimal(measure.bytes_per_token),
        *map(_percent, shares),
        "yes" if measure.round_trips else f"{kept:,} of {measure.documents:,}" if kept else "no",
    ]


def _decimal(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def _percent(share: float | None) -> str:
    if not share:
        return "–" if share is None else "0"
    return "<0.1%" if share < 0.001 else f"{share:.1%}"


def _width(text: str) -> int:
    """In a terminal's cells: two for a wide character, and none for a combining one."""
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in spacing)
