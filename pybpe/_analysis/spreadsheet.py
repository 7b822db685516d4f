"""The rows of an analysis as CSV."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from dataclasses import astuple, fields
from io import StringIO
from typing import TYPE_CHECKING

from pybpe._support.printable import printable

if TYPE_CHECKING:
    from pybpe._analysis.measures import Measure
    from pybpe._analysis.sizes import Size

FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(rows: Sequence[Measure | Size]) -> bytes:
    file = StringIO()
    writer = csv.writer(file)
    writer.writerow(field.name for field in fields(rows[0]))
    writer.writerows(map(_cell, astuple(row)) for row in rows)
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads names that are not ASCII


def _cell(value: object) -> object:
    """A spreadsheet would run a name that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(FORMULA_STARTS) + printable(value)
