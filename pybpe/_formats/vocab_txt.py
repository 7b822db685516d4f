"""BERT's vocab.txt: a WordPiece token a line."""

from __future__ import annotations

from pybpe._support.files import decode_lines
from pybpe.errors import ArgumentError, DataError
from pybpe.spec import Decode, Model, Normalize, Spec, Split, Step, StepFlag, TokenFlag
from pybpe.spec._roles import assign_evident, holder
from pybpe.spec._special_tokens import add_specials
from pybpe.spec._templates import set_bert_template
from pybpe.spec._tokens import add_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._formats.options import Options

_SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def _normalizers(lowercase: bool) -> list[Step]:
    casing = StepFlag.LOWERCASE | StepFlag.STRIP_ACCENTS if lowercase else 0
    return [Step(Normalize.BERT, StepFlag.CLEAN | StepFlag.PAD_CHINESE | casing)]


def read(data: bytes, options: Options) -> Spec:
    texts = list(map(str.rstrip, decode_lines(data)))
    ids = dict(zip(texts, range(len(texts)), strict=True))
    if "[UNK]" not in ids:
        raise DataError("this is not a WordPiece vocabulary: it has no line [UNK]")
    if (lowercase := options.take("lowercase")) is None:
        raise ArgumentError(
            "a vocab.txt does not say whether text is lowercased; pass lowercase=True (--lowercase) for an "
            "uncased model and lowercase=False (--no-lowercase) for a cased one, or load the model's folder"
        )
    spec = Spec(Model.WORDPIECE)
    spec.tokens, spec.prefix = list(map(str.encode, texts)), b"##"
    if len(ids) < len(texts):  # the last of equal lines is the one that counts
        spec.token_flags = {id: TokenFlag.HIDDEN for id, text in enumerate(texts) if ids[text] != id}
    add_flags(spec, ids["[UNK]"], TokenFlag.UNKNOWN)
    add_specials(spec, {text: ids[text] for text in _SPECIALS if text in ids})
    assign_evident(spec)
    spec.normalizers = _normalizers(lowercase)
    spec.splitters = [Step(Split.BERT)]
    spec.decoders = [Step(Decode.WORDPIECE, StepFlag.CLEAN, text=spec.prefix)]
    if "[CLS]" in ids and "[SEP]" in ids:
        set_bert_template(spec, ids["[CLS]"], ids["[SEP]"])
    return spec


def write(spec: Spec) -> bytes:
    from pybpe._formats.export import Target

    target = Target("vocab.txt")
    target.refuse_if(spec.model != Model.WORDPIECE, "it is not WordPiece")
    target.refuse_if(spec.prefix != b"##" or spec.max_word_chars not in (0, 100), "its words are not BERT's")
    target.refuse_if(
        spec.normalizers not in (_normalizers(False), _normalizers(True)), "its normalizer is not BERT's"
    )
    target.refuse_if(spec.splitters != [Step(Split.BERT)], "its splitter is not BERT's")
    unknown = holder(spec, TokenFlag.UNKNOWN)
    target.refuse_if(unknown is None or spec.tokens[unknown] != b"[UNK]", "its unknown token is not [UNK]")
    target.require_no_added_tokens(spec)
    texts = list(map(target.text, spec.tokens))
    for id, text in enumerate(texts):
        target.refuse_if("\n" in text or text != text.rstrip(), f"token {id} does not fit on a line")
    return "\n".join([*texts, ""]).encode()
