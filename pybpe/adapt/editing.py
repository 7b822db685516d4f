"""The last step of every edit."""

from __future__ import annotations

from array import array

from pybpe._core import Tokenizer
from pybpe.spec import Spec, SpecFlag


def compile_edited(spec: Spec, original: Tokenizer) -> Tokenizer:
    spec.metadata.pop("name", None)  # it is no longer the tokenizer that was published under it
    if spec.flags & SpecFlag.RANKED:
        spec.merges = array("I")  # they follow from the tokens
    return Tokenizer(spec, original.cache_bytes)
