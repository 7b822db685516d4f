"""The special tokens that a caller asks for, and the ids that they are to have."""

from __future__ import annotations

from pybpe._core import whole_number
from pybpe._corpus.documents import is_mapping
from pybpe._support.arguments import spellings
from pybpe.errors import ArgumentError
from pybpe.spec import TokenFlag
from pybpe.spec._renumbering import rearrange
from pybpe.spec._tokens import place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe.spec import Spec


def read_special_tokens(given: Any) -> tuple[list[str], dict[str, int]]:
    """The spellings, and the ids of those that a mapping gives one."""
    if not is_mapping(given):
        return list(dict.fromkeys(spellings(given, "a special token"))), {}
    texts = spellings(list(given), "a special token")
    ids = {text: whole_number(id, f"the id of {text!r}", 0) for text, id in given.items() if id is not None}
    holders: dict[int, str] = {}
    for text, id in ids.items():
        if holders.setdefault(id, text) != text:
            raise ArgumentError(f"{holders[id]!r} and {text!r} cannot both have the id {id}")
    return texts, ids


def check_ids(ids: dict[str, int], vocab_size: int) -> None:
    for text, id in ids.items():
        if id >= vocab_size:
            raise ArgumentError(
                f"{text!r} cannot have the id {id}: the vocabulary's size counts special tokens too, "
                f"so the last id is {vocab_size - 1}"
            )


def check_no_id_moves(spec: Spec, ids: dict[str, int]) -> None:
    """For a vocabulary that is extended."""
    present = {token.text: token.id for token in spec.added}
    for text, id in ids.items():
        if present.get(text, id) != id:
            raise ArgumentError(f"{text!r} has the id {present[text]} already, and no old id moves")
        if text not in present and id < len(spec.tokens):
            raise ArgumentError(f"{text!r} cannot have the id {id}: new ids start at {len(spec.tokens)}")


def place_specials(spec: Spec, ids: dict[str, int]) -> None:
    """Gives the special tokens their `ids`. The others keep their order.

    If training stopped short of such an id, a gap is left before it.
    """
    moved = {ids[token.text]: token.id for token in spec.added if token.text in ids}
    if all(new == old for new, old in moved.items()):
        return
    if (size := max(moved) + 1) > len(spec.tokens):
        place(spec, size - 1, b"")
        spec.token_flags[size - 1] = TokenFlag.ABSENT
    taken = set(moved.values())
    others = (id for id in range(len(spec.tokens)) if id not in taken)
    rearrange(spec, [moved[id] if id in moved else next(others) for id in range(len(spec.tokens))])
