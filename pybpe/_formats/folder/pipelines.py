"""The pipelines that transformers' classes build around a bare vocabulary."""

from __future__ import annotations

from pybpe._formats.document import Node
from pybpe._formats.vocabulary import decode_clip_words_apart
from pybpe.errors import DataError
from pybpe.spec import (
    FIRST_TEXT,
    SECOND_TEXT,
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
from pybpe.spec._patterns import KEEP_MATCHES, preset
from pybpe.spec._renumbering import rearrange
from pybpe.spec._settings import config_of
from pybpe.spec._special_tokens import add_specials, ids_by_name
from pybpe.spec._templates import set_bert_template, set_bos_and_eos, set_roberta_template, wrap_texts
from pybpe.spec._tokens import find_id

_METASPACE = (Split.METASPACE, StepFlag.LEFT | StepFlag.MERGED_WITH_NEXT, b"", SPACE)
_CLIP_PATTERN = (
    rb"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
)


def _replace(regex: bytes, text: bytes) -> Step:
    return Step(Normalize.REPLACE, StepFlag.REGEX_TOKENIZERS, regex, text)


# ---- Byte-level BPE


def qwen2(spec: Spec, config: Node) -> None:
    spec.normalizers = [Step(Normalize.NFC)]


def clip(spec: Spec, config: Node) -> None:
    spec.suffix = b"</w>"
    spec.normalizers = [Step(Normalize.NFC), _replace(rb"\s+", b" "), Step(Normalize.LOWERCASE)]
    words = Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS | KEEP_MATCHES, _CLIP_PATTERN)
    spec.splitters = [words, *preset("gpt2")]
    decode_clip_words_apart(spec)


# ---- SentencePiece


def _from_sentencepiece(spec: Spec, model: int) -> list[Step]:
    """Keeps a .model's pieces, in the pipeline that most classes give them. Returns its character map."""
    if spec.model != model or [step.kind for step in spec.normalizers] != [Normalize.SENTENCEPIECE]:
        raise DataError("this SentencePiece model is not of the kind that the config's class takes")
    character_map = spec.normalizers[0].pattern
    spec.flags &= ~(SpecFlag.RUNNING_SCORE | SpecFlag.BYTE_FALLBACK)
    show_control_tokens(spec)
    for id in spec.flagged(TokenFlag.BYTE):
        del spec.token_flags[id]
    spec.normalizers = [Step(Normalize.PRECOMPILED, pattern=character_map)] if character_map else []
    spec.splitters = [Step(Split.WHITESPACE), Step(*_METASPACE)]
    spec.decoders = [Step(Decode.METASPACE, StepFlag.LEFT, text=SPACE)]
    return spec.normalizers


def show_control_tokens(spec: Spec) -> None:
    """Turns SentencePiece's control and user-defined pieces into tokens as tokenizers has them."""
    for id in spec.flagged(TokenFlag.SILENT | TokenFlag.USER_DEFINED):
        spec.token_flags[id] &= ~(TokenFlag.SILENT | TokenFlag.USER_DEFINED)
    for token in spec.added:
        if token.flags & AddedFlag.VERBATIM:
            token.flags = 0


def _add_next(spec: Spec, texts: list[str]) -> None:
    add_specials(spec, ids_by_name(spec, texts))


def _use_fairseq_ids(spec: Spec) -> None:
    """fairseq starts with four tokens of its own, so every piece's id is one higher than SentencePiece's."""
    if spec.tokens[:3] != [b"<unk>", b"<s>", b"</s>"] or b"<pad>" in spec.tokens:
        raise DataError("this SentencePiece model does not start with <unk>, <s> and </s>, as fairseq's do")
    pad = len(spec.tokens)
    _add_next(spec, ["<pad>"])
    rearrange(spec, [1, pad, 2, 0, *range(3, pad)])


def t5(spec: Spec, config: Node) -> None:
    _from_sentencepiece(spec, Model.UNIGRAM)
    _add_next(spec, sentinel_tokens(config)[::-1])


def sentinel_tokens(config: Node) -> list[str]:
    return [f"<extra_id_{number}>" for number in range(config.number("extra_ids", 1 << 16, 100))]


