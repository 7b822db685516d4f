"""The roles that special tokens play: start of text, end of text, padding."""

from __future__ import annotations

from pybpe.spec import AddedFlag, Spec, TokenFlag
from pybpe.spec._tokens import add_flags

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
        name = next(name for name, flag in ROLES.items() if flag == role)
        spec.metadata.get("config", {}).pop(f"{name}_token", None)  # the model has such a token now


def assign_evident(spec: Spec) -> None:
    specials = special_ids(spec)
    for role, texts in _EVIDENT.items():
        if holder(spec, role) is None:
            assign(spec, role, next((specials[text] for text in texts if text in specials), None))


def special_ids(spec: Spec) -> dict[str, int]:
    return {token.text: token.id for token in spec.added if token.flags & AddedFlag.SPECIAL}
