"""Writes the results into docs/performance.md, and draws docs/speed.svg.

`python -m asv_bench.compare.report rates.json` does so from the file of an earlier run.
"""

from __future__ import annotations

import json
import platform
import re
import statistics
import sys
from collections.abc import Iterable
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pybpe import Tokenizer
from pybpe._support.files import write_whole

from ..benchmarks.data import vocabulary
from .rows import BULK_VOCABULARIES, WORD_ALPHABETS, WORD_PEERS, corpus
from .tools import OLD_TOKENIZERS, TRAINERS, VOCABULARIES

DOCS = Path(__file__).parents[2] / "docs"
TEXTS = {
    "english": "English",
    "code": "Code",
    "cjk": "Chinese, Japanese, Korean",
    "multilingual": "Other languages",
}
KINDS_OF_WORK = {
    "Batches on one core": "batch/*",
    "A long job on one core": "bulk/*/1",
    "A long job on two cores": "bulk/*/2",
    "One line a call": "line/*",
    "Decoding": "decode/*",
    "Starting": "start/*",
    "One very long word": "word/*",
    "Training": "train/*",
}
REFERENCES = ["tiktoken", OLD_TOKENIZERS, "sentencepiece"]
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

Rates = dict[str, float]  # by tool: bytes a second or, for starting, starts a second


def fastest_peer(rates: Rates) -> str | None:
    return max((tool for tool in rates if tool != "pybpe"), key=rates.__getitem__, default=None)


class Results(NamedTuple):
    machine: str
    rows: dict[str, Rates]
    calls: dict[str, float]

    def ratios(self, pattern: str, tool: str | None = None) -> list[float]:
        """pybpe's speed over that of `tool`, or of the fastest peer, in the rows that match and have it."""
        rows = [rates for name, rates in self.rows.items() if fnmatch(name, pattern)]
        return [
            rates["pybpe"] / rates[other] for rates in rows if (other := tool or fastest_peer(rates)) in rates
        ]


def describe_machine(runs: int) -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    level = Tokenizer.from_file(vocabulary("gpt2.json")).cpu_level
    sizes = [f"{sum(len(text.encode()) for text in corpus(name)) / 1e6:.0f} MB" for name in TEXTS]
    peers = {peer for entry in VOCABULARIES.values() for peer in (*entry.peers, *entry.slow_in_batches)}
    peers.update(["tiktoken"], *TRAINERS.values())
    versions = [f"{peer} {version('quicktok-v1' if peer == 'quicktok' else peer)}" for peer in sorted(peers)]
    return table(
        ["This run", ""],
        [
            ["CPU", f"{cpu[1] if cpu else platform.machine()}, with pybpe's `{level}` code"],
            ["System", f"{platform.system()}, Python {platform.python_version()}"],
            ["Text", "; ".join(map(": ".join, zip(TEXTS.values(), sizes, strict=True)))],
            ["Peers", ", ".join(versions)],
            ["Runs", f"Up to {runs}, of which the best counts" if runs > 1 else "One"],
        ],
    )


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def times(ratio: float) -> str:
    """Rounded down, so that a row just short of a round figure does not seem to reach it."""
    return f"{int(ratio * 10) / 10}x" if ratio < 10 else f"{int(ratio)}x"


def cell(results: Results, row: str) -> str:
    if not (rates := results.rows.get(row)):
        return ""
    ours = rates["pybpe"]
    figure = f"{1e3 / ours:.0f} ms" if row.startswith("start") else f"{ours / 1e6:,.0f}"
    peer = fastest_peer(rates)
    return f"{figure} ({times(ours / rates[peer])} {peer})" if peer else figure


def grid(results: Results, corner: str, rows: dict[str, str], columns: dict[str, str]) -> str:
    """`rows` has each one's title and subject, and `columns` each one's title and the form of its names."""
    cells = (
        [title, *(cell(results, form.format(name)) for form in columns.values())]
        for title, name in rows.items()
    )
    return table([corner, *columns], cells)


def summary(results: Results) -> str:
    def mean(ratios: list[float]) -> str:
        return times(statistics.geometric_mean(ratios)) if ratios else ""

    def line(title: str, pattern: str) -> list[str]:
        ratios = results.ratios(pattern)
        spread = f"{mean(ratios)} ({times(min(ratios))} to {times(max(ratios))})" if ratios else ""
        return [title, spread, *(mean(results.ratios(pattern, tool)) for tool in REFERENCES)]

    return table(["Work", "The fastest peer", *REFERENCES], (line(*kind) for kind in KINDS_OF_WORK.items()))


def against_references(results: Results) -> str:
    def line(name: str, tool: str) -> list[str]:
        rows = (results.rows[f"batch/{name}/{text}/1"] for text in TEXTS)
        return [name, tool, *(times(rates["pybpe"] / rates[tool]) if tool in rates else "" for rates in rows)]

    lines = (line(name, entry.reference) for name, entry in VOCABULARIES.items())
    return table(["Vocabulary", "Library", *TEXTS.values()], lines)


def sections(results: Results) -> dict[str, str]:
    every = {name: name for name in VOCABULARIES}
    single = {
        "One line a call": "line/{}/english/1",
        "Decoding": "decode/{}/english/1",
        "Starting": "start/{}/none/2",
    }
    words = zip(["One letter", "DNA", "Random letters"], WORD_ALPHABETS, strict=True)
    return {
        "summary": summary(results),
        "batches": grid(
            results, "Vocabulary", every, {title: f"batch/{{}}/{text}/1" for text, title in TEXTS.items()}
        ),
        "references": against_references(results),
        "bulk": grid(
            results,
            "Vocabulary",
            {name: name for name in BULK_VOCABULARIES},
            {"One core": "bulk/{}/mixed/1", "Two cores": "bulk/{}/mixed/2"},
        ),
        "single": grid(results, "Vocabulary", every, single),
        "words": grid(
            results,
            "Vocabulary",
            {name: name for name in WORD_PEERS},
            {title: f"word/{{}}/{kind}/1" for title, kind in words},
        ),
        "training": grid(
            results,
            "Model",
            {"Byte-level BPE": "bpe", "Unigram": "unigram"},
            {title: f"train/{{}}/{text}/2" for text, title in TEXTS.items()},
        ),
        "calls": table(
            ["Call", "MB/s"], ([name, f"{rate / 1e6:,.0f}"] for name, rate in results.calls.items())
        ),
        "machine": results.machine,
    }


def write_docs(results: Results) -> None:
    from .chart import draw

    page, new = DOCS / "performance.md", sections(results)
    text = GENERATED.sub(lambda old: f"{old[1]}\n{new[old[2]]}\n{old[3]}", page.read_text(encoding="utf-8"))
    batches = {
        title: [results.rows[f"batch/{name}/{text}/1"] for name in VOCABULARIES]
        for text, title in TEXTS.items()
    }
    for path, contents in ((page, text.encode()), (DOCS / "speed.svg", draw(list(VOCABULARIES), batches))):
        with write_whole(path) as file:
            file.write(contents)


if __name__ == "__main__":
    write_docs(Results(**json.loads(Path(sys.argv[1]).read_bytes())))
