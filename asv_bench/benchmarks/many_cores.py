"""What would hold 64 cores back, counted while 64 workers run on whatever cores there are.

`python -m asv_bench.benchmarks.many_cores` prints the table of docs/performance.md. The counters come from
many_cores.c, which is built with the C sources of this checkout, so they need Linux and a C compiler.
"""

from __future__ import annotations

import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from pybpe import Tokenizer

from .data import documents, vocabulary

PROBES = Path(__file__).with_suffix(".c")
CORE = PROBES.parents[2] / "csrc"
WANT_OFFSETS = 4
INVITED_BY_EACH = 4
WAKE_SECONDS = 50e-6  # assumed: from a signal until a sleeping core runs the thread

# name: (corpus, the most bytes of it, flags)
CALLS = {
    "English": ("english", 100_000_000, 0),
    "English, with offsets": ("english", 100_000_000, WANT_OFFSETS),
    "Code": ("code", 100_000_000, 0),
    "Other languages": ("multilingual", 100_000_000, 0),
    "English, a small call": ("english", 1_600_000, 0),
}


class Counted(NamedTuple):
    megabytes: float
    workers: int
    serial_percent: float  # of the call's time on one core, as is the next
    waking_percent: float
    merges_ratio: float  # words merged, over those of one worker
    projected_speedup: float


def build(folder: Path) -> None:
    sources = [path for path in CORE.glob("*/*.c") if path.parent.name != "examples"]
    wraps = [
        f"-Wl,--wrap={name}" for name in re.findall(r"^PROBE\((\w+)\)", PROBES.read_text(), re.MULTILINE)
    ]
    command = ["cc", "-std=c11", "-O3", "-pthread", f"-I{CORE}", PROBES, *sources, *wraps, "-lm"]
    subprocess.run([*command, "-o", folder / "many_cores"], check=True)
    Tokenizer.from_file(vocabulary("o200k_base.tiktoken")).save(folder / "o200k.pybpe")


def count(folder: Path, corpus: str, size: int, flags: int) -> Counted:
    size = (folder / "documents").write_bytes("\0".join(documents(corpus, size)).encode())
    command = ["./many_cores", "o200k.pybpe", "documents", str(size), str(flags)]
    calls = list(map(json.loads, subprocess.check_output(command, cwd=folder).splitlines()))
    one, many = (
        {name: statistics.median(call[name] for call in some) for name in calls[0]}
        for some in (calls[0::2], calls[1::2])
    )
    alone, merges_ratio = one["serial"], many["words"] / one["words"]
    # Amdahl's law, with the repeated merges as more work, and the time until the last worker wakes.
    parallel = alone - many["serial"] + one["merging"] * (merges_ratio - 1)
    levels = math.ceil(math.log(many["workers"], INVITED_BY_EACH))
    waking = levels * (INVITED_BY_EACH * many["waking"] / many["workers"] + WAKE_SECONDS)
    projected = many["serial"] + waking + parallel / many["workers"]
    return Counted(
        size / 1e6,
        many["workers"],
        100 * many["serial"] / alone,
        100 * many["waking"] / alone,
        merges_ratio,
        alone / projected,
    )


def count_all() -> dict[str, Counted]:
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        return {name: count(Path(folder), *call) for name, call in CALLS.items()}


class ManyCores:
    params = (list(CALLS), list(Counted._fields))
    param_names = ("call", "counter")
    timeout = 900

    def setup_cache(self) -> dict[str, dict[str, float]]:
        if sys.platform != "linux":
            raise NotImplementedError("the probes need the linker's --wrap")
        return {name: counted._asdict() for name, counted in count_all().items()}

    def track_counter(self, counters: dict[str, dict[str, float]], call: str, counter: str) -> float:
        return counters[call][counter]


if __name__ == "__main__":
    print("| Call | MB | Workers | Serial | Waking | Words merged | Projected speed-up |")
    print("|---|---|---|---|---|---|---|")
    for name, counted in count_all().items():
        print("| {} | {:.1f} | {} | {:.1f}% | {:.1f}% | {:.2f}x | {:.0f}x |".format(name, *counted))
