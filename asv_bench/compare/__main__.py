"""Times pybpe and its peers on the same work, on Linux. Prints a row for each piece of work.

A row's name is job/vocabulary/text/cores. Another tool counts only if its output equals pybpe's.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from ..benchmarks.data import unpacked_release, vocabulary
from .calls import time_calls
from .jobs import BATCH_JOBS, Timing, measure
from .report import Rates, Results, describe_machine, fastest_peer, write_docs
from .rows import WORD_PEERS, row_names, sample_of, texts_for
from .tools import OLD_TOKENIZERS_RELEASE, TRAINERS, VOCABULARIES

LONG_RUN = 1.5  # seconds; if the fastest peer takes longer, the row is not repeated


class Row:
    def __init__(self, name: str, folder: Path) -> None:
        self.job, subject, source, self.cores = name.split("/")
        self.texts = texts_for(self.job, subject, source)
        self.folder = folder
        if self.job == "train":
            self.subject, self.reference, self.peers = subject, None, TRAINERS[subject]
            return
        file, self.reference, peers, slow_in_batches = VOCABULARIES[subject]
        path = vocabulary(file)
        self.subject = str(path / "tokenizer.json" if path.is_dir() else path)
        self.peers = peers if self.job in BATCH_JOBS else [*peers, *slow_in_batches]
        if self.job == "word":
            self.peers = WORD_PEERS[subject]

    def store(self, name: str, texts: list[str]) -> Path:
        (self.folder / name).write_bytes(pickle.dumps(texts))
        return self.folder / name

    def run(self, tool: str, texts_file: Path, patience: float = math.inf) -> Timing:
        # Not multiprocessing: some tools keep to one thread in its workers.
        arguments = self.job, tool, self.subject, str(texts_file), self.cores, str(patience)
        output = subprocess.check_output([sys.executable, "-m", measure.__module__, *arguments])
        return Timing(**json.loads(output.splitlines()[-1]))

    def compare(self, runs: int) -> Rates:
        """Each tool's best rate. Only pybpe and the fastest other tool are run more than once."""
        whole = self.store("whole", self.texts)
        ours = self.run("pybpe", whole)
        timings, files = {"pybpe": ours}, {"pybpe": whole}
        patience = math.inf
        for peer in self.peers:
            timing = self.run(peer, whole, patience)
            if timing.is_finished and timing.checksums == ours.checksums:
                timings[peer], files[peer] = timing, whole
                patience = min(patience, timing.seconds)
        if self.reference:
            sample = sample_of(self.texts)
            files[self.reference] = self.store("sample", sample)
            timing = self.run(self.reference, files[self.reference])
            if timing.checksums == measure(self.job, "pybpe", self.subject, sample, 1, math.inf).checksums:
                timings[self.reference] = timing
        rates = {tool: timing.rate for tool, timing in timings.items()}
        fastest = fastest_peer(rates)
        if fastest and timings[fastest].seconds < LONG_RUN:
            for tool in ["pybpe", fastest] * (runs - 1):
                rates[tool] = max(rates[tool], self.run(tool, files[tool]).rate)
        return rates


def show(row: str, rates: Rates) -> None:
    def figure(rate: float) -> str:
        return f"{1e3 / rate:.0f} ms" if row.startswith("start") else f"{rate / 1e6:.1f} MB/s"

    peer = fastest_peer(rates)
    ratio = f"{rates['pybpe'] / rates[peer]:5.2f}x" if peer else "no peer"
    print(
        f"{row:32}{ratio} ", ", ".join(f"{tool} {figure(rate)}" for tool, rate in rates.items()), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m asv_bench.compare", description=__doc__)
    parser.add_argument("rows", nargs="*", help="patterns, such as 'batch/GPT-2/*'; by default, all rows")
    parser.add_argument("--runs", type=int, default=2, help="each figure is the best of this many")
    parser.add_argument("--json", type=Path, help="a file to write all rates to")
    parser.add_argument("--write", action="store_true", help="rewrite docs/performance.md and docs/speed.svg")
    options = parser.parse_args()
    if options.write and options.rows:
        parser.error("--write needs all rows")
    names = [name for name in row_names() if any(fnmatch(name, pattern) for pattern in options.rows or ["*"])]
    if not names:
        parser.error("no row matches; they are named as in batch/GPT-2/english/1")
    if options.write:
        import matplotlib  # noqa: F401  (to fail now, and not after all the timing)
    os.environ["OLD_TOKENIZERS_FOLDER"] = str(unpacked_release(OLD_TOKENIZERS_RELEASE))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy's idle threads would spin on a core for a while
    results = Results(describe_machine(options.runs), {}, {} if options.rows else time_calls())
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            results.rows[name] = Row(name, Path(folder)).compare(options.runs)
            show(name, results.rows[name])
    if ratios := results.ratios("*"):
        print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f}x the fastest peer")
    if options.json:
        options.json.write_text(json.dumps(results._asdict(), indent=1), encoding="utf-8")
    if options.write:
        write_docs(results)


if __name__ == "__main__":
    main()
