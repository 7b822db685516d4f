"""How tokens are written for people: nothing is invisible, and nothing acts on the screen."""

from __future__ import annotations

import re

from pybpe._core import Tokenizer
from pybpe.printable import printable
from pybpe.vocabulary import END_OF_WORD, shown_end_of_word

_STRAY_BYTES = re.compile("[\udc80-\udcff]+")  # as "surrogateescape" leaves them


def label(spelling: bytes) -> str:
    r"""Controls become escapes, as \n and \u202e; bytes that are no whole character, as ‹e697›."""
    text = spelling.decode(errors="surrogateescape")
    return printable(_STRAY_BYTES.sub(lambda run: f"‹{run[0].encode(errors='surrogateescape').hex()}›", text))


class Labels:
    """The labels of one tokenizer's tokens."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        spec = tokenizer.spec()
        self._tokens = spec.tokens
        self._end_of_word = shown_end_of_word(spec)

    @staticmethod
    def of(tokenizer: Tokenizer) -> Labels:
        return tokenizer._derive(Labels)

    def __getitem__(self, id: int) -> str:
        return self.spelled(self._tokens[id])

    def spelled(self, spelling: bytes) -> str:
        return label(spelling.replace(END_OF_WORD, self._end_of_word))


def ends_line(tokenizer: Tokenizer, id: int) -> bool:
    return b"\n" in tokenizer.token_bytes(id)
