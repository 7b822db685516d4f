"""Recipes that start from an existing tokenizer."""

from __future__ import annotations

from array import array

from pybpe.errors import UnsupportedError
from pybpe.spec import (
    FIRST_TEXT,
    SECOND_TEXT,
    AddedToken,
    Model,
    Normalize,
    SpecFlag,
    Split,
    StepFlag,
    TokenFlag,
)
from pybpe.training.recipes import SPACE, Recipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe._core import Tokenizer
    from pybpe.spec import Spec

_STRUCTURAL = TokenFlag.UNKNOWN | TokenFlag.BYTE | TokenFlag.USER_DEFINED | TokenFlag.SILENT
_ROLES = TokenFlag.BOS | TokenFlag.EOS | TokenFlag.PAD


def recipe_like(tokenizer: Tokenizer, options: dict[str, Any]) -> Recipe:
    """Keeps all but the learned tokens. The others take the first ids or, after bytes, the last."""
    recipe = _borrow(tokenizer, options)
    spec, old = recipe.spec, tokenizer.spec()
    kept = {id for id, flags in old.token_flags.items() if flags & (_STRUCTURAL | _ROLES)}
    kept.update(token.id for token in old.added)
    kept.update(
        id for id, _ in old.single_template + old.pair_template if id not in (FIRST_TEXT, SECOND_TEXT)
    )
    order = sorted(kept)
    spec.metadata.pop("name", None)
    spec.merges = array("I")
    if spec.flags & SpecFlag.BYTE_LEVEL:
        spec.flags &= ~SpecFlag.RANKED  # merges that are listed suit every format
    rearrange(spec, order)
    spec.scores = array("d", [0]) * len(spec.scores)
    if spec.flags & SpecFlag.BYTE_FALLBACK:
        recipe.learning["character_coverage"] = 0.9995
    if spec.flags & SpecFlag.BYTE_LEVEL and order and recipe.finish is None:
        extra = len(recipe.last_specials)

        def finish(trained: Spec) -> None:
            end = len(trained.tokens) - extra
            rearrange(trained, [*range(len(order), end), *range(len(order)), *range(end, end + extra)])

        recipe.finish = finish
    recipe.take_learning_options("training like this tokenizer")
    return recipe


def recipe_continuing(tokenizer: Tokenizer, options: dict[str, Any]) -> Recipe:
    """Keeps every token and merge, and goes on from them."""
    recipe = _borrow(tokenizer, options)
    if recipe.spec.model != Model.BPE:
        raise UnsupportedError("only a BPE vocabulary can be trained further")
    recipe.take_learning_options("training this tokenizer further")
    return recipe


def _borrow(tokenizer: Tokenizer, options: dict[str, Any]) -> Recipe:
    recipe = Recipe(options)
    recipe.spec = spec = tokenizer.spec()
    if spec.model == Model.WORD_LEVEL:
        raise UnsupportedError("a word-level vocabulary cannot be trained")
    recipe.last_specials = recipe.take_special_tokens()
    if not spec.flags & SpecFlag.BYTE_LEVEL and all(
        step.kind == Split.METASPACE and not step.flags & StepFlag.MERGED_WITH_NEXT for step in spec.splitters
    ):
        marks = [step.text for step in spec.normalizers if step.kind == Normalize.SENTENCEPIECE]
        marks += [step.text for step in spec.normalizers if step.text == SPACE]
        marks += [step.text for step in spec.splitters]
        recipe.split_raw_text(marks[0] if marks else b" ")
    return recipe


def rearrange(spec: Spec, order: list[int]) -> None:
    """Keeps the tokens whose ids are in `order`, and numbers them by their place there."""
    new_id = {id: place for place, id in enumerate(order)} | {
        FIRST_TEXT: FIRST_TEXT,
        SECOND_TEXT: SECOND_TEXT,
    }
    spec.tokens = [spec.tokens[id] for id in order]
    spec.token_flags = {new_id[id]: flags for id, flags in spec.token_flags.items() if id in new_id}
    spec.scores = array("d", [spec.scores[id] for id in order] if spec.scores else [])
    spec.merges = array("I", map(new_id.__getitem__, spec.merges))
    spec.added = [AddedToken(token.text, new_id[token.id], token.flags) for token in spec.added]
    spec.single_template = [(new_id[id], type_id) for id, type_id in spec.single_template]
    spec.pair_template = [(new_id[id], type_id) for id, type_id in spec.pair_template]
