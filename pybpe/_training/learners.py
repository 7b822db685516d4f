"""Picks the learner that a recipe needs."""

from __future__ import annotations

from pybpe._training.learner import Learner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._training.learner import Progress
    from pybpe._training.recipes import Recipe


def learner_for(recipe: Recipe, threads: int | None, progress: Progress) -> Learner:
    if recipe.algorithm == "superbpe":
        from pybpe._training.superbpe import SuperLearner

        return SuperLearner(recipe, threads, progress)
    if recipe.algorithm == "parity-bpe":
        from pybpe._training.parity import ParityLearner

        return ParityLearner(recipe, threads, progress)
    return Learner(recipe, threads, progress)
