"""One timing of one tool. It runs in a process of its own, which has seen neither tool nor text."""

from __future__ import annotations

import json
import os
import pickle
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from .tools import Tool, open_tool, train

TEXTS_A_STEP = 1000
BATCH_JOBS = ("batch", "bulk")


@dataclass
class Timing:
    seconds: float = 0.0
    size: int = 0
    checksums: list[int] = field(default_factory=list)  # one a step
    is_finished: bool = True

    @property
    def rate(self) -> float:
        """Bytes a second or, for a job that has no size, runs a second."""
        return (self.size or 1) / self.seconds

    def add(self, work: Callable[..., Any], *arguments: Any) -> Any:
        start = time.perf_counter()
        result = work(*arguments)
        self.seconds += time.perf_counter() - start
        return result

    def note_ids(self, *rows: Any) -> None:
        import numpy  # only now, so that a tool that needs it pays for it

        arrays = [numpy.asarray(row if hasattr(row, "__len__") else list(row), "u4") for row in rows]
        self.checksums.append(zlib.crc32(numpy.concatenate(arrays)))


def step(job: str, tool: Tool, texts: list[str], timing: Timing) -> None:
    timing.size += sum(len(text.encode()) for text in texts)
    if job in BATCH_JOBS:
        timing.note_ids(tool.batch_ids(timing.add(tool.encode_batch, texts)))
    elif job == "decode":
        rows = [tool.ids(tool.encode(text)) for text in texts]
        timing.checksums.append(zlib.crc32("".join(timing.add(list, map(tool.decode, rows))).encode()))
    else:
        timing.note_ids(*map(tool.ids, timing.add(list, map(tool.encode, texts))))


def measure(job: str, name: str, subject: str, texts: list[str], threads: int, patience: float) -> Timing:
    """`subject` is a vocabulary's file or, for training, a kind of model. `patience` is in seconds."""
    timing = Timing()
    if job == "train":
        with tempfile.NamedTemporaryFile(suffix=".txt") as file:
            timing.size = file.write("\n".join(texts).encode())
            file.flush()
            timing.add(train, name, subject, file.name, threads)
    elif job == "start":
        tool = timing.add(open_tool, name, Path(subject), threads)
        timing.note_ids(tool.ids(timing.add(tool.encode, "The first call.")))
    else:
        tool = open_tool(name, Path(subject), threads)
        if job in BATCH_JOBS and name == "gigatoken":
            import_module("awkward")  # its results need it, and importing is not encoding
        for start in range(0, len(texts), TEXTS_A_STEP):
            if timing.seconds > patience:
                timing.is_finished = False
                break
            step(job, tool, texts[start : start + TEXTS_A_STEP], timing)
    return timing


def main(job: str, name: str, subject: str, texts_file: str, threads: str, patience: str) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(threads)])
    texts = pickle.loads(Path(texts_file).read_bytes())
    print(json.dumps(vars(measure(job, name, subject, texts, int(threads), float(patience)))), flush=True)
    os._exit(0)  # some tools take long to free their tables


if __name__ == "__main__":
    main(*sys.argv[1:])
