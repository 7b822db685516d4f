"""Dropping tokens from a spec, and giving the others new ids."""

from __future__ import annotations

from array import array

from pybpe.spec import FIRST_TEXT, SECOND_TEXT, AddedToken, Model, Spec, TokenFlag


def structural_ids(spec: Spec) -> set[int]:
    """The tokens that must stay, because something besides the model's own choice refers to them."""
    ids = set(spec.flagged(~(TokenFlag.ABSENT | TokenFlag.HIDDEN)))
    ids.update(token.id for token in spec.added)
    if spec.model == Model.UNIGRAM:  # no probability is above 1, so these were added
        ids.update(id for id, score in enumerate(spec.scores) if score > 0)
    ids.update(id for id, _ in spec.single_template + spec.pair_template)
    return ids - {FIRST_TEXT, SECOND_TEXT}


def rearrange(spec: Spec, order: list[int]) -> None:
    """Keeps the tokens whose ids are in `order`, and numbers them by their place there."""
    new_id = {id: place for place, id in enumerate(order)} | {
        FIRST_TEXT: FIRST_TEXT,
        SECOND_TEXT: SECOND_TEXT,
    }
    spec.tokens = [spec.tokens[id] for id in order]
    spec.token_flags = {new_id[id]: flags for id, flags in spec.token_flags.items() if id in new_id}
    spec.scores = array("d", [spec.scores[id] for id in order] if spec.scores else [])
    spec.merges = array("I", map(new_id.__getitem__, spec.merges))
    spec.added = [AddedToken(token.text, new_id[token.id], token.flags) for token in spec.added]
    spec.single_template = [(new_id[id], type_id) for id, type_id in spec.single_template]
    spec.pair_template = [(new_id[id], type_id) for id, type_id in spec.pair_template]
