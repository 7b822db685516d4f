"""Serves the page on this machine alone. No request names a file, and none is opened for one."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

import msgspec

from pybpe._explorer import page, simulator
from pybpe._explorer.playground import Player
from pybpe.errors import Error, FileError, LimitError
from pybpe.tokenizer import Tokenizer

ADDRESS = "127.0.0.1"
OWN_HOSTS = (ADDRESS, "localhost")
MAX_CHARACTERS = 20_000
MAX_REQUEST_BYTES = 1 << 18  # room for that many characters, however JSON escapes them
MAX_DISCARDED_BYTES = 1 << 26
TOO_LONG = f"the text is too long; the page takes up to {MAX_CHARACTERS:,} characters"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # the page states the rest itself
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Question(msgspec.Struct):
    text: str
    position: int = 0


class Explorer(ThreadingTCPServer):
    """Listens at `url` from the start; `serve_forever` answers."""

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows it would let two servers share a port

    def __init__(
        self,
        tokenizers: Mapping[str, Tokenizer],
        corpus: str = simulator.EXAMPLE,
        steps: int = simulator.DEFAULT_STEPS,
        port: int = 0,
    ) -> None:
        self.steps = steps
        self.players = [Player(name, tokenizer) for name, tokenizer in tokenizers.items()]
        self.headings = [player.heading for player in self.players]
        self.page = page.render(
            simulator.record(corpus, steps),
            corpus=corpus if len(corpus) <= MAX_CHARACTERS else "",
            tokenizers=self.headings,
        )
        try:
            super().__init__((ADDRESS, port), Handler)
        except OSError as error:
            raise FileError(f"cannot listen on port {port}: {error.strerror}") from None
        self.url = f"http://{ADDRESS}:{self.server_address[1]}/"

    def train(self, question: Question) -> dict[str, Any]:
        return simulator.record(question.text, self.steps)

    def encode(self, question: Question) -> dict[str, Any]:
        text = question.text
        results = [player.encode(text) for player in self.players]
        size = {"characters": len(text), "bytes": len(text.encode())}
        return {**size, "tokenizers": self.headings, "results": results}

    def trace(self, question: Question) -> dict[str, Any]:
        return {"words": [player.trace(question.text, question.position) for player in self.players]}


ANSWERS = {"/train": Explorer.train, "/encode": Explorer.encode, "/trace": Explorer.trace}


class Handler(BaseHTTPRequestHandler):
    server: Explorer
    timeout = 30
    _unread = 0  # bytes of a refused request

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Says nothing: a line for each keystroke would be noise."""

    def do_GET(self) -> None:
        if not self._is_own_origin():
            self._refuse_stranger()
        elif self.path.partition("?")[0] == "/":
            self._send(HTTPStatus.OK, "text/html; charset=utf-8", self.server.page)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def do_POST(self) -> None:
        body = self._read_body()
        if not self._is_own_origin():
            self._refuse_stranger()
        elif self.path not in ANSWERS:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")
        elif body is None:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, TOO_LONG)
        elif self.headers.get_content_type() != "application/json":
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "the request must be application/json")
        else:
            self._answer(body)

    def _answer(self, body: bytes) -> None:
        try:
            question = msgspec.json.decode(body, type=Question)
            if len(question.text) > MAX_CHARACTERS:
                raise LimitError(TOO_LONG)
            answer = ANSWERS[self.path](self.server, question)
        except LimitError as error:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error))
        except (Error, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._send(HTTPStatus.OK, "application/json", msgspec.json.encode(answer))

    def _is_own_origin(self) -> bool:
        """Host gives away another site's name that resolves to this machine; Origin, its scripts.

        Any port will do in Host, because a tunnel may change it.
        """
        host = self.headers.get("Host", "")
        own = f"http://{host}"
        return host.partition(":")[0] in OWN_HOSTS and self.headers.get("Origin", own) == own

    def _read_body(self) -> bytes | None:
        """None if it is too large."""
        declared = self.headers.get("Content-Length", "")
        size = int(declared[:20]) if declared.isascii() and declared.isdigit() else 0
        if size <= MAX_REQUEST_BYTES:
            return self.rfile.read(size)
        self._unread = min(size, MAX_DISCARDED_BYTES)
        return None

    def finish(self) -> None:
        # Closing on unread data resets the connection, and a browser then loses the refusal.
        with suppress(OSError):
            while self._unread > 0 and (block := self.rfile.read(min(self._unread, 1 << 16))):
                self._unread -= len(block)
        super().finish()

    def _refuse_stranger(self) -> None:
        self._refuse(HTTPStatus.FORBIDDEN, f"this server answers only its own page, at {self.server.url}")

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, "application/json", msgspec.json.encode({"error": message}))

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {**HEADERS, "Content-Type": kind, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
