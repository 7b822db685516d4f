"""Draws the README's chart: `python -m asv_bench.compare.chart rates.json docs/speed.svg`."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from .tools import VOCABULARIES

CORPORA = {
    "english": "English",
    "code": "Code",
    "cjk": "Chinese, Japanese, Korean",
    "multilingual": "Other languages",
}
OURS, THEIRS = "#1f6feb", "#aab2bd"


def draw(rates: dict[str, dict[str, float]]) -> Figure:
    figure = Figure(figsize=(10, 3.7), layout="constrained")
    panels = figure.subplots(1, len(CORPORA), sharey=True)
    for panel, (corpus, title) in zip(panels, CORPORA.items(), strict=True):
        for place, name in enumerate(VOCABULARIES):
            peers = dict(rates[f"batch/{name}/{corpus}/1"])
            ours, best = peers.pop("pybpe") / 1e6, max(peers.values()) / 1e6
            bars = panel.barh([place - 0.2, place + 0.2], [ours, best], 0.38, color=[OURS, THEIRS])
            panel.bar_label(bars, [f"{ours:.0f} ({ours / best:.1f}x)", f"{best:.0f}"], padding=3, fontsize=8)
        panel.set_title(title, loc="left", fontsize=10)
        panel.set(xticks=[], xmargin=0.45, frame_on=False)
        panel.tick_params(length=0)
    panels[0].set_yticks(range(len(VOCABULARIES)), list(VOCABULARIES))
    panels[0].invert_yaxis()
    figure.suptitle("Encoding on one core, MB/s", x=0.01, ha="left", fontweight="bold")
    figure.legend(
        bars, ["pybpe", "fastest peer with the same ids"], loc="upper right", ncols=2, frameon=False
    )
    return figure


if __name__ == "__main__":
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "pybpe"}):
        draw(json.loads(Path(sys.argv[1]).read_bytes())).savefig(sys.argv[2])
