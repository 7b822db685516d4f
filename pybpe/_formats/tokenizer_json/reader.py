"""Reads the tokenizer.json of Hugging Face tokenizers."""

from __future__ import annotations

from pybpe._formats.document import Node
from pybpe._formats.parsing import TokenTable
from pybpe._formats.tokenizer_json import additions, steps, tables
from pybpe._formats.vocabulary import added_spelling, flag_byte_tokens, set_vocabulary
from pybpe.errors import DataError, LimitError, UnsupportedError
from pybpe.spec import (
    FIRST_TEXT,
    SECOND_TEXT,
    AddedFlag,
    AddedToken,
    Decode,
    Model,
    Spec,
    SpecFlag,
    Split,
    Step,
    TokenFlag,
)
from pybpe.spec._roles import assign_evident
from pybpe.spec._templates import set_bert_template, set_roberta_template
from pybpe.spec._tokens import add_flags, place

_MAX_TEMPLATE_ITEMS = 256

ADDED_FLAGS = {
    "single_word": AddedFlag.SINGLE_WORD,
    "lstrip": AddedFlag.LSTRIP,
    "rstrip": AddedFlag.RSTRIP,
    "normalized": AddedFlag.NORMALIZED,
    "special": AddedFlag.SPECIAL,
}
BPE_FLAGS = {
    "fuse_unk": SpecFlag.FUSE_UNKNOWN,
    "byte_fallback": SpecFlag.BYTE_FALLBACK,
    "ignore_merges": SpecFlag.IGNORE_MERGES,
}
MODELS = {
    "BPE": Model.BPE,
    "WordPiece": Model.WORDPIECE,
    "Unigram": Model.UNIGRAM,
    "WordLevel": Model.WORD_LEVEL,
}


def read(document: Node) -> Spec:
    if (version := document.get("version", str, "1.0")) != "1.0":
        raise UnsupportedError(f"version {version!r} of tokenizer.json is not supported")
    model = document.child("model")
    spec = Spec(_model_kind(model))
    spec.normalizers = steps.read_normalizers(document)
    spec.splitters = steps.read_splitters(document)
    own_decoders = additions.Found(document)
    spec.decoders = steps.read_decoders(document)
    added = document.children("added_tokens", [])
    ids = _read_unigram(spec, model) if spec.model == Model.UNIGRAM else _read_vocabulary(spec, model)
    _read_added(spec, added, ids)
    for processor in steps.components(document, "post_processor", "processors"):
        _read_processor(spec, processor)
    own_decoders.apply(spec)
    _read_sides(spec, document)
    pad = document.child("padding").get("pad_id", int) if document.has("padding") else -1
    if 0 <= pad < len(spec.tokens):
        add_flags(spec, pad, TokenFlag.PAD)
    assign_evident(spec)
    return spec


def _read_sides(spec: Spec, document: Node) -> None:
    for block in ("padding", "truncation"):
        if document.has(block) and document.child(block).get("direction", str, "Right") == "Left":
            spec.metadata.setdefault("config", {})[f"{block}_side"] = "left"


def _model_kind(model: Node) -> int:
    if model.has("type"):
        if (name := model.get("type", str)) not in MODELS:
            raise UnsupportedError(f"the model {name} is not supported")
        return MODELS[name]
    # Older files leave the type to be told from the fields.
    if model.has("merges"):
        return Model.BPE
    if model.has("max_input_chars_per_word"):
        return Model.WORDPIECE
    return Model.UNIGRAM if tables.has_scores(model) else Model.WORD_LEVEL


def _read_vocabulary(spec: Spec, model: Node) -> TokenTable:
    ids = tables.token_table(model, with_scores=False)
    if spec.model == Model.BPE:
        spec.flags = steps.read_flags(model, BPE_FLAGS)
        spec.prefix = model.text("continuing_subword_prefix", "")
        spec.suffix = model.text("end_of_word_suffix", "")
        _drop_alphabet(spec)
    elif spec.model == Model.WORDPIECE:
        spec.prefix = model.text("continuing_subword_prefix")
        spec.max_word_chars = min(model.number("max_input_chars_per_word", 1 << 64), 1 << 31)
        if not spec.max_word_chars:
            raise UnsupportedError("a max_input_chars_per_word of 0 is not supported")
    set_vocabulary(spec, ids)
    if spec.model == Model.BPE:
        spec.merges = ids.merge_ids(tables.merge_table(model))
    if spec.flags & SpecFlag.BYTE_FALLBACK:
        flag_byte_tokens(spec, ids)
    if model.has("unk_token") or spec.model != Model.BPE:
        unknown = model.get("unk_token", str)
        if (id := ids.get(unknown)) is not None:
            add_flags(spec, id, TokenFlag.UNKNOWN)
        elif not spec.flags & (SpecFlag.BYTE_LEVEL | SpecFlag.BYTE_FALLBACK):
            raise DataError(f"the unknown token {unknown!r} is not in model.vocab")
    return ids


