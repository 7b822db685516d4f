"""Making tokens special: as a file states, or as a caller wishes."""

from __future__ import annotations

from pybpe.errors import ArgumentError
from pybpe.spec import (
    SPACE,
    AddedFlag,
    AddedToken,
    Decode,
    Normalize,
    Spec,
    SpecFlag,
    Split,
    Step,
    StepFlag,
    TokenFlag,
)
from pybpe.spec._compiling import compile_spec
from pybpe.spec._roles import special_ids
from pybpe.spec._tokens import add_flags, place, utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def ids_by_name(spec: Spec, texts: Iterable[str]) -> dict[str, int]:
    """The id that each text has, or else the next free one."""
    known = dict(zip(spec.tokens, range(len(spec.tokens)), strict=True))
    known.update((utf8(token.text), token.id) for token in spec.added)
    texts = list(dict.fromkeys(texts))
    new = [utf8(text) for text in texts if utf8(text) not in known]
    known.update((token, id) for id, token in enumerate(new, len(spec.tokens)))
    return {text: known[utf8(text)] for text in texts}


def add_specials(spec: Spec, ids: dict[str, int], matching: int = 0) -> None:
    """Adds special tokens, each at a free id or at the id that has its text. `matching` are AddedFlags."""
    added = {token.text: token for token in spec.added}
    for text, id in ids.items():
        if text in added and added[text].id == id:
            added[text].flags |= AddedFlag.SPECIAL | matching
            continue
        if text in added:
            raise ArgumentError(f"the special token {text!r} has the id {added[text].id} already")
        if id >= len(spec.tokens) or spec.tokens[id] != utf8(text):
            place(spec, id, utf8(text))
        spec.added.append(AddedToken(text, id, AddedFlag.SPECIAL | matching))


def add_requested_specials(spec: Spec, ids: dict[str, int], matching: int = 0) -> None:
    """As `add_specials`, for a caller. It refuses a token that ordinary text could not do without."""
    earlier = special_ids(spec)
    new = {text: id for text, id in ids.items() if text not in earlier}
    seen = [id for id in new.values() if id < len(spec.tokens) and _model_sees(spec, id)]
    merging = merging_ids(spec) if seen else set()
    add_specials(spec, ids, matching)
    for text, id in new.items():
        if is_letter(spec, id, text) or id in merging:
            raise ArgumentError(
                f"{text!r} cannot be special: ordinary text and other tokens are built from it"
            )
        if any(step.kind == Normalize.SENTENCEPIECE for step in spec.normalizers):
            spec.token_flags[id] = spec.token_flags.get(id, 0) & ~TokenFlag.USER_DEFINED | TokenFlag.HIDDEN
        if adds_dummy_space(spec) or _is_legacy_llama(spec):
            add_flags(spec, id, TokenFlag.BEFORE_DUMMY)
    for token in spec.added:
        if token.text in new:  # a special token is matched in the text as it was given
            token.flags &= ~(AddedFlag.NORMALIZED | AddedFlag.VERBATIM)


def adds_dummy_space(spec: Spec) -> bool:
    """Whether the normalizer puts a space before all text that follows a token matched ahead of it."""
    keeps_spaces = all(
        step.kind == Split.PATTERN and not step.flags & StepFlag.REMOVED for step in spec.splitters
    )
    return keeps_spaces and any(
        step == Step(Normalize.PREPEND, text=SPACE)
        or (step.kind == Normalize.SENTENCEPIECE and step.flags & StepFlag.LEFT)
        for step in spec.normalizers
    )


def _is_legacy_llama(spec: Spec) -> bool:
    """Such a pre-tokenizer puts a space after each added token, unless the text has one there.

    The ids then do not tell whether it had. A marker seldom has a space after it, and a word mostly does.
    """
    return spec.splitters == [Step(Split.METASPACE, StepFlag.LEFT, text=SPACE)] and any(
        step.kind == Decode.FUSE for step in spec.decoders
    )


def _model_sees(spec: Spec, id: int) -> bool:
    return not spec.token_flags.get(id, 0) & (TokenFlag.HIDDEN | TokenFlag.ABSENT)


def is_letter(spec: Spec, id: int, text: str) -> bool:
    flags = spec.token_flags.get(id, 0)
    length = len(spec.tokens[id] if spec.flags & SpecFlag.BYTE_LEVEL else text)
    return bool(flags & TokenFlag.BYTE or (length == 1 and not flags & TokenFlag.HIDDEN))


def merging_ids(spec: Spec) -> set[int]:
    """The tokens that take part in a merge. A ranked vocabulary lists none until it is compiled."""
    if spec.merges or not spec.flags & SpecFlag.RANKED:
        return set(spec.merges)
    bare = Spec(spec.model, spec.flags)
    bare.tokens, bare.token_flags, bare.scores = spec.tokens, spec.token_flags, spec.scores
    return set(compile_spec(bare).fields()["merges"])
