"""What `Tokenizer.trace` returns."""

from __future__ import annotations

from collections.abc import Iterable

from pybpe._base import BaseTokenizer
from pybpe._vocabulary import WordState


class WordTrace(list[WordState]):
    """A list of WordStates that a notebook can draw."""

    def __init__(self, tokenizer: BaseTokenizer, states: Iterable[WordState] = ()) -> None:
        super().__init__(states)
        self.tokenizer = tokenizer

    def _repr_html_(self) -> str:
        from pybpe._display.notebook import draw_word_states

        return draw_word_states(self.tokenizer, self)
