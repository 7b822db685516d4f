"""Compares tokenizers, and vocabulary sizes, on your own text."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from pybpe._core import Tokenizer
from pybpe.analysis.measures import Subject, overlaps
from pybpe.analysis.result import Analysis
from pybpe.analysis.sizes import BYTE_TOKENS, measure_sizes
from pybpe.analysis.texts import name_texts, size_up
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.training.trainer import MAX_TOKENS

if TYPE_CHECKING:
    from pybpe.corpus.documents import Files, Texts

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

    Mappings give the tokenizers and texts names of your own, such as languages. With `sizes`, also
    trains byte-level BPE on nine tenths of the text and measures the rest at each size, beside the
    parameters of embeddings `dim` wide. `reading` takes field, separator, input_format and skip_bad.
    """
    subjects = [Subject(name, tokenizer) for name, tokenizer in _name_tokenizers(tokenizers).items()]
    sizes, dim = _checked_sizes(sizes, dim)
    if not subjects and not sizes:
        raise ArgumentError("there is nothing to compare: pass tokenizers or sizes=")
    corpora = name_texts(files, texts, reading)
    text_sizes = {name: size_up(corpus) for name, corpus in corpora.items()}
    skipped = sum(corpus.skipped for corpus in corpora.values())  # now, while each has been read once
    measures = [
        subject.measure(name, corpus, text_sizes[name])
        for name, corpus in corpora.items()
        for subject in subjects
    ]
    total_bytes = sum(size.bytes for size in text_sizes.values())
    curve = measure_sizes(list(corpora.values()), total_bytes, sizes, dim) if sizes else []
    return Analysis(measures, overlaps(subjects), curve, dim, skipped)


def _name_tokenizers(given: Any) -> dict[str, Tokenizer]:
    if isinstance(given, (str, bytes, os.PathLike)) or not isinstance(given, Iterable):
        given = [given]
    entries = given.items() if isinstance(given, Mapping) else ((None, tokenizer) for tokenizer in given)
    named: dict[str, Tokenizer] = {}
    for number, (name, tokenizer) in enumerate(entries, 1):
        if not isinstance(tokenizer, Tokenizer):
            raise ArgumentTypeError(f"expected a Tokenizer, not {type(tokenizer).__name__}")
        name = (tokenizer.name or f"tokenizer {number}") if name is None else str(name)
        named[f"{name} ({number})" if name in named else name] = tokenizer
    return named


def _checked_sizes(sizes: Iterable[int], dim: int) -> tuple[list[int], int]:
    try:
        rising, dim = sorted(set(map(operator.index, sizes))), operator.index(dim)
    except TypeError:
        raise ArgumentTypeError("sizes must be a list of whole numbers, and dim a whole number") from None
    for size in rising:
        if not BYTE_TOKENS <= size <= MAX_TOKENS:
            raise ArgumentError(f"a size must be from {BYTE_TOKENS} to {MAX_TOKENS:,}, not {size:,}")
    if dim < 1:
        raise ArgumentError(f"dim must be at least 1, not {dim}")
    return rising, dim
