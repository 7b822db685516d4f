"""What version 0.1.0 stored still opens. That version made the files in fixtures/0.1.0 from sample.txt."""

import pickle
from pathlib import Path

import pytest

from pybpe import Shards, Tokenizer

FIXTURES = Path(__file__).with_name("fixtures")
SAMPLE = (FIXTURES / "sample.txt").read_bytes()


def ids_of(model):
    return [int(id) for id in (FIXTURES / f"{model}.ids").read_text().split()]


def test_a_pickled_tokenizer():
    tok = pickle.loads((FIXTURES / "0.1.0/tokenizer.pickle").read_bytes())
    assert type(tok) is Tokenizer and tok.cache_bytes == 1 << 20
    assert (tok.name, tok.chat_template) == ("sample", "{{ messages[0].content }}")
    assert tok.encode(SAMPLE) == ids_of("wordpiece")
    assert type(pickle.loads(pickle.dumps(tok))) is Tokenizer


def test_pickled_results():
    tokens, batch = pickle.loads((FIXTURES / "0.1.0/results.pickle").read_bytes())
    assert tokens == ids_of("wordpiece") and len(tokens.offsets) == len(tokens)
    assert batch[0] == tokens and batch.padded(pad_id=0)["attention_mask"][0].all()


@pytest.mark.parametrize("format", ["raw", "llmc", "megatron"])
def test_shards(format):
    shards = Shards(FIXTURES / "0.1.0" / format)
    shards.verify()
    assert [document.tolist() for document in shards.documents()] == [ids_of("byte-bpe")] * 2
