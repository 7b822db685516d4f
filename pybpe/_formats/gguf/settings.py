"""What a GGUF file says of its model: the roles of tokens, what surrounds a text, and the chat templates."""

from __future__ import annotations

from pybpe._formats.gguf.vocabulary import GGML, Vocabulary
from pybpe.errors import DataError
from pybpe.spec import AddedFlag, Model, Spec
from pybpe.spec._roles import ROLES, assign, special_ids
from pybpe.spec._settings import config_of
from pybpe.spec._templates import set_bert_template, set_roberta_template, wrap_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._formats.gguf.head import Head

_CHAT_TEMPLATE = "tokenizer.chat_template"


def read(spec: Spec, vocabulary: Vocabulary, adds_bos: bool, adds_eos: bool) -> None:
    """`adds_bos` and `adds_eos` hold where the file is silent."""
    head = vocabulary.head
    _name_tokens(spec, vocabulary.roles)
    if spec.model == Model.WORDPIECE:
        _surround_as_bert(spec, vocabulary.roles)
    else:
        _surround(spec, vocabulary, _added(vocabulary, "bos", adds_bos), _added(vocabulary, "eos", adds_eos))
    architecture = head.text("general.architecture") or ""
    _take_in_spaces(
        spec, (head.text("general.name") or "").lower(), architecture, head.text(GGML + "pre") or ""
    )
    if (length := head.integer(f"{architecture}.context_length") or 0) > 0:
        config_of(spec)["model_max_length"] = length
    if (type_count := head.integer(GGML + "token_type_count")) is not None:
        types = ["token_type_ids"] if type_count > 1 and spec.model == Model.WORDPIECE else []
        config_of(spec)["model_input_names"] = ["input_ids", *types, "attention_mask"]
    if template := _chat_template(head):
        spec.metadata["chat_template"] = template


def _name_tokens(spec: Spec, roles: dict[str, int]) -> None:
    specials = {id: text for text, id in special_ids(spec).items()}
    for role, id in roles.items():
        if role in ROLES:
            assign(spec, ROLES[role], id)
        elif id in specials:
            config_of(spec)[f"{role}_token"] = specials[id]


def _added(vocabulary: Vocabulary, role: str, default: bool) -> list[int]:
    """The token with this role, if each text is to get it."""
    key = f"{GGML}add_{role}_token"
    if not vocabulary.head.boolean(key, default and role in vocabulary.roles):
        return []
    if role not in vocabulary.roles:
        raise DataError(f"{key} is true, but {GGML}{role}_token_id is missing")
    return [vocabulary.roles[role]]


def _surround(spec: Spec, vocabulary: Vocabulary, before: list[int], after: list[int]) -> None:
    if before and after == [vocabulary.roles.get("sep")]:  # an encoder, which takes pairs in its own way
        has_two_separators = vocabulary.head.boolean(GGML + "add_sep_token", True)
        (set_roberta_template if has_two_separators else set_bert_template)(spec, *before, *after)
    elif before or after:
        wrap_texts(spec, before, after)


def _surround_as_bert(spec: Spec, roles: dict[str, int]) -> None:
    first = roles.get("bos", roles.get("cls"))
    if first is None or "sep" not in roles:
        raise DataError(f"a BERT model needs {GGML}bos_token_id and {GGML}seperator_token_id")
    set_bert_template(spec, first, roles["sep"])


def _take_in_spaces(spec: Spec, name: str, architecture: str, pre: str) -> None:
    """GGUF has no place to say that a token takes in the spaces beside it. llama.cpp knows these by name."""
    is_phi_3 = "phi-3" in name or "phi3" in name
    has_wide_mask = architecture in ("nomic-bert-moe", "jina-bert-v3", "modern-bert") or "jina-v2" in pre
    for token in spec.added:
        if has_wide_mask and token.text in ("<mask>", "[MASK]"):
            token.flags |= AddedFlag.LSTRIP
        elif is_phi_3 and token.text not in ("<unk>", "<s>", "<|endoftext|>"):
            token.flags |= AddedFlag.RSTRIP


def _chat_template(head: Head) -> str | dict[str, str]:
    """The template, or each by its name if there are several."""
    default = head.text(_CHAT_TEMPLATE) or ""
    prefix = _CHAT_TEMPLATE + "."
    named = {key.removeprefix(prefix): head.text(key) or "" for key in head.values if key.startswith(prefix)}
    if not named:
        return default
    return {"default": default, **named} if default else named
