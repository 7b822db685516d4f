"""The tokens that a folder's config adds to the vocabulary, or names."""

from __future__ import annotations

from pybpe._formats.document import Node
from pybpe._formats.tokenizer_json.reader import ADDED_FLAGS
from pybpe._formats.tokenizer_json.steps import read_flags
from pybpe._formats.vocabulary import added_spelling
from pybpe.errors import DataError
from pybpe.spec import AddedFlag, AddedToken, Normalize, Spec
from pybpe.spec._roles import ROLES, assign, special_ids
from pybpe.spec._settings import STANDARD_TOKEN_KEYS, config_of
from pybpe.spec._special_tokens import add_specials, ids_by_name, is_letter
from pybpe.spec._tokens import place, utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LISTED = "additional_special_tokens"


def unify(config: Node) -> None:
    """Writes each way of naming special tokens in one: `x_token` keys and one list, all of records."""
    fields = config.fields
    listed = fields.get(LISTED)
    for key in ("extra_special_tokens", "model_specific_special_tokens"):
        more = fields.pop(key, None)
        if isinstance(more, dict):
            fields.update(more)
            fields.setdefault("other_token_keys", []).extend(name for name in more if not _is_key(name))
        elif more:
            listed = more
    if not isinstance(listed, (list, type(None))):
        raise DataError(f"{LISTED} must be a list")
    fields[LISTED] = [_record(token, LISTED) for token in listed or ()]
    if not fields.get("other_token_keys"):
        fields.pop("other_token_keys", None)


def _is_key(name: str) -> bool:
    return name.endswith("_token")


def _record(token: object, key: str) -> dict[str, Any]:
    record = Node({"content": token} if isinstance(token, str) else token, key)
    record.get("content", str)
    return record.fields


def listed_by_id(config: Node, added_tokens_file: Node) -> list[AddedToken]:
    """The config's added tokens, or else those of the older added_tokens.json."""
    if not config.has("added_tokens_decoder"):
        ids = added_tokens_file
        return [AddedToken(text, ids.number(text, 1 << 32), AddedFlag.NORMALIZED) for text in ids.fields]
    entries = config.child("added_tokens_decoder")
    if not all(id.isdecimal() and len(id) < 10 for id in entries.fields):
        raise DataError("the keys of added_tokens_decoder must be ids")
    nodes = {int(id): entries.child(id) for id in entries.fields}
    return [
        AddedToken(node.get("content", str), id, read_flags(node, ADDED_FLAGS)) for id, node in nodes.items()
    ]


def add_by_id(spec: Spec, tokens: list[AddedToken], states_flags: bool) -> None:
    known = {token.text: token for token in spec.added}
    is_sentencepiece = any(step.kind == Normalize.SENTENCEPIECE for step in spec.normalizers)
    for token in tokens:
        if (earlier := known.get(token.text)) is not None:
            if states_flags and not is_sentencepiece:
                earlier.flags = token.flags | (earlier.flags & AddedFlag.SPECIAL)
        elif token.text:
            stored = added_spelling(spec, token.text)
            if spec.tokens[token.id : token.id + 1] not in ([utf8(token.text)], [stored]):
                place(spec, token.id, stored)
            spec.added.append(token)


def named_records(config: Node) -> dict[str, dict[str, Any]]:
    """Each named token by its key, in the order in which transformers gives new ones their ids."""
    others = [key for key, value in config.fields.items() if _is_key(key) and isinstance(value, (str, dict))]
    keys = dict.fromkeys([*STANDARD_TOKEN_KEYS, *others, *config.fields.get("other_token_keys", ())])
    return {key: _record(config.fields[key], key) for key in keys if config.fields.get(key)}


def add_named(spec: Spec, config: Node) -> None:
    """Makes each named or listed token special, and notes its text in the spec's config."""
    named = named_records(config)
    records = {record["content"]: record for record in [*named.values(), *config.fields[LISTED]]}
    specials, added = special_ids(spec), {token.text: token for token in spec.added}
    if new := [text for text in records if text and text not in specials]:
        for text, id in ids_by_name(spec, new).items():
            if id < len(spec.tokens) and is_letter(spec, id, text):
                # Plain text could not do without it, as with the "!" that pads for Stable Diffusion.
                spec.added += [] if text in added else [AddedToken(text, id)]
            elif text in added:
                added[text].flags |= AddedFlag.SPECIAL
            else:
                add_specials(spec, {text: id}, read_flags(Node(records[text]), ADDED_FLAGS))
    ids = {token.text: token.id for token in spec.added}
    for role, flag in ROLES.items():
        if (key := f"{role}_token") in config.fields:
            assign(spec, flag, ids.get(named[key]["content"]) if key in named else None)
    config_of(spec).update({key: record["content"] or None for key, record in named.items()})
    config_of(spec)[LISTED] = [record["content"] for record in config.fields[LISTED]]
