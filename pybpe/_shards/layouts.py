"""The three layouts of shards, all little-endian."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Iterator
from itertools import chain
from operator import sub
from typing import BinaryIO, NamedTuple

from pybpe.errors import ArgumentError, LimitError

WIDTH_OF_DTYPE = {"uint16": 2, "uint32": 4, "int32": 4}
MAX_INT32 = 2**31 - 1
INDEX_CHUNK = 1 << 16  # documents converted at a time


class Packing(NamedTuple):
    """How a document's ids become part of a shard."""

    eos_id: int
    eos_first: bool
    width: int
    # Where the tokenizer's template adds the end-of-text token too, these ids are left out.
    drop_first: int
    drop_last: int


class Raw:
    """nanoGPT's: ids and nothing else. The index holds where each document starts, as uint64."""

    name = "raw"
    index_suffix = ".docs"
    header_size = 0
    eos_first = False
    whole_documents = False
    max_shard_tokens = 2**62
    max_narrow_ids = 1 << 16
    wide_dtype = "uint32"
    usual_batch_tokens = 0  # the format's loader needs more than this in each shard

    def __init__(self, dtype: str) -> None:
        self.dtype = dtype
        self.width = WIDTH_OF_DTYPE[dtype]

    def header(self, tokens: int) -> bytes:
        return b""

    def file_size(self, tokens: int) -> int:
        return self.header_size + tokens * self.width

    def write_index(self, index: BinaryIO, starts: BinaryIO, documents: int, tokens: int) -> None:
        """`starts` holds a uint64 for each document that starts in the shard."""
        for chunk in _chunks(starts):
            index.write(chunk)

    def read_starts(self, index: bytes, documents: int) -> array[int]:
        return array("Q", index)


class Llmc(Raw):
    """llm.c's: 256 int32s that give the magic number, the version and the count, then the ids."""

    name = "llmc"
    header_size = 1024
    eos_first = True
    max_shard_tokens = MAX_INT32
    usual_batch_tokens = 8 * 64 * 1024  # processes x B x T

    def header(self, tokens: int) -> bytes:
        magic, version = (20240520, 1) if self.width == 2 else (20240801, 7)
        return struct.pack("<3i", magic, version, tokens).ljust(self.header_size, b"\0")


class Megatron(Raw):
    """Megatron-LM's indexed dataset, with one sequence a document."""

    name = "megatron"
    index_suffix = ".idx"
    whole_documents = True
    max_narrow_ids = 65_499
    wide_dtype = "int32"
    INDEX_HEADER = struct.Struct("<9sQBQQ")

    def write_index(self, index: BinaryIO, starts: BinaryIO, documents: int, tokens: int) -> None:
        dtype_code = 8 if self.width == 2 else 4
        index.write(self.INDEX_HEADER.pack(b"MMIDIDX\0\0", 1, dtype_code, documents, documents + 1))
        previous: list[int] = []
        for chunk in chain(_chunks(starts), [[tokens]]):
            edges = [*previous, *chunk]
            lengths = list(map(sub, edges[1:], edges))
            if max(lengths, default=0) > MAX_INT32:
                raise LimitError(f"a megatron document may have {MAX_INT32:,} tokens; use a separator")
            index.write(array("i", lengths))
            previous = edges[-1:]
        for chunk in _chunks(starts):
            index.write(array("q", [start * self.width for start in chunk]))
        for first in range(0, documents + 1, INDEX_CHUNK):
            index.write(array("q", range(first, min(first + INDEX_CHUNK, documents + 1))))

    def read_starts(self, index: bytes, documents: int) -> array[int]:
        first = self.INDEX_HEADER.size + 4 * documents
        offsets = array("q", index[first : first + 8 * documents])
        return array("Q", [offset // self.width for offset in offsets])


def _chunks(starts: BinaryIO) -> Iterator[array[int]]:
    starts.seek(0)
    while block := starts.read(8 * INDEX_CHUNK):
        yield array("Q", block)


Layout = Raw
LAYOUTS = {layout.name: layout for layout in (Raw, Llmc, Megatron)}


def choose_layout(name: str, dtype: str | None, vocab_size: int) -> Layout:
    """The layout with the narrowest ids that fit, or with those asked for."""
    if name not in LAYOUTS:
        raise ArgumentError(f"unknown shard format {name!r}; choose from {', '.join(LAYOUTS)}")
    layout = LAYOUTS[name]
    if dtype is None:
        if layout is Raw and vocab_size > layout.max_narrow_ids:
            raise ArgumentError(
                f"{vocab_size:,} ids do not fit the uint16 that readers of raw shards assume; "
                "ask for --dtype uint32, and read them as that"
            )
        return layout("uint16" if vocab_size <= layout.max_narrow_ids else layout.wide_dtype)
    dtype = getattr(dtype, "__name__", str(dtype))  # numpy's types and dtypes will do
    if dtype not in ("uint16", "uint32", layout.wide_dtype):
        raise ArgumentError(f"{name} shards hold uint16 or {layout.wide_dtype}, not {dtype!r}")
    if dtype == "uint16" and vocab_size > 1 << 16:
        raise ArgumentError(f"{vocab_size:,} ids do not fit uint16; ask for --dtype uint32")
    return layout("uint16" if dtype == "uint16" else layout.wide_dtype)
