"""Rank files: a token in base64 and its rank, a line each. tiktoken and Llama 3 and 4 use them."""

from __future__ import annotations

import binascii

from pybpe._formats import encodings
from pybpe._formats.options import chosen_split
from pybpe._formats.parsing import ranked_tokens
from pybpe._support.files import BOM
from pybpe.errors import DataError
from pybpe.spec import Model, Spec, SpecFlag
from pybpe.spec._roles import assign_evident
from pybpe.spec._special_tokens import add_specials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._formats.options import Options

RANK_FLAGS = SpecFlag.BYTE_LEVEL | SpecFlag.RANKED | SpecFlag.IGNORE_MERGES


def read(data: bytes, options: Options) -> Spec:
    spec = Spec(Model.BPE, RANK_FLAGS)
    spec.tokens, spec.token_flags = ranked_tokens(data.removeprefix(BOM))
    refuse_if_a_byte_is_missing(spec.tokens)
    name = encodings.recognise(spec.tokens, options.take("encoding"))
    spec.splitters = chosen_split(options.take("split"), name and encodings.ENCODINGS[name].split)
    if name:
        spec.metadata["name"] = name
        if not isinstance(options.unused.get("special_tokens"), dict):
            add_specials(spec, encodings.ENCODINGS[name].special_tokens())
            assign_evident(spec)
    return spec


def refuse_if_a_byte_is_missing(tokens: list[bytes], first: int = 0) -> None:
    """Text with that byte could only be dropped. The ranks start at the id `first`."""
    missing = {bytes([byte]) for byte in range(256)}.difference(tokens[first : first + 256])
    if missing and (missing := missing.difference(tokens[first:])):
        raise DataError(
            f"there is no token for the byte 0x{min(missing).hex().upper()}; a rank file needs all 256"
        )


def write(spec: Spec) -> bytes:
    from array import array

    from pybpe._formats.export import Target, first_unmerged
    from pybpe.spec._merges import merged_ids, model_ids

    target = Target("a rank file")
    target.require_bare_byte_bpe(spec)
    ids = model_ids(spec)
    target.refuse_if(sum(len(spec.tokens[id]) == 1 for id in ids) < 256, "it lacks a token for some byte")
    if not spec.flags & SpecFlag.IGNORE_MERGES and (unmerged := first_unmerged(spec)) is not None:
        raise target.refusal(
            f"no merges lead to token {unmerged}, but tiktoken would find it as a whole word"
        )
    made = merged_ids(spec)
    target.refuse_if(made != sorted(made), "its ids are not in the order of its merges")
    target.require_same_by_rank(spec, array("d"))
    return b"".join(
        b"%b %d\n" % (binascii.b2a_base64(spec.tokens[id], newline=False) or b"=", id) for id in ids
    )
