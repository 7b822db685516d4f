"""Spells one vocabulary's tokens with another's, to start new embedding rows from old ones."""

from __future__ import annotations

from pybpe._core import Tokenizer
from pybpe.adapt.fragments import encode_fragments
from pybpe.errors import ArgumentTypeError
from pybpe.spec import TokenFlag

_ROLES = ("unk_id", "pad_id", "bos_id", "eos_id")


def source_ids(new: Tokenizer, old: Tokenizer) -> list[list[int]]:
    """For each id of `new`, the ids of `old` that spell the same bytes. A gap in the ids has none.

    A special token goes to the one with its spelling, or else with its role, such as `eos_id`.
    """
    if not isinstance(old, Tokenizer):
        raise ArgumentTypeError(f"source_ids takes the old Tokenizer, not {type(old).__name__}")
    spec = old.spec()
    old_texts = _texts(old)
    # Where a byte token and a letter have the same bytes, text uses the letter.
    bytes_first = sorted(old_texts, key=lambda id: not spec.token_flags.get(id, 0) & TokenFlag.BYTE)
    by_text = {old_texts[id]: id for id in bytes_first}
    by_spelling = {(old.id_to_token(id), text): id for id, text in old_texts.items()}

    sources: list[list[int]] = [[] for _ in range(new.vocab_size)]
    unmatched = {}
    for id, text in _texts(new).items():
        match = by_spelling.get((new.id_to_token(id), text), by_text.get(text))
        if match is None:
            unmatched[id] = text
        else:
            sources[id] = [match]

    old_controls = {old.id_to_token(id): id for id in _control_ids(old)} | old.added_tokens
    by_role = {getattr(new, role): getattr(old, role) for role in _ROLES if getattr(old, role) is not None}
    for id in _control_ids(new):
        spelling = new.id_to_token(id) or ""
        match = old_controls.get(spelling, by_role.get(id))
        if match is None:
            unmatched[id] = spelling.encode()
        else:
            sources[id] = [match]

    # Text that the old normalizer removes, as BERT's does line breaks, has no ids of its own.
    unknown = [] if old.unk_id is None else [old.unk_id]
    for id, ids in zip(unmatched, encode_fragments(spec, list(unmatched.values())), strict=True):
        sources[id] = ids or unknown.copy()
    return sources


def _control_ids(tokenizer: Tokenizer) -> set[int]:
    """The tokens that stand for no text."""
    flagged = tokenizer.spec().token_flags.items()
    silent = {id for id, flags in flagged if flags & (TokenFlag.UNKNOWN | TokenFlag.SILENT)}
    return silent.union(tokenizer.special_tokens.values())


def _texts(tokenizer: Tokenizer) -> dict[int, bytes]:
    """What each other token stands for."""
    controls = _control_ids(tokenizer)
    return {
        id: tokenizer.token_bytes(id)
        for id in range(tokenizer.vocab_size)
        if id not in controls and tokenizer.id_to_token(id) is not None
    }
