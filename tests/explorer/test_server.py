import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest


@pytest.fixture
def ask(server_url):
    def ask(method, path, body=None, **headers):
        connection = HTTPConnection(urlsplit(server_url).netloc, timeout=30)
        connection.request(method, path, body, {"Content-Type": "application/json", **headers})
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    return ask


def question(text, **more):
    return json.dumps({"text": text, **more})


def test_it_listens_on_loopback_and_serves_its_own_origin(server_url, ask):
    assert server_url.startswith("http://127.0.0.1:")
    assert ask("POST", "/encode", question("a"), Origin=server_url.rstrip("/"))[0] == 200
    assert ask("GET", "/", Host="localhost:9000")[0] == 200  # through a tunnel


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example", "Origin": "http://127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_origins_are_refused(ask, headers):
    for status, body in (ask("GET", "/", **headers), ask("POST", "/encode", question("a"), **headers)):
        assert status == 403
        assert "only its own page" in body


@pytest.mark.parametrize("path", ["/pyproject.toml", "/static/page.css", "/../LICENSE", "/train"])
def test_no_file_is_served(ask, path):
    assert ask("GET", path)[0] == 404


def test_a_path_in_a_corpus_is_a_word(ask):
    _, body = ask("POST", "/train", question("LICENSE"))
    assert [(row["label"], row["count"]) for row in json.loads(body)["rows"]] == [("LICENSE", 1)]


def test_the_limit_counts_characters(ask):
    assert ask("POST", "/trace", question("🙂" * 20_000))[0] == 200
    for length in (20_001, 5_000_000):
        status, body = ask("POST", "/encode", question("a" * length))
        assert status == 413
        assert "20,000 characters" in body


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{", b'{"text": 1}', b'{"text": "\xff"}', b'{"text": "a", "position": "b"}']
)
def test_a_malformed_request_gets_a_message(ask, body):
    status, answer = ask("POST", "/trace", body)
    assert status == 400
    assert json.loads(answer)["error"]


def test_a_form_is_refused(ask):
    assert ask("POST", "/train", question("a"), **{"Content-Type": "text/plain"})[0] == 415


def test_a_port_in_use_is_one_line(run, server_url):
    port = urlsplit(server_url).port
    assert run("explore", "--port", port, status=1).stderr.startswith(f"pybpe: cannot listen on port {port}")
