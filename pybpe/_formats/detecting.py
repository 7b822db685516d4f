"""Tells a file's format from its contents, and reads it."""

from __future__ import annotations

import os

from pybpe._core import load_bytes
from pybpe._support.files import BOM
from pybpe.errors import DataError
from pybpe.spec._compiling import spec_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._formats.options import Options
    from pybpe.spec import Spec


def is_native(data: bytes, path: str) -> bool:
    return data.startswith(b"\x89pybpe") or path.lower().endswith(".pybpe")


def is_gguf(path: str) -> bool:
    """Such a file is too large to read whole. Ollama keeps its models without a suffix."""
    if path.lower().endswith(".gguf"):
        return True
    if not os.path.isfile(path):  # a pipe would lose what is read here
        return False
    with open(path, "rb", buffering=0) as file:
        start = file.read(8)
    return start.startswith(b"GGUF") and b"\0" in start  # the version, which no text has


def read_spec(data: bytes, path: str, options: Options) -> Spec:
    if is_native(data, path):
        return spec_of(load_bytes(data))
    start = data[:4096].removeprefix(BOM).lstrip()
    columns = start.partition(b"\n")[0].split()
    if not start:
        raise DataError("the file is empty")
    if data[0] == 0x0A and data[2:3] == b"\n" and b"\x15" in start[:256]:  # a piece, and a score's tag
        from pybpe._formats.sentencepiece import reader as sentencepiece

        return sentencepiece.read(data)
    if start.startswith(b"{") or path.lower().endswith(".json"):
        return _read_json(data, path, options)
    if path.lower().endswith(".tiktoken") or (
        len(columns) == 2 and len(columns[0]) % 4 == 0 and columns[1].isdigit()
    ):
        from pybpe._formats import tiktoken

        return tiktoken.read(data, options)
    if len(columns) in (2, 3) and b"\0" not in start and not path.lower().endswith(".model"):
        from pybpe._formats import codes

        return codes.read(data)
    if len(columns) == 1 and path.lower().endswith(".txt"):
        from pybpe._formats import vocab_txt

        return vocab_txt.read(data, options)
    raise DataError(
        "this is not a tokenizer's file: expected tokenizer.json, .tiktoken, SentencePiece .model, "
        "tekken.json, vocab.json, vocab.txt, BPE codes, GGUF or .pybpe"
    )


def _read_json(data: bytes, path: str, options: Options) -> Spec:
    from pybpe._formats.tokenizer_json.tables import parse_with_tables
    from pybpe._formats.vocabulary import decode_clip_words_apart

    document = parse_with_tables(data)
    if isinstance(document.fields.get("model"), dict):
        from pybpe._formats.tokenizer_json import reader as tokenizer_json

        return decode_clip_words_apart(tokenizer_json.read(document))
    if isinstance(document.fields.get("config"), dict) and "vocab" in document.fields:
        from pybpe._formats import tekken

        return tekken.read(document)
    if set(map(type, document.fields.values())) == {int}:
        from pybpe._formats import vocab_merges

        return vocab_merges.read(document, path, options)
    if document.has("tokenizer_class") or document.has("model_type"):
        raise DataError("this holds a model's settings, not its vocabulary; load the folder that it is in")
    raise DataError("this JSON is neither a tokenizer.json (it has no model), a tekken.json nor a vocab.json")
