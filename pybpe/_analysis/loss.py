"""How much of a text a tokenizer loses. One that loses text needs few tokens, and must not pass for good."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy
from numpy.typing import ArrayLike, NDArray

from pybpe._analysis.texts import as_bytes, code_points
from pybpe.tokenizer import Tokenizer

MAX_LOST_RATE = 0.01  # a stray symbol or two hardly changes a count of tokens
INVISIBLE = ("Zs", "Zl", "Zp", "Cc", "Cf")  # Unicode's categories of spaces, controls and formatting


class Loss:
    """Compares how often each character occurs in a text and in what its tokens decode to.

    Counting needs no alignment, and finds every kind of loss: characters that became the unknown
    token, characters that a model without one skipped, and marks that a normalizer stripped.
    """

    def __init__(self, tokenizer: Tokenizer, unknown_ids: list[int]) -> None:
        self._decode = tokenizer.decode_bytes
        self._unknown_ids = unknown_ids
        self._read = numpy.zeros(0, numpy.int64)  # by code point
        self._decoded = numpy.zeros(0, numpy.int64)

    def add(self, texts: Iterable[str | bytes], encoded: ArrayLike) -> None:
        ids = numpy.asarray(encoded)
        known = ids[~numpy.isin(ids, self._unknown_ids)]
        self._read = _tally(self._read, b"".join(map(as_bytes, texts)))
        self._decoded = _tally(self._decoded, self._decode(known))

    def rate(self) -> float:
        """The share of the visible characters that did not come back."""
        read = _folded(self._read)
        return (read - _folded(self._decoded)).total() / max(read.total(), 1)


def _tally(earlier: NDArray[numpy.int64], text: bytes) -> NDArray[numpy.int64]:
    counts = numpy.bincount(code_points(text), minlength=len(earlier))
    counts[: len(earlier)] += earlier
    return counts


def _folded(counts: NDArray[numpy.int64]) -> Counter[str]:
    """Without the differences that are no loss: letter case, spacing and Unicode's forms of a character."""
    folded: Counter[str] = Counter()
    for point in numpy.flatnonzero(counts).tolist():
        caseless = unicodedata.normalize("NFKD", chr(point)).casefold()
        for character in unicodedata.normalize("NFKD", caseless):
            if unicodedata.category(character) not in INVISIBLE:
                folded[character] += int(counts[point])
    return folded
