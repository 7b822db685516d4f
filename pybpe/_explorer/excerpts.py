"""Chooses the parts of a corpus that the simulator draws."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pybpe._training.tracing import Merge, Word

EXCERPT_CHARACTERS = 24
SHOWN_EXCERPTS = 150
SHOWN_CHARACTERS = 1500  # of all shown excerpts together


class Excerpt(NamedTuple):
    """A word, or a part of a long one, as it is split after the last merge.

    No merge crossed the ends of these tokens, so undoing merges gives every earlier split too.
    """

    word: int  # its index among the corpus's words
    start: int  # among the word's tokens
    ids: list[int]
    text: str


class Choice(NamedTuple):
    shown: list[Excerpt]  # at every step
    examples: dict[int, Excerpt]  # for each merge that happens in none of those, by the id that it makes
    is_whole: bool  # whether all of the corpus is shown


def choose(words: list[Word], merges: list[Merge]) -> Choice:
    """The commonest words that fit, in the corpus's order if that is all of them."""
    unseen = {merge.id: merge.ids for merge in merges}
    shown: list[Excerpt] = []
    examples: dict[int, Excerpt] = {}
    room, is_whole = SHOWN_CHARACTERS, True
    for excerpt in _commonest_first(words):
        is_whole = is_whole and room > 0 and len(shown) < SHOWN_EXCERPTS
        if not is_whole and not unseen:
            break
        made = _take_merges(excerpt.ids, unseen)
        if is_whole:
            shown.append(excerpt)
            room -= len(excerpt.text)
        else:
            examples.update(dict.fromkeys(made, excerpt))
    return Choice(sorted(shown) if is_whole else shown, examples, is_whole)


def _take_merges(ids: list[int], unseen: dict[int, tuple[int, int]]) -> list[int]:
    """Removes from `unseen` the merges that built these tokens, and returns their ids."""
    taken, waiting = [], list(ids)
    while waiting:
        id = waiting.pop()
        if id in unseen:
            taken.append(id)
            waiting += unseen.pop(id)
    return taken


def _commonest_first(words: list[Word]) -> Iterator[Excerpt]:
    for index in sorted(range(len(words)), key=lambda index: -words[index].frequency):
        ids = [id for id in words[index].ids if id is not None]  # the alphabet holds every character
        start, text = 0, ""
        for end, token in enumerate(words[index].tokens, 1):
            text += token.decode()
            if end == len(ids) or (len(text) >= EXCERPT_CHARACTERS and end + 1 < len(ids)):
                yield Excerpt(index, start, ids[start:end], text)
                start, text = end, ""
