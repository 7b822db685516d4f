"""One small file of each foreign format."""

import base64
import functools
import json
import tempfile
from pathlib import Path

from asv_bench.benchmarks.data import documents
from pybpe import Tokenizer

TEXT = "The model's 2 fields,\r\n  naïvely 犬 <|endoftext|>"

# file: (how to train it, how to load it)
FILES = {
    "bytes.json": ({"special_tokens": ["<|endoftext|>"]}, {}),
    "unigram.json": ({"model": "unigram"}, {}),
    "wordpiece.json": ({"model": "wordpiece"}, {}),
    "ranks.tiktoken": ({}, {"split": "cl100k"}),
    "bpe.model": ({"model": "char-bpe"}, {}),
    "unigram.model": ({"model": "unigram"}, {}),
    "vocab.json": ({}, {"split": "cl100k"}),
    "vocab.txt": ({"model": "wordpiece"}, {"lowercase": False}),
    "bpe.codes": ({"model": "subword-nmt"}, {}),
    "tekken.json": ({}, {}),
}


@functools.cache
def trained(name):
    return Tokenizer.train(documents("english", 20_000), vocab_size=400, **FILES[name][0])


@functools.cache
def contents(name):
    """{file: its bytes}, for the file and any that goes with it."""
    if name == "tekken.json":
        tokens = [base64.b64encode(token).decode() for token in trained(name).spec().tokens]
        config = {
            "pattern": r"\w+|\W",
            "default_vocab_size": 400,
            "default_num_special_tokens": 3,
            "version": "v11",
        }
        ranks = [{"rank": rank, "token_bytes": token} for rank, token in enumerate(tokens)]
        specials = [{"rank": 1, "token_str": "<s>"}]
        return {
            name: json.dumps(
                {"config": config, "special_tokens": specials, "vocab": ranks}, indent=1
            ).encode()
        }
    with tempfile.TemporaryDirectory() as folder:
        trained(name).save(Path(folder, name))
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def load(name, folder, files):
    for file, data in files.items():
        (folder / file).write_bytes(data)
    return Tokenizer.from_file(folder / name, **FILES[name][1])
