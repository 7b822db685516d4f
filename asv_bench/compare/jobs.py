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
PATIENCE = 1.0  # seconds; a tool that is still at work then is rated on what it has done


@dataclass
class Timing:
    seconds: float = 0.0
    size: int = 0
    checksums: list[int] = field(default_factory=list)  # one a step

    @property
    def rate(self) -> float:
        """Bytes a second or, for a job that has no size, runs a second."""
        return (self.size or 1) / self.seconds

    def agrees_with(self, other: Timing) -> bool:
        return all(a == b for a, b in zip(self.checksums, other.checksums, strict=False))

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
    if job == "batch":
        timing.note_ids(tool.batch_ids(timing.add(tool.encode_batch, texts)))
    elif job == "decode":
        rows = [tool.ids(tool.encode(text)) for text in texts]
        timing.checksums.append(zlib.crc32("".join(timing.add(list, map(tool.decode, rows))).encode()))
    else:
        timing.note_ids(*map(tool.ids, timing.add(list, map(tool.encode, texts))))


def measure(job: str, name: str, subject: Path | str, texts: list[str], threads: int) -> Timing:
    """`subject` is a vocabulary's file or, for training, a kind of model."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    timing = Timing()
    if job == "train":
        with tempfile.NamedTemporaryFile(suffix=".txt") as file:
            timing.size = file.write("\n".join(texts).encode())
            file.flush()
            timing.add(train, name, str(subject), file.name, threads)
    elif job == "start":
        tool = timing.add(open_tool, name, subject, threads)
        timing.note_ids(tool.ids(timing.add(tool.encode, "The first call.")))
    else:
        tool = open_tool(name, Path(subject), threads)
        if job == "batch" and name == "gigatoken":
            import_module("awkward")  # its results need it, and importing is not encoding
        for start in range(0, len(texts), TEXTS_A_STEP):
            step(job, tool, texts[start : start + TEXTS_A_STEP], timing)
            if timing.seconds > PATIENCE and name != "pybpe":
                break
    return timing


if __name__ == "__main__":
    print(json.dumps(vars(measure(sys.argv[1], sys.argv[2], *pickle.load(sys.stdin.buffer)))))
