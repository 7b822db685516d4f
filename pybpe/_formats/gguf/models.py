"""The pipeline for each value of tokenizer.ggml.model."""

from __future__ import annotations

from pybpe._core import from_alphabet
from pybpe._formats.gguf import arrays, pre_tokenizers
from pybpe._formats.gguf.vocabulary import BYTE, CONTROL, GGML, UNKNOWN, USER_DEFINED, Vocabulary
from pybpe.errors import DataError
from pybpe.spec import (
    SPACE,
    AddedFlag,
    Decode,
    Model,
    Normalize,
    Spec,
    SpecFlag,
    Split,
    Step,
    StepFlag,
    TokenFlag,
)
from pybpe.spec._tokens import add_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from pybpe._formats.gguf.head import Head

_MAX_MERGES = 4_000_000
_BYTES_OF_UTF_8 = [bytes([byte]) for byte in (*range(0xC0), *range(0xC2, 0xF5))]


def byte_level_bpe(vocabulary: Vocabulary, pre: str, splitters: list[Step]) -> Spec:
    spec = Spec(Model.BPE, SpecFlag.BYTE_LEVEL)
    spec.splitters = splitters
    vocabulary.fill(spec)
    if pre in pre_tokenizers.IGNORING_MERGES:
        spec.flags |= SpecFlag.IGNORE_MERGES
    if pre == "kimi-k2" and GGML + "merges" not in vocabulary.head.values:  # it comes from a rank file
        spec.flags |= SpecFlag.RANKED | SpecFlag.IGNORE_MERGES
    else:
        spec.merges = _merges(vocabulary.head, spec.tokens)
    for id in arrays.leave_alphabet(spec.tokens):
        add_flags(spec, id, TokenFlag.HIDDEN)
    # Added tokens are not written in the alphabet, unless one shares the id of a byte that text needs.
    for token in spec.added:
        if not token.text.isascii() and from_alphabet(token.text) not in _BYTES_OF_UTF_8:
            spec.tokens[token.id] = vocabulary.tokens[token.id]
            add_flags(spec, token.id, TokenFlag.HIDDEN)
    return spec


def bpe_marking_spaces(vocabulary: Vocabulary) -> Spec:
    """Gemma 4's: SentencePiece's tokens, with a list of merges in place of scores."""
    spec = Spec(Model.BPE)
    vocabulary.fill(spec)
    for token in spec.added:
        if " " in token.text and not token.flags:  # the converter wrote spaces, but the merges have the marks
            token.text, token.flags = token.text.replace(" ", SPACE.decode()), AddedFlag.NORMALIZED
            spec.tokens[token.id] = token.text.encode()
    spec.merges = _merges(vocabulary.head, spec.tokens)
    spec.normalizers = [Step(Normalize.REPLACE, pattern=b" ", text=SPACE)]
    spec.decoders = _space_decoders(has_prefix=False)
    _cover_all_text(spec, vocabulary)
    return spec


def bpe_dropping_spaces(vocabulary: Vocabulary, lowercase: bool) -> Spec:
    spec = Spec(Model.BPE)
    vocabulary.fill(spec)
    spec.merges = _merges(vocabulary.head, spec.tokens)
    spec.normalizers = [Step(Normalize.LOWERCASE)] if lowercase else []
    spec.splitters = [Step(Split.WORDS)]
    spec.decoders = [Step(Decode.SPACES)]
    _flag_unknown(spec, vocabulary)
    return spec


def sentencepiece_bpe(vocabulary: Vocabulary) -> Spec:
    has_prefix = vocabulary.head.boolean(GGML + "add_space_prefix", True)
    return _sentencepiece(Spec(Model.BPE, SpecFlag.RANKED), vocabulary, has_prefix)


