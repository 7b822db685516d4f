"""Records the trainer's work on a corpus, step by step, for the page to replay."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from pybpe._display.direction import base_level, character_levels
from pybpe._display.labels import marked_label
from pybpe._explorer import excerpts
from pybpe._support.printable import printable
from pybpe.errors import ArgumentError, LimitError
from pybpe.training import Merge, Pair, Trace, Word
from pybpe.training import trace as trace_training

EXAMPLE = "low 5, lowest 2, newer 6, wider 3"
DEFAULT_STEPS = 100
END_OF_WORD = "\n"  # for the trainer: no word holds one, whereas a word may hold the mark that is shown

SHOWN_PAIRS = 7
COUNTED_TIES = 100
MAX_TOKEN_CHARACTERS = 1000  # in text that repeats itself, each merge can double a token's length
MAX_TOTAL = 2**53  # JavaScript's numbers are exact up to here

_WORD_AND_COUNT = re.compile(r"(\S+)\s+([0-9]{1,18})")


def read_counts(text: str) -> dict[str, int] | None:
    """The counts, if `text` is nothing but "word count" entries separated by commas or line ends."""
    counts: Counter[str] = Counter()
    for entry in filter(None, map(str.strip, re.split(r"[\r\n]|(?<=[0-9]),(?![0-9])", text))):
        match = _WORD_AND_COUNT.fullmatch(entry)
        if not match:
            return None
        counts[match[1]] += int(match[2])
    return dict(counts) or None


def record(text: str, steps: int = DEFAULT_STEPS) -> dict[str, Any]:
    """The state before the first merge and after each, up to `steps`, and excerpts to show them on."""
    counts = read_counts(text)
    if not (any(counts.values()) if counts else text.split()):
        raise ArgumentError("the corpus has no words")
    trace = trace_training(counts or text, model="char-bpe", split="whitespace", end_of_word=END_OF_WORD)
    states = [_state(trace)]
    while len(states) <= steps and _can_draw_next_merge(trace):
        next(trace)
        states.append(_state(trace))

    words, merges = trace.words(), trace.merges
    mark = "</w>" if "_" in text else "_"
    tokens = _tokens(words, merges, mark)
    choice = excerpts.choose(words, merges)
    length = sum(word.frequency * (len(word.text.decode()) + 1) for word in words)
    if length > MAX_TOTAL:
        raise LimitError(f"the counts add up to over {MAX_TOTAL:,} symbols")
    joins = _joins(words, merges)
    for step, state in enumerate(states):
        state.update(length=length, vocabulary=len(tokens) - len(merges) + step)
        if step < len(merges):
            merge = merges[step]
            state["merge"] = {**_pair(merge), "merged": merge.id, "joins": joins[merge.id]}
            state["example"] = _row(choice.examples[merge.id], words) if merge.id in choice.examples else None
            length -= joins[merge.id]
    return {
        "read_as": "word counts" if counts else "text",
        "word_count": len(words),
        "end_of_word": marked_label(b"", mark),
        "rows": [_row(excerpt, words) for excerpt in choice.shown],
        "is_whole": choice.is_whole,
        "tokens": tokens,
        "states": states,
    }


def _can_draw_next_merge(trace: Trace) -> bool:
    return any(len((pair.left + pair.right).decode()) <= MAX_TOKEN_CHARACTERS for pair in trace.top_pairs(1))


def _state(trace: Trace) -> dict[str, Any]:
    pairs = trace.top_pairs(COUNTED_TIES)
    ties = sum(pair.frequency == pairs[0].frequency for pair in pairs)
    return {
        "pairs": list(map(_pair, pairs[:SHOWN_PAIRS])),
        "ties": {"count": ties, "more": ties == COUNTED_TIES},
        "merge": None,  # the next one
        "example": None,  # a row in which it happens, if none of the usual rows is one
    }


def _pair(pair: Pair | Merge) -> dict[str, int]:
    level = base_level((pair.left + pair.right).decode())
    return {"left": pair.ids[0], "right": pair.ids[1], "count": int(pair.frequency), "level": level}


def _tokens(words: list[Word], merges: list[Merge], mark: str) -> dict[int | None, dict[str, Any]]:
    """Each token's label and its length in characters, and the number of the rule that made it."""
    texts: dict[int | None, bytes] = {}
    for word in words:
        texts.update(zip(word.ids, word.tokens, strict=True))
    for merge in merges:
        texts.update({merge.ids[0]: merge.left, merge.ids[1]: merge.right, merge.id: merge.token})
    rules: dict[int | None, int] = {merge.id: rule for rule, merge in enumerate(merges)}
    end = END_OF_WORD.encode()
    return {
        id: {
            "label": marked_label(text.removesuffix(end), mark * text.endswith(end)),
            "length": len(text.decode()),
            "rule": rules.get(id),
        }
        for id, text in texts.items()
    }


def _joins(words: list[Word], merges: list[Merge]) -> Counter[int | None]:
    """How often each token was made. That can be less than its pair's count: "a a a" joins only once."""
    made: Counter[int | None] = Counter()
    for word in words:
        for id in word.ids:
            made[id] += int(word.frequency)
    for merge in reversed(merges):  # a token was also made for each use in a later one
        for half in merge.ids:
            made[half] += made[merge.id]
    return made


def _row(excerpt: excerpts.Excerpt, words: list[Word]) -> dict[str, Any]:
    text = excerpt.text.removesuffix(END_OF_WORD)
    is_cut_before, is_cut_after = excerpt.start > 0, text == excerpt.text
    return {
        "label": "…" * is_cut_before + printable(text) + "…" * is_cut_after,
        "is_part": is_cut_before or is_cut_after,
        "count": words[excerpt.word].frequency,
        "ids": excerpt.ids,
        "base": base_level(text),
        "levels": character_levels(excerpt.text),
    }
