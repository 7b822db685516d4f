"""The order of the tokenizers on one text."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pybpe._analysis.measures import Measure


def with_ranks(measures: list[Measure]) -> list[Measure]:
    """Ranks the measures of one text by their tokens. Equal counts share a rank."""

    def competes(measure: Measure) -> bool:
        return measure.tokens > 0 and not measure.loses_text

    counts = sorted(measure.tokens for measure in measures if competes(measure))
    return [
        replace(measure, rank=counts.index(measure.tokens) + 1) if competes(measure) else measure
        for measure in measures
    ]


def standings(measures: list[Measure]) -> dict[str, list[Measure]]:
    """The measures of each text, the best first and the unranked last."""
    by_text: dict[str, list[Measure]] = {measure.text: [] for measure in measures}
    for measure in sorted(measures, key=lambda measure: measure.rank or len(measures) + 1):
        by_text[measure.text].append(measure)
    return by_text


def ranked_value(measure: Measure, field: str) -> float:
    """The length of a bar in a chart. An unranked measure gets none, and so cannot stretch the scale."""
    return (getattr(measure, field) or 0) if measure.rank else 0
