"""Goes on with BPE training from an existing vocabulary."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pybpe._base import BaseTokenizer
from pybpe._core import whole_number
from pybpe._support.arguments import spellings
from pybpe._training.borrowed import recipe_continuing
from pybpe._training.recipes import Recipe
from pybpe.errors import ArgumentError, LimitError, UnsupportedError
from pybpe.spec import MAX_TOKENS, Model


def extension_recipe(
    tokenizer: BaseTokenizer, script: str | Iterable[str] | None, options: dict[str, Any]
) -> Recipe:
    spec = tokenizer.spec()
    if spec.model != Model.BPE:
        raise UnsupportedError("extend needs a BPE vocabulary; with_tokens adds tokens to any other")
    if script is None:
        return recipe_continuing(tokenizer, options)
    from pybpe._adapt.scripts import script_filter

    if not (scripts := spellings(script, "script")):
        raise ArgumentError("script lists no script")
    in_scripts = script_filter(scripts)
    return recipe_continuing(tokenizer, options, lambda token: in_scripts(token.removesuffix(spec.suffix)))


def extended_size(recipe: Recipe, new_tokens: int) -> int:
    new_tokens = whole_number(new_tokens, "new_tokens", 0)
    if new_tokens < (specials := len(recipe.last_specials)):
        raise ArgumentError(f"new_tokens is {new_tokens}, but the new special tokens alone are {specials}")
    if (size := len(recipe.spec.tokens) + new_tokens) > MAX_TOKENS:
        raise LimitError(f"new_tokens is {new_tokens:,}, but a vocabulary has at most {MAX_TOKENS:,} ids")
    return size
