"""Folders, hub ids and OpenAI's names."""

import functools
import shutil
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import huggingface_hub.constants
import pytest

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, DataError, FileError, MissingFileError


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


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cl100k_base", {"revision": "v2"}),
        ("./folder", {"force_download": True}),
        ("gpt2", {"force_download": True, "local_files_only": True}),
    ],
)
def test_an_option_that_cannot_apply_is_refused(name, options):
    with pytest.raises(ArgumentError, match=next(iter(options))):
        Tokenizer.from_pretrained(name, **options)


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
