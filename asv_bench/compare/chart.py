"""Draws the README's chart."""

from __future__ import annotations

import io

from matplotlib import rc_context
from matplotlib.figure import Figure

OURS, THEIRS = "#1f6feb", "#aab2bd"


def draw(names: list[str], batches: dict[str, list[dict[str, float]]]) -> bytes:
    """An SVG with a panel for each kind of text, from each vocabulary's rates by tool."""
    figure = Figure(figsize=(10, 4.5), layout="constrained")
    panels = figure.subplots(1, len(batches), sharey=True)
    for panel, (title, rows) in zip(panels, batches.items(), strict=True):
        for place, rates in enumerate(rows):
            peers = dict(rates)
            ours, best = peers.pop("pybpe") / 1e6, max(peers.values()) / 1e6
            bars = panel.barh([place - 0.2, place + 0.2], [ours, best], 0.38, color=[OURS, THEIRS])
            panel.bar_label(
                bars, [f"{ours:.0f} ({int(ours / best * 10) / 10}x)", f"{best:.0f}"], padding=3, fontsize=8
            )
        panel.set_title(title, loc="left", fontsize=10)
        panel.set(xticks=[], xmargin=0.45, frame_on=False)
        panel.tick_params(length=0)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].invert_yaxis()
    figure.suptitle("Encoding on one core, MB/s", x=0.01, ha="left", fontweight="bold")
    figure.legend(
        bars, ["pybpe", "fastest peer with the same ids"], loc="upper right", ncols=2, frameon=False
    )
    svg = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "pybpe"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()
