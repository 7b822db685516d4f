"""Downloads from a stand-in for the hub, on this machine."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import huggingface_hub.hf_api
import pytest

from pybpe import Tokenizer
from pybpe.errors import FileError

NAME, OLD, NEW = "some/model", "1" * 40, "2" * 40


class Hub(BaseHTTPRequestHandler):
    """Answers as a mirror does, with a plain 404 for a file that is missing."""

    def do_GET(self):
        self.server.requests += 1
        revision, file = re.search(r"/(?:tree|resolve)/(\w+)/([^?]+)", self.path).groups()
        commit = self.server.main if revision == "main" else revision
        files = self.server.commits[commit]
        listed = [
            {"type": "file", "path": name, "size": 1, "oid": "0"} for name in files if f"{file}/" in name
        ]
        body = json.dumps(listed).encode() if listed else files.get(file)
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", len(body or b""))
        if body:
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.end_headers()
        if body and self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    Tokenizer.train("low", vocab_size=259, special_tokens=["</s>", "<end>"]).save(tmp_path / "model")
    old = {
        "tokenizer.json": (tmp_path / "model/tokenizer.json").read_bytes(),
        "tokenizer_config.json": b'{"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<end>"}',
    }
    new = old | {"chat_template.jinja": b"first", "additional_chat_templates/rag.jinja": b"second"}
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.commits, server.main, server.requests = {OLD: old, NEW: new}, OLD, 0
        url = f"http://127.0.0.1:{server.server_port}"
        files = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", url)
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", url)
        monkeypatch.setenv("PYBPE_CACHE_DIR", str(tmp_path / "notes"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_model_is_asked_for_once(hub):
    hub.main = NEW
    first, requests = Tokenizer.from_pretrained(NAME), hub.requests
    assert first.chat_template == {"default": "first", "rag": "second"}
    for options in ({}, {"local_files_only": True}):
        assert Tokenizer.from_pretrained(NAME, **options).to_bytes() == first.to_bytes()
    assert hub.requests == requests


@pytest.mark.parametrize(
    ("cached", "missing"),
    [
        ([], "tokenizer.json"),
        (["tokenizer.json"], "tokenizer_config.json"),
        (["tokenizer.json", "tokenizer_config.json"], "special_tokens_map.json"),
    ],
)
def test_half_a_cache_is_an_error_offline_and_is_completed_online(hub, cached, missing):
    for file in cached:
        huggingface_hub.hf_hub_download(NAME, file)
    with pytest.raises(FileError, match=f"{missing} is not in the cache"):
        Tokenizer.from_pretrained(NAME, local_files_only=True)
    assert Tokenizer.from_pretrained(NAME).named_tokens == {"eos_token": "<end>"}


def test_what_one_commit_lacks_is_looked_for_in_the_next(hub):
    assert Tokenizer.from_pretrained(NAME).chat_template is None
    hub.main = NEW
    assert Tokenizer.from_pretrained(NAME).chat_template is None
    huggingface_hub.hf_hub_download(NAME, "tokenizer.json")  # as when transformers loads the model
    assert Tokenizer.from_pretrained(NAME).chat_template["default"] == "first"
    assert Tokenizer.from_pretrained(NAME, revision=OLD, local_files_only=True).chat_template is None


def test_force_download_takes_the_latest_commit(hub):
    Tokenizer.from_pretrained(NAME)
    hub.main = NEW
    assert Tokenizer.from_pretrained(NAME, force_download=True).chat_template["rag"] == "second"
    assert Tokenizer.from_pretrained(NAME, local_files_only=True).chat_template["rag"] == "second"
