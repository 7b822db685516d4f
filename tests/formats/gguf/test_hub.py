"""from_pretrained(gguf_file=), against a local hub that sends large files from a second server."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from pybpe import Tokenizer, errors

from .writing import GPT2, head

OLD, NEW = "a" * 40, "b" * 40
WEIGHTS_MIB = 4096


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, is_storage = self.server.hub, self.server is self.server.hub.storage
        token = self.headers["Authorization"]
        hub.requests.append((is_storage, token))
        revision, _, file = self.path.removeprefix("/org/model/resolve/").partition("/")
        commit = hub.branches.get(revision, revision)
        if hub.token and not is_storage and token != f"Bearer {hub.token}":
            self.answer(401, {"X-Error-Code": "GatedRepo"})
        elif commit not in hub.heads:
            self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        elif file not in ("model.gguf", "q4/model.gguf"):
            self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        elif is_storage:
            self.send_file(hub, hub.heads[commit])
        else:
            location = f"http://127.0.0.1:{hub.storage.server_port}{self.path}"
            self.answer(302, {"Location": location, "X-Repo-Commit": commit, "X-Linked-Etag": commit})

    do_HEAD = do_GET

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Length": 0, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def send_file(self, hub, start):
        self.answer(200, {"Content-Length": len(start) + (WEIGHTS_MIB << 20)})
        with contextlib.suppress(OSError):  # the client hangs up
            self.wfile.write(start[:100] if hub.breaks_off else start)
            for _ in range(0 if hub.breaks_off else WEIGHTS_MIB):
                self.wfile.write(bytes(1 << 20))
                hub.sent_mib += 1

    def log_message(self, *arguments):
        pass


class Hub:
    def __init__(self):
        self.heads = {OLD: head(GPT2), NEW: head({**GPT2, "tiny.context_length": 200})}
        self.branches = {"main": OLD, "next": NEW}
        self.token, self.breaks_off = None, False
        self.requests, self.sent_mib = [], 0
        self.front, self.storage = self.serve(), self.serve()

    def serve(self):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub = self
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        return server

    def stop(self):
        for server in (self.front, self.storage):
            server.shutdown()
            server.server_close()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    hub = Hub()
    endpoint = f"http://127.0.0.1:{hub.front.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("PYBPE_CACHE_DIR", str(tmp_path / "pybpe"))
    yield hub
    hub.stop()


def length(gguf_file="model.gguf", **options):
    """Tells the commit that a tokenizer came from."""
    return Tokenizer.from_pretrained("org/model", gguf_file=gguf_file, **options).model_max_length


def test_only_the_head_is_downloaded_and_kept(hub, tmp_path):
    assert length() == 96
    assert hub.sent_mib < 64  # what the sockets' buffers took in
    assert [path.read_bytes() for path in tmp_path.rglob("*.gguf")] == [hub.heads[OLD]]


def test_the_network_is_needed_once(hub):
    length()
    hub.requests.clear()
    assert length() == length(local_files_only=True) == length(revision=OLD) == 96
    assert not hub.requests


def test_each_revision_and_file_is_kept_apart(hub):
    assert (length(), length(revision="next"), length(revision=NEW), length()) == (96, 200, 200, 96)
    with pytest.raises(errors.FileError, match="q4/model.gguf is not in the cache, and local_files_only"):
        length(subfolder="q4", local_files_only=True)
    assert length(subfolder="q4") == length("q4/model.gguf") == 96


def test_force_download_moves_to_the_latest_commit(hub):
    length()
    hub.branches["main"] = NEW
    assert (length(), length(force_download=True), length(), length(revision=OLD)) == (96, 200, 200, 96)


def test_cache_dir(hub, tmp_path):
    length(cache_dir=tmp_path / "mine")
    assert length(cache_dir=tmp_path / "mine", local_files_only=True) == 96
    with pytest.raises(errors.FileError, match="not in the cache"):
        length(local_files_only=True)


def test_a_whole_file_in_the_hubs_cache_serves(hub, tmp_path):
    storage = tmp_path / "hub/models--org--model"
    for path, data in (("refs/main", NEW.encode()), (f"snapshots/{NEW}/model.gguf", hub.heads[NEW])):
        (storage / path).parent.mkdir(parents=True)
        (storage / path).write_bytes(data)
    assert length() == 200
    assert not hub.requests


def test_the_token_goes_to_the_hub_alone(hub):
    hub.token = "open-sesame"
    with pytest.raises(errors.FileError, match="gated"):
        length()
    assert length(token=hub.token) == 96
    assert {token for is_storage, token in hub.requests if is_storage} == {None}


def test_what_is_missing_is_named(hub):
    with pytest.raises(errors.MissingFileError, match="no file other.gguf"):
        length("other.gguf")
    with pytest.raises(errors.MissingFileError, match="revision"):
        length(revision="v9")


def test_a_failed_download_is_not_kept(hub, tmp_path):
    hub.breaks_off = True
    with pytest.raises(errors.FileError, match="cannot be reached"):
        length()
    hub.breaks_off, hub.heads[OLD] = False, b"<html>"
    with pytest.raises(errors.DataError, match="not a GGUF file"):
        length()
    assert not (tmp_path / "pybpe").exists()


def test_a_damaged_copy_is_downloaded_again(hub, tmp_path):
    length()
    (kept,) = tmp_path.rglob("*.gguf")
    kept.write_bytes(hub.heads[OLD][:-1])
    assert length() == 96
    assert kept.read_bytes() == hub.heads[OLD]
