"""Times pybpe and its peers on the same work, on Linux. Prints a row for each piece of work.

A row's name is job/vocabulary/text/cores. A peer counts only if its output equals pybpe's.
"""

from __future__ import annotations

import argparse
import functools
import json
import os
import pickle
import random
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

from ..benchmarks.data import CORPORA, documents, vocabulary
from .jobs import Timing, measure
from .tools import TRAINERS, VOCABULARIES

MOST_BYTES = 100_000_000
MOST_LINES = 200_000
WORD_ALPHABETS = {"one-letter": "a", "dna": "ACGT", "letters": "abcdefghijklmnopqrstuvwxyz"}
# The checksums import numpy, whose idle BLAS threads would spin on a core for a while.
ENVIRONMENT = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
# Some peers cannot be told to take these as plain text.
SPECIAL_SPELLINGS = re.compile(r"</?s>|<pad>|<unk>|<mask>|<\|endoftext\|>|\[(?:CLS|SEP|MASK|PAD|UNK)\]")


def row_names() -> Iterator[str]:
    for parts in (
        (["batch"], VOCABULARIES, CORPORA, "12"),
        (["line", "decode"], VOCABULARIES, ["english"], "1"),
        (["word"], ["GPT-2", "cl100k", "Mistral"], WORD_ALPHABETS, "1"),
        (["start"], VOCABULARIES, ["none"], "2"),
        (["train"], ["bpe"], CORPORA, "2"),
        (["train"], ["unigram"], ["english", "multilingual"], "2"),
    ):
        yield from map("/".join, product(*parts))


@functools.cache
def texts_for(job: str, source: str) -> list[str]:
    if job == "start":
        return []
    if job == "word":
        return ["".join(random.Random(0).choices(WORD_ALPHABETS[source], k=4_000_000))]
    if job == "line":
        return [line for text in texts_for("batch", source) for line in text.split("\n") if line][:MOST_LINES]
    return [SPECIAL_SPELLINGS.sub("", text) for text in documents(source, MOST_BYTES)]


def compare(row: str, runs: int) -> dict[str, float]:
    """Each tool's best rate. Only pybpe and the peers that come near the best are run again."""
    job, subject, source, cores = row.split("/")
    file, peers = (None, TRAINERS[subject]) if job == "train" else VOCABULARIES[subject]
    work = pickle.dumps((vocabulary(file) if file else subject, texts_for(job, source), int(cores)))

    def run(name: str) -> Timing:
        # Not multiprocessing: some tools keep to one thread in its workers.
        command = [sys.executable, "-m", measure.__module__, job, name]
        output = subprocess.run(
            command, input=work, stdout=subprocess.PIPE, env=ENVIRONMENT, check=True
        ).stdout
        return Timing(**json.loads(output.splitlines()[-1]))

    first = {name: run(name) for name in ["pybpe", *peers]}
    rates = {name: timing.rate for name, timing in first.items() if timing.agrees_with(first["pybpe"])}
    best_peer = max((rate for name, rate in rates.items() if name != "pybpe"), default=0)
    near = [name for name, rate in rates.items() if name == "pybpe" or rate > 0.75 * best_peer]
    for name in near * (runs - 1):
        rates[name] = max(rates[name], run(name).rate)
    return rates


def main() -> None:
    parser = argparse.ArgumentParser("python -m asv_bench.compare", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="patterns, such as 'batch/GPT-2/*'")
    parser.add_argument("--runs", type=int, default=3, help="each figure is the best of this many")
    parser.add_argument("--json", type=Path, help="a file to write all rates to, for the chart")
    options = parser.parse_args()
    results, ratios = {}, []
    for row in row_names():
        if not any(fnmatch(row, pattern) for pattern in options.rows):
            continue
        rates = results[row] = compare(row, options.runs)
        ours, *theirs = rates.values()
        ratios += [ours / max(theirs)] if theirs else []
        unit = (lambda rate: f"{1e3 / rate:.0f} ms") if row.startswith("start") else "{:.1f} MB/s".format
        scale = 1 if row.startswith("start") else 1e6
        figures = ", ".join(f"{name} {unit(rate / scale)}" for name, rate in rates.items())
        print(f"{row:32}{f'{ratios[-1]:5.2f}x' if theirs else 'no peer'}  {figures}", flush=True)
    if not ratios:
        parser.error("no row matches; they are named as in batch/GPT-2/english/1")
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f}x the fastest peer")
    if options.json:
        options.json.write_text(json.dumps(results, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
