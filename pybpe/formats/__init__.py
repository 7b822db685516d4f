"""Other libraries' files, one module a format. A reader makes a Spec, and a writer reads one.

A format's module is imported only when a file needs it, because start-up is timed in milliseconds.
"""

from __future__ import annotations

import gc
import os

from pybpe._core import Tokenizer
from pybpe.errors import ArgumentError, DataError
from pybpe.files import BOM, naming, path_text, read_bytes, write_whole
from pybpe.formats.options import Options
from pybpe.formats.roles import apply_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe.files import AnyPath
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


def load(path: AnyPath, **given: Any) -> Tokenizer:
    """Loads a file of any format, which its contents tell, or a model's folder."""
    path, options = path_text(path), Options(given)
    with naming(path):
        if os.path.isdir(path):
            from pybpe.formats import folder

            spec = folder.read(path, options)
        elif _is_native(data := read_bytes(path), path) and not options:
            return Tokenizer.from_bytes(data)
        else:
            spec = read_spec(data, path, options)
        return compile_spec(spec, options)


def compile_spec(spec: Spec, options: Options) -> Tokenizer:
    apply_options(spec, options)
    options.refuse_unused()
    return Tokenizer(spec)


def _is_native(data: bytes, path: str) -> bool:
    return data.startswith(b"\x89pybpe") or path.lower().endswith(".pybpe")


def read_spec(data: bytes, path: str, options: Options) -> Spec:
    if _is_native(data, path):
        return Tokenizer.from_bytes(data).spec()
    start = data[:4096].removeprefix(BOM).lstrip()
    columns = start.partition(b"\n")[0].split()
    if not start:
        raise DataError("the file is empty")
    if data[0] == 0x0A and data[2:3] == b"\n" and b"\x15" in start[:256]:  # a piece, and a score's tag
        from pybpe.formats import sentencepiece

        return sentencepiece.read(data)
    if start.startswith(b"{") or path.lower().endswith(".json"):
        return _read_json_at_speed(data, path, options)
    if path.lower().endswith(".tiktoken") or (
        len(columns) == 2 and len(columns[0]) % 4 == 0 and columns[1].isdigit()
    ):
        from pybpe.formats import tiktoken

        return tiktoken.read(data, options)
    if len(columns) in (2, 3) and b"\0" not in start and not path.lower().endswith(".model"):
        from pybpe.formats import codes

        return codes.read(data)
    if len(columns) == 1 and path.lower().endswith(".txt"):
        from pybpe.formats import vocab_txt

        return vocab_txt.read(data, options)
    raise DataError(
        "this is not a tokenizer's file: expected tokenizer.json, .tiktoken, SentencePiece .model, "
        "tekken.json, vocab.json, vocab.txt, BPE codes or .pybpe"
    )


def _read_json_at_speed(data: bytes, path: str, options: Options) -> Spec:
    """Keeps the cycle collector from walking, again and again, a list for each token or merge."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _read_json(data, path, options)
    finally:
        if collecting:
            gc.enable()


def _read_json(data: bytes, path: str, options: Options) -> Spec:
    from pybpe.formats.document import parse

    document = parse(data)
    if isinstance(document.fields.get("model"), dict):
        from pybpe.formats import tokenizer_json

        return tokenizer_json.read(document)
    if isinstance(document.fields.get("config"), dict) and "vocab" in document.fields:
        from pybpe.formats import tekken

        return tekken.read(document)
    if set(map(type, document.fields.values())) == {int}:
        from pybpe.formats import vocab_merges

        return vocab_merges.read(document, path, options)
    if document.has("tokenizer_class") or document.has("model_type"):
        raise DataError("this holds a model's settings, not its vocabulary; load the folder that it is in")
    raise DataError("this JSON is neither a tokenizer.json (it has no model), a tekken.json nor a vocab.json")


def save(tokenizer: Tokenizer, path: AnyPath, format: str | None = None) -> None:
    """Writes the format that `format`, or else the path's suffix, names."""
    path = path_text(path)
    with naming(path):
        files = _render(tokenizer, path, format or format_of(path))
        _write_together(files)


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


def _render(tokenizer: Tokenizer, path: str, format: str) -> dict[str, bytes]:
    """The contents of each file to write, by its path."""
    if format == "pybpe":
        return {path: tokenizer.to_bytes()}
    if format not in FORMATS:
        raise ArgumentError(f"there is no format {format!r}; the formats are {', '.join(FORMATS)}")
    from pybpe.formats import codes, folder, sentencepiece_writer, tiktoken, vocab_merges, vocab_txt
    from pybpe.formats import tokenizer_json_writer as json_writer

    spec = tokenizer.spec()
    if format == "transformers":
        return folder.write(spec, path)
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
