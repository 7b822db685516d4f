"""What `analyze` found, which each form of output reads."""

from __future__ import annotations

from dataclasses import dataclass

from pybpe._analysis.measures import Measure, Overlap
from pybpe._analysis.sizes import Size


@dataclass(frozen=True, repr=False)
class Findings:
    measures: list[Measure]
    overlaps: list[Overlap]
    sizes: list[Size]
    dim: int
    skipped: int  # bad lines and rows, under skip_bad
    texts: list[str]  # their names
    unreached_sizes: list[int]  # those asked for that the text was too short to train
