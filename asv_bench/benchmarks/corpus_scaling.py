"""How far a shard job is from using any number of cores. `python -m` on this module prints the figures."""

from __future__ import annotations

import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Condition
from typing import Any
from unittest.mock import patch

from isal import igzip

from pybpe import Tokenizer, tokenize_corpus
from pybpe._corpus import batch, jsonl
from pybpe._corpus.stream import Stream
from pybpe._shards import task
from pybpe._shards.folder import FolderDraft
from pybpe._shards.pieces import Shelf
from pybpe._shards.writer import ShardWriter

from .data import documents, vocabulary

SAMPLE_BYTES = 100_000_000
CORPUS_BYTES = 400_000_000  # on much less, a job's start and end would outweigh the rest
FILES = 8
ROUNDS = 5
# The calls that release the GIL and hold no lock of the whole job. Each file is read by one thread at a
# time and each shard written by one, but several files and several shards go side by side.
PARALLEL_STAGES = {
    "read": [(Stream, "_read_block"), (os, "stat")],
    "parse": [(jsonl, "parse_lines")],
    "encode": [(batch, "encode_cut_texts"), (task, "pack_documents")],
    "write": [(ShardWriter, "_append"), (FolderDraft, "publish")],
    "wait": [(Condition, "wait")],
    "shelve": [(Shelf, "put"), (Shelf, "get")],
}


def write_corpus(folder: Path, lines: bytes) -> None:
    """One plain file, and the same as several gzipped ones."""
    (folder / "plain").mkdir()
    (folder / "gzip").mkdir()
    (folder / "plain/all.jsonl").write_bytes(lines)
    start = 0
    for number in range(1, FILES + 1):
        stop = lines.index(b"\n", len(lines) * number // FILES - 1) + 1
        (folder / f"gzip/{number}.jsonl.gz").write_bytes(igzip.compress(lines[start:stop]))
        start = stop


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def run_job(corpus: Path, cores: int) -> tuple[float, float]:
    """The seconds that a job with empty caches takes, on the clock and of CPU time."""
    tokenizer = Tokenizer.from_file(vocabulary("gpt2.json"))
    with TemporaryDirectory() as out, _on_cores(cores):
        clock, cpu = time.perf_counter(), time.process_time()
        tokenize_corpus(tokenizer, corpus, out, threads=cores)
        return time.perf_counter() - clock, time.process_time() - cpu


def shares_of_stages(corpus: Path) -> dict[str, float]:
    """In percent of the CPU time on two cores. All that is in no parallel stage counts as serial."""
    spent: dict[str, list[float]] = defaultdict(list)

    def timed(stage: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def timed_call(*arguments: Any, **options: Any) -> Any:
            start = time.thread_time()
            result = call(*arguments, **options)
            spent[stage].append(time.thread_time() - start)
            return result

        return timed_call

    with ExitStack() as patches:
        for stage, calls in PARALLEL_STAGES.items():
            for owner, name in calls:
                patches.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        _, cpu = run_job(corpus, 2)
    shares = {stage: 100 * sum(spent[stage]) / cpu for stage in PARALLEL_STAGES}
    return {**shares, "serial": 100 - sum(shares.values())}


def seconds_on_one_core_and_two(corpus: Path) -> tuple[float, float]:
    rounds = [(run_job(corpus, 1)[0], run_job(corpus, 2)[0]) for _ in range(ROUNDS)]
    return median(one for one, _ in rounds), median(two for _, two in rounds)


class Scaling:
    params = ["plain", "gzip"]
    param_names = ("files",)

    def setup_cache(self) -> str:
        texts = documents("code", SAMPLE_BYTES)
        lines = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
        write_corpus(Path.cwd(), lines * -(-CORPUS_BYTES // len(lines)))
        return os.getcwd()

    def setup(self, folder: str, files: str) -> None:
        if not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2:
            raise NotImplementedError  # asv skips it
        run_job(Path(folder, files), 2)  # for the imports

    def track_serial_percent(self, folder: str, files: str) -> float:
        return shares_of_stages(Path(folder, files))["serial"]

    def track_speedup_on_two_cores(self, folder: str, files: str) -> float:
        one, two = seconds_on_one_core_and_two(Path(folder, files))
        return one / two


def main(path: str, kinds: list[str]) -> None:
    with TemporaryDirectory() as folder:
        write_corpus(Path(folder), Path(path).read_bytes())
        for files in kinds or Scaling.params:
            Scaling().setup(folder, files)
            one, two = seconds_on_one_core_and_two(Path(folder, files))
            rounds = [shares_of_stages(Path(folder, files)) for _ in range(ROUNDS)]
            shares = {stage: median(each[stage] for each in rounds) for stage in rounds[0]}
            print(f"{files}: {one:.2f} s on one core, {two:.2f} s on two, {one / two:.2f}x;", end=" ")
            print(", ".join(f"{stage} {share:.1f}%" for stage, share in shares.items()))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])  # a file of JSON Lines, and then perhaps "plain" or "gzip"
