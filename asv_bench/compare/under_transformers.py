"""Times the calls of a transformers tokenizer, alone and with each library that can run under it, on Linux.

Each library and model has a new process on one core, and sees each text once. A library counts only where
its results equal those of transformers alone. Prints the table of docs/integrations.md.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from ..benchmarks.data import documents, vocabulary

MODELS = {"Qwen3": "qwen3", "Gemma 3": "gemma3", "MiniLM": "sentence-transformers/all-MiniLM-L6-v2"}
PEERS = ("fastokens", "snaptokens")
PADDED = {"padding": True, "truncation": True, "max_length": 256, "return_tensors": "np"}


def cut(whole: Sequence[Any], size: int) -> list[Any]:
    return [whole[start : start + size] for start in range(0, len(whole) - size + 1, size)]


def conversation(texts: list[str]) -> list[dict[str, str]]:
    return [{"role": "assistant" if turn % 2 else "user", "content": text} for turn, text in enumerate(texts)]


def jobs(tokenizer: Any, text: str) -> Iterator[tuple[str, Callable[[Any], Any], Sequence[Any]]]:
    """Each job's name, its call, and an input for each time that it is made. No two share any text."""
    pieces = iter(cut(text, 10_000))

    def texts(count: int, size: int) -> list[str]:
        return cut("".join(islice(pieces, count * size // 10_000)), size)

    yield "A line of 80 characters", tokenizer, texts(5000, 80)
    yield "A prompt of 100 KB", tokenizer, texts(15, 100_000)
    yield "250 texts of 2 KB", tokenizer, cut(texts(1000, 2000), 250)
    yield "32 texts, cut and padded", partial(tokenizer, **PADDED), cut(texts(640, 1000), 32)
    yield "Offsets in 2 KB", partial(tokenizer, return_offsets_mapping=True), texts(150, 2000)
    yield "A chat of 21 KB", tokenizer.apply_chat_template, [*map(conversation, cut(texts(630, 1000), 21))]
    yield "Decoding 2 KB", tokenizer.decode, tokenizer(texts(150, 2000))["input_ids"]


def checksum_of(result: Any, so_far: int) -> int:
    plain = result if isinstance(result, str) else sorted(result.items())
    return zlib.crc32(json.dumps(plain, default=lambda array: array.tolist()).encode(), so_far)


def time_job(call: Callable[[Any], Any], inputs: Sequence[Any]) -> tuple[float, int]:
    """Microseconds a call, and a checksum of the results. The first call is not timed."""
    call(inputs[0])
    seconds, checksum = 0.0, 0
    for item in inputs[1:]:
        start = time.perf_counter()
        result = call(item)
        seconds += time.perf_counter() - start
        checksum = checksum_of(result, checksum)
    return seconds * 1e6 / (len(inputs) - 1), checksum


def measure(library: str, model: str) -> dict[str, tuple[float, int]]:
    """Leaves out the jobs that fail, as a chat does without a template."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    from transformers import AutoTokenizer

    if library != "transformers":
        importlib.import_module(library).patch_transformers()
    source = MODELS[model] if "/" in MODELS[model] else vocabulary(MODELS[model])
    tokenizer = AutoTokenizer.from_pretrained(source, model_max_length=10**9)
    timings = {}
    for name, call, inputs in jobs(tokenizer, "\n".join(documents("english", 8_000_000))):
        try:
            timings[name] = time_job(call, inputs)
        except Exception as error:
            print(f"{library} fails on {model}, {name}: {error}", file=sys.stderr)
    return timings


def best_of(runs: int, library: str, model: str) -> dict[str, tuple[float, int]]:
    """Nothing, for a peer that cannot load the model."""
    best: dict[str, tuple[float, int]] = {}
    for _ in range(runs):
        command = [sys.executable, "-m", __spec__.name, model, "--only", library]
        child = subprocess.run(command, capture_output=True, text=True)
        if child.returncode:
            return {} if library in PEERS else sys.exit(child.stderr)
        for job, timing in json.loads(child.stdout.splitlines()[-1]).items():
            best[job] = min(timing, best.get(job, timing))
    return best


def print_rows(model: str, runs: int) -> None:
    timings = {library: best_of(runs, library, model) for library in ("pybpe", *PEERS)}
    for job, (alone, checksum) in best_of(1, "transformers", model).items():
        equal = [name for name in timings if job in timings[name] and timings[name][job][1] == checksum]
        times = {name: timings[name][job][0] for name in equal}
        if (own := times.pop("pybpe", None)) is None:
            sys.exit(f"pybpe fails or differs on {model}, {job}")
        peer = f"{min(times.values()) / own:.1f}x" if times else "neither can"
        print(f"| {model} | {job} | {alone:,.0f} | {own:,.0f} | {alone / own:.0f}x | {peer} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=MODELS, help="by default, all")
    parser.add_argument("--runs", type=int, default=2, help="of each library that runs under transformers")
    parser.add_argument("--only", metavar="LIBRARY", help="time one library in this process, and print JSON")
    options = parser.parse_args()
    for model in [options.model] if options.model else MODELS:
        if options.only:
            print(json.dumps(measure(options.only, model)))
        else:
            print_rows(model, options.runs)


if __name__ == "__main__":
    main()
