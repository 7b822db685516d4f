"""Reading corpora, writing shards, and each command as a whole process."""

from __future__ import annotations

import gzip
import json
import subprocess
import sys
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

from pybpe import Tokenizer, tokenize_corpus
from pybpe._corpus.documents import Corpus

from .data import documents, vocabulary

SAMPLE_BYTES = 4_000_000
COPIES = 5
COMMANDS = {
    "start": "encode -t gpt2.pybpe small.txt",
    "encode": "encode -t gpt2.pybpe corpus.txt",
    "decode": "decode -t gpt2.pybpe corpus.ids",
    "count": "count -t gpt2.pybpe corpus.txt",
    "info": "info gpt2.pybpe",
    "convert": "convert gpt2.pybpe out.json",
    "train": "train corpus.txt --vocab-size 8000 -o out.pybpe",
    "tokenize-corpus": "tokenize-corpus -t gpt2.pybpe corpus.jsonl -o shards --overwrite",
}


def _json_lines(texts: list[str]) -> bytes:
    return "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts).encode()


class _Samples:
    def setup_cache(self) -> str:
        """Writes the files, in the folder that asv keeps for this class."""
        folder, texts = Path.cwd(), documents("code", SAMPLE_BYTES)
        whole = "\n".join(texts)
        tokenizer = Tokenizer.from_file(vocabulary("gpt2.json"))
        tokenizer.save(folder / "gpt2.pybpe")
        files = {
            "corpus.txt": whole.encode(),
            "corpus.ids": " ".join(map(str, tokenizer.encode(whole))).encode() + b" ",
            "corpus.jsonl": _json_lines(texts),
            "corpus.jsonl.gz": gzip.compress(_json_lines(texts), 3),
            "lines.jsonl": _json_lines(whole.splitlines()),
        }
        for name, contents in files.items():
            (folder / name).write_bytes(contents * COPIES)
        for number in range(10):
            (folder / f"copy-{number}.jsonl").write_bytes(files["corpus.jsonl"] * COPIES)
        (folder / "small.txt").write_text("Hello, world!")
        return str(folder)


class Read(_Samples):
    params = ["corpus.txt", "corpus.jsonl", "corpus.jsonl.gz", "lines.jsonl"]
    param_names = ("file",)

    def setup(self, folder: str, name: str) -> None:
        self.tokenizer = Tokenizer.from_file(Path(folder, "gpt2.pybpe"))

    def time_batches(self, folder: str, name: str) -> None:
        deque(Corpus(files=Path(folder, name)).batches(self.tokenizer._compiled.find_seam), maxlen=0)


class Shards(_Samples):
    params = (["raw", "megatron"], [1, 10])
    param_names = ("format", "copies")

    def time_tokenize_corpus(self, folder: str, format: str, copies: int) -> None:
        tokenizer = Tokenizer.from_file(Path(folder, "gpt2.pybpe"))
        with TemporaryDirectory() as out:
            tokenize_corpus(
                tokenizer,
                [Path(folder, f"copy-{number}.jsonl") for number in range(copies)],
                out,
                format=format,
            )

    def peakmem_tokenize_corpus(self, folder: str, format: str, copies: int) -> None:
        self.time_tokenize_corpus(folder, format, copies)


class Commands(_Samples):
    params = list(COMMANDS)
    param_names = ("command",)

    def time_process(self, folder: str, command: str) -> None:
        arguments = [sys.executable, "-m", "pybpe", *COMMANDS[command].split()]
        subprocess.run(
            arguments, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
