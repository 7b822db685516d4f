"""Special tokens, and the roles that they play: start of text, end of text, padding."""

from __future__ import annotations

from pybpe._core import Tokenizer, whole_number
from pybpe.errors import ArgumentError
from pybpe.formats.vocabulary import add_flags, place, utf8
from pybpe.spec import FIRST_TEXT, SECOND_TEXT, AddedFlag, AddedToken, Normalize, Spec, SpecFlag, TokenFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable
    from typing import Any

    from pybpe.formats.options import Options

ROLES = {"bos": TokenFlag.BOS, "eos": TokenFlag.EOS, "pad": TokenFlag.PAD}

# Spellings that leave no doubt, the strongest first.
_EVIDENT = {
    TokenFlag.BOS: ("<s>", "<bos>", "<|begin_of_text|>", "<|startoftext|>", "<｜begin▁of▁sentence｜>"),
    TokenFlag.EOS: ("</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>", "<｜end▁of▁sentence｜>"),
    TokenFlag.PAD: (
        *("[PAD]", "<pad>", "<|pad|>", "<|padding|>", "<｜▁pad▁｜>"),
        *("<|finetune_right_pad_id|>", "<|finetune_right_pad|>"),
    ),
}


def holder(spec: Spec, flag: int) -> int | None:
    """The id of the token that has a flag such as TokenFlag.EOS."""
    return next(iter(spec.flagged(flag)), None)


def assign(spec: Spec, role: int, id: int | None) -> None:
    if (earlier := holder(spec, role)) is not None:
        spec.token_flags[earlier] &= ~role
    if id is not None:
        add_flags(spec, id, role)


def assign_evident(spec: Spec) -> None:
    specials = special_ids(spec)
    for role, texts in _EVIDENT.items():
        if holder(spec, role) is None:
            assign(spec, role, next((specials[text] for text in texts if text in specials), None))


def special_ids(spec: Spec) -> dict[str, int]:
    return {token.text: token.id for token in spec.added if token.flags & AddedFlag.SPECIAL}


def find_id(spec: Spec, text: str) -> int | None:
    for token in spec.added:
        if token.text == text:
            return token.id
    spelling = utf8(text)
    return spec.tokens.index(spelling) if spelling in spec.tokens else None


def add_specials(spec: Spec, ids: dict[str, int]) -> None:
    """Adds special tokens, each at a free id or at the id that has its spelling."""
    added = {token.text: token for token in spec.added}
    for text, id in ids.items():
        if text in added and added[text].id == id:
            added[text].flags |= AddedFlag.SPECIAL
            continue
        if text in added:
            raise ArgumentError(f"the special token {text!r} has the id {added[text].id} already")
        if id >= len(spec.tokens) or spec.tokens[id] != utf8(text):
            place(spec, id, utf8(text))
        spec.added.append(AddedToken(text, id, AddedFlag.SPECIAL))


def add_specials_by_name(spec: Spec, texts: Iterable[str]) -> None:
    """Makes special tokens of the spellings; new ones take the next ids."""
    known = dict(zip(spec.tokens, range(len(spec.tokens)), strict=True))
    known.update((utf8(token.text), token.id) for token in spec.added)
    texts = list(dict.fromkeys(texts))
    new = [utf8(text) for text in texts if utf8(text) not in known]
    known.update((spelling, id) for id, spelling in enumerate(new, len(spec.tokens)))
    add_specials(spec, {text: known[utf8(text)] for text in texts})


def is_letter(spec: Spec, id: int, text: str) -> bool:
    flags = spec.token_flags.get(id, 0)
    length = len(spec.tokens[id] if spec.flags & SpecFlag.BYTE_LEVEL else text)
    return bool(flags & TokenFlag.BYTE or (length == 1 and not flags & TokenFlag.HIDDEN))


def set_apart(spec: Spec, id: int, text: str, merging: Container[int]) -> None:
    """Readies a token to become special at the caller's wish. `merging` take part in merges."""
    if is_letter(spec, id, text) or id in merging:
        raise ArgumentError(f"{text!r} cannot be special: ordinary text and other tokens are built from it")
    if any(step.kind == Normalize.SENTENCEPIECE for step in spec.normalizers):  # it is a control piece
        others = spec.token_flags.get(id, 0) & ~TokenFlag.USER_DEFINED
        spec.token_flags[id] = others | TokenFlag.HIDDEN | TokenFlag.SILENT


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


def apply_options(spec: Spec, options: Options) -> None:
    """Applies special_tokens=, bos= and eos=, which suit every format."""
    if specials := options.take("special_tokens"):
        _add_asked_for(spec, specials)
    bos, eos = options.take("bos"), options.take("eos")
    if bos is not None or eos is not None:
        ids = [id for id, _ in spec.single_template] or [FIRST_TEXT]
        text = ids.index(FIRST_TEXT)
        before = ids[:text] if bos is None else _asked_for(spec, "bos", bos)
        after = ids[text + 1 :] if eos is None else _asked_for(spec, "eos", eos)
        if [*before, FIRST_TEXT, *after] != ids:
            wrap_texts(spec, before, after)


def _add_asked_for(spec: Spec, specials: Any) -> None:
    from pybpe.arguments import spellings

    earlier = special_ids(spec)
    if isinstance(specials, dict):
        ids = (whole_number(id, "the id of a special token", 0) for id in specials.values())
        add_specials(spec, dict(zip(spellings(list(specials), "a special token"), ids, strict=True)))
    else:
        add_specials_by_name(spec, spellings(specials, "a special token"))
    new = {text: id for text, id in special_ids(spec).items() if text not in earlier}
    known = any(not spec.token_flags.get(id, 0) & TokenFlag.HIDDEN for id in new.values())
    merging = _merging(spec) if known else ()
    for text, id in new.items():
        set_apart(spec, id, text, merging)
    assign_evident(spec)


def _merging(spec: Spec) -> set[int]:
    """The tokens that take part in a merge. A ranked vocabulary lists none until it is compiled."""
    if not spec.flags & SpecFlag.RANKED:
        return set(spec.merges)
    bare = Spec(spec.model, spec.flags)
    bare.tokens, bare.token_flags, bare.scores = spec.tokens, spec.token_flags, spec.scores
    return set(Tokenizer(bare).spec().merges)


def _asked_for(spec: Spec, name: str, choice: bool | str) -> list[int]:
    if choice is False:
        return []
    id = holder(spec, ROLES[name]) if choice is True else find_id(spec, choice)
    if id is None:
        lack = f"names no {name} token; pass its spelling" if choice is True else "has no such token"
        raise ArgumentError(f"{name}={choice!r}: this tokenizer {lack}")
    assign(spec, ROLES[name], id)
    return [id]
