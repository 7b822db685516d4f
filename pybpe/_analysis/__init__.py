"""Compares tokenizers, and vocabulary sizes, on your own text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from pybpe._analysis.measures import Subject, overlaps
from pybpe._analysis.ranking import with_ranks
from pybpe._analysis.result import Analysis
from pybpe._analysis.sizes import BYTE_TOKENS, measure_sizes
from pybpe._analysis.texts import name_texts, size_up
from pybpe._base import a_tokenizer
from pybpe._core import whole_number
from pybpe.errors import ArgumentError
from pybpe.spec import MAX_TOKENS
from pybpe.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pybpe._corpus.documents import Files, Texts

__all__ = ["Analysis", "analyze"]

DEFAULT_DIM = 768


def analyze(
    tokenizers: Tokenizer | Iterable[Tokenizer] | Mapping[str, Tokenizer] = (),
    files: Files | Mapping[str, Files] | None = None,
    *,
    texts: Texts | Mapping[str, Texts] | None = None,
    sizes: Iterable[int] = (),
    dim: int = DEFAULT_DIM,
    **reading: Any,
) -> Analysis:
    """Measures each tokenizer on each file, folder or pattern in `files`, and on `texts`.

    Pass mappings to give the tokenizers and the texts names of your own, such as languages. A tokenizer
    that loses part of a text is marked with `loses_text`, and gets no `rank` on that text.

    With `sizes`, it also trains byte-level BPE on nine tenths of the text, and counts the tokens of the
    other tenth at each vocabulary size. `dim` is the width of an embedding, which gives each size its
    cost in parameters. `reading` takes the options field, separator, input_format and skip_bad.
    """
    subjects = [Subject(name, tokenizer) for name, tokenizer in _name_tokenizers(tokenizers).items()]
    sizes, dim = _checked_sizes(sizes), whole_number(dim, "dim", 1)
    if not subjects and not sizes:
        raise ArgumentError("there is nothing to compare: pass tokenizers or sizes=")
    corpora = name_texts(files, texts, reading)
    text_sizes = {name: size_up(corpus) for name, corpus in corpora.items()}
    skipped = sum(corpus.skipped for corpus in corpora.values())  # now, while each has been read once
    measures = []
    for name, corpus in corpora.items():
        measures += with_ranks([subject.measure(name, corpus, text_sizes[name]) for subject in subjects])
    total_bytes = sum(size.bytes for size in text_sizes.values())
    curve = measure_sizes(list(corpora.values()), total_bytes, sizes, dim) if sizes else []
    unreached = [size for size in sizes if size > curve[-1].vocab_size]
    return Analysis(measures, overlaps(subjects), curve, dim, skipped, list(corpora), unreached)


def _name_tokenizers(given: Any) -> dict[str, Tokenizer]:
    if isinstance(given, (str, bytes, os.PathLike)) or not isinstance(given, Iterable):
        given = [given]
    entries = given.items() if isinstance(given, Mapping) else ((None, tokenizer) for tokenizer in given)
    named: dict[str, Tokenizer] = {}
    for number, (name, tokenizer) in enumerate(entries, 1):
        a_tokenizer(tokenizer, "each tokenizer")
        name = (tokenizer.name or f"tokenizer {number}") if name is None else str(name)
        named[f"{name} ({number})" if name in named else name] = tokenizer
    return named


def _checked_sizes(sizes: Iterable[int]) -> list[int]:
    given = sizes if isinstance(sizes, Iterable) else [sizes]
    rising = sorted({whole_number(size, "a size", BYTE_TOKENS) for size in given})
    if rising and rising[-1] > MAX_TOKENS:
        raise ArgumentError(f"a size must be at most {MAX_TOKENS:,}, not {rising[-1]:,}")
    return rising
