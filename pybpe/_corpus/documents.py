"""The one reader of corpora, for training and for every command.

corpus = Corpus(files=["books/", "web.jsonl.gz"])
for batch in corpus.batches_for(tok):
    rows = batch.encode(tok)  # batch.size adds up to corpus.size
"""

from __future__ import annotations

from pybpe._corpus.batch import BATCH_BYTES, Batch
from pybpe._corpus.sources import FORMATS, Source, find_sources
from pybpe._corpus.stream import Stream
from pybpe._corpus.text import Separator, text_batches
from pybpe._support.arguments import spelling
from pybpe._support.files import path_text
from pybpe.errors import ArgumentError, ArgumentTypeError, DataError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Iterable, Iterator
    from typing import Any

    from pybpe._base import BaseTokenizer
    from pybpe._corpus.text import FindSeam

    Texts = str | bytes | Iterable[str | bytes | list[str]]
    Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

__all__ = ["Batch", "Corpus", "take_reading_options"]

READING_OPTIONS = ("field", "separator", "input_format", "skip_bad")


def take_reading_options(options: dict[str, Any], *others: str) -> dict[str, Any]:
    """Takes out of `options` those that say how to read files, and the `others`."""
    return {name: options.pop(name) for name in (*READING_OPTIONS, *others) if name in options}


class Corpus:
    """Documents from `texts` (one, or an iterable of them or of lists of them), then from `files`.

    `files` are paths, folders, patterns, fsspec URLs, or "-" for standard input. A suffix tells a
    file's compression and, unless `input_format` does, its format. `field` (by default "text") holds
    the document in JSON Lines and Parquet. A text file is one document unless `separator` parts it.
    With `skip_bad`, a bad line or row is left out and counted in `skipped`.
    """

    def __init__(
        self,
        texts: Texts | None = None,
        files: Files | None = None,
        *,
        field: str | None = None,
        separator: str | None = None,
        input_format: str | None = None,
        skip_bad: bool = False,
    ) -> None:
        if input_format not in (None, *FORMATS):
            raise ArgumentError(f"unknown input format {input_format!r}; choose from {', '.join(FORMATS)}")
        if texts is not None and files is None and (field, separator, input_format) != (None, None, None):
            raise ArgumentError(
                "field, separator and input_format apply to files=; texts are taken as they are"
            )
        self.texts = None if texts is None else _documents(texts)
        self.field = "text" if field is None else spelling(field, "the field")
        self.separator = None if separator is None else spelling(separator, "the separator")
        self.skip_bad = bool(skip_bad)
        self.skipped = 0
        self.sources = [source for path in _paths(files) for source in find_sources(path)]
        if input_format is None and field is not None and all(s.format == "text" for s in self.sources):
            input_format = "jsonl"  # only records have fields
        for source in self.sources:
            source.format = input_format or source.format

    @property
    def size(self) -> int | None:
        """What the batches' sizes will add up to, if that can be known."""
        sizes = [source.size for source in self.sources]
        if isinstance(self.texts, (list, tuple)) and set(map(type, self.texts)) <= {str, bytes}:
            sizes.append(sum(map(len, self.texts)))
        elif self.texts is not None:
            return None
        return None if None in sizes else sum(filter(None, sizes))

    def only(self, sources: list[Source]) -> Corpus:
        """A corpus of other sources, read in the same way."""
        other = Corpus(field=self.field, separator=self.separator, skip_bad=self.skip_bad)
        other.sources = sources
        return other

    def batches(self, find_seam: FindSeam | None = None) -> Iterator[Batch]:
        """Every document, about a megabyte at a time. Without `find_seam`, none is cut."""
        if self.texts is not None:
            yield from _batches_of_texts(self.texts)
        numbered = enumerate(self.sources)
        yield from _joined(
            (index, batch) for index, source in numbered for batch in self._read(source, find_seam)
        )

    def batches_for(self, tokenizer: BaseTokenizer) -> Iterator[Batch]:
        """Batches whose `encode` or `count` is to be called with `tokenizer`, in order and on each."""
        if not tokenizer._compiled.carries_score:
            return self.batches(tokenizer._compiled.find_seam)
        return _relayed(
            self.batches(lambda text, start: tokenizer._compiled.find_seam(text, start, scored=True))
        )

    def __iter__(self) -> Iterator[str | bytes]:
        """Every document, whole."""
        for batch in self.batches():
            yield from batch.texts

    def _on_fault(self, message: str) -> None:
        if not self.skip_bad:
            raise DataError(message) from None
        self.skipped += 1

    def _read(self, source: Source, find_seam: FindSeam | None) -> Iterator[Batch]:
        with source.open() as stored:
            if source.format == "parquet":
                from pybpe._corpus.parquet import parquet_batches

                yield from parquet_batches(source, stored, self.field, self._on_fault)
            elif source.format == "jsonl":
                from pybpe._corpus.jsonl import jsonl_batches

                yield from jsonl_batches(Stream(source, stored), self.field, find_seam, self._on_fault)
            else:
                separator = Separator(self.separator) if self.separator else None
                yield from text_batches(Stream(source, stored), separator, find_seam, self._on_fault)


