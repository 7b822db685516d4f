"""Training in phases with `Trainer`, and merge by merge with `trace`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pybpe._corpus.documents import take_reading_options
from pybpe._training.borrowed import recipe_continuing, recipe_like
from pybpe._training.counts import WordCounts
from pybpe._training.learner import TrainingWarning
from pybpe._training.learners import learner_for
from pybpe._training.recipes import Recipe, recipe_for
from pybpe._training.tracing import Merge, MergeSteps, Pair, Word
from pybpe.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pybpe._training.counter import TrainingTexts
    from pybpe._training.learner import Progress
    from pybpe._training.weights import WeightedFiles

__all__ = ["Merge", "Pair", "Trace", "Trainer", "TrainingWarning", "Word", "WordCounts", "trace"]


class Trace(MergeSteps):
    """An iterator of `Merge`s. Between them, it shows how the pairs and the words stand."""

    def tokenizer(self) -> Tokenizer:
        """Gives the tokenizer of the merges so far."""
        return Tokenizer(self._result())

    def _repr_html_(self) -> str:
        from pybpe._display.notebook import draw_training

        return draw_training(self)


class Trainer:
    """Counts words any number of times, and then learns vocabularies of any number of sizes.

    Args:
        model: As in `Tokenizer.train`.
        threads: As in `Tokenizer.train`.
        progress: As in `Tokenizer.train`.
        **options: Those of `Tokenizer.train` that shape the tokenizer, from `split` to `token_filter`.

    Raises:
        ArgumentError: An option does not apply to the model.

    Example:
        >>> trainer = Trainer(split="gpt2").count("the cat").count("the hat")
        >>> trainer.train(257).merges
        [(b'a', b't')]
    """

    def __init__(
        self,
        model: str | Recipe = "bpe",
        *,
        threads: int | None = None,
        progress: Progress = None,
        **options: Any,
    ) -> None:
        recipe = model if isinstance(model, Recipe) else recipe_for(model, options)
        self._learner = learner_for(recipe, threads, progress)

    @classmethod
    def like(
        cls, tokenizer: Tokenizer, *, threads: int | None = None, progress: Progress = None, **options: Any
    ) -> Trainer:
        """Gives the trainer of `tokenizer.train_like`, with that method's options."""
        return cls(recipe_like(tokenizer, options), threads=threads, progress=progress)

    @classmethod
    def continuing(
        cls, tokenizer: Tokenizer, *, threads: int | None = None, progress: Progress = None, **options: Any
    ) -> Trainer:
        """Gives a trainer that goes on from a BPE vocabulary and keeps all its ids, as `extend` does."""
        return cls(recipe_continuing(tokenizer, options), threads=threads, progress=progress)

    @property
    def skipped(self) -> int:
        """How many bad lines and rows `skip_bad` has left out."""
        return self._learner.skipped

    def count(
        self,
        texts: TrainingTexts | None = None,
        *,
        files: WeightedFiles | None = None,
        weight: float = 1,
        cluster: Any = None,
        **reading: Any,
    ) -> Trainer:
        """Counts the words of more documents, given as to `Tokenizer.train`, and returns the trainer.

        `weight` multiplies all the counts of this call.
        """
        self._learner.count(texts, files, cluster, reading, weight)
        return self

    def word_counts(self) -> WordCounts:
        """Gives the counts so far, which can be pickled."""
        return self._learner.word_counts()

    def add(self, counts: WordCounts) -> Trainer:
        """Adds the `word_counts` of another trainer that has the same options, and returns this one."""
        self._learner.add(counts)
        return self

    def train(self, vocab_size: int | None = None) -> Tokenizer:
        """Learns `vocab_size` ids, special tokens included, or warns that the corpus gave fewer."""
        return Tokenizer(self._learner.learn(vocab_size))

    def trace(self, vocab_size: int | None = None) -> Trace:
        """Gives the merges of `train` one at a time; by default, until no pair is left."""
        return Trace(self._learner, vocab_size)


def trace(
    texts: TrainingTexts | None = None,
    *,
    files: WeightedFiles | None = None,
    vocab_size: int | None = None,
    model: str = "bpe",
    **options: Any,
) -> Trace:
    """Takes the arguments of `Tokenizer.train`, and gives a `Trace` that merges once at each step.

    Its words keep the order that they have in the text.

    Example:
        >>> next(trace("hug pug")).token
        b'ug'
    """
    reading = take_reading_options(options, "cluster")
    return Trainer(model, **{"threads": 1, **options}).count(texts, files=files, **reading).trace(vocab_size)
