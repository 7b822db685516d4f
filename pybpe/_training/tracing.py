"""Training, one merge at a time, from the same C loop that `train` runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pybpe.spec._token_text import END_OF_WORD, shown_end_of_word

if TYPE_CHECKING:
    from pybpe._core import Compiled
    from pybpe._training.learner import Learner


class Pair(NamedTuple):
    """Two tokens, spelled as in `Tokenizer.merges`, and how often they stand side by side."""

    left: bytes
    right: bytes
    frequency: float
    ids: tuple[int, int]


class Merge(NamedTuple):
    """A pair that became `token`."""

    left: bytes
    right: bytes
    frequency: float
    ids: tuple[int, int]
    token: bytes
    id: int


class Word(NamedTuple):
    """A distinct word of the corpus, and how it is split at present."""

    text: bytes
    frequency: float
    tokens: list[bytes]  # U+FFFD stands for a character that is not in the alphabet
    ids: list[int | None]  # and None for its id


class MergeSteps:
    """An iterator of Merges. Between them, it shows how things stand."""

    def __init__(self, learner: Learner, vocab_size: int | None) -> None:
        self._merger = learner.merger(vocab_size)
        self._words = learner.word_counts()
        self._end_of_word = shown_end_of_word(learner.recipe.spec)
        self._finish = learner.finish
        self.merges: list[Merge] = []  # so far

    def __iter__(self) -> MergeSteps:
        return self

    def __next__(self) -> Merge:
        step = self._merger.step()
        if step is None:
            raise StopIteration
        left, right, frequency, id = step
        self.merges.append(Merge(*self._pair(left, right, frequency), self._spell(id), id))
        return self.merges[-1]

    def __repr__(self) -> str:
        return f"<Trace: {len(self._words):,} distinct words, {len(self.merges):,} merges so far>"

    def top_pairs(self, n: int = 10) -> list[Pair]:
        """The `n` best pairs. The first is the next to merge, even if others tie with it."""
        return [self._pair(*pair) for pair in self._merger.top_pairs(n)]

    @property
    def word_count(self) -> int:
        return len(self._words)

    def word(self, index: int) -> Word:
        index = range(self.word_count)[index]
        text, frequency = self._words[index]
        ids = self._merger.split(index, len(text) + 1)
        return Word(text, frequency, [self._spell(id) for id in ids], ids)

    def words(self) -> list[Word]:
        return list(map(self.word, range(self.word_count)))

    def _result(self) -> Compiled:
        return self._finish(self._merger.compiled())

    def _spell(self, id: int | None) -> bytes:
        if id is None:
            return "\ufffd".encode()
        return self._merger.token(id).replace(END_OF_WORD, self._end_of_word)

    def _pair(self, left: int, right: int, frequency: int) -> Pair:
        return Pair(self._spell(left), self._spell(right), self._words.occurrences(frequency), (left, right))
