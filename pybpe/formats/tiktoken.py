"""Rank files: a token in base64 and its rank, a line each. tiktoken and Llama 3 and 4 use them."""

from __future__ import annotations

import binascii

from pybpe.errors import DataError
from pybpe.formats import encodings
from pybpe.formats.patterns import chosen_split
from pybpe.formats.roles import add_specials, assign_evident
from pybpe.formats.vocabulary import place
from pybpe.spec import Model, Spec, SpecFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe.formats.options import Options

RANK_FLAGS = SpecFlag.BYTE_LEVEL | SpecFlag.RANKED | SpecFlag.IGNORE_MERGES


def read(data: bytes, options: Options) -> Spec:
    spec = Spec(Model.BPE, RANK_FLAGS)
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if line.strip():
            try:
                token, rank = line.split()
                entry = int(rank), binascii.a2b_base64(token)
            except ValueError:
                raise DataError(f"line {number} is not a token in base64 and its rank") from None
            place(spec, *entry, flags=0)
    name = encodings.recognise(spec.tokens, options.take("encoding"))
    spec.splitters = chosen_split(options.take("split"), name and encodings.ENCODINGS[name].split)
    if name:
        spec.metadata["name"] = name
        if not isinstance(options.unused.get("special_tokens"), dict):
            add_specials(spec, encodings.ENCODINGS[name].special_tokens())
            assign_evident(spec)
    return spec
