"""Reads SentencePiece's .model, a protocol buffer. Its runtime takes longer to import than a load may."""

from __future__ import annotations

from pybpe._formats.parsing import sentence_pieces, wire_fields
from pybpe.errors import DataError, UnsupportedError
from pybpe.spec import (
    SPACE,
    UNKNOWN_SURFACE,
    AddedFlag,
    AddedToken,
    Decode,
    Model,
    Normalize,
    Spec,
    SpecFlag,
    Step,
    StepFlag,
    TokenFlag,
)
from pybpe.spec._roles import assign

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T", int, bytes)

MAX_PIECE_BYTES = 7999


class Field:
    """Field numbers, by message."""

    PIECE, TRAINER, NORMALIZER, DENORMALIZER = 1, 2, 3, 5
    # The format leaves the numbers from 200 on to others. These list ids, in decimal.
    SHOWN_CONTROLS, BEFORE_DUMMY = 7001, 7002
    TEXT, SCORE, TYPE = 1, 2, 3
    MODEL_TYPE, VOCAB_SIZE, SPACE_AS_SUFFIX, BYTE_FALLBACK, UNKNOWN_SURFACE = 3, 4, 24, 35, 44
    NAME, CHARACTER_MAP, DUMMY_SPACE, SQUEEZE, ESCAPE_SPACES = range(1, 6)


class Piece:
    NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)


class ModelType:
    UNIGRAM, BPE, WORD, CHAR = range(1, 5)


# role: (the trainer's field that spells it, the default spelling)
ROLE_FIELDS = {TokenFlag.BOS: (46, b"<s>"), TokenFlag.EOS: (47, b"</s>"), TokenFlag.PAD: (48, b"<pad>")}

_MODELS = {
    ModelType.UNIGRAM: (Model.UNIGRAM, SpecFlag.RUNNING_SCORE),
    ModelType.BPE: (Model.BPE, SpecFlag.RANKED),
    ModelType.CHAR: (Model.BPE, SpecFlag.CHARACTERS_ONLY),
}
_TOKEN_FLAGS = {
    Piece.UNKNOWN: TokenFlag.UNKNOWN | TokenFlag.HIDDEN,
    Piece.CONTROL: TokenFlag.SILENT | TokenFlag.HIDDEN,
    Piece.USER_DEFINED: TokenFlag.USER_DEFINED,
    Piece.UNUSED: TokenFlag.HIDDEN,
    Piece.BYTE: TokenFlag.BYTE | TokenFlag.HIDDEN,
}


class _Message:
    def __init__(self, data: bytes, skip: int = 0) -> None:
        self.fields = wire_fields(data, skip)

    def get(self, number: int, default: T) -> T:
        value = self.fields.get(number, default)
        if not isinstance(value, type(default)):
            raise DataError(f"the model is damaged: field {number} has the wrong type")
        return value


def read(data: bytes) -> Spec:
    tokens, scores, types = sentence_pieces(data)
    model = _Message(data, skip=Field.PIECE)
    # Every model ends with these two, and without them a cut file would pass for a smaller one.
    if Field.TRAINER not in model.fields or Field.NORMALIZER not in model.fields:
        raise DataError(f"the model is cut short: it has {len(tokens):,} pieces, but not its settings")
    trainer = _Message(model.get(Field.TRAINER, b""))
    if (kind := trainer.get(Field.MODEL_TYPE, ModelType.UNIGRAM)) not in _MODELS:
        name = "Word model" if kind == ModelType.WORD else f"model type {kind}"
        raise UnsupportedError(f"SentencePiece's {name} is not supported")

    spec = Spec(*_MODELS[kind])
    spec.flags |= SpecFlag.FUSE_UNKNOWN | (
        SpecFlag.BYTE_FALLBACK if trainer.get(Field.BYTE_FALLBACK, 0) else 0
    )
    spec.tokens, spec.scores = tokens, scores
    _read_types(spec, types)
    _read_own_fields(spec, model)
    if kind == ModelType.BPE:
        _refuse_unused_merges(spec, [id for id, type in types.items() if type == Piece.UNUSED])
    _read_spaces(spec, trainer, _Message(model.get(Field.NORMALIZER, b"")))
    _read_denormalizer(spec, _Message(model.get(Field.DENORMALIZER, b"")))
    controls = {tokens[id]: id for id, type in types.items() if type == Piece.CONTROL}
    for role, (number, default) in ROLE_FIELDS.items():
        assign(spec, role, controls.get(trainer.get(number, b"") or default))
    return spec


