"""An analysis as one page. Its charts are plain HTML, so they follow the screen's width, theme and fonts."""

from __future__ import annotations

from html import escape
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from pybpe._analysis import wording
from pybpe._analysis.ranking import ranked_value, standings
from pybpe._analysis.tables import paragraphs, tables
from pybpe._support.printable import printable

if TYPE_CHECKING:
    from pybpe._analysis.findings import Findings
    from pybpe._analysis.measures import Measure

CHARTED_FIELDS = ("fertility", "bytes_per_token")
TERMS = {
    "Fertility": "The tokens per word. In a script without spaces, each character counts as a word.",
    "Rank": "The place among the tokenizers that keep the text. The one with the fewest tokens is first.",
    "Lost": "The share of the characters that decoding does not give back. Case and spacing do not count.",
    "Unknown": "The share of the tokens that are the unknown token, such as [UNK].",
    "Fallback": "The share of the tokens that are bytes of a character which the vocabulary lacks.",
    "Fragments": "In byte-level BPE, the share of the tokens that are not whole characters.",
    "Vocab used": "The share of the vocabulary that occurs in the text.",
    "Round trip": "Whether every document decodes to exactly itself or, if only some do, how many.",
}


def page(analysis: Findings) -> bytes:
    sections = []
    if analysis.measures:
        sections.append(_tokenizers_chart(analysis.measures))
    if analysis.sizes:
        sections.append(_sizes_chart(analysis))
    said = wording.size_notes(analysis) if analysis.sizes else []  # below the chart
    for table in tables(analysis):
        sections.append(table._replace(notes=[note for note in table.notes if note not in said]).as_html())
    if analysis.measures:
        terms = "".join(f"<dt>{term}</dt><dd>{meaning}</dd>" for term, meaning in TERMS.items())
        sections.append(f"<h2>What the columns mean</h2><dl>{terms}</dl>")
    body = "\n".join(f"<section>{section}</section>" for section in sections)
    return Template(_asset("report.html")).substitute(style=_asset("report.css"), sections=body).encode()


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _tokenizers_chart(measures: list[Measure]) -> str:
    longest = {field: max(ranked_value(measure, field) for measure in measures) for field in CHARTED_FIELDS}

    def bar(measure: Measure, field: str) -> str:
        label = wording.bar_label(measure, getattr(measure, field))
        return _bar(ranked_value(measure, field) / (longest[field] or 1), label)

    rows = []
    for text, ranking in standings(measures).items():
        fertility = f"Tokens per {ranking[0].unit} (lower is better)"
        rows.append(_headings(text, fertility, "Bytes per token (higher is better)"))
        for measure in ranking:
            if measure.loses_text:
                rows.append(_row(measure.tokenizer, _remark(wording.bar_label(measure, None))))
            else:
                bars = "".join(bar(measure, field) for field in CHARTED_FIELDS)
                rows.append(_row(measure.tokenizer, bars, is_best=measure.rank == 1))
    return _chart("Which tokenizer needs the fewest tokens?", rows) + paragraphs(wording.bar_notes(measures))


def _sizes_chart(analysis: Findings) -> str:
    most_tokens, most_parameters = analysis.sizes[0].held_out_tokens, analysis.sizes[-1].embedding_parameters
    rows = [_headings("Vocabulary", "Held-out tokens (fewer is better)", "Embedding parameters (the cost)")]
    for size in analysis.sizes:
        tokens = _bar(size.held_out_tokens / most_tokens, f"{size.held_out_tokens:,}")
        cost = _bar(size.embedding_parameters / most_parameters, wording.millions(size.embedding_parameters))
        rows.append(_row(f"{size.vocab_size:,}", tokens + cost))
    rows += [_row(f"{size:,}", _remark("not reached: too little text")) for size in analysis.unreached_sizes]
    return _chart("What does a larger vocabulary buy?", rows) + paragraphs(wording.size_notes(analysis))


def _chart(title: str, rows: list[str]) -> str:
    return f'<h2>{title}</h2><div class="chart">{"".join(rows)}</div>'


def _headings(name: str, left: str, right: str) -> str:
    return f'<div class="headings"><h3>{_name(name)}</h3><span>{left}</span><span>{right}</span></div>'


def _row(name: str, cells: str, is_best: bool = False) -> str:
    return f'<div class="row{" best" * is_best}"><span class="name">{_name(name)}</span>{cells}</div>'


def _name(name: str) -> str:
    return f"<bdi>{escape(printable(name))}</bdi>"


def _bar(share: float, label: str) -> str:
    return f'<span class="value"><span class="bar" style="--share: {share:.4f}"></span>{label}</span>'


def _remark(text: str) -> str:
    return f'<span class="remark">{text}</span>'
