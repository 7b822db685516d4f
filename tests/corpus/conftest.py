import json

import pytest

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer

from .files import json_lines, write


@pytest.fixture(scope="session")
def gpt2_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("gpt2") / "gpt2.pybpe"
    Tokenizer.from_file(vocabulary("gpt2.json")).save(path)
    return path


@pytest.fixture(scope="session")
def tok(gpt2_file):
    return Tokenizer.from_file(gpt2_file)


@pytest.fixture(scope="session")
def texts():
    """About 3 MB: several blocks of the reader, and several sections of a plan."""
    found = [text for name in ("english", "code", "cjk", "multilingual") for text in documents(name, 750_000)]
    return [*found[:5], "", "a <|endoftext|> stays text", "crlf\r\nstays", *found[5:]]


@pytest.fixture(scope="session")
def jsonl_file(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("corpus") / "corpus.jsonl"
    path.write_text("".join(json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(texts)))
    return path


@pytest.fixture(scope="session")
def tiny():
    """Needs no download. Its end-of-text token is 256."""
    return Tokenizer.train(["ab"], vocab_size=257, special_tokens=["<|endoftext|>"])


@pytest.fixture(scope="session")
def notes():
    return [f"Note {number}: " + "some words " * (number % 50) for number in range(3000)]


@pytest.fixture(scope="session")
def notes_file(tmp_path_factory, notes):
    """Under a megabyte, in three sections of a plan."""
    return write(tmp_path_factory.mktemp("notes") / "notes.jsonl", json_lines(notes))
