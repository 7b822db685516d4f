"""Goes on with BPE training from an existing vocabulary."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from pybpe._base import BaseTokenizer
from pybpe._support.arguments import spellings
from pybpe._training.borrowed import recipe_continuing
from pybpe._training.recipes import FALLBACK_COVERAGE, Recipe
from pybpe.errors import ArgumentError, UnsupportedError
from pybpe.spec import Model, Spec, SpecFlag
from pybpe.spec._merges import model_tokens

_JOINED_DIGIT = re.compile(rb"[0-9].|.[0-9]", re.DOTALL)


def extension_recipe(
    tokenizer: BaseTokenizer, script: str | Iterable[str] | None, options: dict[str, Any]
) -> Recipe:
    spec = tokenizer.spec()
    if spec.model != Model.BPE:
        raise UnsupportedError("extend needs a BPE vocabulary; with_tokens adds tokens to any other")
    filters = [] if options["token_filter"] is None else [options["token_filter"]]
    if script is not None:
        from pybpe._adapt.scripts import script_filter

        if not (scripts := spellings(script, "script")):
            raise ArgumentError("script lists no script")
        in_scripts = script_filter(scripts)
        filters.append(lambda token: in_scripts(token.removesuffix(spec.suffix)))
    if spec.flags & SpecFlag.BYTE_FALLBACK and options["character_coverage"] is None:
        options["character_coverage"] = FALLBACK_COVERAGE
    if _keeps_digits_apart(spec):
        filters.append(lambda token: not _JOINED_DIGIT.search(token))
    if filters:
        options["token_filter"] = lambda token: all(allows(token) for allows in filters)
    return recipe_continuing(tokenizer, options)


def _keeps_digits_apart(spec: Spec) -> bool:
    """Llama 2 and Mistral read numbers a digit at a time, though no splitter makes them."""
    if spec.splitters or spec.prefix or spec.suffix or spec.flags & SpecFlag.BYTE_LEVEL:
        return False
    ids = model_tokens(spec)
    return all(b"%d" % digit in ids for digit in range(10)) and not any(map(_JOINED_DIGIT.search, ids))
