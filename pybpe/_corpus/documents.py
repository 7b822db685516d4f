"""The one reader of corpora, for training and for every command.

corpus = Corpus(files=["books/", "web.jsonl.gz"])
for batch in corpus.batches_for(tok):
    rows = batch.encode(tok)  # batch.size adds up to corpus.size
"""

from __future__ import annotations

from pybpe._corpus.batch import BATCH_BYTES, Batch, FindSeam
from pybpe._corpus.skipping import Skipped
from pybpe._support.arguments import spelling
from pybpe._support.files import path_text
from pybpe.errors import ArgumentError, ArgumentTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from pybpe._base import BaseTokenizer
    from pybpe._corpus.sources import Source

    Texts = str | bytes | Iterable[str | bytes | list[str]]
    Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

__all__ = ["Batch", "Corpus", "refuse_unused_separator", "share_field", "take_reading_options"]

READING_OPTIONS = ("field", "separator", "input_format", "skip_bad")


def take_reading_options(options: dict[str, Any], *others: str) -> dict[str, Any]:
    """Takes out of `options` those that say how to read files, and the `others`."""
    return {name: options.pop(name) for name in (*READING_OPTIONS, *others) if name in options}


class Corpus:
    """Documents from `texts` (one, or an iterable of them or of lists of them), then from `files`.

    `files` are paths, folders, patterns, fsspec URLs, or "-" for standard input. A suffix tells a
    file's compression and, unless `input_format` does, its format. `field` (by default "text") holds
    the document in records. A text file is one document unless `separator` parts it.
    With `skip_bad`, a bad line or row is left out and counted in `skipped`. A warning names the
    files that are left out, and `left_out` gives the reason for each.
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
        is_output: Callable[[str], bool] | None = None,
    ) -> None:
        if files is None and (skip_bad or (field, separator, input_format) != (None, None, None)):
            raise ArgumentError(
                "field, separator, input_format and skip_bad apply to files=; texts are taken as they are"
            )
        self.texts = None if texts is None else _documents(texts)
        self.field = "text" if field is None else spelling(field, "the field")
        self.separator = None if separator is None else spelling(separator, "the separator")
        self.skip_bad = bool(skip_bad)
        self.skips = Skipped(self.skip_bad)
        self.sources: list[Source] = []
        self.left_out: dict[str, str] = {}
        self._is_section = False
        if files is not None:  # texts alone do not pay for importing the readers of files
            self._find(_paths(files), input_format, has_field=field is not None, is_output=is_output)

    def _find(
        self,
        paths: list[str],
        input_format: str | None,
        has_field: bool,
        is_output: Callable[[str], bool] | None,
    ) -> None:
        from pybpe._corpus.finding import Finder
        from pybpe._corpus.formats import FORMATS, TEXT_FORMATS
        from pybpe._corpus.summary import warn_of_left_out

        if input_format not in (None, *FORMATS):
            raise ArgumentError(f"unknown input format {input_format!r}; choose from {', '.join(FORMATS)}")
        if has_field and input_format in TEXT_FORMATS:
            raise ArgumentError(f"the input format {input_format} has no fields; leave out --field")
        finder = Finder(input_format, has_field, is_output)
        for path in paths:
            finder.add(path)
        self.sources, self.left_out = finder.sources, finder.left_out
        warn_of_left_out(self.left_out)
        if input_format is None and has_field and all(source.format == "text" for source in self.sources):
            input_format = "jsonl"  # only records have fields
            for source in self.sources:
                source.format_is_implied = True
        if input_format:
            for source in self.sources:
                source.format, source.format_is_given = input_format, True

    @property
    def skipped(self) -> int:
        return self.skips.count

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
        other = Corpus()
        other.field, other.separator, other.skip_bad = self.field, self.separator, self.skip_bad
        other.sources, other.skips = sources, Skipped(self.skip_bad)
        return other

    def section(self, sources: list[Source]) -> Corpus:
        """As `only`, for one of many that are read together. Their reader calls `finish` on the whole."""
        other = self.only(sources)
        other._is_section = True
        return other

    def batches(self, find_seam: FindSeam | None = None) -> Iterator[Batch]:
        """Every document, about a megabyte at a time. Without `find_seam`, none is cut."""
        if self.texts is not None:
            yield from _batches_of_texts(self.texts)
        if self.sources:
            from pybpe._corpus.reading import read_source

            yield from _joined(
                (index, batch)
                for index, source in enumerate(self.sources)
                for batch in read_source(source, self.field, self.separator, find_seam, self.skips)
            )
            if not self._is_section:
                self.finish()

    def finish(self) -> None:
        """Ends a pass over the files: sees that none has changed, and names those that were skipped."""
        from pybpe._corpus.sources import map_sources
        from pybpe._corpus.summary import warn_of_left_out

        map_sources(lambda source: source.check_unchanged(), self.sources)
        warn_of_left_out({name: why for name, why in self.skips.files.items() if name not in self.left_out})
        self.left_out |= self.skips.files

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


def share_field(*corpora: Corpus) -> None:
    """For all the corpora that one call reads. If any file is named as records, the field is for those."""
    sources = [source for corpus in corpora for source in corpus.sources]
    if any(source.format != "text" and not source.format_is_implied for source in sources):
        for source in sources:
            if source.format_is_implied:
                source.format, source.format_is_given, source.format_is_implied = "text", False, False


def refuse_unused_separator(*corpora: Corpus) -> None:
    """For all the corpora that one call reads with the same options."""
    sources = [source for corpus in corpora if corpus.separator for source in corpus.sources]
    if sources:
        from pybpe._corpus.formats import FORMAT_NAMES, TEXT_FORMATS

        if not any(source.format in TEXT_FORMATS for source in sources):
            raise ArgumentError(
                f"a separator splits only text files, but {sources[0].name} is read as "
                f"{FORMAT_NAMES[sources[0].format]}; leave out --separator"
            )


def _paths(files: Any) -> list[str]:
    if is_mapping(files):
        raise ArgumentTypeError(
            "files must be paths, not a mapping: weights apply only to a vocabulary's training"
        )
    is_one = isinstance(files, (str, bytes)) or not hasattr(files, "__iter__")
    return list(map(path_text, [files] if is_one else files))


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
    taken: list[str | bytes] = []
    size = 0
    for index, item in enumerate(texts):
        for text in item if isinstance(item, (list, tuple)) else (item,):
            if not isinstance(text, (str, bytes)):
                raise ArgumentTypeError(f"item {index} of texts is {type(text).__name__}, not str or bytes")
            taken.append(text)
            size += len(text)
        if size + len(taken) >= BATCH_BYTES:
            yield Batch(taken, size)
            taken, size = [], 0
    if taken:
        yield Batch(taken, size)


def _joined(batches: Iterator[tuple[int, Batch]]) -> Iterator[Batch]:
    """Joins small batches, so that a folder of small files still gives threads enough to share."""
    group: list[tuple[int, Batch]] = []
    weight = 0
    for source, batch in batches:
        if not group and batch.texts and batch.size >= BATCH_BYTES:
            batch.ends_of_sources.append((source, len(batch.texts)))
            yield batch
            continue
        group.append((source, batch))
        weight += batch.text_size + len(batch.texts) + 1
        if batch.cut_after or weight >= BATCH_BYTES // 4:
            yield _as_one(group)
            group, weight = [], 0
    if group:
        yield _as_one(group)


def _as_one(group: list[tuple[int, Batch]]) -> Batch:
    filled = [(source, batch) for source, batch in group if batch.texts]
    texts = filled[0][1].texts if len(filled) == 1 else [text for _, batch in filled for text in batch.texts]
    joined = Batch(texts, sum(batch.size for _, batch in group))
    count = 0
    for source, batch in filled:
        count += len(batch.texts)
        joined.ends_of_sources.append((source, count))
    if filled:
        joined.cut_before, joined.cut_after = filled[0][1].cut_before, filled[-1][1].cut_after
    return joined


def _relayed(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Each of these must be encoded or counted, or the next will wait for ever."""
    from pybpe._corpus.relay import Relay

    relay = None
    for batch in batches:
        batch.relay = relay = Relay(relay if batch.cut_before else None)
        yield batch
