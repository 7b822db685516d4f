"""What tokenizer.json has no field for, built from components that tokenizers does have."""

from __future__ import annotations

import copy
import re

from pybpe._core import from_alphabet
from pybpe._formats.document import Node
from pybpe.errors import UnsupportedError
from pybpe.spec import AddedFlag, Model, Normalize, Spec, SpecFlag, Split, Step, StepFlag, TokenFlag
from pybpe.spec._token_text import to_alphabet
from pybpe.spec._tokens import add_flags, utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WHOLE_TOKEN = r"\\A(.+)\\z"
_SPACE_AFTER = r"\(\?<=(.+)\) "
_ALTERNATIVE = r"(?:\\.|[^|\\])+"


def are_needed(spec: Spec) -> bool:
    return bool(_misread_tokens(spec) or _tokens_before_dummy(spec) or _user_defined(spec))


# ---- Decoders


def _misread_tokens(spec: Spec) -> list[str]:
    """The added tokens, such as "café", that the ByteLevel decoder would read in its alphabet."""
    if not spec.flags & SpecFlag.BYTE_LEVEL:
        return []
    return [
        token.text for token in spec.added if from_alphabet(token.text) not in (None, spec.tokens[token.id])
    ]


def _tokens_before_dummy(spec: Spec) -> list[str]:
    return [t.text for t in spec.added if spec.token_flags.get(t.id, 0) & TokenFlag.BEFORE_DUMMY]


def _replace(regex: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {"Regex": regex}, "content": content}


def _alphabet_writer(text: str) -> dict[str, Any]:
    return _replace(rf"\A{re.escape(text)}\z", to_alphabet(utf8(text)))


def _space_remover(texts: list[str]) -> dict[str, Any]:
    return _replace(f"(?<={'|'.join(map(re.escape, texts))}) ", "")


def first_decoders(spec: Spec) -> list[dict[str, Any]]:
    return list(map(_alphabet_writer, _misread_tokens(spec)))


def last_decoders(spec: Spec) -> list[dict[str, Any]]:
    texts = _tokens_before_dummy(spec)
    return [_space_remover(texts)] if texts else []


class Found:
    """Takes the decoders above out of a document. `apply` then gives its spec what they stand for."""

    def __init__(self, document: Node) -> None:
        self.whole: list[str] = []
        self.before_dummy: list[str] = []
        decoder = document.fields.get("decoder")
        members = decoder.get("decoders") if isinstance(decoder, dict) else None
        if not isinstance(members, list):
            return
        while (
            members
            and (texts := _tokens_in(members[0], _WHOLE_TOKEN))
            and members[0] == _alphabet_writer(texts[0])
        ):
            self.whole += texts
            del members[0]
        texts = _tokens_in(members[-1], _SPACE_AFTER) if {"type": "Fuse"} in members else []
        if texts and members[-1] == _space_remover(texts):
            self.before_dummy = texts
            del members[-1]

    def apply(self, spec: Spec) -> None:
        ids = {token.text: token.id for token in spec.added}
        if not all(text in ids for text in self.whole + self.before_dummy) or (
            self.whole and not spec.flags & SpecFlag.BYTE_LEVEL
        ):
            raise UnsupportedError("Replace with a Regex is not supported as a decoder")
        for text in self.whole:
            spec.tokens[ids[text]] = utf8(text)
            add_flags(spec, ids[text], TokenFlag.HIDDEN)
        for text in self.before_dummy:
            add_flags(spec, ids[text], TokenFlag.BEFORE_DUMMY)


def _tokens_in(decoder: object, form: str) -> list[str]:
    match decoder:
        case {"pattern": {"Regex": str(regex)}} if found := re.fullmatch(form, regex, re.DOTALL):
            escaped = re.findall(_ALTERNATIVE, found[1], re.DOTALL)
            return [re.sub(r"(?s)\\(.)", r"\1", text) for text in escaped]
    return []


# ---- SentencePiece's user-defined pieces


def _user_defined(spec: Spec) -> list[int]:
    """Those that cannot be added tokens, because tokenizers would put a dummy space in or after them."""
    spaces = StepFlag.LEFT | StepFlag.SQUEEZE
    if not any(step.kind == Normalize.SENTENCEPIECE and step.flags & spaces for step in spec.normalizers):
        return []
    plain = AddedFlag.NORMALIZED | AddedFlag.VERBATIM
    return [token.id for token in spec.added if token.flags == plain and spec.model == Model.BPE]


def without_user_defined(spec: Spec) -> Spec:
    """A spec with the same ids: a pattern cuts those pieces out, and the model looks them up whole."""
    if not (ids := set(_user_defined(spec))) or spec.splitters:
        return spec
    spec = copy.copy(spec)
    texts = sorted((token.text for token in spec.added if token.id in ids), key=len, reverse=True)
    spec.added = [token for token in spec.added if token.id not in ids]
    spec.token_flags = {id: flags for id, flags in spec.token_flags.items() if id not in ids}
    spec.splitters = [Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS, utf8("|".join(map(re.escape, texts))))]
    spec.flags |= SpecFlag.IGNORE_MERGES
    return spec
