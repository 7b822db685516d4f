"""Where a post-processor puts its tokens, learned by running it on a stand-in for each text.

The engine leaves the post-processor out because NLLB, mBART and Whisper set a new one for each language or
each call, and an engine takes too long to build for that.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from tokenizers import Tokenizer, models, processors

# No vocabulary reaches these ids. Each text has two tokens, so that it can overflow.
_IDS = {word: id for id, word in enumerate(["a1", "a2", "b1", "b2"], 1 << 31)}
_OVERFLOW_ORDER = {False: ["a1", "a2"], True: ["a1", "b1", "a2", "b1", "a2", "b2", "a1", "b2"]}


class Frame(NamedTuple):
    """One column of a row. `first` and `second` stand for each token of the two texts."""

    before: tuple[Any, ...]
    first: Any
    between: tuple[Any, ...]
    second: Any
    after: tuple[Any, ...]

    def filled(self, value: object) -> Frame:
        """A frame of the same shape, with one value throughout."""
        before, between, after = ((value,) * len(part) for part in (self.before, self.between, self.after))
        return Frame(before, value, between, value, after)


class Layout:
    def __init__(self, probe: Any, is_pair: bool, add_special_tokens: bool) -> None:
        def encode(*texts: list[str]) -> Any:
            return probe.encode(
                *texts[: 1 + is_pair], is_pretokenized=True, add_special_tokens=add_special_tokens
            )

        row = encode(["a1"], ["b1"])
        self.is_usual = _words([row]) == _OVERFLOW_ORDER[is_pair][: 1 + is_pair]  # each text once, in order
        if not self.is_usual:
            return
        self.added_count: int = len(row) - 1 - is_pair
        self.reserved: int = probe.num_special_tokens_to_add(is_pair) if add_special_tokens else 0
        self.sequence_count: int = row.n_sequences
        self.ids = _frame(row, "ids")
        self.type_ids = _frame(row, "type_ids")
        self.sequence_ids = _frame(row, "sequence_ids")
        self.special_tokens_mask = _frame(row, "special_tokens_mask")
        self.attention_mask = self.ids.filled(1)
        self.offsets = self.ids.filled((0, 0))
        self.word_ids = self.ids.filled(None)
        row.pad(len(row) + 1)
        self.padding_sequence_id: int | None = row.sequence_ids[-1]

        # tokenizers does not always label the rows that overflow as it labels the first.
        probe.enable_truncation(self.reserved + 1 + is_pair)
        row = encode(["a1", "a2"], ["b1", "b2"])
        rows = [row, *row.overflowing]
        self.same_in_overflow = {
            column
            for column in ("ids", "type_ids", "sequence_ids")
            if _words(rows) == _OVERFLOW_ORDER[is_pair] and len({_frame(row, column) for row in rows}) == 1
        }


def _words(rows: list[Any]) -> list[str]:
    return [token for row in rows for id, token in zip(row.ids, row.tokens, strict=True) if id >= _IDS["a1"]]


def _frame(row: Any, column: str) -> Frame:
    """Any id stands for a text's own, so that the frames of two rows compare equal."""
    places = [place for place, id in enumerate(row.ids) if id >= _IDS["a1"]]
    values = tuple(0 if column == "ids" and value >= _IDS["a1"] else value for value in getattr(row, column))
    first, last = places[0], places[-1]
    return Frame(values[:first], values[first], values[first + 1 : last], values[last], values[last + 1 :])


def restore_post_processor(state: bytes | None) -> Any:
    if state is None:
        return None
    post_processor = processors.ByteLevel()  # any kind will do, since the state holds its own
    post_processor.__setstate__(state)
    return post_processor


@functools.lru_cache(1024)
def layout_of(post_processor: bytes | None, is_pair: bool, add_special_tokens: bool) -> Layout:
    probe = Tokenizer(models.WordLevel(_IDS, "a1"))
    probe.post_processor = restore_post_processor(post_processor)
    return Layout(probe, is_pair, add_special_tokens)
