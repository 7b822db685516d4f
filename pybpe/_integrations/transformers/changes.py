"""Counts the edits that are made to any backend, or to any of its components.

Reading a backend's state before each call would cost more than the call. So the classes of tokenizers report
their edits here, and a link reads only the parts whose count has moved. A component does not know which
backend holds it, which is why the counts are for the whole process.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

COMPONENTS = {
    "normalizer": normalizers.Normalizer,
    "pre_tokenizer": pre_tokenizers.PreTokenizer,
    "post_processor": processors.PostProcessor,
    "decoder": decoders.Decoder,
    "model": models.Model,
}
_SEQUENCES = {
    "normalizer": normalizers.Sequence,
    "pre_tokenizer": pre_tokenizers.Sequence,
    "post_processor": processors.Sequence,
}
_REPLACED = "_pybpe_replaced"

# The number of the latest edit to each part, and to any. An edit is numbered after it is made, and a link
# reads the numbers before the parts, so that no thread can take an old state for a new one.
edits = dict.fromkeys([*COMPONENTS, "added_tokens", "training"], 0)
latest = 0
_numbers = itertools.count(1)


def vocabulary_edition(backend: Any) -> tuple[int, int]:
    """Changes whenever the vocabulary may have. Backends can share a model that one of them trains."""
    return vars(backend).get(_REPLACED, 0), edits["training"]


def _note(*parts: str) -> None:
    global latest
    number = next(_numbers)
    for part in parts:
        edits[part] = number
    latest = number


def _note_replacement(backend: Any) -> None:
    vars(backend)[_REPLACED] = next(_numbers)
    _note(*COMPONENTS, "added_tokens")


def _report(owner: type, name: str, note: Callable[..., None]) -> None:
    """Has a method call `note` with its positional arguments, even if it fails half way."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def reporting(*arguments: Any, **options: Any) -> Any:
        try:
            return original(*arguments, **options)
        finally:
            note(*arguments)

    setattr(owner, name, reporting)


def _noting(*parts: str) -> Callable[..., None]:
    return lambda *arguments: _note(*parts)


def _note_attribute(backend: Any, name: str, value: object) -> None:
    if name == "model":
        _note_replacement(backend)
    elif name in COMPONENTS:
        _note(name)


@functools.cache
def watch() -> None:
    """Lasts as long as the process, since links do."""
    _report(Tokenizer, "__setattr__", _note_attribute)
    _report(Tokenizer, "__setstate__", lambda backend, state: _note_replacement(backend))
    for name in "add_tokens", "add_special_tokens":
        _report(Tokenizer, name, _noting("added_tokens"))
    for name in "train", "train_from_iterator":
        _report(Tokenizer, name, _noting("training", "model", "added_tokens"))
    for part, base in COMPONENTS.items():
        _report(base, "__setattr__", _noting(part))
    for part, sequence in _SEQUENCES.items():
        _report(sequence, "__setitem__", _noting(part))
