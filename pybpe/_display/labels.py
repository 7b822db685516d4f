"""How tokens are written for people: nothing is invisible, and nothing acts on the screen."""

from __future__ import annotations

import re

from pybpe._base import BaseTokenizer
from pybpe._support.printable import printable
from pybpe.spec._token_text import END_OF_WORD, shown_end_of_word

_STRAY_BYTES = re.compile("[\udc80-\udcff]+")  # as "surrogateescape" leaves them
MARK_FOLLOWS = "\x03"  # no label holds a control character, so this one cannot come from the text


def label(spelling: bytes) -> str:
    r"""Controls become escapes, as \n and \u202e; bytes that are no whole character, as ‹e697›."""
    text = spelling.decode(errors="surrogateescape")
    return printable(_STRAY_BYTES.sub(lambda run: f"‹{run[0].encode(errors='surrogateescape').hex()}›", text))


def marked_label(spelling: bytes, end_of_word: str) -> str:
    """A label for the page, which draws the end-of-word mark apart from the text before it."""
    return label(spelling) + (MARK_FOLLOWS + printable(end_of_word) if end_of_word else "")


class Labels:
    """The labels of one tokenizer's tokens."""

    def __init__(self, tokenizer: BaseTokenizer) -> None:
        spec = tokenizer.spec()
        self._tokens = spec.tokens
        self._end_of_word = shown_end_of_word(spec)

    @staticmethod
    def of(tokenizer: BaseTokenizer) -> Labels:
        return tokenizer._derive(Labels)

    def __getitem__(self, id: int) -> str:
        return self.spelled(self._tokens[id])

    def spelled(self, spelling: bytes) -> str:
        return label(spelling.replace(END_OF_WORD, self._end_of_word))

    def marked(self, spelling: bytes) -> str:
        if self._end_of_word == END_OF_WORD or not spelling.endswith(END_OF_WORD):
            return self.spelled(spelling)
        return marked_label(spelling.removesuffix(END_OF_WORD), self._end_of_word.decode(errors="replace"))


def ends_line(tokenizer: BaseTokenizer, id: int) -> bool:
    return b"\n" in tokenizer.token_bytes(id)