def _read_types(spec: Spec, types: dict[int, int]) -> None:
    for id, type in types.items():
        if type not in _TOKEN_FLAGS:
            raise DataError(f"piece {id} has the unknown type {type}")
        spec.token_flags[id] = _TOKEN_FLAGS[type]
        if type in (Piece.UNKNOWN, Piece.CONTROL):
            _add(spec, id, AddedFlag.SPECIAL)
        elif type == Piece.USER_DEFINED and spec.model == Model.BPE:
            spec.token_flags[id] |= TokenFlag.HIDDEN
            _add(spec, id, AddedFlag.NORMALIZED | AddedFlag.VERBATIM)
    if Piece.UNKNOWN not in types.values() and not spec.flags & SpecFlag.BYTE_FALLBACK:
        raise DataError("the model has no unknown piece")


def _read_own_fields(spec: Spec, model: _Message) -> None:
    """pybpe notes there how its own special tokens decode. To SentencePiece they are control pieces."""
    shown, before_dummy = (model.get(n, b"").split() for n in (Field.SHOWN_CONTROLS, Field.BEFORE_DUMMY))
    controls = {b"%d" % id: id for id in spec.flagged(TokenFlag.SILENT)} if shown else {}
    for id in controls.keys() & shown:
        spec.token_flags[controls[id]] ^= TokenFlag.SILENT
    for id in controls.keys() & before_dummy:
        spec.token_flags[controls[id]] |= TokenFlag.BEFORE_DUMMY


def _add(spec: Spec, id: int, flags: int) -> None:
    try:
        spec.added.append(AddedToken(spec.tokens[id].decode(), id, flags))
    except UnicodeDecodeError:
        raise DataError(f"piece {id} is not UTF-8") from None


def _refuse_unused_merges(spec: Spec, unused: list[int]) -> None:
    """SentencePiece merges up to an unused piece, then takes it apart again."""
    pieces = set(spec.tokens) if unused else ()
    for id in unused:
        piece = spec.tokens[id]
        if len(piece) > MAX_PIECE_BYTES:
            raise DataError(f"piece {id} has more than {MAX_PIECE_BYTES} bytes")
        if any(piece[:cut] in pieces and piece[cut:] in pieces for cut in range(1, len(piece))):
            raise UnsupportedError(f"piece {id} is unused but merges lead to it, which is not supported")


def _read_spaces(spec: Spec, trainer: _Message, normalizer: _Message) -> None:
    side = StepFlag.RIGHT if trainer.get(Field.SPACE_AS_SUFFIX, 0) else StepFlag.LEFT
    dummy = normalizer.get(Field.DUMMY_SPACE, 1)
    squeeze = StepFlag.SQUEEZE if normalizer.get(Field.SQUEEZE, 1) else 0
    space = SPACE if normalizer.get(Field.ESCAPE_SPACES, 1) else b" "
    character_map = normalizer.get(Field.CHARACTER_MAP, b"")
    surface = trainer.get(Field.UNKNOWN_SURFACE, UNKNOWN_SURFACE)
    spec.normalizers = [Step(Normalize.SENTENCEPIECE, squeeze | (side if dummy else 0), character_map, space)]
    spec.decoders = [Step(Decode.SENTENCEPIECE, squeeze | (StepFlag.LEFT if dummy else 0), text=surface)]


def _read_denormalizer(spec: Spec, denormalizer: _Message) -> None:
    """Only that of pybpe's own trained models is known."""
    if not (character_map := denormalizer.get(Field.CHARACTER_MAP, b"")):
        return
    from pybpe._formats.sentencepiece.escapes import escaping_map, unescaping_map
    from pybpe.spec._escaping import escaping_steps, unescaping_steps

    (spaces,) = spec.normalizers
    edits_spaces = any(
        denormalizer.get(n, 1) for n in (Field.DUMMY_SPACE, Field.SQUEEZE, Field.ESCAPE_SPACES)
    )
    if edits_spaces or (spaces.pattern, character_map) != (escaping_map(), unescaping_map()):
        raise UnsupportedError("SentencePiece's denormalizer is not supported")
    spaces.pattern = b""
    spec.normalizers[:0] = escaping_steps()
    spec.decoders += unescaping_steps()