def xlm_roberta(spec: Spec, config: Node) -> None:
    _from_sentencepiece(spec, Model.UNIGRAM)
    _use_fairseq_ids(spec)
    _add_next(spec, ["<mask>"])


def nllb(spec: Spec, config: Node) -> None:
    if _from_sentencepiece(spec, Model.BPE):
        spec.normalizers.append(_replace(b" {2,}", b" "))
    spec.splitters = [Step(*_METASPACE)]
    _use_fairseq_ids(spec)
    if not config.has("added_tokens_decoder"):  # the languages come before <mask>
        _add_next(spec, [token["content"] for token in config.fields["additional_special_tokens"]])


def albert(spec: Spec, config: Node) -> None:
    quotes = [Step(Normalize.REPLACE, pattern=pattern, text=b'"') for pattern in (b"``", b"''")]
    folding = [Step(Normalize.NFKD), Step(Normalize.STRIP_ACCENTS), Step(Normalize.LOWERCASE)]
    spec.normalizers = quotes + folding + _from_sentencepiece(spec, Model.UNIGRAM)


def deberta(spec: Spec, config: Node) -> None:
    strip = Step(Normalize.STRIP, StepFlag.RIGHT)
    if _from_sentencepiece(spec, Model.UNIGRAM):
        spec.normalizers += [strip, _replace(b" {2,}", b" ")]
    else:
        spec.normalizers = [_replace(rb"\s{2,}|[\n\r\t]", b" "), Step(Normalize.NFC), strip]
    spec.splitters = [Step(*_METASPACE)]


# ---- Post-processors


def named_id(spec: Spec, key: str) -> int:
    """The id of the token that the config names under a key such as "cls_token"."""
    text = config_of(spec).get(key)
    if text is None or (id := find_id(spec, text)) is None:
        raise DataError(f"{key} is missing, and the config's class needs it")
    return id


def bos_and_eos(spec: Spec, config: Node) -> None:
    """A SentencePiece model of Llama's kin was trained with its start token."""
    bos = config.get("add_bos_token", bool, not spec.flags & SpecFlag.BYTE_LEVEL)
    eos = config.get("add_eos_token", bool, False)
    named = config_of(spec)
    set_bos_and_eos(spec, bos and bool(named.get("bos_token")), eos and bool(named.get("eos_token")))


def bert_ends(spec: Spec, config: Node) -> None:
    set_bert_template(spec, named_id(spec, "cls_token"), named_id(spec, "sep_token"))


def fairseq_ends(spec: Spec, config: Node) -> None:
    set_roberta_template(spec, named_id(spec, "bos_token"), named_id(spec, "eos_token"))


def roberta_ends(spec: Spec, config: Node) -> None:
    set_roberta_template(spec, named_id(spec, "cls_token"), named_id(spec, "sep_token"))
    spec.flags |= SpecFlag.TRIM_OFFSETS


def t5_ends(spec: Spec, config: Node) -> None:
    wrap_texts(spec, [], [named_id(spec, "eos_token")])
    spec.pair_template = [(id, 0) for id, _ in spec.pair_template]


# The keys of the tokens that each of these puts around a text.
_END_KEYS: dict[object, set[str]] = {
    bert_ends: {"cls_token", "sep_token"},
    roberta_ends: {"cls_token", "sep_token"},
    fairseq_ends: {"bos_token", "eos_token"},
    t5_ends: {"eos_token"},
}


def has_other_ends(spec: Spec, post_processor: object, stated: set[str]) -> bool:
    """Whether the config states a token that its class puts around each text, and the spec does not."""
    around = {id for id, _ in spec.single_template}
    named = config_of(spec)
    keys = _END_KEYS.get(post_processor, set())
    return all(map(named.get, keys)) and any(named_id(spec, key) not in around for key in keys & stated)


def wrap_pairs(spec: Spec, before: list[int], after: list[int], second_type: int = 0) -> None:
    """Puts tokens around a text, and around a pair as a whole."""
    spec.single_template = [(id, 0) for id in (*before, FIRST_TEXT, *after)]
    first = spec.single_template[: len(before) + 1]
    spec.pair_template = first + [(id, second_type) for id in (SECOND_TEXT, *after)]
