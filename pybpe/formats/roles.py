"""Special tokens, and the roles that they play: start of text, end of text, padding."""

from __future__ import annotations

from pybpe.errors import ArgumentError
from pybpe.formats.vocabulary import add_flags, place, utf8
from pybpe.spec import FIRST_TEXT, SECOND_TEXT, AddedFlag, AddedToken, Spec, TokenFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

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
    for role, spellings in _EVIDENT.items():
        if holder(spec, role) is None:
            assign(spec, role, next((specials[text] for text in spellings if text in specials), None))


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
        if not all(isinstance(text, str) and text for text in specials):
            raise ArgumentError("each special token must be a str that is not empty")
        if not isinstance(specials, dict):
            add_specials_by_name(spec, specials)
        elif all(type(id) is int and id >= 0 for id in specials.values()):
            add_specials(spec, specials)
        else:
            raise ArgumentError("the id of each special token must be an int, 0 or more")
        assign_evident(spec)
    bos, eos = options.take("bos"), options.take("eos")
    if bos is not None or eos is not None:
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
        lack = f"names no {name} token; pass its spelling" if choice is True else "has no such token"
        raise ArgumentError(f"{name}={choice!r}: this tokenizer {lack}")
    assign(spec, ROLES[name], id)
    return [id]
