"""Writes small corpora, and reads them back."""

import bz2
import gzip
import json
import lzma
import sys
from importlib import import_module

from pybpe._corpus.documents import Corpus

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
PACKERS = {".gz": gzip.compress, ".zst": zstd.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
TWO_RECORDS = b'{"text": "one"}\n{"text": "two"}\n'


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def json_lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def documents_in(shards, tokenizer):
    return [tokenizer.decode(ids) for ids in shards.documents()]


def read(files, **options):
    return [text.decode() for text in Corpus(files=files, **options)]


def contents(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def copies(path, folder, count):
    """A file that is named twice is read once."""
    return [write(folder / f"{number}-{path.name}", path.read_bytes()) for number in range(count)]
