"""The roles of a trained tokenizer's special tokens, and the template that a kind of model needs."""

from __future__ import annotations

from pybpe.errors import ArgumentError
from pybpe.spec import AddedFlag, Model, Spec, SpecFlag
from pybpe.spec._roles import ROLES, assign, assign_evident, holder, special_ids
from pybpe.spec._settings import config_of
from pybpe.spec._special_tokens import adds_dummy_space
from pybpe.spec._templates import set_bert_template, set_roberta_template, wrap_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

OBJECTIVES = ("causal", "masked")

# What stands between the brackets of a token with each role, less underscores and in lower case.
_NAMES = {
    "bos": ("s", "bos", "beginoftext", "startoftext"),
    "eos": ("/s", "eos", "endoftext"),
    "pad": ("pad", "padding"),
    "unk": ("unk",),
    "mask": ("mask",),
    "cls": ("cls",),
    "sep": ("sep",),
}


def _by_role(texts: Iterable[str]) -> dict[str, str]:
    """Reads [MASK], <mask> and <|mask|> alike. Of several tokens for one role, the first has it."""
    found: dict[str, str] = {}
    for text in texts:
        name = text.strip("<[|]>").replace("_", "").lower()
        for role, names in _NAMES.items():
            if name in names and text[0] in "<[":
                found.setdefault(role, text)
    return found


def missing_for(objective: str, texts: list[str]) -> list[str]:
    """The special tokens that the objective needs besides `texts`."""
    if objective not in OBJECTIVES:
        raise ArgumentError(f'objective must be "causal" or "masked", not {objective!r}')
    present = _by_role(texts)
    if objective == "causal":
        needed = {"eos": "<|endoftext|>", "pad": "<|pad|>"}
    elif "cls" in present and "sep" in present:
        needed = {"pad": "[PAD]", "mask": "[MASK]"}
    else:
        needed = {"bos": "<s>", "eos": "</s>", "pad": "<pad>", "mask": "<mask>"}
    return [text for role, text in needed.items() if role not in present]


def assign_roles(spec: Spec, texts: list[str]) -> None:
    """Gives the special tokens `texts` the roles that their spellings name, where no token has them yet."""
    assign_evident(spec)
    ids = special_ids(spec)
    for role, text in _by_role(filter(ids.__contains__, texts)).items():
        if role in ROLES:
            if holder(spec, ROLES[role]) is None:
                assign(spec, ROLES[role], ids[text])
        elif (role != "unk" or spec.flags & SpecFlag.BYTE_LEVEL) and not config_of(spec).get(f"{role}_token"):
            config_of(spec)[f"{role}_token"] = text


def prepare_for(objective: str, spec: Spec) -> None:
    """Sets the template. The tokens of `missing_for` must be there, with their roles."""
    start, end = holder(spec, ROLES["bos"]), holder(spec, ROLES["eos"])
    if objective == "causal":
        # An end token after each text would also end each prompt. Before it, it still parts documents.
        start = end if start is None else start
        assert start is not None
        assign(spec, ROLES["bos"], start)
        wrap_texts(spec, [start], [])
        config_of(spec)["model_input_names"] = ["input_ids", "attention_mask"]
        return
    ids = special_ids(spec)
    named = _by_role(ids)
    if "cls" in named and "sep" in named:
        set_bert_template(spec, ids[named["cls"]], ids[named["sep"]])
        config_of(spec)["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    else:
        assert start is not None and end is not None
        set_roberta_template(spec, start, end)
        config_of(spec).update(cls_token=spec.tokens[start].decode(), sep_token=spec.tokens[end].decode())
    # The mask stands for a token with its space, so "a <mask> b" must not hold a token for that space too.
    if spec.model != Model.WORDPIECE:
        (mask,) = (token for token in spec.added if token.text == named["mask"])
        mask.flags |= AddedFlag.LSTRIP | (AddedFlag.RSTRIP if adds_dummy_space(spec) else 0)
