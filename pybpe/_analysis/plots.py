"""An analysis as a picture. Needs the extra `plot`."""

from __future__ import annotations

import warnings
from io import BytesIO
from typing import TYPE_CHECKING

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import EngFormatter

from pybpe._analysis import wording
from pybpe._analysis.ranking import ranked_value, standings
from pybpe._analysis.tables import wrap
from pybpe._support.printable import printable
from pybpe.errors import LimitError

if TYPE_CHECKING:
    from pybpe._analysis.findings import Findings
    from pybpe._analysis.measures import Measure
    from pybpe._analysis.sizes import Size

BEST, OTHER, ALARM, QUIET = "#2f6fd0", "#a9c3ea", "#b3261e", "#565b68"
WIDTH, BAR_HEIGHT, CURVE_HEIGHT, LINE_HEIGHT = 11, 0.22, 3.6, 0.19  # inches
HEADING_ROWS = 1.5  # a text's name, and the gap above it
NOTE_COLUMNS = 140
MAX_BARS = 1000
MAX_NAME = 40
USUAL_FONT = "DejaVu Sans"  # comes with matplotlib
STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "axes.edgecolor": "#b9bcc6",
    "svg.fonttype": "none",  # the viewer draws the names, and may have fonts for more scripts
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "text.usetex": False,
}


def picture(analysis: Findings, format: str) -> bytes:
    if len(analysis.measures) > MAX_BARS:
        raise LimitError(f"a plot takes up to {MAX_BARS:,} rows; group the files, or write a table or JSON")
    names = [*analysis.texts, *(measure.tokenizer for measure in analysis.measures)]
    style = {**STYLE, "font.family": [*_fonts_for(printable("".join(names))), "sans-serif"]}
    file = BytesIO()
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type, unused-ignore]
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        _figure(analysis).savefig(file, format=format, dpi=150)
    return file.getvalue()


def _fonts_for(text: str) -> list[str]:
    """Installed fonts that together can draw `text`. Matplotlib tries only those that it is given."""
    installed = font_manager.fontManager.ttflist
    regular = {font.name for font in installed if (font.style, font.weight) == ("normal", 400)}
    others = sorted(name for name in regular if not name.startswith("Last Resort"))  # which draws boxes
    missing, chosen = set(map(ord, text)), []
    for name in [USUAL_FONT, *others]:
        path = font_manager.findfont(font_manager.FontProperties(family=[name]))
        found = set(filter(font_manager.get_font(path).get_char_index, missing))
        if found or name == USUAL_FONT:
            chosen.append(name)
        missing -= found
        if not missing:
            break
    return chosen


def _figure(analysis: Findings) -> Figure:
    """A part for the tokenizers above a part for the sizes, if the analysis has both."""
    bar_lines = _lines(wording.bar_notes(analysis.measures))
    size_lines = _lines(wording.size_notes(analysis)) if analysis.sizes else []
    bar_rows = len(analysis.measures) + HEADING_ROWS * len(analysis.texts)
    heights = [0.9 + BAR_HEIGHT * bar_rows + LINE_HEIGHT * len(bar_lines)] * bool(analysis.measures)
    heights += [CURVE_HEIGHT + LINE_HEIGHT * len(size_lines)] * bool(analysis.sizes)
    figure = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    if measures := analysis.measures:
        left, right = _two_plots(parts[0], bar_lines)
        _bars(left, measures, "fertility", "Fertility (lower is better)")
        _bars(right, measures, "bytes_per_token", "Bytes per token (higher is better)")
        right.set_yticks([])  # the names stand once, on the left
    if sizes := analysis.sizes:
        left, right = _two_plots(parts[-1], size_lines)
        _curve(left, sizes, [size.vocab_size for size in sizes], "Vocabulary size")
        _curve(right, sizes, [size.embedding_parameters for size in sizes], "Embedding parameters")
    return figure


def _lines(notes: list[str]) -> list[str]:
    return [line for note in notes for line in wrap(note, NOTE_COLUMNS)]


def _two_plots(part: SubFigure, note_lines: list[str]) -> list[Axes]:
    part.supxlabel("\n".join([*note_lines, ""]), x=0.01, ha="left", fontsize=9, color=QUIET)
    return list(part.subplots(1, 2, squeeze=False)[0])


def _name(name: str) -> str:
    shown = printable(name)
    return shown if len(shown) <= MAX_NAME else "…" + shown[1 - MAX_NAME :]


def _bars(axes: Axes, measures: list[Measure], field: str, title: str) -> None:
    """A heading for each text, and below it a named bar for each tokenizer, the best first."""
    rows: dict[float, Measure] = {}  # by their distance from the top
    top = 0.0
    for text, ranking in standings(measures).items():
        unit = f" (tokens per {ranking[0].unit})" if field == "fertility" else ""
        axes.annotate(_name(text) + unit, (0, top), (3, 0), textcoords="offset points", va="center")
        rows.update((top + place, measure) for place, measure in enumerate(ranking, 1))
        top += len(ranking) + HEADING_ROWS
    values = [ranked_value(measure, field) for measure in rows.values()]
    colours = [BEST if measure.rank == 1 else OTHER for measure in rows.values()]
    bars = axes.barh(list(rows), values, 0.8, color=colours)
    texts = [wording.bar_label(measure, getattr(measure, field)) for measure in rows.values()]
    labels = axes.bar_label(bars, texts, padding=3, fontsize=8)
    for label, measure in zip(labels, rows.values(), strict=True):
        label.set_color(ALARM if measure.loses_text else QUIET)
    axes.set_yticks(list(rows), [_name(measure.tokenizer) for measure in rows.values()], fontsize=9)
    axes.tick_params(axis="y", length=0)
    axes.set(title=title, xlim=(0, 1.12 * max(values) or 1), ylim=(top - HEADING_ROWS + 1, -1))


def _curve(axes: Axes, sizes: list[Size], positions: list[int], label: str) -> None:
    lengths = [size.held_out_tokens for size in sizes]
    axes.plot(positions, lengths, "o-", color=BEST)
    axes.set(xlabel=label, ylabel="Held-out tokens", xlim=(0, None), ylim=(0, 1.08 * max(lengths)))
    axes.set_title(f"Held-out tokens against {label.lower()}")
    axes.grid(axis="y", color="#e8e9ee")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(EngFormatter(sep=""))
