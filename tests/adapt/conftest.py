import functools

import pytest
import sentencepiece
import tokenizers

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer


@pytest.fixture(scope="session")
def load():
    return functools.cache(lambda name: Tokenizer.from_file(vocabulary(name)))


@pytest.fixture(scope="session")
def english():
    return documents("english", 200_000)


@pytest.fixture(scope="session")
def cjk():
    return documents("cjk", 150_000)


@pytest.fixture
def ids_elsewhere(tmp_path):
    """Saves a tokenizer for the library that it came from, and encodes there."""

    def encode(tok, name, texts):
        if name.endswith(".model"):
            tok.save(tmp_path / "edited.model")
            return sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "edited.model")).encode(
                texts
            )
        tok.save(tmp_path / "edited.json")
        reference = tokenizers.Tokenizer.from_file(str(tmp_path / "edited.json"))
        reference.encode_special_tokens = True
        return [reference.encode(text).ids for text in texts]

    return encode
