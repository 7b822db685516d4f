"""No password, token or signature reaches a manifest or a message."""

import traceback
from pathlib import Path

import pytest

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
def test_neither_an_error_nor_its_causes_hold_a_secret(scheme):
    url = f"{scheme}://me:hunter2@host/a.jsonl?sig=hunter3"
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
