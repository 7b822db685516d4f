"""A spec's tokens, from the {text: id} of a vocab.json or a tokenizer.json."""

from __future__ import annotations

from pybpe._core import from_alphabet
from pybpe._formats.parsing import TokenTable
from pybpe.spec import Decode, Spec, SpecFlag, Step, TokenFlag
from pybpe.spec._tokens import BYTE_TOKENS, add_flags, utf8


def set_vocabulary(spec: Spec, ids: TokenTable) -> None:
    spec.tokens, spec.token_flags = ids.by_id(bool(spec.flags & SpecFlag.BYTE_LEVEL))


def flag_byte_tokens(spec: Spec, ids: TokenTable) -> None:
    for id in map(ids.get, BYTE_TOKENS):
        if id is not None:
            add_flags(spec, id, TokenFlag.BYTE)


def added_spelling(spec: Spec, text: str) -> bytes:
    """The ByteLevel decoder reads added tokens in its alphabet too: "Ġhi" is " hi", but "é" stays whole."""
    raw = from_alphabet(text) if spec.flags & SpecFlag.BYTE_LEVEL else None
    return raw if raw and raw.decode(errors="ignore").encode() == raw else utf8(text)


def decode_clip_words_apart(spec: Spec) -> Spec:
    """CLIP's files leave "</w>" in the decoded text. Its class in transformers writes a space there."""
    is_clip = (
        spec.flags & SpecFlag.BYTE_LEVEL and spec.suffix == b"</w>" and b"<|startoftext|>" in spec.tokens
    )
    if is_clip and not spec.decoders:
        spaces = Step(Decode.REPLACE, pattern=spec.suffix, text=b" ")
        spec.decoders = [Step(Decode.FUSE), spaces, Step(Decode.STRIP, text=b" ")]
    return spec
