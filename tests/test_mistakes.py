"""Slips that would otherwise give a wrong result in silence, or an error from deep inside."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import pybpe
from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe.training import Trainer

TEXT = "the cat in the hat"
HELLO = [{"role": "user", "content": "Hello"}]


def train(texts=None, **options):
    return Tokenizer.train(texts, vocab_size=258, **options)


MISTAKES = [
    (lambda tok: tok.save(""), "'' is not a path"),
    (lambda tok: Tokenizer.from_file("a\0b"), "is not a path"),
    (lambda tok: pybpe.tokenize_corpus(tok, "a.jsonl", ""), "'' is not a path"),
    (lambda tok: train(files=[""]), "'' is not a path"),
    (lambda tok: train(pd.DataFrame({"text": [TEXT]})), "not a DataFrame; pass its column"),
    (lambda tok: train(pa.table({"text": [TEXT]})), "not a Table; pass its column"),
    (lambda tok: train(TEXT, separator="\n"), "apply to files="),
    (lambda tok: train(TEXT, skip_bad=True), "skip_bad apply to files="),
    (lambda tok: tok.prune(258, field="body"), "apply to files="),
    (lambda tok: pybpe.analyze(tok, texts=TEXT, skip_bad=True), "apply to files="),
    (lambda tok: pybpe.analyze(tok, "a.jsonl", separator="\n"), "splits only text files"),
    (lambda tok: pybpe.tokenize_corpus(tok, "a.jsonl", "out", threads=2, cluster=object()), "--threads"),
    (lambda tok: train(files="a.jsonl", separator=b"\n"), "separator must be a str"),
    (lambda tok: train(files="a.jsonl", field=0), "field must be a str"),
    (lambda tok: train({"the": 2}, field="body"), "texts are taken as they are"),
    (lambda tok: train(files="a.jsonl", separator="\n"), "splits only text files"),
    (lambda tok: train(files="a.jsonl", field="text", input_format="text"), "has no fields"),
    (lambda tok: pybpe.tokenize_corpus(tok, "a.jsonl", "out", separator="\n"), "is read as JSON Lines"),
    (lambda tok: pybpe.tokenize_corpus(tok, {"a.jsonl": 3}, "out"), "weights apply only"),
    (lambda tok: Trainer().add({"the": 2}), "word_counts"),
    (lambda tok: Trainer.like("gpt2"), "must be a Tokenizer"),
    (lambda tok: tok.prune(258, {"the": 2}), "not a dict"),
    (lambda tok: tok.prune(258, Path("a.jsonl")), "pass it as files="),
    (lambda tok: tok.with_tokens({"pad_token": "[PAD]"}), "not dict"),
    (lambda tok: tok.encode_batch({"text": [TEXT]}), "not a mapping"),
    (lambda tok: tok.id_to_token("the"), "not str$"),
    (lambda tok: tok.encode_parts(None), "must be str or Trusted"),
    (lambda tok: tok.encode_chat(None, chat_template="{{ messages }}"), "must be a list"),
    (lambda tok: tok.encode_chat(HELLO, chat_template="tool_use"), "neither Jinja nor"),
    (lambda tok: tok.encode_chat([{"content": b"Hi"}], chat_template="{{ messages }}"), "not bytes"),
    (lambda tok: pybpe.tokenize_corpus("gpt2", "a.jsonl", "out"), "must be a Tokenizer"),
    (lambda tok: pybpe.tokenize_corpus(tok, "a.jsonl", "out", threads=1.5), "must be an integer"),
    (lambda tok: pybpe.tokenize_corpus(tok, "a.jsonl", "out", shard_tokens=1e8), "must be an integer"),
]


@pytest.fixture
def tok(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text(f'{{"text": "{TEXT}"}}\n')
    return Tokenizer.train(TEXT, vocab_size=260, special_tokens="<|endoftext|>")


@pytest.mark.parametrize(("mistake", "cause"), MISTAKES, ids=[cause for _, cause in MISTAKES])
def test_a_mistake_is_named_and_writes_nothing(tok, mistake, cause):
    with pytest.raises(pybpe.Error, match=cause):
        mistake(tok)
    assert [path.name for path in Path().iterdir()] == ["a.jsonl"]


@pytest.mark.parametrize("column", [pa.array, lambda texts: pa.chunked_array([texts]), pd.Series, np.array])
def test_a_column_trains_as_a_list_does(column):
    assert train(column([TEXT, "a hat"])).merges == train([TEXT, "a hat"]).merges


def test_numpy_values_serve_as_options_for_shards(tok):
    options = {"shard_tokens": np.int64(100), "eos": np.uint32(259), "dtype": np.uint32, "skip_bad": np.True_}
    pybpe.tokenize_corpus(tok, "a.jsonl", "out", **options)
    (shard,) = pybpe.Shards("out")
    assert shard.dtype == np.uint32 and shard.tolist() == [*tok.encode(TEXT), 259]


@pytest.mark.parametrize("name", ["gpt2.json", "p50k_base.tiktoken", "mistral-v1.model"])
def test_special_tokens_are_the_same_when_loading_and_when_editing(name):
    path = vocabulary(name)
    loaded = Tokenizer.from_file(path, special_tokens="<tool>")
    edited = Tokenizer.from_file(path).with_tokens(special_tokens="<tool>")
    ids = edited.encode("a<tool>b", allowed_special="all")
    assert loaded.encode("a<tool>b", allowed_special="all") == ids
    assert loaded.decode(ids) == edited.decode(ids)
    for ordinary in ("a", "in"):
        with pytest.raises(pybpe.Error, match="cannot be special"):
            Tokenizer.from_file(path, special_tokens=[ordinary])
