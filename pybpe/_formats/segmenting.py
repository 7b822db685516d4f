"""Shows where words are cut, in the form that subword-nmt and fastBPE print: "low@@ er"."""

from __future__ import annotations

import re

import numpy
from numpy.typing import NDArray

from pybpe._base import BaseTokenizer
from pybpe._formats.codes import SPLIT_AT_SPACES
from pybpe.errors import ArgumentTypeError
from pybpe.spec import Split, Step

# subword-nmt keeps the spaces at the ends of a line, and writes one between words.
_SPACES_BETWEEN_WORDS = re.compile(rb"  (?<=[^ \r\n]  ) *(?=[^ \r\n])")
_IS_GAP = numpy.isin(numpy.arange(256), list(b" \r\n"))


def segment(tokenizer: BaseTokenizer, text: str, separator: str, dropout: float, seed: int | None) -> str:
    if not (isinstance(text, str) and isinstance(separator, str)):
        raise ArgumentTypeError("segment takes a str, and a str as its separator")
    data = segment_bytes(tokenizer, text.encode(errors="surrogatepass"), separator, dropout, seed)
    return data.decode(errors="surrogatepass")


def segment_bytes(
    tokenizer: BaseTokenizer, text: bytes, separator: str, dropout: float, seed: int | None
) -> bytes:
    text = _SPACES_BETWEEN_WORDS.sub(b" ", text)
    cutter = tokenizer._derive(_splitting_at_spaces)
    if not isinstance(cutter, BaseTokenizer):
        cutter = tokenizer
    tokens = cutter.encode(text, add_special_tokens=False, offsets=True, dropout=dropout, seed=seed)
    data = numpy.frombuffer(text, numpy.uint8)
    starts_token = numpy.zeros(len(data) + 1, bool)
    starts_token[numpy.asarray(tokens.offsets)[:, 0]] = True
    cuts = numpy.flatnonzero(starts_token[1:-1]) + 1
    starts_character = data[cuts] & 0xC0 != 0x80
    cuts = cuts[starts_character & ~_IS_GAP[data[cuts - 1]] & ~_IS_GAP[data[cuts]]]
    mark = numpy.frombuffer(separator.encode(errors="surrogatepass") + b" ", numpy.uint8)
    return _insert(data, cuts, mark).tobytes()


def _insert(
    data: NDArray[numpy.uint8], cuts: NDArray[numpy.intp], mark: NDArray[numpy.uint8]
) -> NDArray[numpy.uint8]:
    """`data` with `mark` before each of the ascending `cuts`; numpy.insert would sort them."""
    marked = numpy.empty(len(data) + len(cuts) * len(mark), numpy.uint8)
    is_data = numpy.ones(len(marked), bool)
    places = cuts + numpy.arange(len(cuts)) * len(mark)
    for offset, byte in enumerate(mark):
        marked[places + offset] = byte
        is_data[places + offset] = False
    marked[is_data] = data
    return marked


def _splitting_at_spaces(tokenizer: BaseTokenizer) -> BaseTokenizer | bool:
    """A tokenizer for which, as for subword-nmt, a tab is part of a word; False if this one will do."""
    spec = tokenizer.spec()
    if not spec.suffix or spec.splitters != [Step(Split.WHITESPACE)]:
        return False
    spec.splitters = [SPLIT_AT_SPACES]
    return BaseTokenizer(spec, tokenizer.cache_bytes)
