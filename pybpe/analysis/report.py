"""An analysis as plots, and as a page of plots and tables. Needs the extra `plot`."""

from __future__ import annotations

import warnings
from base64 import b64encode
from importlib.resources import files
from io import BytesIO
from string import Template
from typing import TYPE_CHECKING

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from pybpe.analysis.tables import tables
from pybpe.errors import LimitError
from pybpe.printable import printable

if TYPE_CHECKING:
    from pybpe.analysis.measures import Measure
    from pybpe.analysis.result import Analysis
    from pybpe.analysis.sizes import Size

COLOURS = ["#3b7ddd", "#e8893a", "#2fa67c", "#d9629b", "#8d6bd4", "#b5a02c", "#35a8c2", "#7a7f8c"]
WIDTH, BAR_HEIGHT, CURVE_HEIGHT = 11, 0.2, 3.6  # inches
MAX_BARS = 1000
MAX_NAME = 40
STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "axes.edgecolor": "#b9bcc6",
    "svg.fonttype": "none",  # the browser draws the names, and has fonts for more scripts
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "text.usetex": False,
}


def page(analysis: Analysis) -> bytes:
    template = Template((files("pybpe.analysis") / "report.html").read_text(encoding="utf-8"))
    plots = b64encode(picture(analysis, "svg")).decode()
    drawn = "".join(f"<section>{table.as_html()}</section>" for table in tables(analysis))
    return template.substitute(plots=plots, tables=drawn).encode()


def picture(analysis: Analysis, format: str) -> bytes:
    if len(analysis.measures) > MAX_BARS:
        raise LimitError(f"a plot takes up to {MAX_BARS:,} rows; group the files, or write a table or JSON")
    file = BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type, unused-ignore]
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        _figure(analysis).savefig(file, format=format, dpi=150)
    return file.getvalue()


def _figure(analysis: Analysis) -> Figure:
    measures, sizes = analysis.measures, analysis.sizes
    bars_height = 1.2 + BAR_HEIGHT * (len(measures) + len({measure.text for measure in measures}))
    heights = [bars_height] * bool(measures) + [CURVE_HEIGHT] * bool(sizes)
    figure = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    rows = figure.subplots(
        len(heights), 2, squeeze=False, height_ratios=heights, gridspec_kw={"hspace": 0.06}
    )
    if measures:
        left, right = rows[0]
        _bars(left, measures, "fertility", "Fertility: tokens a word (lower is better)")
        _bars(right, measures, "bytes_per_token", "Bytes a token (higher is better)")
        names = map(_name, dict.fromkeys(measure.tokenizer for measure in measures))
        figure.legend(left.containers, list(names), loc="outside upper center", ncols=4, frameon=False)
    if sizes:
        left, right = rows[-1]
        _curve(left, sizes, [size.vocab_size for size in sizes], "Vocabulary size")
        parameters = [size.embedding_parameters for size in sizes]
        _curve(right, sizes, parameters, f"Embedding parameters (size × {analysis.dim:,})")
        left.set_title("Held-out length against vocabulary size")
        right.set_title("Held-out length against embedding parameters")
    return figure


def _name(name: str) -> str:
    shown = printable(name)
    return shown if len(shown) <= MAX_NAME else "…" + shown[1 - MAX_NAME :]


def _bars(axes: Axes, measures: list[Measure], field: str, title: str) -> None:
    """A group of bars for each text, with a bar in it for each tokenizer."""
    units = {measure.text: measure.unit for measure in measures}
    in_group = len(measures) // len(units)
    starts = [group * (in_group + 1) for group in range(len(units))]
    for index in range(in_group):
        values = [getattr(measure, field) or 0 for measure in measures[index::in_group]]
        bars = axes.barh(
            [start + index for start in starts], values, 0.85, color=COLOURS[index % len(COLOURS)]
        )
        axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    names = [
        _name(text) + "\n(per character)" * (field == "fertility" and unit == "character")
        for text, unit in units.items()
    ]
    axes.set_yticks([start + (in_group - 1) / 2 for start in starts], names)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(starts[-1] + in_group, -1)
    axes.margins(x=0.1)
    axes.set_title(title)


def _curve(axes: Axes, sizes: list[Size], positions: list[int], label: str) -> None:
    lengths = [size.held_out_tokens for size in sizes]
    axes.plot(positions, lengths, "o-", color=COLOURS[0])
    axes.set(xlabel=label, ylabel="Held-out tokens", xlim=(0, None), ylim=(0, 1.08 * max(lengths)))
    axes.grid(axis="y", color="#e8e9ee")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(EngFormatter(sep=""))
