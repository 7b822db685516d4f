"""What the playground asks of a tokenizer: a text's tokens, and one word's merges."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from pybpe._core import Tokenizer, Tokens
from pybpe.explorer.labels import Labels, ends_line
from pybpe.printable import printable
from pybpe.spec import Model, SpecFlag, TokenFlag
from pybpe.vocabulary import WordState

MAX_TRACED_BYTES = 400  # a word's states together grow as the square of its length
MODEL_NAMES = {
    Model.BPE: "BPE",
    Model.WORDPIECE: "WordPiece",
    Model.UNIGRAM: "Unigram",
    Model.WORD_LEVEL: "Word-level",
}
NO_MERGES = {
    Model.WORDPIECE: "has no merges: it takes the longest token that fits, from left to right.",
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
        model = "Byte-level " * bool(spec.flags & SpecFlag.BYTE_LEVEL) + MODEL_NAMES[spec.model]
        self.heading = {"name": printable(name), "kind": f"{model}, {tokenizer.vocab_size:,} ids"}

    def encode(self, text: str) -> dict[str, Any]:
        ids = self._tokenizer.encode(text, add_special_tokens=False, offsets=True)
        tokens = [
            {
                "id": id,
                "label": self._labels[id],
                "bytes": self._tokenizer.token_bytes(id).hex(" "),
                "position": _first_visible(text, start, end),
                "ends_line": ends_line(self._tokenizer, id),
            }
            for id, (start, end) in zip(ids, ids.offsets, strict=True)
        ]
        return {"tokens": tokens, "round_trips": self._tokenizer.decode(ids) == text}

    def trace(self, text: str, position: int) -> dict[str, Any]:
        """The word that covers `position`: its first and last token, and its states."""
        ids = self._tokenizer.encode(text, add_special_tokens=False, offsets=True, word_ids=True)
        picked = next((at for at, (start, end) in enumerate(ids.offsets) if start <= position < end), None)
        if picked is None:
            return {"first": 0, "last": -1, "states": [], "note": "No token covers this part of the text."}
        word_ids = ids.word_ids.tolist()
        first = word_ids.index(word_ids[picked])
        last = first + word_ids.count(word_ids[picked]) - 1
        # SentencePiece's models, among others, see the whole text as one word.
        is_many_words = len(text[ids.offsets[first][0] : ids.offsets[last][1]].split()) > 1
        if is_many_words:
            first, last = self._between_spaces(ids, first, picked, last)
        tokens = ids[first : last + 1]
        spelling = b"".join(map(self._spelling, tokens))
        name = self._labels.spelled(spelling[:MAX_TRACED_BYTES])
        word: dict[str, Any] = {"first": first, "last": last, "label": name, "states": []}
        if self._spec.model != Model.BPE:
            return {**word, "note": f"{MODEL_NAMES[self._spec.model]} {NO_MERGES[self._spec.model]}"}
        if len(spelling) > MAX_TRACED_BYTES:
            return {**word, "note": f"Merges are drawn for words of up to {MAX_TRACED_BYTES} bytes."}
        states = self._bare.trace(spelling) if is_many_words else self._tokenizer.trace(text, at=position)
        if not states or states[-1].ids != tokens:
            return {**word, "note": "These tokens cannot be traced apart from the text around them."}
        return {**word, "states": list(map(self._state, states))}

    def _between_spaces(self, ids: Tokens, first: int, picked: int, last: int) -> tuple[int, int]:
        def starts_word(at: int) -> bool:
            before, token = map(self._tokenizer.token_bytes, ids[at - 1 : at + 1])
            return token[:1].isspace() or (before[-1:].isspace() and before != b" ")

        start = next(filter(starts_word, range(picked, first, -1)), first)
        return start, next(filter(starts_word, range(picked + 1, last + 1)), last + 1) - 1

    def _spelling(self, id: int) -> bytes:
        """As the model saw it."""
        is_fallback = self._spec.token_flags.get(id, 0) & TokenFlag.BYTE
        return (
            self._tokenizer.token_bytes(id)
            if is_fallback
            else self._spec.tokens[id].removeprefix(self._spec.prefix)
        )

    @cached_property
    def _bare(self) -> Tokenizer:
        """The model alone. No merge crosses the ends of a run of tokens, so a run can be traced by itself."""
        spec = self._tokenizer.spec()
        spec.normalizers, spec.splitters = [], []
        return Tokenizer(spec)

    def _state(self, state: WordState) -> dict[str, Any]:
        position = None if state.merge is None else state.position
        return {"rank": state.merge, "symbols": [self._labels[id] for id in state.ids], "position": position}


def _first_visible(text: str, start: int, end: int) -> int:
    """A position that stands for a token: tokenizers disagree on which word a space belongs to."""
    return next((at for at in range(start, end) if not text[at].isspace()), start)
