"""Where the stand-in finds OpenAI's files, and `patch_tiktoken`. OpenAI's server is played by a folder."""

import functools
import hashlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import pybpe
from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer, tiktoken
from pybpe.errors import FileError

from .tiktoken_cache import GPT2, P50K, fill

HELLO = [31373, 995]


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """Empty caches, and a server that has only what a test puts in this folder."""
    (folder := tmp_path / "served").mkdir()
    monkeypatch.setattr(tiktoken._published, "loaded", {})
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("PYBPE_CACHE_DIR", str(tmp_path / "own"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in "TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR":
        monkeypatch.delenv(name, raising=False)
    with HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("PYBPE_OPENAI_URL", f"http://127.0.0.1:{server.server_port}")
        yield folder
        server.shutdown()


@pytest.mark.parametrize("variable", ["TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR", None])
def test_each_of_tiktokens_folders_is_searched(variable, tmp_path, monkeypatch):
    folder = fill(tmp_path / (variable or "data-gym-cache"), {P50K: "p50k_base.tiktoken"} | GPT2)
    if variable:
        monkeypatch.setenv(variable, folder)
    monkeypatch.setattr(tiktoken._published, "_download_gpt2", lambda: pytest.fail("asked the hub"))
    for name in "p50k_edit", "gpt2":
        encoding = tiktoken.get_encoding(name)
        assert (encoding.name, encoding.encode("hello world"), encoding.eot_token) == (name, HELLO, 50256)
    assert Tokenizer.from_pretrained("p50k_base", local_files_only=True).encode("hello world") == HELLO


def test_a_file_with_other_contents_is_passed_over(tmp_path):
    fill(tmp_path / "data-gym-cache", {P50K: "cl100k_base.tiktoken"})
    with pytest.raises(FileError, match="404"):
        tiktoken.get_encoding("p50k_base")


def test_a_download_also_fills_the_folder_that_was_chosen_for_tiktoken(served, tmp_path, monkeypatch):
    shutil.copy(vocabulary("p50k_base.tiktoken"), served)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "image"))
    encoding = tiktoken.encoding_for_model("text-davinci-003")
    assert os.listdir(tmp_path / "image") == [P50K]
    assert encoding is tiktoken.get_encoding("p50k_base")
    assert len(pickled := pickle.dumps(encoding)) < 200
    assert pickle.loads(pickled).encode("hello world") == HELLO
    with pytest.raises(pybpe.Error, match="disallowed"):
        encoding.encode("<|endoftext|>")


def test_gpt2_is_never_a_local_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in "gpt2", "openai-community/gpt2":
        Tokenizer.train("hello hello", vocab_size=258).save(folder)
    assert tiktoken.get_encoding("gpt2").encode("hello world") == HELLO


def test_other_downloads_are_kept_as_tiktoken_keeps_them(served, tmp_path):
    (served / "ranks").write_bytes(b"YQ== 0\r\n\r\nYg== 1\r\n")
    url = os.environ["PYBPE_OPENAI_URL"] + "/ranks"
    assert tiktoken.load.load_tiktoken_bpe(url) == {b"a": 0, b"b": 1}
    (served / "ranks").unlink()
    assert tiktoken.load.load_tiktoken_bpe(url) == {b"a": 0, b"b": 1}
    assert os.listdir(tmp_path / "data-gym-cache") == [hashlib.sha1(url.encode()).hexdigest()]


PLUGIN = """
ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256}
definition = {"name": "tiny", "pat_str": ".+", "mergeable_ranks": ranks, "special_tokens": {}}
ENCODING_CONSTRUCTORS = {"tiny": lambda: definition}
"""
PATCHED = """
import importlib.util, pickle, sys, warnings
import tiktoken as real, pybpe

ranks = {bytes([byte]): byte for byte in range(256)}
stored = pickle.dumps(real.Encoding("bytes", pat_str=".", mergeable_ranks=ranks, special_tokens={}))
with warnings.catch_warnings(record=True) as caught:
    pybpe.patch_tiktoken()
    pybpe.patch_tiktoken()
assert ["will keep it" in str(warning.message) for warning in caught] == [True]

import tiktoken, tiktoken.core, tiktoken.load, tiktoken.registry
from tiktoken.model import MODEL_TO_ENCODING

assert tiktoken is pybpe.tiktoken and tiktoken.__version__ == real.__version__
assert tiktoken.core.Encoding is pybpe.tiktoken.Encoding and importlib.util.find_spec("tiktoken")
assert tiktoken.get_encoding("tiny").encode("abc") == [256, 99]
assert tiktoken.list_encoding_names()[-2:] == ["o200k_harmony", "tiny"]
assert pickle.loads(stored).tokenizer.encode("a") == [97]
"""


def test_patching_serves_imports_plugins_and_pickles(tmp_path):
    pytest.importorskip("tiktoken")  # for the child process
    (tmp_path / "tiktoken_ext").mkdir()
    (tmp_path / "tiktoken_ext/tiny.py").write_text(PLUGIN)
    run = subprocess.run([sys.executable, "-c", PATCHED], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
