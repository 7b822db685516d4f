"""Cutting text to a budget of tokens. Each piece is encoded on its own, so the budget always holds."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from pybpe._base import BaseTokenizer
from pybpe._core import Array, Tokens, whole_number
from pybpe.errors import ArgumentError, ArgumentTypeError

# Good places to cut, the best first: after a paragraph, a sentence, a line and a word.
_ENDS = (
    r"\n[ \t\r]*\n",
    r"""[.!?…؟।]["')\]”’»]*(?:\r?\n|(?=\s))|[。！？][」』）”]*""",
    r"\n",
    r"\S(?=\s)|[，、；：]",
)
_FIRST_END = [re.compile(end) for end in _ENDS]
_LAST_END = [re.compile(f"(?s:.*)(?:{end})") for end in _ENDS]
_JOINER = "\u200d"
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))  # regional indicators, two to a flag
_FLAG_LOOKBACK = 1024  # of a longer row of flags, the start is not looked for

# How much of what would fit may be given up for a better place to cut.
_CHUNK_SLACK = 0.5
_TRUNCATE_SLACK = 0.2
# Tokens this many characters from a window's cut end are taken to be those of the whole text.
_WINDOW_MARGIN = 128
_LIKELY_CHARACTERS_A_TOKEN = 5
_UNBOUNDED = 1 << 62  # a budget of sys.maxsize must leave room to add one


class Chunk(NamedTuple):
    """`text` is `source[start:end]`, and `ids` is what it encodes to."""

    text: str
    start: int
    end: int
    ids: Tokens


class _Budget:
    def __init__(
        self, tokenizer: BaseTokenizer, text: str, n: int, template: bool, allowed_special: Iterable[str]
    ) -> None:
        if not isinstance(text, str):
            raise ArgumentTypeError(f"the text to cut must be str, not {type(text).__name__}")
        self._encode = tokenizer.encode
        self._template = template
        # It is read again for each piece.
        self._allowed = tuple(allowed_special) if isinstance(allowed_special, Iterator) else allowed_special
        self.text = text
        self.n = min(whole_number(n, "the budget", 0), _UNBOUNDED)
        self.room = self.n - len(self.encode(0, 0))  # for the text's own tokens
        if self.room < 0:
            raise ArgumentError(
                f"a budget of {n} tokens is too small, because the post-processor adds {n - self.room}"
            )
        self._width = self.room * _LIKELY_CHARACTERS_A_TOKEN

    def encode(self, start: int, end: int) -> Tokens:
        return self._encode(
            self.text[start:end], add_special_tokens=self._template, allowed_special=self._allowed
        )

    def spans(self, start: int, end: int, side: Literal["right", "left"]) -> Array[tuple[int, int]]:
        """From `start`, the spans of the tokens that there is room for, and of one more."""
        return self._encode(
            self.text[start:end],
            add_special_tokens=False,
            allowed_special=self._allowed,
            offsets=True,
            max_length=self.room + 1,
            truncation_side=side,
            threads=1,
        ).offsets

    def reach(self, start: int) -> tuple[int, Array[tuple[int, int]]]:
        """About how far the budget goes from `start`, and the spans of the tokens on the way.

        Only a window is encoded, which doubles until it is wide enough, so the rest costs nothing.
        """
        while True:
            end = min(start + self._width + _WINDOW_MARGIN, len(self.text))
            spans = self.spans(start, end, "right")
            limit = start + spans[-1][0] if len(spans) > self.room else end
            if end == len(self.text) or limit + _WINDOW_MARGIN <= end:
                self._width = (limit - start) * 5 // 4
                return limit, spans
            self._width = 2 * (end - start)

    def reach_back(self) -> int:
        """About how far the budget goes from the end."""
        while True:
            start = max(len(self.text) - self._width - _WINDOW_MARGIN, 0)
            spans = self.spans(start, len(self.text), "left")
            limit = start + spans[0][1] if len(spans) > self.room else start
            if start == 0 or limit - _WINDOW_MARGIN >= start:
                return limit
            self._width = 2 * (len(self.text) - start)

    def fit(self, start: int, covered: int, limit: int, slack: float) -> Chunk | None:
        """A piece from `start` that ends past `covered` and by `limit`; None if there is none."""
        while True:
            limit = max(limit, covered + 1)
            end = _last_end(self.text, limit - int((limit - covered - 1) * slack), limit)
            ids = self.encode(start, end)
            if len(ids) <= self.n:
                return Chunk(self.text[start:end], start, end, ids)
            if end == covered + 1:
                return None
            limit = min(end - 1, start + self.spans(start, end, "right")[-1][0])

    def rest(self, start: int) -> Chunk | None:
        """All the text from `start`, if it fits."""
        ids = self.encode(start, len(self.text))
        return Chunk(self.text[start:], start, len(self.text), ids) if len(ids) <= self.n else None

    def too_small(self, position: int) -> ArgumentError:
        needed = len(self.encode(position, position + 1))
        return ArgumentError(
            f"a budget of {self.n} tokens is too small, because the character {self.text[position]!r} "
            f"at position {position} takes {needed}"
            + (" with the special tokens" if self.room < self.n else "")
        )


