"""Records the trainer's work on a corpus, step by step, for the page to replay."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from pybpe import training
from pybpe.errors import ArgumentError, LimitError
from pybpe.explorer.labels import label
from pybpe.training.tracing import Merge, Pair, Trace, Word

EXAMPLE = "low 5, lowest 2, newer 6, wider 3"
END_OF_WORD = "_"
DEFAULT_STEPS = 100

SHOWN_WORDS = 60
SHOWN_BYTES = 3000  # of all shown words together, since each state lists their splits
SHOWN_PAIRS = 7
COUNTED_TIES = 100
MAX_TOTAL = 2**53  # JavaScript's numbers are exact up to here

_WORD_AND_COUNT = re.compile(r"(\S+)\s+([0-9]{1,18})")


def read_counts(text: str) -> dict[str, int] | None:
    """The counts, if `text` is nothing but "word count" entries parted by commas or line ends."""
    counts: Counter[str] = Counter()
    for entry in filter(None, map(str.strip, re.split(r"[\r\n]|(?<=[0-9]),(?![0-9])", text))):
        match = _WORD_AND_COUNT.fullmatch(entry)
        if not match:
            return None
        counts[match[1]] += int(match[2])
    return dict(counts) or None


def record(text: str, steps: int = DEFAULT_STEPS) -> dict[str, Any]:
    """The state before the first merge and after each, up to `steps`."""
    counts = read_counts(text)
    if not (any(counts.values()) if counts else text.split()):
        raise ArgumentError("the corpus has no words")
    trace = training.trace(counts or text, model="char-bpe", split="whitespace", end_of_word=END_OF_WORD)
    words = trace.words()
    shown = _worth_showing(words)
    length = _length(words)
    if length > MAX_TOTAL:
        raise LimitError(f"the counts add up to over {MAX_TOTAL:,} symbols")
    tokens = {
        id: {"label": label(token), "rule": None}
        for word in words
        for id, token in zip(word.ids, word.tokens, strict=True)
    }

    states = [_state(trace, shown, length, len(tokens))]
    while len(states) <= steps and (merge := next(trace, None)):
        rule: dict[str, Any] = {"label": label(merge.token), "rule": len(states) - 1}
        tokens.setdefault(merge.id, rule)
        # "a a a" holds the pair "a a" twice, but only one of them can merge.
        length = _length(trace.words()) if merge.ids[0] == merge.ids[1] else length - merge.frequency
        before, after = states[-1], _state(trace, shown, length, len(tokens))
        before["merge"] = {**_pair(merge), "merged": merge.id}
        before["sites"] = list(map(_sites, before["splits"], after["splits"]))
        states.append(after)
    return {
        "read_as": "word counts" if counts else "text",
        "word_count": len(words),
        "words": [{"label": label(words[index].text), "count": words[index].frequency} for index in shown],
        "tokens": tokens,
        "states": states,
    }


def _length(words: list[Word]) -> int:
    return sum(word.frequency * len(word.ids) for word in words)


def _worth_showing(words: list[Word]) -> list[int]:
    """The indexes of the commonest words that fit: in the corpus's order if that is all of them."""
    shown: list[int] = []
    room = SHOWN_BYTES
    for index in sorted(range(len(words)), key=lambda index: -words[index].frequency):
        if len(shown) < SHOWN_WORDS and len(words[index].text) <= room:
            shown.append(index)
            room -= len(words[index].text)
    if not shown:
        raise LimitError(f"every word of the corpus is over {SHOWN_BYTES:,} bytes, too long to draw")
    return sorted(shown) if len(shown) == len(words) else shown


def _state(trace: Trace, shown: list[int], length: int, vocabulary: int) -> dict[str, Any]:
    pairs = trace.top_pairs(COUNTED_TIES)
    ties = sum(pair.frequency == pairs[0].frequency for pair in pairs)
    return {
        "length": length,
        "vocabulary": vocabulary,
        "splits": [trace.word(index).ids for index in shown],
        "pairs": list(map(_pair, pairs[:SHOWN_PAIRS])),
        "ties": {"count": ties, "more": ties == COUNTED_TIES},
        "merge": None,  # the next one, and where in each split it falls
        "sites": [[] for _ in shown],
    }


def _pair(pair: Pair | Merge) -> dict[str, int]:
    return {"left": pair.ids[0], "right": pair.ids[1], "count": pair.frequency}


def _sites(before: list[int], after: list[int]) -> list[int]:
    """Where in `before` two tokens became one."""
    sites: list[int] = []
    for position, id in enumerate(after):
        if before[position + len(sites)] != id:
            sites.append(position + len(sites))
    return sites
