"""Reads the tokenizer in the head of a GGUF file."""

from __future__ import annotations

from pybpe._formats.gguf import models, pre_tokenizers, settings
from pybpe._formats.gguf.head import Head
from pybpe._formats.gguf.vocabulary import GGML, Vocabulary
from pybpe._formats.options import chosen_split
from pybpe.errors import ArgumentError, DataError, UnsupportedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._formats.options import Options
    from pybpe.spec import Spec

# model: the ids that llama.cpp assumes where a file names none
_DEFAULT_ROLES: dict[str, dict[str, int]] = {
    "gpt2": {},
    "llama": {"unk": 0, "bos": 1, "eos": 2},
    "bert": {"pad": 0, "unk": 100, "cls": 101, "sep": 102, "mask": 103},
    "t5": {"pad": 0, "eos": 1, "unk": 2},
    "gemma4": {},
    "whitespace": {},
}


def read_file(path: str, options: Options) -> Spec:
    with open(path, "rb", buffering=0) as file:
        return read(Head(file.read), options)


def read(head: Head, options: Options) -> Spec:
    model = _model(head)
    vocabulary = Vocabulary(head, _DEFAULT_ROLES[model])
    adds_bos = model == "llama"
    if model == "llama":
        spec = models.sentencepiece_bpe(vocabulary)
    elif model == "t5":
        spec = models.unigram(vocabulary)
    elif model == "bert":
        spec = models.wordpiece(vocabulary, _lowercase(head, options, default=True))
    else:
        spec, pre = _bpe(
            vocabulary, "gemma4" if model == "gemma4" else head.text(GGML + "pre") or "", options
        )
        adds_bos = pre in pre_tokenizers.ADDING_BOS
    settings.read(spec, vocabulary, adds_bos, adds_eos=model == "t5")
    return spec


def _model(head: Head) -> str:
    model = head.text(GGML + "model")
    if model is None and head.integer("split.no"):
        raise DataError("this is a later part of a split model; the tokenizer is in the part numbered 00001")
    if model in (None, "none", "no_vocab"):
        raise DataError("this GGUF file holds no tokenizer; load the file of the language model itself")
    if model not in _DEFAULT_ROLES:
        known = ", ".join(_DEFAULT_ROLES)
        raise UnsupportedError(f"the GGUF tokenizer model {model[:80]!r} is not supported, only {known}")
    return model


def _lowercase(head: Head, options: Options, default: bool) -> bool:
    chosen: bool | None = options.take("lowercase")
    return head.boolean(GGML + "normalizer.lowercase", default) if chosen is None else chosen


def _bpe(vocabulary: Vocabulary, pre: str, options: Options) -> tuple[Spec, str]:
    """The spec of a model with merges, and the name of its pre-tokenizer, which split= may supply."""
    if pre in pre_tokenizers.MARKING_SPACES:
        return models.bpe_marking_spaces(vocabulary), pre
    if pre in pre_tokenizers.DROPPING_SPACES:
        return models.bpe_dropping_spaces(
            vocabulary, _lowercase(vocabulary.head, options, default=False)
        ), pre
    split = options.take("split")
    if split is not None and split not in pre_tokenizers.BYTE_LEVEL:
        return models.byte_level_bpe(vocabulary, pre, chosen_split(split, None)), pre
    pre = split or pre
    remedy = "pass split= (--split) with the model's pattern, or with a name such as 'gpt-2' or 'llama-bpe'"
    if not pre:  # llama.cpp warns and goes on with a pattern that is no model's own
        raise ArgumentError(f"this file does not name its pre-tokenizer ({GGML}pre is missing); {remedy}")
    if pre not in pre_tokenizers.BYTE_LEVEL:
        raise UnsupportedError(f"the pre-tokenizer {pre[:80]!r} is not supported; {remedy}")
    return models.byte_level_bpe(vocabulary, pre, pre_tokenizers.splitters(pre)), pre
