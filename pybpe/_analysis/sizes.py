"""What a larger vocabulary buys, from one training run: each smaller one is a stop on the way."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from pybpe._analysis.texts import stretches
from pybpe._corpus.documents import Corpus
from pybpe.errors import ArgumentError
from pybpe.training import Trainer, TrainingWarning

BYTE_TOKENS = 256
HOLD_OUT_EVERY = 10
FEWEST_BLOCKS = 200
MAX_BLOCK_BYTES = 4096
MAX_HELD_OUT_BYTES = 1 << 26


@dataclass(frozen=True)
class Size:
    """A byte-level BPE vocabulary, on text that it was not trained on."""

    vocab_size: int
    embedding_parameters: int
    held_out_bytes: int
    held_out_tokens: int
    bytes_per_token: float


def measure_sizes(corpora: list[Corpus], total_bytes: int, sizes: list[int], dim: int) -> list[Size]:
    """`sizes` are in rising order."""
    held_out: list[bytes] = []
    trainer = Trainer("bpe").count(_training_blocks(corpora, total_bytes, held_out))
    if not held_out:
        raise ArgumentError(f"{total_bytes:,} bytes of text are too few to hold out a tenth")
    held_out_bytes = sum(map(len, held_out))

    trace, reached = trainer.trace(sizes[-1]), BYTE_TOKENS
    found: list[Size] = []
    for size in sizes:
        while reached < size and (merge := next(trace, None)):
            reached = max(reached, merge.id + 1)
        if not found or reached > found[-1].vocab_size:
            tokens = sum(trace.tokenizer().count_batch(held_out))
            found.append(Size(reached, reached * dim, held_out_bytes, tokens, held_out_bytes / tokens))
    if reached < sizes[-1]:
        message = f"the text has no pairs left to merge at {reached:,} tokens, so larger sizes are left out"
        warnings.warn(message, TrainingWarning, stacklevel=3)
    return found


def _training_blocks(corpora: list[Corpus], total_bytes: int, held_out: list[bytes]) -> Iterator[bytes]:
    """Nine blocks in ten. The others go to `held_out`, so even one long document has a share there."""
    size = max(1, min(total_bytes // FEWEST_BLOCKS, MAX_BLOCK_BYTES))
    every = max(HOLD_OUT_EVERY, total_bytes // MAX_HELD_OUT_BYTES)
    # That many bytes, then on to the end of the line or, failing that, the word or the character.
    block = re.compile(rb"(?s).{1,%d}(?:[^\n]{0,%d}\n|\S{0,200}[\x80-\xbf]{0,3})" % (size, size))
    texts = (text for corpus in corpora for text in stretches(corpus))
    for number, match in enumerate((match for text in texts for match in block.finditer(text)), 1):
        if number % every:
            yield match[0]
        else:
            held_out.append(match[0])
