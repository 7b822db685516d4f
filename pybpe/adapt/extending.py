"""Goes on with BPE training from an existing vocabulary."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from pybpe._core import Tokenizer, whole_number
from pybpe.adapt.editing import compile_edited
from pybpe.arguments import spellings
from pybpe.corpus.documents import take_reading_options
from pybpe.errors import ArgumentError, UnsupportedError
from pybpe.merges import model_tokens
from pybpe.spec import Model, Spec, SpecFlag
from pybpe.training.recipes import FALLBACK_COVERAGE
from pybpe.training.trainer import Trainer

if TYPE_CHECKING:
    from pybpe.corpus.documents import Files
    from pybpe.training.trainer import Texts

_JOINED_DIGIT = re.compile(rb"[0-9].|.[0-9]", re.DOTALL)


def extend(
    tokenizer: Tokenizer,
    texts: Texts | None = None,
    *,
    new_tokens: int,
    files: Files | None = None,
    script: str | Iterable[str] | None = None,
    token_filter: Callable[[bytes], bool] | None = None,
    **options: Any,
) -> Tokenizer:
    """A tokenizer that has learned `new_tokens` more from `texts` and `files`. No old id moves.

    With `script`, one or more Unicode scripts such as "Devanagari", each new token is of those
    scripts, so other text keeps its ids. The other options are those of `pybpe.training.train`.
    """
    spec = tokenizer.spec()
    if spec.model != Model.BPE:
        raise UnsupportedError("extend needs a BPE vocabulary; with_tokens adds tokens to any other")
    size = tokenizer.vocab_size + whole_number(new_tokens, "new_tokens", 0)
    filters = [] if token_filter is None else [token_filter]
    if script is not None:
        from pybpe.adapt.scripts import script_filter

        if not (scripts := spellings(script, "script")):
            raise ArgumentError("script lists no script")
        in_scripts = script_filter(scripts)
        filters.append(lambda token: in_scripts(token.removesuffix(spec.suffix)))
    if spec.flags & SpecFlag.BYTE_FALLBACK:
        options.setdefault("character_coverage", FALLBACK_COVERAGE)
    if _keeps_digits_apart(spec):
        filters.append(lambda token: not _JOINED_DIGIT.search(token))
    if filters:
        options["token_filter"] = lambda token: all(allows(token) for allows in filters)
    reading = take_reading_options(options, "cluster")
    extended = Trainer.continuing(tokenizer, **options).fit(texts, files, size, reading)
    return compile_edited(extended.spec(), tokenizer)


def _keeps_digits_apart(spec: Spec) -> bool:
    """Llama 2 and Mistral read numbers a digit at a time, though no splitter makes them."""
    if spec.splitters or spec.prefix or spec.suffix or spec.flags & SpecFlag.BYTE_LEVEL:
        return False
    ids = model_tokens(spec)
    return all(b"%d" % digit in ids for digit in range(10)) and not any(map(_JOINED_DIGIT.search, ids))
