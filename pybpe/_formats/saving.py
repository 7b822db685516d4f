"""Picks the format to write, and writes its files together."""

from __future__ import annotations

import os

from pybpe._base import BaseTokenizer, settings_of
from pybpe._support.files import naming, path_text, write_whole
from pybpe.errors import ArgumentError, ExportWarning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._support.files import AnyPath
    from pybpe.spec import Spec

FORMATS = ("pybpe", "json", "transformers", "tiktoken", "sentencepiece", "vocab-merges", "vocab-txt", "codes")

_FORMAT_OF_SUFFIX = {
    ".pybpe": "pybpe",
    ".json": "json",
    ".tiktoken": "tiktoken",
    ".model": "sentencepiece",
    ".codes": "codes",
    "": "transformers",
}


def save(tokenizer: BaseTokenizer, path: AnyPath, format: str | None = None) -> None:
    """Writes the format that `format`, or else the path's suffix, names."""
    path = path_text(path)
    with naming(path):
        format = format or format_of(path)
        if format not in FORMATS:
            raise ArgumentError(f"there is no format {format!r}; the formats are {', '.join(FORMATS)}")
        if format == "pybpe":
            _write_together({path: tokenizer.to_bytes()})
        else:
            _export(tokenizer, path, format)


def format_of(path: str) -> str:
    name = os.path.basename(path).lower()
    if os.path.isdir(path):
        return "transformers"
    if name == "vocab.json" or name.endswith("-vocab.json"):
        return "vocab-merges"
    if name.endswith("vocab.txt"):
        return "vocab-txt"
    if format := _FORMAT_OF_SUFFIX.get(os.path.splitext(name)[1]):
        return format
    suffixes = ", ".join(filter(None, _FORMAT_OF_SUFFIX))
    raise ArgumentError(f"the suffix names no format; use one of {suffixes}, or pass format= (--format)")


def _export(tokenizer: BaseTokenizer, path: str, format: str) -> None:
    import warnings

    from pybpe._formats import rereading
    from pybpe._formats.folder import writer as folder

    spec = tokenizer.spec()
    is_folder = format == "transformers"
    files = folder.write(spec, settings_of(tokenizer), path) if is_folder else _render(spec, path, format)
    losses = rereading.check(tokenizer, spec, format, files)
    stale = folder.stale_files(spec, path, files) if is_folder else []
    _write_together({os.path.join(path, name): data for name, data in files.items()} if is_folder else files)
    for file in stale:
        _set_aside(file)
    if losses:
        warnings.warn(
            f"{path} has no place for {'; '.join(losses)}. A .pybpe file or a folder keeps everything.",
            ExportWarning,
            stacklevel=4,  # the caller of Tokenizer.save
        )


def _set_aside(path: str) -> None:
    """Takes a file out of force, and loses neither it nor one that was set aside before."""
    target = path
    while os.path.lexists(target):
        target += ".replaced"
    os.rename(path, target)


def _render(spec: Spec, path: str, format: str) -> dict[str, bytes]:
    """The contents of each file to write, by its path."""
    from pybpe._formats import codes, tiktoken, vocab_merges, vocab_txt
    from pybpe._formats.sentencepiece import writer as sentencepiece_writer
    from pybpe._formats.tokenizer_json import writer as json_writer

    if format == "vocab-merges":
        return vocab_merges.write(spec, path)
    write = {
        "json": json_writer.write,
        "tiktoken": tiktoken.write,
        "sentencepiece": sentencepiece_writer.write,
        "vocab-txt": vocab_txt.write,
        "codes": codes.write,
    }[format]
    return {path: write(spec)}


def _write_together(files: dict[str, bytes]) -> None:
    """No file appears until all of them are written out."""
    from contextlib import ExitStack

    with ExitStack() as drafts:
        for path, data in files.items():
            if len(files) > 1:
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            file = drafts.enter_context(write_whole(path))
            file.write(data)
            file.flush()
