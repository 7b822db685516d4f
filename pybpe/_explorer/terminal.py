"""Tokens for a terminal, as `pybpe encode --show` prints them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import cycle
from typing import Any

from pybpe._corpus.documents import Corpus
from pybpe._display.labels import Labels, ends_line
from pybpe.tokenizer import Tokenizer

# Black on pastels from the 256-colour cube, which no theme, light or dark, changes.
COLOURS = [f"\x1b[38;5;16;48;5;{background}m" for background in (153, 223, 157, 218, 159, 229, 183)]
PLAIN = "\x1b[0m"
DIVIDER = "│"  # between tokens, where there is no colour


def wants_colour(is_terminal: bool) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (is_terminal and os.environ.get("TERM") != "dumb")


def show(tokenizer: Tokenizer, corpus: Corpus, coloured: bool, **encoding: Any) -> Iterator[str]:
    """The corpus token by token, in pieces to print. Each document ends its line."""
    labels = Labels.of(tokenizer)
    colours = cycle(COLOURS)
    line_is_open = False

    @cache
    def look(id: int) -> tuple[str, bool]:
        return labels[id], ends_line(tokenizer, id)

    def draw(ids: Iterable[int], ends_document: bool) -> Iterator[str]:
        nonlocal line_is_open
        for text, last_in_line in map(look, ids):
            yield f"{next(colours)}{text}{PLAIN}" if coloured else DIVIDER * line_is_open + text
            line_is_open = not last_in_line
            if last_in_line:
                yield "\n"
        if ends_document and line_is_open:
            line_is_open = False
            yield "\n"

    for batch in corpus.batches_for(tokenizer):
        for number, ids in enumerate(batch.encode(tokenizer, **encoding), 1):
            yield "".join(draw(ids, number < len(batch.texts) or not batch.cut_after))
