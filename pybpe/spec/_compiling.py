"""A Spec to and from the C core's compiled form."""

from __future__ import annotations

from pybpe._core import Compiled, compile_fields
from pybpe.errors import DataError
from pybpe.spec import AddedToken, Spec, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def compile_spec(spec: Spec) -> Compiled:
    if not spec.metadata:
        return compile_fields(spec, b"")
    import json

    try:
        metadata = json.dumps(spec.metadata).encode()
    except (TypeError, ValueError) as cause:
        raise DataError(f"the spec's metadata must be JSON values: {cause}") from None
    return compile_fields(spec, metadata)


def spec_of(compiled: Compiled) -> Spec:
    spec, fields = Spec(), compiled.fields()
    fields["added"] = [AddedToken(*token) for token in fields["added"]]
    for stage in ("normalizers", "splitters", "decoders"):
        fields[stage] = [Step(*step) for step in fields[stage]]
    vars(spec).update(fields, metadata=metadata_of(compiled))
    return spec


def metadata_of(compiled: Compiled) -> dict[str, Any]:
    if not compiled.metadata:
        return {}
    import json

    try:
        metadata = json.loads(compiled.metadata)
    except (ValueError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise DataError("the tokenizer's metadata is not a JSON object")
    return metadata
