"""Which texts get the same offsets from pybpe as from tokenizers.

The two differ in the ways that docs/formats.md lists. Each needs either a certain pipeline or a certain
character, so a text without those characters is safe.
"""

from __future__ import annotations

import unicodedata
from typing import Any

from pybpe._base import BaseTokenizer
from pybpe._integrations.transformers import Declined
from pybpe._integrations.transformers.scanning import CharacterSet
from pybpe.spec import Model, Normalize, Spec, SpecFlag, StepFlag, TokenFlag

_ABSORBING = {Normalize.NFC, Normalize.NFD, Normalize.NFKC, Normalize.NFKD, Normalize.STRIP_ACCENTS}


def doubtful_characters(tokenizer: BaseTokenizer, spec: Spec, normalizer: Any) -> CharacterSet:
    """Raises Declined if no text is safe."""
    kinds = {step.kind for step in spec.normalizers}
    is_plain_bytes = spec.flags & SpecFlag.BYTE_LEVEL and not (spec.prefix or spec.suffix)
    if spec.flags & SpecFlag.TRIM_OFFSETS and not (is_plain_bytes and kinds <= {Normalize.NFC}):
        raise Declined("offsets that are trimmed outside plain byte-level BPE")
    if spec.flags & SpecFlag.BYTE_FALLBACK and (spec.prefix or spec.suffix):
        raise Declined("offsets from a model with both byte fallback and a prefix or suffix")
    dropped_bytes = _dropped_bytes(tokenizer, spec)
    has_map = Normalize.PRECOMPILED in kinds
    absorbs = has_map or any(
        step.kind in _ABSORBING or (step.kind == Normalize.BERT and step.flags & StepFlag.STRIP_ACCENTS)
        for step in spec.normalizers
    )

    def is_doubtful(character: str) -> bool:
        normalized = normalizer.normalize_str(character) if normalizer is not None else character
        if has_map and (character == "\r" or _is_removed(normalizer, character)):
            return True
        return (absorbs and _may_combine(character)) or not dropped_bytes.isdisjoint(normalized.encode())

    return CharacterSet(is_doubtful)


def _is_removed(normalizer: Any, character: str) -> bool:
    return bool(normalizer.normalize_str(f"a{character}a") == normalizer.normalize_str("aa"))


def _dropped_bytes(tokenizer: BaseTokenizer, spec: Spec) -> set[int]:
    """BPE leaves out what it has no token for, unless it has an unknown token."""
    if spec.model != Model.BPE or tokenizer.unk_id is not None:
        return set()
    if spec.flags & SpecFlag.BYTE_LEVEL:
        letters = [bytes([byte]) for byte in range(256)]
        forms = {(b"", b""), (spec.prefix, b""), (b"", spec.suffix), (spec.prefix, spec.suffix)}
        dropped = {
            letter[0]
            for letter in letters
            if any(tokenizer.token_to_id(prefix + letter + suffix) is None for prefix, suffix in forms)
        }
        if ord(" ") not in dropped:  # which a pre-tokenizer may add
            return dropped
    elif spec.flags & SpecFlag.BYTE_FALLBACK and len(spec.flagged(TokenFlag.BYTE)) == 256:
        return set()
    raise Declined("offsets from a model that leaves out the characters it does not know")


def _may_combine(character: str) -> bool:
    """Marks, the vowels and finals of Hangul, and characters too new for this Python to tell."""
    first = unicodedata.normalize("NFKD", character)[0]
    return unicodedata.category(first) in ("Mn", "Mc", "Me", "Cn") or "\u1160" <= first <= "\u11ff"
