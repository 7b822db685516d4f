"""with_tokens: its arguments, and the order of its edits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pybpe._adapt.editing import edited
from pybpe._support.arguments import spelling, spellings
from pybpe.errors import ArgumentTypeError
from pybpe.spec import AddedFlag, Spec
from pybpe.spec._added_tokens import TokenEditor
from pybpe.spec._roles import ROLES, assign
from pybpe.spec._special_tokens import add_requested_specials, ids_by_name

_MATCHING = {"lstrip": AddedFlag.LSTRIP, "rstrip": AddedFlag.RSTRIP, "single_word": AddedFlag.SINGLE_WORD}


def with_tokens(
    spec: Spec,
    tokens: Iterable[str | Iterable[str]],
    special_tokens: str | Iterable[str],
    rename: Mapping[str, str] | None,
    roles: dict[str, str | None],
    matching: dict[str, bool],
) -> Spec:
    editor = TokenEditor(spec)
    flags = sum(flag for name, flag in _MATCHING.items() if matching[name])
    if rename is not None:
        if not isinstance(rename, Mapping):
            raise ArgumentTypeError(f"rename must map old tokens to new ones, not be {type(rename).__name__}")
        editor.rename(spellings(list(rename), "a token"), spellings(list(rename.values()), "a token"))
    for given in tokens:
        for text in spellings(given, "a token"):
            editor.add(text, flags)
    if specials := spellings(special_tokens, "a special token"):
        add_requested_specials(spec, ids_by_name(spec, specials), flags)
    for role, holder in roles.items():
        if holder is not None:
            ids = ids_by_name(spec, [spelling(holder, role)])
            add_requested_specials(spec, ids)
            assign(spec, ROLES[role], ids[holder])
    return edited(spec)
