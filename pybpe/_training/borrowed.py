"""Recipes that start from an existing tokenizer."""

from __future__ import annotations

from array import array

from pybpe._base import a_tokenizer
from pybpe._training.digits import digits_of
from pybpe._training.phrases import digits_in_phrases
from pybpe._training.recipes import FALLBACK_COVERAGE, Recipe
from pybpe._training.specials import check_no_id_moves
from pybpe.errors import UnsupportedError
from pybpe.spec import (
    SPACE,
    Model,
    Normalize,
    SpecFlag,
    Split,
    StepFlag,
)
from pybpe.spec._patterns import preset
from pybpe.spec._renumbering import rearrange, structural_ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from pybpe._base import BaseTokenizer
    from pybpe.spec import Spec


def recipe_like(tokenizer: BaseTokenizer, options: dict[str, Any]) -> Recipe:
    """Keeps all but the learned tokens. The others take the first ids or, after bytes, the last."""
    recipe = _borrow(tokenizer, options)
    spec = recipe.spec
    if spec.flags & SpecFlag.BYTE_LEVEL and (digits := digits_in_phrases(spec.splitters)):
        spec.splitters = preset("cl100k")
        recipe.split_phrases(digits)
    else:
        recipe.take_digits(digits_of(spec))
    order = sorted(structural_ids(spec))
    spec.metadata.pop("name", None)
    spec.merges = array("I")
    if spec.flags & SpecFlag.BYTE_LEVEL:
        spec.flags &= ~SpecFlag.RANKED  # merges that are listed suit every format
    rearrange(spec, order)
    spec.scores = array("d", [0]) * len(spec.scores)
    if spec.flags & SpecFlag.BYTE_FALLBACK:
        recipe.learning["character_coverage"] = FALLBACK_COVERAGE
    if spec.flags & SpecFlag.BYTE_LEVEL and order:
        extra = len(recipe.last_specials)

        def finish(trained: Spec) -> None:
            end = len(trained.tokens) - extra
            rearrange(trained, [*range(len(order), end), *range(len(order)), *range(end, end + extra)])

        recipe.finish = finish
    recipe.take_learning_options("training like this tokenizer")
    return recipe


def recipe_continuing(
    tokenizer: BaseTokenizer, options: dict[str, Any], allows: Callable[[bytes], bool] | None = None
) -> Recipe:
    """Keeps every token and merge, and goes on from them, with the tokens that `allows` lets through."""
    recipe = _borrow(tokenizer, options)
    if allows:
        recipe.add_filter(allows)
    if recipe.spec.model != Model.BPE:
        raise UnsupportedError("only a BPE vocabulary can be trained further")
    check_no_id_moves(recipe.spec, recipe.special_ids)
    recipe.take_digits(digits_of(recipe.spec), keeps_ids=True)
    recipe.learning["fit_alphabet"] = True
    if recipe.spec.flags & SpecFlag.BYTE_FALLBACK:
        recipe.learning["character_coverage"] = FALLBACK_COVERAGE
    recipe.take_learning_options("training this tokenizer further")
    return recipe


def _borrow(tokenizer: BaseTokenizer, options: dict[str, Any]) -> Recipe:
    recipe = Recipe(options)
    recipe.spec = spec = a_tokenizer(tokenizer, "tokenizer").spec()
    if spec.model == Model.WORD_LEVEL:
        raise UnsupportedError("a word-level vocabulary cannot be trained")
    recipe.last_specials = recipe.missing_specials()
    if not spec.flags & SpecFlag.BYTE_LEVEL and all(
        step.kind == Split.METASPACE and not step.flags & StepFlag.MERGED_WITH_NEXT for step in spec.splitters
    ):
        marks = [step.text for step in spec.normalizers if step.kind == Normalize.SENTENCEPIECE]
        marks += [step.text for step in spec.normalizers if step.text == SPACE]
        marks += [step.text for step in spec.splitters]
        recipe.split_raw_text(marks[0] if marks else b" ")
    return recipe
