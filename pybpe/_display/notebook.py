"""HTML for notebooks, behind the `_repr_html_` of tokens and traces. It holds no script."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING

from pybpe._display.direction import token_levels
from pybpe._display.labels import Labels, ends_line, label
from pybpe._display.styles import style_sheet

if TYPE_CHECKING:
    from pybpe._base import BaseTokenizer
    from pybpe._core import Tokens
    from pybpe._training.tracing import MergeSteps
    from pybpe._vocabulary import WordState

Drawn = tuple[str, bytes]  # a token's HTML, and the text that it stands for

HUES = 8
SHOWN_TOKENS = 2000
SHOWN_ROWS = 200
SHOWN_IN_ROW = 100
SHOWN_IN_PANEL = 10


def draw_tokens(tokenizer: BaseTokenizer, ids: Tokens) -> str:
    labels = Labels.of(tokenizer)
    lines: list[list[Drawn]] = [[]]
    for place, id in enumerate(ids[:SHOWN_TOKENS]):
        lines[-1].append((_token(labels[id], place, id), tokenizer.token_bytes(id)))
        if ends_line(tokenizer, id):
            lines.append([])
    drawn = "".join(_in_reading_order("div", line) for line in lines)
    return _framed(drawn + _more(len(ids) - SHOWN_TOKENS, "tokens"))


def draw_word_states(tokenizer: BaseTokenizer, trace: list[WordState]) -> str:
    labels = Labels.of(tokenizer)
    rows = []
    for state in trace[:SHOWN_ROWS]:
        made = None if state.merge is None else state.position
        split = _split(
            (_token(labels[id], 0 if at == made else None), tokenizer.token_bytes(id))
            for at, id in enumerate(state.ids)
        )
        word = _token(labels.spelled(state.word[:SHOWN_IN_ROW])) if state.merge is None else ""
        rows.append([word, "start" if state.merge is None else f"{state.merge:,}", split])
    table = _table("Merges in rank order", ["Word", "Rank", "Split"], rows)
    return _framed(table + _more(len(trace) - SHOWN_ROWS, "states"))


def draw_training(trace: MergeSteps) -> str:
    """The simulator's three panels, as things stand."""
    hues = {merge.token: rank for rank, merge in enumerate(trace.merges)}

    def tokens(*spellings: bytes) -> str:
        return _split((_token(label(spelling), hues.get(spelling)), spelling) for spelling in spellings)

    words = map(trace.word, range(min(trace.word_count, SHOWN_IN_PANEL)))
    corpus = [[f"{word.frequency:,}", tokens(*word.tokens)] for word in words]
    pairs = [[tokens(p.left, p.right), f"{p.frequency:,}"] for p in trace.top_pairs(SHOWN_IN_PANEL)]
    rules = [
        [str(rank), f"{tokens(m.left)} + {tokens(m.right)} → {tokens(m.token)}", f"{m.frequency:,}"]
        for rank, m in list(enumerate(trace.merges, 1))[-SHOWN_IN_PANEL:]
    ]
    return _framed(
        _table("Current Corpus State", ["Count", "Split"], corpus)
        + _table("Top Pair Frequencies", ["Pair", "Count"], pairs)
        + _table("Learned Merge Rules", ["#", "Rule", "Count"], rules)
        + _more(trace.word_count - SHOWN_IN_PANEL, "words")
    )


def _token(text: str, hue: int | None = None, id: int | None = None) -> str:
    spelled = escape(text).replace(" ", '<span class="space"> </span>')
    classes = "token" if hue is None else f"token hue-{hue % HUES}"
    return f'<span class="{classes}">{spelled}{"" if id is None else f"<small>{id}</small>"}</span>'


def _split(tokens: Iterable[Drawn]) -> str:
    listed = list(tokens)
    return _in_reading_order("span", listed[:SHOWN_IN_ROW], " ") + " …" * (len(listed) > SHOWN_IN_ROW)


def _in_reading_order(tag: str, tokens: list[Drawn], gap: str = "") -> str:
    """Each run of a higher level than the tokens around it is nested in a span of its own direction."""

    def run(tag: str, level: int, items: list[tuple[str, int]]) -> str:
        parts: list[str] = []
        for is_deeper, group in groupby(items, lambda item: item[1] > level):
            members = list(group)
            parts += [run("span", level + 1, members)] if is_deeper else [html for html, _ in members]
        return f'<{tag} dir="{"rtl" if level % 2 else "ltr"}">{gap.join(parts)}</{tag}>'

    base, levels = token_levels([text for _, text in tokens])
    return run(tag, base, [(html, level) for (html, _), level in zip(tokens, levels, strict=True)])


def _table(title: str, headings: list[str], rows: list[list[str]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><caption>{title}</caption><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _more(count: int, things: str) -> str:
    return f"<p>… and {count:,} more {things}</p>" if count > 0 else ""


@cache
def _style() -> str:
    """Nested in one class, so that it touches nothing else in the notebook."""
    return f"<style>.pybpe {{\n{style_sheet('tokens.css')}{style_sheet('notebook.css')}}}</style>"


def _framed(drawing: str) -> str:
    # The other classes keep MathJax from reading two dollar signs among the tokens as a formula.
    return f'<div class="pybpe tex2jax_ignore mathjax_ignore">{_style()}{drawing}</div>'
