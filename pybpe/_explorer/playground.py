"""What the playground asks of a tokenizer: a text's tokens, and one word's merges."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any

from pybpe._analysis.loss import MAX_LOST_RATE, Loss
from pybpe._core import Tokens
from pybpe._display.direction import base_level, character_levels, first_visible, token_levels
from pybpe._display.labels import Labels
from pybpe._support.printable import printable
from pybpe._vocabulary import WordState
from pybpe.spec import Model, SpecFlag, TokenFlag
from pybpe.tokenizer import Tokenizer

# A word's states together grow as the square of its length, so a long word is traced in part.
WHOLE_WORD_BYTES = 64
PART_BYTES = 24
MAX_TRACED_BYTES = 400
MODEL_NAMES = {
    Model.BPE: "BPE",
    Model.WORDPIECE: "WordPiece",
    Model.UNIGRAM: "Unigram",
    Model.WORD_LEVEL: "Word-level",
}
NO_MERGES = {
    Model.WORDPIECE: "has no merges: it takes the longest token that fits, from the start of the word.",
    Model.UNIGRAM: "has no merges: it takes the split whose tokens are likeliest together.",
    Model.WORD_LEVEL: "lookup has no merges: a word is one token, or unknown.",
}


class Player:
    """One column of the playground."""

    def __init__(self, name: str, tokenizer: Tokenizer) -> None:
        self._spec = spec = tokenizer.spec()
        if spec.flags & SpecFlag.TRIM_OFFSETS:  # a token of spaces would have no place to be picked at
            spec.flags &= ~SpecFlag.TRIM_OFFSETS
            tokenizer = Tokenizer(spec)
        self._tokenizer = tokenizer
        self._labels = Labels.of(tokenizer)
        # BPE that marks a word's start or end would put those marks on a part of a word too.
        marks_words = spec.model == Model.BPE and (spec.prefix or spec.suffix)
        self._whole_bytes = MAX_TRACED_BYTES if marks_words else WHOLE_WORD_BYTES
        model = "Byte-level " * bool(spec.flags & SpecFlag.BYTE_LEVEL) + MODEL_NAMES[spec.model]
        self.heading = {"name": printable(name), "kind": f"{model}, {tokenizer.vocab_size:,} ids"}

    def encode(self, text: str) -> dict[str, Any]:
        ids = self._tokenizer.encode(text, add_special_tokens=False, offsets=True)
        positions = [first_visible(text, start, end) for start, end in ids.offsets]
        levels, lines = _lay_out(text, positions)
        tokens = [
            {
                "id": id,
                "label": self._label(id),
                "bytes": self._tokenizer.token_bytes(id).hex(" "),
                "position": position,
                "level": level,
            }
            for id, position, level in zip(ids, positions, levels, strict=True)
        ]
        loss = Loss(self._tokenizer, self._spec.flagged(TokenFlag.UNKNOWN))
        loss.add([text], ids)
        lost_rate = loss.rate()
        return {
            "tokens": tokens,
            "lines": lines,
            "round_trips": self._tokenizer.decode(ids) == text,
            "lost_rate": lost_rate,
            "loses_text": lost_rate > MAX_LOST_RATE,
        }

    def trace(self, text: str, position: int) -> dict[str, Any]:
        """The word at `position`, or a part of a long one: its first and last token, and its states."""
        ids = self._tokenizer.encode(text, add_special_tokens=False, offsets=True, word_ids=True)
        picked = next((at for at, (start, end) in enumerate(ids.offsets) if start <= position < end), None)
        if picked is None:
            return {"first": 0, "last": -1, "states": [], "note": "No token covers this part of the text."}
        word_ids = ids.word_ids.tolist()
        first = word_ids.index(word_ids[picked])
        whole = word = range(first, first + word_ids.count(word_ids[picked]))
        # SentencePiece's models, among others, see the whole text as one word.
        if len(text[ids.offsets[whole[0]][0] : ids.offsets[whole[-1]][1]].split()) > 1:
            word = self._between_spaces(ids, whole, picked)
        shown = word if len(self._text(ids, word)) <= self._whole_bytes else self._around(ids, word, picked)

        tokens, spelling = ids[shown.start : shown.stop], self._text(ids, shown)
        label = self._labels.marked(spelling[:MAX_TRACED_BYTES])
        found = {"first": shown[0], "last": shown[-1], "label": label, "is_part": shown != word, "states": []}
        if self._spec.model != Model.BPE:
            return {**found, "note": f"{MODEL_NAMES[self._spec.model]} {NO_MERGES[self._spec.model]}"}
        if len(spelling) > MAX_TRACED_BYTES:
            return {**found, "note": f"Merges are drawn for tokens of up to {MAX_TRACED_BYTES} bytes."}
        states = self._tokenizer.trace(text, at=position) if shown == whole else self._bare.trace(spelling)
        if not states or states[-1].ids != tokens:
            return {**found, "note": "These tokens cannot be traced apart from the text around them."}
        return {**found, "states": list(map(self._state, states)), "note": self._note(states)}

    def _between_spaces(self, ids: Tokens, run: range, picked: int) -> range:
        def starts_word(at: int) -> bool:
            before, token = map(self._tokenizer.token_bytes, ids[at - 1 : at + 1])
            return token[:1].isspace() or (before[-1:].isspace() and before != b" ")

        start = next(filter(starts_word, range(picked, run.start, -1)), run.start)
        return range(start, next(filter(starts_word, range(picked + 1, run.stop)), run.stop))

    def _around(self, ids: Tokens, word: range, picked: int) -> range:
        """A few tokens on either side of the picked one, which begin and end with whole characters."""

        def is_edge(at: int, between: range) -> bool:
            is_within_character = b"\x80" <= self._spelling(ids[at]) < b"\xc0"
            return not is_within_character and len(self._text(ids, between)) >= PART_BYTES // 2

        starts = (at for at in range(picked, word.start, -1) if is_edge(at, range(at, picked + 1)))
        stops = (at for at in range(picked + 1, word.stop) if is_edge(at, range(picked, at)))
        return range(next(starts, word.start), next(stops, word.stop))

    def _text(self, ids: Tokens, run: range) -> bytes:
        return b"".join(map(self._spelling, ids[run.start : run.stop]))

    def _spelling(self, id: int) -> bytes:
        """As the model saw it."""
        if self._is_fallback(id):
            return self._tokenizer.token_bytes(id)
        return self._spec.tokens[id].removeprefix(self._spec.prefix)

    def _is_fallback(self, id: int) -> bool:
        return bool(self._spec.token_flags.get(id, 0) & TokenFlag.BYTE)

    def _label(self, id: int) -> str:
        return self._labels.marked(self._spec.tokens[id])

    @cached_property
    def _bare(self) -> Tokenizer:
        """The model alone. No merge crosses the ends of a run of tokens, so a run can be traced by itself."""
        spec = self._tokenizer.spec()
        spec.normalizers, spec.splitters = [], []
        return Tokenizer(spec)

    def _state(self, state: WordState) -> dict[str, Any]:
        base, levels = token_levels(list(map(self._spelling, state.ids)))
        return {
            "rank": state.merge,
            "symbols": list(map(self._label, state.ids)),
            "position": None if state.merge is None else state.position,
            "base": base,
            "levels": levels,
        }

    def _note(self, states: list[WordState]) -> str:
        notes = []
        if len(states[0].ids) == 1:
            notes.append("This is one token from the start, so it needs no merge.")
        elif len(states) == 1:
            notes.append("Each of these is a token of its own, and no merge joins them.")
        if any(map(self._is_fallback, states[0].ids)):
            notes.append("A character that the vocabulary lacks is written as its bytes, such as <0xE9>.")
        return " ".join(notes)


def _lay_out(text: str, positions: list[int]) -> tuple[list[int], list[dict[str, int]]]:
    """The bidirectional level at each position, and the base level and number of tokens of each line.

    These come from the text, not from the tokens, so that all columns agree on them.
    """
    lines = [line + "\n" for line in text.split("\n")]
    levels = [level for line in lines for level in character_levels(line)]
    ends = list(accumulate(map(len, lines)))
    by_line = groupby(bisect_right(ends, position) for position in positions)
    sizes = [{"base": base_level(lines[number]), "count": len(list(tokens))} for number, tokens in by_line]
    return [levels[position] for position in positions], sizes
