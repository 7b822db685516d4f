"""The texts to measure: named, readable more than once, and counted in words."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from pybpe._corpus.documents import Corpus, refuse_unused_separator, share_field
from pybpe._support.files import path_text
from pybpe._support.urls import public_name
from pybpe.errors import ArgumentError

SPACE, SPACED, UNSPACED = range(3)  # the kinds of character
# Scripts that do not put spaces between words, and their punctuation. Korean does.
UNSPACED_RANGES = [
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x1AAF),  # Tai Le to Tai Tham
    (0x1B00, 0x1B7F),  # Balinese
    (0x2E80, 0x312F),  # radicals, punctuation, kana, Bopomofo
    (0x3190, 0xA4CF),  # Han, Yi
    (0xA980, 0xA9DF),  # Javanese
    (0xF900, 0xFAFF),  # Han
    (0xFF00, 0xFF9F),  # fullwidth forms, halfwidth katakana
    (0x20000, 0x3FFFF),  # Han
]
_WHITE_SPACE = re.compile(rb"\s")


class TextSize(NamedTuple):
    documents: int
    bytes: int
    words: int  # each character of an unspaced script counts as one
    unit: str  # "character" if those are most of the words, else "word"


def name_texts(files: Any, texts: Any, reading: dict[str, Any]) -> dict[str, Corpus]:
    """A corpus for each row of the result."""
    if isinstance(files, (str, os.PathLike)) or not (files is None or isinstance(files, Iterable)):
        files = [files]
    if texts is not None and not isinstance(texts, Mapping):
        texts = {"text": texts}
    if isinstance(files, Mapping):
        named = {public_name(str(name)): Corpus(files=paths, **reading) for name, paths in files.items()}
    else:
        named = {}
        for path in dict.fromkeys(map(path_text, files or ())):
            name = public_name(path)
            name += f" ({len(named) + 1})" * (name in named)  # URLs that differ in their queries alone
            named[name] = Corpus(files=[path], **reading)
    share_field(*named.values())
    refuse_unused_separator(*named.values())
    unused = {} if named else reading  # with no files, a corpus refuses them
    for name, documents in (texts or {}).items():
        if str(name) in named:
            raise ArgumentError(f"files and texts both have the name {name!r}")
        named[str(name)] = Corpus(documents, **unused)
    if not named:
        raise ArgumentError("there is nothing to measure: pass files or texts=")
    return {name: _rereadable(corpus) for name, corpus in named.items()}


def _rereadable(corpus: Corpus) -> Corpus:
    """A pipe or a generator can be read only once, so its documents are kept."""
    if corpus.size is not None:
        return corpus
    kept = Corpus(list(corpus))
    kept.skips = corpus.skips
    return kept


def as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="surrogatepass") if isinstance(text, str) else text


def code_points(text: bytes) -> NDArray[numpy.uint32]:
    return numpy.frombuffer(text.decode(errors="replace").encode("utf-32-le"), "<u4")


def stretches(corpus: Corpus) -> Iterator[bytes]:
    """The documents, with long ones cut at white space."""
    for batch in corpus.batches(_next_space):
        yield from map(as_bytes, batch.texts)


def _next_space(text: bytes, start: int) -> int:
    space = _WHITE_SPACE.search(text, start)
    return space.start() if space else len(text)


def size_up(corpus: Corpus) -> TextSize:
    documents = size = spaced = unspaced = 0
    for batch in corpus.batches(_next_space):
        texts = list(map(as_bytes, batch.texts))
        documents += len(texts) - batch.cut_after
        size += sum(map(len, texts))
        kinds = _character_kinds().take(code_points(b" ".join([b"", *texts])))
        in_word = kinds == SPACED
        spaced += int(numpy.count_nonzero(in_word[1:] > in_word[:-1]))
        unspaced += int(numpy.count_nonzero(kinds == UNSPACED))
    return TextSize(documents, size, spaced + unspaced, "character" if unspaced > spaced else "word")


@cache
def _character_kinds() -> NDArray[numpy.uint8]:
    kinds = numpy.full(sys.maxunicode + 1, SPACED, numpy.uint8)
    for first, last in UNSPACED_RANGES:
        kinds[first : last + 1] = UNSPACED
    kinds[[point for point in range(0x3001) if chr(point).isspace()]] = SPACE
    kinds[0x200B] = SPACE  # a zero-width space, which some Khmer and Thai writers put between words
    return kinds
