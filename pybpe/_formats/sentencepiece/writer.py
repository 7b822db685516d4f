"""Writes SentencePiece's .model."""

from __future__ import annotations

import struct
from array import array

from pybpe._formats.export import Target, sums_exactly
from pybpe._formats.sentencepiece.escapes import escaping_map, unescaping_map
from pybpe._formats.sentencepiece.reader import MAX_PIECE_BYTES, ROLE_FIELDS, Field, ModelType, Piece
from pybpe.spec import (
    SPACE,
    UNKNOWN_SURFACE,
    AddedFlag,
    Decode,
    Model,
    Normalize,
    Spec,
    SpecFlag,
    Step,
    StepFlag,
    TokenFlag,
)
from pybpe.spec._escaping import escaping_steps, unescaping_steps
from pybpe.spec._merges import merged_ids
from pybpe.spec._roles import holder

_TARGET = Target("a SentencePiece model")
_ESCAPE_SPACES = Step(Normalize.REPLACE, pattern=b" ", text=SPACE)


def write(spec: Spec) -> bytes:
    kind, normalizer, types = _model_type(spec), _normalizer(spec), _piece_types(spec)
    scores = _scores(spec) if kind == ModelType.BPE else spec.scores or [0.0] * len(spec.tokens)
    surface = next(
        (step.text for step in spec.decoders if step.kind == Decode.SENTENCEPIECE), UNKNOWN_SURFACE
    )
    trainer: dict[int, int | float | bytes] = {
        Field.MODEL_TYPE: kind,
        Field.VOCAB_SIZE: len(spec.tokens),
        Field.SPACE_AS_SUFFIX: bool(normalizer.flags & StepFlag.RIGHT),
        Field.BYTE_FALLBACK: bool(spec.flags & SpecFlag.BYTE_FALLBACK),
        Field.UNKNOWN_SURFACE: surface,
    }
    for role, (number, _) in ROLE_FIELDS.items():
        if (id := holder(spec, role)) is not None:
            trainer[number] = spec.tokens[id]
    spaces: dict[int, int | float | bytes] = {
        Field.NAME: b"user_defined" if normalizer.pattern else b"identity",
        Field.CHARACTER_MAP: normalizer.pattern,
        Field.DUMMY_SPACE: bool(normalizer.flags & (StepFlag.LEFT | StepFlag.RIGHT)),
        Field.SQUEEZE: bool(normalizer.flags & StepFlag.SQUEEZE),
        Field.ESCAPE_SPACES: normalizer.text == SPACE,
    }
    pieces = (
        _field(Field.PIECE, _message({Field.TEXT: token, Field.SCORE: score, Field.TYPE: type}))
        for token, score, type in zip(spec.tokens, scores, types, strict=True)
    )
    settings = _message({Field.TRAINER: _message(trainer), Field.NORMALIZER: _message(spaces)})
    # A file that is cut short must lack the settings, so they come after the denormalizer.
    return b"".join(pieces) + _denormalizer(spec) + settings + _own_fields(spec, types)


def _escapes(spec: Spec) -> bool:
    return spec.normalizers[:2] == escaping_steps() and spec.decoders[-2:] == unescaping_steps()


def _denormalizer(spec: Spec) -> bytes:
    if not _escapes(spec):
        return b""
    untouched = dict.fromkeys((Field.DUMMY_SPACE, Field.SQUEEZE, Field.ESCAPE_SPACES), False)
    fields = _message({Field.NAME: b"user_defined", Field.CHARACTER_MAP: unescaping_map(), **untouched})
    return _field(Field.DENORMALIZER, fields)


def _own_fields(spec: Spec, types: list[int]) -> bytes:
    silent = set(spec.flagged(TokenFlag.SILENT))
    lists = {
        Field.SHOWN_CONTROLS: [
            id for id, type in enumerate(types) if type == Piece.CONTROL and id not in silent
        ],
        Field.BEFORE_DUMMY: spec.flagged(TokenFlag.BEFORE_DUMMY),
    }
    return _message({number: b" ".join(b"%d" % id for id in ids) for number, ids in lists.items() if ids})


