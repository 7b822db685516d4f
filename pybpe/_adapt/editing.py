"""The last step of every edit."""

from __future__ import annotations

from array import array

from pybpe.spec import Spec, SpecFlag


def edited(spec: Spec) -> Spec:
    spec.metadata.pop("name", None)  # it is no longer the tokenizer that was published under it
    if spec.flags & SpecFlag.RANKED:
        spec.merges = array("I")  # they follow from the tokens
    return spec
