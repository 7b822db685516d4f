"""with_tokens: its arguments, and the order of its edits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pybpe._adapt.editing import edited
from pybpe._support.arguments import spelling, spellings
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.spec import AddedFlag, Spec
from pybpe.spec._added_tokens import TokenEditor
from pybpe.spec._roles import ROLES, assign
from pybpe.spec._settings import config_of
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
    if flags and not (tokens or special_tokens):
        raise ArgumentError("lstrip, rstrip and single_word apply to new tokens, and there are none")
    if rename is not None:
        if not isinstance(rename, Mapping):
            raise ArgumentTypeError(f"rename must map old tokens to new ones, not be {type(rename).__name__}")
        editor.rename(spellings(list(rename), "a token"), spellings(list(rename.values()), "a token"))
    for given in tokens:
        for text in spellings(given, "a token"):
            editor.add(text, flags)
    if specials := spellings(special_tokens, "a special token"):
        add_requested_specials(spec, ids_by_name(spec, specials), flags)
        if (listed := spec.metadata.get("config", {}).get("additional_special_tokens")) is not None:
            listed += [text for text in dict.fromkeys(specials) if text not in listed]
    for role, holder in roles.items():
        if holder is not None:
            name_token(spec, f"{role}_token", spelling(holder, role))
    return edited(spec)


def name_token(spec: Spec, key: str, text: str | None) -> None:
    """Makes `text` the special token of a key such as "mask_token", or takes that name away."""
    ids = ids_by_name(spec, [] if text is None else [text])
    add_requested_specials(spec, ids)
    role = ROLES.get(key.removesuffix("_token"))
    if role is None or text is None:
        config_of(spec)[key] = text
    if role is not None:
        assign(spec, role, None if text is None else ids[text])