def _paths(files: Any) -> list[str]:
    is_one = isinstance(files, (str, bytes)) or not hasattr(files, "__iter__")
    return [] if files is None else list(map(path_text, [files] if is_one else files))


def _documents(texts: Any) -> Iterable[str | bytes | list[str]]:
    if isinstance(texts, (str, bytes)):
        return [texts]
    kind = type(texts).__name__
    if hasattr(texts, "__fspath__"):
        raise ArgumentTypeError("texts is a path; to read what the file holds, pass it as files=")
    if is_mapping(texts) or hasattr(texts, "columns"):  # to iterate one gives its keys, or its columns
        raise ArgumentTypeError(f"texts must be documents, not a {kind}; pass its column of text")
    if hasattr(texts, "to_pylist"):  # Arrow
        return (text.as_py() for text in texts)
    if not (hasattr(texts, "__iter__") or hasattr(texts, "__getitem__")):
        raise ArgumentTypeError(f"texts must be a str or an iterable, not {kind}")
    documents: Iterable[str | bytes | list[str]] = texts
    return documents


def is_mapping(texts: object) -> bool:
    """A pandas column has `keys` and `items` too, but holds documents."""
    return hasattr(texts, "keys") and hasattr(texts, "items") and not hasattr(texts, "to_numpy")


def _batches_of_texts(texts: Iterable[str | bytes | list[str]]) -> Iterator[Batch]:
    batch = Batch([])
    for index, item in enumerate(texts):
        for text in item if isinstance(item, (list, tuple)) else (item,):
            if not isinstance(text, (str, bytes)):
                raise ArgumentTypeError(f"item {index} of texts is {type(text).__name__}, not str or bytes")
            batch.texts.append(text)
            batch.size += len(text)
        if batch.size + len(batch.texts) >= BATCH_BYTES:
            yield batch
            batch = Batch([])
    if batch.texts:
        yield batch


def _joined(batches: Iterator[tuple[int, Batch]]) -> Iterator[Batch]:
    """Joins small batches, so that a folder of small files still gives threads enough to share."""
    joined, weight = Batch([]), 0
    for source, batch in batches:
        if not joined.texts:
            joined.cut_before = batch.cut_before
        joined.texts += batch.texts
        if batch.texts:
            joined.ends_of_sources.append((source, len(joined.texts)))
        joined.size += batch.size
        joined.cut_after = batch.cut_after
        weight += sum(map(len, batch.texts)) + len(batch.texts)
        if batch.cut_after or weight >= BATCH_BYTES // 4:
            yield joined
            joined, weight = Batch([]), 0
    if joined.texts or joined.size:
        yield joined


def _relayed(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Each of these must be encoded or counted, or the next will wait for ever."""
    from pybpe._corpus.relay import Relay

    relay = None
    for batch in batches:
        batch.relay = relay = Relay(relay if batch.cut_before else None)
        yield batch
