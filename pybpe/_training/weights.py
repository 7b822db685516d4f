"""Weights for the sources of a corpus, and the whole numbers that stand for them."""

from __future__ import annotations

from math import ceil, lcm

from pybpe._corpus.documents import Corpus, is_mapping
from pybpe._support.files import path_text
from pybpe.errors import ArgumentError, ArgumentTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Collection, Mapping
    from typing import Any

    from pybpe._corpus.documents import Files

    WeightedFiles = Files | Mapping[str, float] | Mapping[os.PathLike[str], float]

LIGHTEST, HEAVIEST = 1e-9, 1e12
PRECISION = 1000  # a weight that is no simple fraction is kept to one part in this many


def checked_weight(weight: Any, name: str) -> float:
    if isinstance(weight, (bool, str, bytes)) or not hasattr(weight, "__float__"):
        raise ArgumentTypeError(f"{name} must be a number, not {weight!r:.60}")
    if weight != 0 and not LIGHTEST <= weight <= HEAVIEST:
        raise ArgumentError(f"{name} is {weight}, but must be 0, or from {LIGHTEST:g} to {HEAVIEST:g}")
    return float(weight)


def weighted_corpora(texts: Any, files: Any, reading: dict[str, Any]) -> dict[float, Corpus]:
    """The documents that have each weight. It is 1 for texts, and for files that are not in a mapping."""
    if isinstance(texts, Corpus):
        return {1: texts}
    if not is_mapping(files):
        return {1: Corpus(texts, files, **reading)}
    from pybpe._support.urls import public_name

    weights = {
        path_text(path): checked_weight(weight, f"the weight of {public_name(path_text(path))}")
        for path, weight in files.items()
    }
    if len(weights) < len(files):
        raise ArgumentError("a path has two weights")
    if texts is None and weights and not any(weights.values()):
        raise ArgumentError("every weight is 0, so no file would be read")
    whole = Corpus(texts, list(weights), **reading)
    corpora = {weight: whole.only([]) for weight in (1, *weights.values())}
    corpora[1].texts = whole.texts
    for source in whole.sources:
        path, *others = dict.fromkeys(source.arguments)
        if others:
            both = f"{public_name(path)} and of {public_name(others[0])}"
            raise ArgumentError(f"{source.name} has two weights: those of {both}")
        corpora[weights[path]].sources.append(source)
    return {
        weight: corpus
        for weight, corpus in corpora.items()
        if weight and (corpus.sources or corpus.texts is not None)
    }


def finer_unit(unit: int, weights: Collection[float]) -> int:
    """A multiple of `unit` that makes each weight whole, or nearly so.

    Counts are integers, so that their sums do not depend on order. To round a weighted count would lose
    the words that come once, which in Chinese are most of the text. So one occurrence counts as `unit`.
    """
    scaled = [weight * unit for weight in weights]
    if all(weight % 1 == 0 for weight in scaled):
        return unit
    from fractions import Fraction

    fine_enough = ceil(PRECISION / min(scaled))
    fractions = [Fraction(weight).limit_denominator(PRECISION * fine_enough) for weight in scaled]
    return unit * min(lcm(*(fraction.denominator for fraction in fractions)), fine_enough)


def whole_weight(weight: float, unit: int) -> int:
    if (times := round(weight * unit)) >= 2**63:
        raise ArgumentError("the weights lie too far apart to be counted together")
    return times