def unigram(vocabulary: Vocabulary) -> Spec:
    head = vocabulary.head
    has_prefix = head.boolean(GGML + "add_space_prefix", False)
    spec = _sentencepiece(Spec(Model.UNIGRAM), vocabulary, has_prefix)
    (normalizer,) = spec.normalizers
    normalizer.pattern = head.blob(GGML + "precompiled_charsmap")
    if head.boolean(GGML + "remove_extra_whitespaces", False):
        normalizer.flags |= StepFlag.SQUEEZE
    if _tokens_stay_within_words(spec.tokens):  # then splitting changes no id, and words can be cached
        spec.splitters = [Step(Split.METASPACE, StepFlag.MERGED_WITH_NEXT, text=SPACE)]
    return spec


def wordpiece(vocabulary: Vocabulary, lowercase: bool) -> Spec:
    """GGUF marks the tokens that start a word, where BERT marks those that continue one."""
    spec = Spec(Model.WORDPIECE)
    spec.prefix = b"##"
    types = vocabulary.types
    for id, token in enumerate(vocabulary.tokens):
        if token.startswith(SPACE) and token != SPACE:
            vocabulary.tokens[id] = token.removeprefix(SPACE)
            if types.get(id) == USER_DEFINED:  # it is found as a word, and so after lowercasing
                del types[id]
        elif types.get(id) not in (CONTROL, UNKNOWN) and token[:1] + token[-1:] != b"[]":
            vocabulary.tokens[id] = spec.prefix + token
    vocabulary.fill(spec)
    flags = StepFlag.CLEAN | StepFlag.PAD_CHINESE | (StepFlag.LOWERCASE if lowercase else 0)
    if vocabulary.head.boolean(GGML + "normalizer.strip_accents", lowercase):
        flags |= StepFlag.STRIP_ACCENTS
    spec.normalizers = [Step(Normalize.BERT, flags)]
    spec.splitters = [Step(Split.BERT)]
    spec.decoders = [Step(Decode.WORDPIECE, StepFlag.CLEAN, text=spec.prefix)]
    _flag_unknown(spec, vocabulary)
    return spec


def _merges(head: Head, tokens: list[bytes]) -> array[int]:
    return arrays.read_merges(*head.strings(GGML + "merges", _MAX_MERGES), tokens)


def _sentencepiece(spec: Spec, vocabulary: Vocabulary, has_prefix: bool) -> Spec:
    vocabulary.fill(spec, TokenFlag.HIDDEN)
    spec.scores = vocabulary.scores()
    spec.normalizers = [Step(Normalize.SENTENCEPIECE, StepFlag.LEFT if has_prefix else 0, text=SPACE)]
    spec.decoders = _space_decoders(has_prefix)
    _cover_all_text(spec, vocabulary)
    return spec


def _tokens_stay_within_words(tokens: list[bytes]) -> bool:
    joined = b"\xff" + b"\xff".join(tokens)  # no text has that byte
    return SPACE in tokens and joined.count(SPACE) == joined.count(b"\xff" + SPACE)


def _space_decoders(has_prefix: bool) -> list[Step]:
    steps = [Step(Decode.REPLACE, pattern=SPACE, text=b" "), Step(Decode.BYTE_FALLBACK), Step(Decode.FUSE)]
    return [*steps, Step(Decode.STRIP, pattern=b" ")] if has_prefix else steps


def _cover_all_text(spec: Spec, vocabulary: Vocabulary) -> None:
    """A character that has no token becomes byte tokens, or else the unknown token."""
    spec.flags |= SpecFlag.FUSE_UNKNOWN
    byte_count = list(vocabulary.types.values()).count(BYTE)
    if byte_count:
        spec.flags |= SpecFlag.BYTE_FALLBACK
    if byte_count < 256 or "unk" in vocabulary.roles:
        _flag_unknown(spec, vocabulary)


def _flag_unknown(spec: Spec, vocabulary: Vocabulary) -> None:
    if "unk" not in vocabulary.roles:
        raise DataError(f"{GGML}unknown_token_id is missing, so text that has no token would be lost")
    add_flags(spec, vocabulary.roles["unk"], TokenFlag.UNKNOWN)