def _splits_a_glyph(text: str, position: int) -> bool:
    before, after = text[position - 1], text[position]
    is_skin_tone = "\U0001f3fb" <= after <= "\U0001f3ff"
    is_tag = "\U000e0020" <= after <= "\U000e007f"  # as in the flag of Scotland
    if before in _FLAG_LETTERS and after in _FLAG_LETTERS:
        behind = text[max(position - _FLAG_LOOKBACK, 0) : position]
        return (len(behind) - len(behind.rstrip(_FLAG_LETTERS))) % 2 == 1
    return unicodedata.category(after)[0] == "M" or is_skin_tone or is_tag or _JOINER in (before, after)


def _last_end(text: str, earliest: int, latest: int) -> int:
    """The best place to end a piece, and of equally good ones the last."""
    if latest >= len(text):
        return len(text)
    for pattern in _LAST_END:
        found = pattern.match(text, earliest - 1, latest + 1)  # one more character, to look ahead at
        if found and found.end() > latest:
            found = pattern.match(text, earliest - 1, latest)
        if found:
            return found.end()
    return next((end for end in range(latest, earliest - 1, -1) if not _splits_a_glyph(text, end)), latest)


def _first_start(text: str, earliest: int, latest: int, patterns: list[re.Pattern[str]]) -> int:
    """The best place to start a piece, and of equally good ones the first."""
    for pattern in patterns:
        found = pattern.search(text, earliest - 1, latest + 1)
        if found and found.end() <= latest:
            return found.end()
    return next((start for start in range(earliest, latest) if not _splits_a_glyph(text, start)), earliest)


def truncate(
    tokenizer: BaseTokenizer,
    text: str,
    n: int,
    side: str,
    add_special_tokens: bool,
    allowed_special: Iterable[str],
) -> str:
    if side not in ("right", "left"):
        raise ArgumentError(f"side must be 'right' or 'left', not {side!r}")
    budget = _Budget(tokenizer, text, n, add_special_tokens, allowed_special)
    if not text:
        return text
    if side == "left":
        return _keep_end(budget)
    piece = budget.fit(0, 0, budget.reach(0)[0], _TRUNCATE_SLACK)
    if piece is None:
        raise budget.too_small(0)
    return piece.text


def _keep_end(budget: _Budget) -> str:
    text, last = budget.text, len(budget.text) - 1
    limit = budget.reach_back()
    while True:
        limit = min(limit, last)
        start = limit and _first_start(text, limit, limit + int((last - limit) * _TRUNCATE_SLACK), _FIRST_END)
        if len(budget.encode(start, len(text))) <= budget.n:
            return text[start:]
        if start == last:
            raise budget.too_small(last)
        limit = start + max(1, budget.spans(start, len(text), "left")[0][1])


def chunk(
    tokenizer: BaseTokenizer,
    text: str,
    n: int,
    overlap: int,
    add_special_tokens: bool,
    allowed_special: Iterable[str],
) -> list[Chunk]:
    budget = _Budget(tokenizer, text, n, add_special_tokens, allowed_special)
    overlap = whole_number(overlap, "the overlap", 0)
    if overlap and overlap >= budget.room:
        less = f", less {n - budget.room} for special tokens" if budget.room < n else ""
        raise ArgumentError(f"the overlap ({overlap}) must be below the size of a chunk ({n}{less})")
    chunks: list[Chunk] = []
    start = covered = 0
    words_end = len(text.rstrip()) or min(len(text), 1)
    while covered < words_end:
        limit, spans = budget.reach(start)
        piece = budget.fit(start, covered, limit, _CHUNK_SLACK)
        if piece is None and start == covered:
            raise budget.too_small(start)
        if piece is None:  # the overlap left no room for the next character
            start = covered
            continue
        chunks.append(piece)
        covered = piece.end
        start = _overlap_start(budget, piece, spans, overlap) if overlap else covered
    if covered < len(text):
        chunks[-1:] = _with_final_space(budget, chunks, words_end, overlap)
    return chunks


def _with_final_space(budget: _Budget, chunks: list[Chunk], words_end: int, overlap: int) -> list[Chunk]:
    """What replaces the last chunk, when only white space is left. That space must not be a chunk of its own.

    It joins the last chunk, or that chunk's last words. If it fits beside none of them, it is left out.
    """
    last, covered = chunks[-1], chunks[-2].end if len(chunks) > 1 else 0
    for start in dict.fromkeys((last.start, covered)):
        if rest := budget.rest(start):
            return [rest]
    for slack in (_CHUNK_SLACK, _TRUNCATE_SLACK, 0) if words_end - 1 > covered else ():
        if piece := budget.fit(last.start, covered, words_end - 1, slack):
            spans = budget.spans(piece.start, piece.end, "right")
            if rest := budget.rest(_overlap_start(budget, piece, spans, overlap)) or budget.rest(piece.end):
                return [piece, rest]
    return [last]


def _overlap_start(budget: _Budget, piece: Chunk, spans: Array[tuple[int, int]], overlap: int) -> int:
    """Where an end of `piece` starts that has at most `overlap` tokens; at a word's start if one is near."""
    inside = bisect_left(spans, (piece.end - piece.start, 0))
    for first in range(max(inside - overlap, 1), inside):
        earliest = piece.start + max(spans[first - 1][1], 1)  # past a character that two tokens share
        if earliest < piece.end:
            start = _first_start(budget.text, earliest, (earliest + piece.end) // 2, _FIRST_END[-1:])
            if _splits_a_glyph(budget.text, start):
                continue
            if len(budget.encode(start, piece.end)) - (budget.n - budget.room) <= overlap:
                return start
    return piece.end