def _drop_alphabet(spec: Spec) -> None:
    """Works on raw bytes where the pipeline writes them in GPT-2's alphabet and reads them back."""
    if (
        spec.splitters[-1:] == [Step(Split.BYTE_ALPHABET)]
        and spec.decoders[:1] == [Step(Decode.BYTE_ALPHABET)]
        and not spec.flags & SpecFlag.BYTE_FALLBACK
        and all(0x20 < byte < 0x7F for byte in spec.prefix + spec.suffix)
    ):
        spec.flags |= SpecFlag.BYTE_LEVEL
        del spec.splitters[-1], spec.decoders[0]
        if spec.decoders:
            spec.decoders.insert(0, Step(Decode.FUSE))


def _read_unigram(spec: Spec, model: Node) -> TokenTable:
    ids = tables.token_table(model, with_scores=True)
    set_vocabulary(spec, ids)
    spec.scores.extend(ids.scores or ())
    spec.flags = SpecFlag.FUSE_UNKNOWN
    if model.get("byte_fallback", bool, False):
        spec.flags |= SpecFlag.BYTE_FALLBACK
        flag_byte_tokens(spec, ids)
    if model.has("unk_id"):
        add_flags(spec, model.number("unk_id", len(spec.tokens)), TokenFlag.UNKNOWN)
    return ids


def _read_added(spec: Spec, entries: list[Node], ids: TokenTable) -> None:
    """tokenizers ignores the ids that the entries state, and numbers new tokens in their order."""
    added: dict[str, AddedToken] = {}
    next_id = len(ids)
    for entry in entries:
        if not (text := entry.get("content", str)):
            continue
        flags = steps.read_flags(entry, ADDED_FLAGS)
        if text in added:
            added[text].flags = flags | (added[text].flags & AddedFlag.SPECIAL)
        elif (id := ids.get(text)) is not None:
            added[text] = AddedToken(text, id, flags)
        else:
            added[text] = AddedToken(text, next_id, flags)
            place(spec, next_id, added_spelling(spec, text))
            next_id += 1
    spec.added = list(added.values())


def _read_processor(spec: Spec, processor: Node) -> None:
    name = processor.get("type", str)
    if name not in ("ByteLevel", "RobertaProcessing", "BertProcessing", "TemplateProcessing"):
        raise steps.unsupported(processor)
    if name in ("ByteLevel", "RobertaProcessing") and processor.get("trim_offsets", bool):
        spec.flags |= SpecFlag.TRIM_OFFSETS
        if processor.get("add_prefix_space", bool):
            spec.flags |= SpecFlag.KEEP_FIRST_SPACE
    if name == "ByteLevel":
        return
    if spec.single_template:
        raise UnsupportedError(f"{processor.place}: a second template is not supported")
    if name == "TemplateProcessing":
        spec.single_template = _read_template(spec, processor, "single")
        spec.pair_template = _read_template(spec, processor, "pair")
    else:
        first, last = (
            _checked_ids(spec, processor, processor.get(role, list)[1:2] or [None])[0]
            for role in ("cls", "sep")
        )
        (set_bert_template if name == "BertProcessing" else set_roberta_template)(spec, first, last)


def _read_template(spec: Spec, processor: Node, name: str) -> list[tuple[int, int]]:
    template: list[tuple[int, int]] = []
    for entry in processor.children(name):
        if entry.has("Sequence"):
            item = entry.child("Sequence")
            ids = [item.choice("id", {"A": FIRST_TEXT, "B": SECOND_TEXT})]
        else:
            item = entry.child("SpecialToken")
            special = processor.child("special_tokens").child(item.get("id", str))
            ids = _checked_ids(spec, special, special.get("ids", list))
        template += [(id, item.number("type_id", 256)) for id in ids]
        if len(template) > _MAX_TEMPLATE_ITEMS:
            raise LimitError(f"{processor.where(name)} has more than {_MAX_TEMPLATE_ITEMS} tokens")
    return template


def _checked_ids(spec: Spec, owner: Node, ids: list[object]) -> list[int]:
    known = [id for id in ids if type(id) is int and 0 <= id < len(spec.tokens)]
    if len(known) < len(ids):
        raise DataError(f"{owner.place} names an id that is not in the vocabulary")
    return known
