"""The figures and sentences that the tables, the page and the plots share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pybpe._analysis.loss import MAX_LOST_RATE
from pybpe._support.printable import printable

if TYPE_CHECKING:
    from pybpe._analysis.findings import Findings
    from pybpe._analysis.measures import Measure

MAX_NAMED_TEXTS = 5
LOSES_TEXT = (
    f"A tokenizer that loses more than {MAX_LOST_RATE:.0%} of a text's characters is not ranked on that "
    "text, because its tokens do not stand for all of it. Characters are lost when they become the "
    "unknown token, or when they or their accents are dropped."
)
NO_ROUND_TRIP = "* The tokens decode to a slightly different text, as when case or spacing is normalized."


def decimal(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def percent(share: float | None) -> str:
    if not share:
        return "–" if share is None else "0"
    return "<0.1%" if share < 0.001 else f"{share:.1%}"


def millions(count: float) -> str:
    return f"{count / 1e6:,.1f}M" if count >= 1e6 else f"{count:,.0f}"


def bar_label(measure: Measure, value: float | None) -> str:
    """What a chart writes beside a bar, or in place of one."""
    if measure.loses_text:
        return f"not ranked: loses {percent(measure.lost_rate)} of the text"
    return decimal(value) + "*" * (not measure.round_trips)


def bar_notes(measures: list[Measure]) -> list[str]:
    """Explains those of `bar_label`'s marks that occur."""
    is_lost = any(measure.loses_text for measure in measures)
    is_changed = any(not (measure.round_trips or measure.loses_text) for measure in measures)
    return [LOSES_TEXT] * is_lost + [NO_ROUND_TRIP] * is_changed


def size_notes(analysis: Findings) -> list[str]:
    """Says which sizes were not reached, what was measured, and what the terms mean."""
    names = [printable(name) for name in analysis.texts]
    if len(names) > MAX_NAMED_TEXTS:
        names[MAX_NAMED_TEXTS - 1 :] = [f"{len(names) - MAX_NAMED_TEXTS + 1:,} more texts"]
    largest = analysis.sizes[-1]
    unreached = (
        f"Not reached: {_listed([f'{size:,}' for size in analysis.unreached_sizes])}. The text had no pairs "
        f"left to merge at {largest.vocab_size:,} tokens. A larger vocabulary needs more text."
    )
    return [unreached] * bool(analysis.unreached_sizes) + [
        f"Byte-level BPE was trained on {_listed(names)}, except for {largest.held_out_bytes:,} bytes that "
        "were held out. Held-out tokens is the length of that unseen part, so fewer is better.",
        f"Embedding parameters is the vocabulary size times {analysis.dim:,} dimensions: what the "
        "vocabulary costs a model in its embedding table.",
    ]


def _listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
