"""What `analyze` returns."""

from __future__ import annotations

import json
import os
from dataclasses import asdict
from typing import TYPE_CHECKING

from pybpe._analysis.findings import Findings
from pybpe._analysis.report import page
from pybpe._analysis.spreadsheet import as_csv
from pybpe._analysis.tables import tables
from pybpe._support.extras import needs_extra
from pybpe._support.files import path_text, write_whole
from pybpe.errors import ArgumentError

if TYPE_CHECKING:
    from pybpe._support.files import AnyPath

PLOTTED_FORMATS = ("png", "svg", "pdf")
FORMATS = ("txt", "json", "csv", "html", *PLOTTED_FORMATS)


class Analysis(Findings):
    """Prints as tables. The rows are dataclasses, which `pandas.DataFrame` takes as they are."""

    def __repr__(self) -> str:
        return "\n\n".join(table.as_text() for table in tables(self))

    def _repr_html_(self) -> str:
        drawn = "".join(table.as_html() for table in tables(self))
        return f'<div class="tex2jax_ignore mathjax_ignore">{drawn}</div>'

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def save(self, path: AnyPath) -> None:
        """Writes the format that the suffix names.

        That is tables (.txt), data (.json, .csv), a report with charts (.html) or plots (.png, .svg, .pdf).
        """
        format = format_of(path, has_both_tables=bool(self.measures and self.sizes))
        if format in PLOTTED_FORMATS:
            from pybpe._analysis.plots import picture

            contents = picture(self, format)
        elif format == "html":
            contents = page(self)
        elif format == "csv":
            contents = as_csv(self.measures or self.sizes)
        else:
            contents = f"{self.to_json() if format == 'json' else self}\n".encode()
        with write_whole(path) as file:
            file.write(contents)


def format_of(path: AnyPath, has_both_tables: bool) -> str:
    """Raises if that format cannot be written, so a caller can ask before the long work."""
    name = path_text(path)
    format = os.path.splitext(name)[1][1:].lower() or "txt"
    if format not in FORMATS:
        raise ArgumentError(f"{name}: the suffix must be one of .{', .'.join(FORMATS)}")
    if format == "csv" and has_both_tables:
        raise ArgumentError(f"{name}: a CSV file holds one table; compare tokenizers and sizes separately")
    if format in PLOTTED_FORMATS:
        with needs_extra("plot", "a plot"):
            import matplotlib  # noqa: F401
    return format