def _model_type(spec: Spec) -> int:
    _TARGET.refuse_if(spec.model not in (Model.BPE, Model.UNIGRAM), "it is neither BPE nor Unigram")
    _TARGET.refuse_if(spec.flags & SpecFlag.BYTE_LEVEL, "it is byte-level")
    _TARGET.refuse_if(spec.prefix or spec.suffix, "it has a word prefix or suffix")
    _TARGET.refuse_if(
        not spec.flags & (SpecFlag.FUSE_UNKNOWN | SpecFlag.BYTE_FALLBACK), "it does not fuse unknowns"
    )
    if spec.model == Model.UNIGRAM:
        if not (spec.flags & SpecFlag.RUNNING_SCORE or sums_exactly(spec.scores)):
            raise _TARGET.refusal("it adds scores in float64, so SentencePiece would break ties differently")
        return ModelType.UNIGRAM
    return ModelType.CHAR if spec.flags & SpecFlag.CHARACTERS_ONLY else ModelType.BPE


def _normalizer(spec: Spec) -> Step:
    _TARGET.refuse_if(spec.splitters, "it splits text before the model sees it")
    if not _escapes(spec):
        return _as_one_step(spec.normalizers)
    spaces = _as_one_step(spec.normalizers[2:])
    _TARGET.refuse_if(spaces.pattern, "its normalizer is not SentencePiece's")
    return Step(spaces.kind, spaces.flags, escaping_map(), spaces.text)


def _as_one_step(steps: list[Step]) -> Step:
    if steps == [Step(Normalize.PREPEND, text=SPACE), _ESCAPE_SPACES]:
        return Step(Normalize.SENTENCEPIECE, StepFlag.LEFT, text=SPACE)
    if steps == [_ESCAPE_SPACES]:
        return Step(Normalize.SENTENCEPIECE, text=SPACE)
    kinds = [step.kind for step in steps]
    _TARGET.refuse_if(kinds != [Normalize.SENTENCEPIECE], "its normalizer is not SentencePiece's")
    return steps[0]


def _piece_types(spec: Spec) -> list[int]:
    added = {token.id: token for token in spec.added}
    types = []
    for id, token in enumerate(spec.tokens):
        flags = spec.token_flags.get(id, 0)
        _TARGET.refuse_if(flags & TokenFlag.ABSENT, "its ids have a gap")
        if not 0 < len(token) <= MAX_PIECE_BYTES or "\0" in _TARGET.text(token):
            raise _TARGET.refusal(f"token {id} is empty or too long, or holds a NUL")
        if flags & (TokenFlag.UNKNOWN | TokenFlag.BYTE):
            types.append(Piece.UNKNOWN if flags & TokenFlag.UNKNOWN else Piece.BYTE)
        elif id in added and added[id].flags & AddedFlag.SPECIAL:
            types.append(Piece.CONTROL)
        elif flags & TokenFlag.USER_DEFINED:
            types.append(Piece.USER_DEFINED)
        elif id in added:
            raise _TARGET.refusal(
                f"it would space the text around the added token {added[id].text!r} differently"
            )
        else:
            types.append(Piece.UNUSED if flags & TokenFlag.HIDDEN else Piece.NORMAL)
    _TARGET.refuse_if(len(set(spec.tokens)) < len(spec.tokens), "two of its tokens have the same text")
    if spec.flags & SpecFlag.BYTE_FALLBACK:
        _TARGET.refuse_if(types.count(Piece.BYTE) != 256, "it lacks a token for some byte")
    else:
        _TARGET.refuse_if(Piece.UNKNOWN not in types, "it has no unknown token")
    return types


def _scores(spec: Spec) -> array[float]:
    """BPE's scores, which stand for the order of its merges."""
    _TARGET.require_merged_words(spec)
    if spec.flags & SpecFlag.RANKED and spec.scores:
        return spec.scores
    made = merged_ids(spec)
    rank = {id: rank for rank, id in enumerate(dict.fromkeys(made))}
    ranks = [rank[id] for id in made]
    _TARGET.refuse_if(ranks != sorted(ranks), "it makes one token by merges of different ranks")
    scores = array("d", (-rank.get(id, len(rank)) for id in range(len(spec.tokens))))
    _TARGET.require_same_by_rank(spec, scores)
    return scores


def _message(fields: dict[int, int | float | bytes]) -> bytes:
    return b"".join(_field(number, value) for number, value in fields.items())


def _field(number: int, value: int | float | bytes) -> bytes:
    if isinstance(value, bytes):
        return _varint(number << 3 | 2) + _varint(len(value)) + value
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    return _varint(number << 3) + _varint(value)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
