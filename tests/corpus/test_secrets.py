"""No password, token or signature reaches a manifest or a message."""

import traceback
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.ftp import FTPFileSystem
from fsspec.implementations.memory import MemoryFileSystem

from pybpe import errors, tokenize_corpus
from pybpe._corpus.documents import Corpus
from pybpe._support.urls import public_name, without_secrets

NAMES = {
    "https://me:hunter2@host/a.jsonl?sig=hunter3#hunter4": "https://host/a.jsonl",
    "HTTPS://hunter2@host:8080/a.jsonl;jsessionid=hunter3": "HTTPS://host:8080/a.jsonl",
    "https://host:8080/a?by=me@there&sig=hunter2": "https://host:8080/a",
    "https://me:hunter2@host/a?by=me@there&sig=hunter3": "https://host/a",
    "ftp://me:hunter/hunter?hunter#hunter@hunter@host/a": "ftp://host/a",
    "ftp://me@mail.example:hunter/2@host/a": "ftp://host/a",
    "ftp://me:12/hunter@host/a": "ftp://host/a",
    "az://box/a.jsonl?sv=1&sig=hunter/2": "az://box/a.jsonl",
    "simplecache::https://host/a?hunter2": "simplecache::https://host/a",
    "zip://a.txt::s3://key:hunter2@box/a.zip": "zip://a.txt::s3://box/a.zip",
    "s3://box/day=1/part-?.jsonl": "s3://box/day=1/part-?.jsonl",
    "s3://box/part-????-of-0016": "s3://box/part-????-of-0016",
    "s3://box/day?/part1": "s3://box/day?/part1",
    "s3://box/part?.jsonl": "s3://box/part?.jsonl",
    "s3://box/c#/notes#draft": "s3://box/c#/notes#draft",
    "nope://host/a?hunter2": "nope://host/a",
    "s3://box/a.jsonl?hunter.hunter.hunterhunter": "s3://box/a.jsonl",
    "SFTP://host/a?hunter/2.txt": "SFTP://host/a",
    "ftp://host/a#1.jsonl": "ftp://host/a#1.jsonl",
    "hf://datasets/me/set@main/a.jsonl": "hf://datasets/me/set@main/a.jsonl",
    "http://[::1]:80/a": "http://[::1]:80/a",
    "a@b/c?d=e": "a@b/c?d=e",
}


@pytest.mark.parametrize(("url", "name"), NAMES.items())
def test_public_names(url, name):
    assert public_name(url) == name
    assert without_secrets(f"cannot open '{url}': sorry") == f"cannot open '{name}': sorry"


def test_a_secret_is_found_outside_its_url():
    url = "ftp://me:hunter%202@host/a?sig=hunter3"
    assert without_secrets("bad port 'hunter 2' in /a?sig=hunter3", url) == "bad port '***' in /a?***"


@pytest.mark.parametrize("scheme", ["nosuchscheme", "memory", "simplecache::nosuchscheme", "file"])
@pytest.mark.parametrize("query", ["sig=hunter3", "hunter3"])
def test_neither_an_error_nor_its_causes_hold_a_secret(scheme, query):
    url = f"{scheme}://me:hunter2@host/a.jsonl?{query}"
    with pytest.raises(errors.Error) as raised:
        Corpus(files=url)
    assert "hunter" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.posix("a Path keeps its slashes")
def test_a_url_in_a_path_object_is_no_local_folder(tiny, notes_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = Path("s3://me:hunter2@box/a?sig=hunter3")
    for files, out in ((url, "out"), (notes_file, url)):
        with pytest.raises(errors.ArgumentError, match="^s3://box/a: .* pass it as a str"):
            tokenize_corpus(tiny, files, out)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def store(monkeypatch):
    """Serves every URL from memory, and takes the path out of an ftp:// URL as fsspec does."""
    monkeypatch.setattr(MemoryFileSystem, "store", {})
    files = MemoryFileSystem()

    def url_to_fs(url):
        return files, (FTPFileSystem if url.startswith("ftp") else files)._strip_protocol(url)

    monkeypatch.setattr(fsspec, "url_to_fs", url_to_fs)
    return files


def test_a_query_that_the_file_system_passes_over_is_not_in_the_manifest(store, tiny, tmp_path):
    store.pipe("/a.jsonl", b'{"text": "ab"}')
    manifest = tokenize_corpus(tiny, "ftp://host/a.jsonl?hunter2", tmp_path / "out")
    assert [(file.path, file.format) for file in manifest.inputs] == [("ftp://host/a.jsonl", "jsonl")]


@pytest.mark.parametrize("mark", ["?part", "#v=", ";v="])
def test_files_with_one_public_name_are_all_read(store, mark):
    store.pipe({f"/box/a{mark}1": b"one", f"/box/a{mark}2": b"two"})
    assert len(list(Corpus(files="memory://box"))) == 2


@pytest.mark.parametrize("query", ["sig=hunter2", "hunter2"])
def test_a_query_does_not_become_a_folders_name(store, tiny, notes_file, query):
    with pytest.raises(errors.ArgumentError, match="^memory://out: this file system takes no query"):
        tokenize_corpus(tiny, notes_file, f"memory://out?{query}")
    assert not store.find("/")
