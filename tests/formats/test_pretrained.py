"""Folders, hub ids and OpenAI's names."""

import functools
import json
import shutil
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import huggingface_hub.constants
import pytest

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, DataError, FileError, MissingFileError, UnsupportedError

from ..parity.texts import HARD_TEXTS

PAIR = {"vocab.json": "gpt2-vocab.json", "merges.txt": "gpt2-merges.txt"}


def make_folder(folder, files, config):
    for file, name in files.items():
        shutil.copy(vocabulary(name), folder / file)
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


@pytest.mark.parametrize(
    ("files", "config"),
    [
        ({"vocab.txt": "bert-vocab.txt"}, {"tokenizer_class": "BertTokenizer", "strip_accents": False}),
        (PAIR, {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True, "add_bos_token": True}),
        (PAIR, {"tokenizer_class": "Qwen2Tokenizer", "eos_token": "<|endoftext|>"}),
        (
            {"tokenizer.json": "gpt2.json"},
            {
                "tokenizer_class": "PreTrainedTokenizerFast",
                "added_tokens_decoder": {"50257": {"content": "<mask>", "lstrip": True, "special": True}},
                "pad_token": "[SEP]",
            },
        ),
    ],
)
def test_a_folder_gives_transformers_ids(files, config, tmp_path):
    from transformers import AutoTokenizer

    tok, owner = (
        Tokenizer.from_file(make_folder(tmp_path, files, config)),
        AutoTokenizer.from_pretrained(tmp_path),
    )
    for text in HARD_TEXTS:
        assert tok.encode(text, allowed_special="all") == owner.encode(text), ascii(text)


def test_a_llama_folder_starts_texts_with_bos(tmp_path):
    make_folder(tmp_path, {"tokenizer.model": "mistral-v1.model"}, {"tokenizer_class": "LlamaTokenizer"})
    assert Tokenizer.from_file(tmp_path).encode("Hello") == [1, 22557]
    assert Tokenizer.from_file(tmp_path, bos=False).encode("Hello") == [22557]


def test_a_class_that_moves_ids_is_refused(tmp_path):
    make_folder(
        tmp_path, {"sentencepiece.bpe.model": "xlmr.model"}, {"tokenizer_class": "XLMRobertaTokenizer"}
    )
    with pytest.raises(UnsupportedError, match="XLMRobertaTokenizer"):
        Tokenizer.from_file(tmp_path)


def test_a_hub_id_needs_the_network_once(monkeypatch, tmp_path):
    monkeypatch.setenv("PYBPE_CACHE_DIR", str(tmp_path))
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    tok = Tokenizer.from_pretrained(name)
    assert (tok.id_to_token(tok.eos_id), "<|im_start|>" in tok.chat_template) == ("<|im_end|>", True)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("asked the hub"))
    assert Tokenizer.from_pretrained(name).to_bytes() == tok.to_bytes()


def test_names_that_cannot_be_loaded(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(FileError, match="not in the cache"):
        Tokenizer.from_pretrained("openai-community/gpt2", cache_dir=tmp_path)
    with pytest.raises(ArgumentError, match="neither a file"):
        Tokenizer.from_pretrained("no such name")
    with pytest.raises(MissingFileError, match="No such file"):
        Tokenizer.from_pretrained("no such/folder/here")


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that stands in for OpenAI's server."""
    (folder := tmp_path / "served").mkdir()
    with HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("PYBPE_OPENAI_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PYBPE_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_an_openai_name_is_downloaded_once(served):
    shutil.copy(vocabulary("p50k_base.tiktoken"), served)
    assert Tokenizer.from_pretrained("p50k_base").encode("hello world") == [31373, 995]
    (served / "p50k_base.tiktoken").unlink()
    assert Tokenizer.from_pretrained("p50k_edit").token_to_id("<|fim_prefix|>") == 50281


def test_a_damaged_copy_is_downloaded_again(served, tmp_path):
    Tokenizer.from_file(vocabulary("gpt2.json")).save(served / "r50k_base.tiktoken")  # the very same bytes
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/r50k_base.tiktoken").write_text("IQ== 0\n")
    assert Tokenizer.from_pretrained("r50k_base").vocab_size == 50257


def test_a_failed_download_is_not_kept(served, tmp_path):
    with pytest.raises(FileError, match="404"):
        Tokenizer.from_pretrained("cl100k_base")
    (served / "cl100k_base.tiktoken").write_text("IQ== 0\n")
    with pytest.raises(DataError, match="checksum"):
        Tokenizer.from_pretrained("cl100k_base")
    assert not (tmp_path / "cache").exists()
