"""Spells one vocabulary's tokens with another's, to start new embedding rows from old ones."""

from __future__ import annotations

from pybpe._adapt.fragments import encode_fragments
from pybpe._base import BaseTokenizer, a_tokenizer
from pybpe._vocabulary import control_ids, text_ids
from pybpe.spec import TokenFlag

_ROLES = ("unk_id", "pad_id", "bos_id", "eos_id")


def source_ids(new: BaseTokenizer, old: BaseTokenizer) -> list[list[int]]:
    """For each id of `new`, the ids of `old` that spell the same bytes. A gap in the ids has none.

    A special token goes to the one with its spelling, or else with its role, such as `eos_id`.
    """
    spec = a_tokenizer(old, "old").spec()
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

    old_controls = {old.id_to_token(id): id for id in control_ids(old)} | old.added_tokens
    by_role = {getattr(new, role): getattr(old, role) for role in _ROLES if getattr(old, role) is not None}
    for id in control_ids(new):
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


def _texts(tokenizer: BaseTokenizer) -> dict[int, bytes]:
    return {id: tokenizer.token_bytes(id) for id in text_ids(tokenizer)}
