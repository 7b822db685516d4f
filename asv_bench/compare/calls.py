"""Times pybpe's other calls, which have no peer here, on text that it has seen before."""

from __future__ import annotations

import os
import timeit

from pybpe import Tokenizer

from ..benchmarks.data import vocabulary
from .rows import MOST_BYTES, corpus


def time_calls() -> dict[str, float]:
    """Bytes of English a second, with GPT-2 on one core."""
    tok = Tokenizer.from_file(vocabulary("gpt2.json"))
    encoding = tok.as_tiktoken()
    texts = corpus("english", MOST_BYTES // 8)
    lines = [line for text in texts for line in text.splitlines(keepends=True)]
    batch = tok.encode_batch(texts)

    def encode_lines(step: int) -> None:
        for start in range(0, len(lines), step):
            tok.encode_batch(lines[start : start + step], threads=1)

    calls = {
        "`encode_batch`": lambda: tok.encode_batch(texts, threads=1),
        "`encode_batch` with `offsets=True`": lambda: tok.encode_batch(texts, offsets=True, threads=1),
        "`encode_batch` of 1,000 lines at a time": lambda: encode_lines(1000),
        "`encode_batch` of 8 lines at a time": lambda: encode_lines(8),
        "`count_batch`": lambda: tok.count_batch(texts, threads=1),
        "`encode(text).tolist()`": lambda: [tok.encode(text, threads=1).tolist() for text in texts],
        "`as_tiktoken().encode_ordinary`": lambda: list(map(encoding.encode_ordinary, texts)),
        "`chunk` into 256 tokens": lambda: [tok.chunk(text, 256) for text in texts],
        "`decode_batch`": lambda: tok.decode_batch(batch),
    }
    size = sum(len(text.encode()) for text in texts)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return {name: size / min(timeit.repeat(call, repeat=3, number=1)) for name, call in calls.items()}
    finally:
        os.sched_setaffinity(0, cores)
