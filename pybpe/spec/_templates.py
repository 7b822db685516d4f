"""The tokens that a post-processor puts around a text or a pair."""

from __future__ import annotations

from pybpe.errors import ArgumentError
from pybpe.spec import FIRST_TEXT, SECOND_TEXT, Spec
from pybpe.spec._roles import ROLES, assign, holder
from pybpe.spec._tokens import find_id


def wrap_texts(spec: Spec, before: list[int], after: list[int]) -> None:
    """Sets templates that put the same tokens around each text."""
    spec.single_template = [(id, 0) for id in (*before, FIRST_TEXT, *after)]
    spec.pair_template = spec.single_template + [(id, 1) for id in (*before, SECOND_TEXT, *after)]


def set_bert_template(spec: Spec, first: int, separator: int) -> None:
    spec.single_template = [(first, 0), (FIRST_TEXT, 0), (separator, 0)]
    spec.pair_template = [*spec.single_template, (SECOND_TEXT, 1), (separator, 1)]


def set_roberta_template(spec: Spec, first: int, separator: int) -> None:
    spec.single_template = [(first, 0), (FIRST_TEXT, 0), (separator, 0)]
    spec.pair_template = [*spec.single_template, (separator, 0), (SECOND_TEXT, 0), (separator, 0)]


def set_bos_and_eos(spec: Spec, bos: bool | str | None, eos: bool | str | None) -> None:
    """Each is None to leave that end as it is, False for no token, True for the role's, or a token."""
    ids = [id for id, _ in spec.single_template] or [FIRST_TEXT]
    text = ids.index(FIRST_TEXT)
    before = ids[:text] if bos is None else _asked_for(spec, "bos", bos)
    after = ids[text + 1 :] if eos is None else _asked_for(spec, "eos", eos)
    if [*before, FIRST_TEXT, *after] != ids:
        wrap_texts(spec, before, after)


def _asked_for(spec: Spec, name: str, choice: bool | str) -> list[int]:
    if choice is False:
        return []
    id = holder(spec, ROLES[name]) if choice is True else find_id(spec, choice)
    if id is None:
        lack = f"names no {name} token; pass the token's text" if choice is True else "has no such token"
        raise ArgumentError(f"{name}={choice!r}: this tokenizer {lack}")
    assign(spec, ROLES[name], id)
    return [id]
