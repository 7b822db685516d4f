"""Reads Mistral's tekken.json: ranks as in tiktoken, placed after a block of special tokens."""

from __future__ import annotations

import binascii
from operator import itemgetter

from pybpe._formats.document import Node
from pybpe._formats.tiktoken import RANK_FLAGS, refuse_if_a_byte_is_missing
from pybpe.errors import DataError
from pybpe.spec import MAX_TOKENS, Model, Spec
from pybpe.spec._patterns import tiktoken_pattern
from pybpe.spec._roles import assign_evident
from pybpe.spec._special_tokens import add_specials

# Files up to version 7 may leave their special tokens out.
_EARLY_VERSIONS = ("v1", "v2", "v3", "v7")
_EARLY_SPECIALS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]"),
    *("[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)


def read(document: Node) -> Spec:
    config = document.child("config")
    size = config.number("default_vocab_size", MAX_TOKENS + 1)
    reserved = config.number("default_num_special_tokens", size)
    spec = Spec(Model.BPE, RANK_FLAGS)
    spec.splitters = [tiktoken_pattern(config.get("pattern", str))]
    add_specials(spec, _special_tokens(document, reserved))
    entries = document.get("vocab", list)[: size - reserved]
    try:
        ranks = list(map(itemgetter("rank"), entries))
        spec.tokens += map(binascii.a2b_base64, map(itemgetter("token_bytes"), entries))
    except (KeyError, TypeError, ValueError):
        raise DataError("each entry of vocab must have a rank, and token_bytes in base64") from None
    if ranks != list(range(size - reserved)):
        raise DataError(f"vocab must list the ranks from 0 to {size - reserved - 1} in order")
    refuse_if_a_byte_is_missing(spec.tokens, reserved)
    assign_evident(spec)
    return spec


def _special_tokens(document: Node, count: int) -> dict[str, int]:
    if not document.has("special_tokens") and document.child("config").get("version", str) in _EARLY_VERSIONS:
        named = dict(enumerate(_EARLY_SPECIALS))
    else:
        entries = document.children("special_tokens")
        named = {entry.number("rank", count): entry.get("token_str", str) for entry in entries}
    ids = {named.get(id, f"<SPECIAL_{id}>"): id for id in range(count)}
    if len(ids) < count:
        raise DataError("special_tokens lists a token twice")
    return ids
