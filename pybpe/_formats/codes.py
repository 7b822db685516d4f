"""The BPE codes of subword-nmt and fastBPE: a merge a line, over words that end in </w>.

Codes hold no ids, so these are made up: 256 bytes for characters that the file lacks, then its symbols.
"""

from __future__ import annotations

from array import array

from pybpe._formats.export import Target, listed_merges
from pybpe._support.files import decode_lines
from pybpe.errors import DataError, UnsupportedError
from pybpe.spec import Decode, Model, Spec, SpecFlag, Split, Step, StepFlag, TokenFlag
from pybpe.spec._token_text import END_OF_WORD
from pybpe.spec._tokens import BYTE_TOKENS

_SUFFIX = "</w>"
# Both tools split at the space character alone, and work a line at a time.
SPLIT_AT_SPACES = Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS | StepFlag.REMOVED, rb"[ \r\n]+")


def read(data: bytes) -> Spec:
    lines = [line.strip(" \r") for line in decode_lines(data)]
    version = lines[0].split(":")[1].strip() if lines[0].startswith("#version:") else None
    if version not in (None, "0.1", "0.2"):
        raise UnsupportedError(f"version {version!r} of BPE codes is not supported")
    rows = {
        number: line.split(" ")
        for number, line in enumerate(lines, 1)
        if line and not (version and number == 1)
    }
    has_counts = any(len(row) == 3 for row in rows.values())  # as fastBPE writes them
    for number, row in rows.items():
        if len(row) != 2 + has_counts or not all(row) or (has_counts and not row[2].isdigit()):
            raise DataError(f"line {number} is not a merge: two symbols{' and a count' * has_counts}")
    pairs = list(dict.fromkeys((row[0], row[1]) for row in rows.values()))
    if version is None and not any(right.endswith(_SUFFIX) for _, right in pairs):
        raise DataError(f"these are not BPE codes: there is no #version line, and no word ends in {_SUFFIX}")
    if any(left.startswith("Ġ") for left, _ in pairs) and not any(_SUFFIX in right for _, right in pairs):
        raise DataError(
            "this is the merges.txt of a byte-level vocabulary; load its vocab.json, with merges="
        )
    return _spec(pairs, end_is_symbol=version == "0.1" or not (version or has_counts))


def _spec(pairs: list[tuple[str, str]], end_is_symbol: bool) -> Spec:
    spec = Spec(Model.BPE, SpecFlag.BYTE_FALLBACK | (SpecFlag.END_OF_WORD_SYMBOL if end_is_symbol else 0))
    spec.suffix = _SUFFIX.encode()
    characters = sorted({char for pair in pairs for symbol in pair for char in symbol.removesuffix(_SUFFIX)})
    endings = [_SUFFIX] if end_is_symbol else [char + _SUFFIX for char in characters]
    symbols = [symbol for left, right in pairs for symbol in (left, right, left + right)]
    ids = {
        symbol: id
        for id, symbol in enumerate(dict.fromkeys(characters + endings + symbols), len(BYTE_TOKENS))
    }
    spec.tokens = [text.encode() for text in (*BYTE_TOKENS, *ids)]
    spec.token_flags = dict.fromkeys(range(len(BYTE_TOKENS)), TokenFlag.BYTE | TokenFlag.HIDDEN)
    if end_is_symbol:
        spec.tokens = [
            token.removesuffix(spec.suffix) + END_OF_WORD if token.endswith(spec.suffix) else token
            for token in spec.tokens
        ]
    spec.merges = array("I", [ids[symbol] for pair in pairs for symbol in pair])
    spec.splitters = [SPLIT_AT_SPACES]
    spec.decoders = [Step(Decode.BYTE_FALLBACK)]
    if not end_is_symbol:
        ends = Step(Decode.REPLACE, pattern=spec.suffix, text=b" ")  # once fused, since bytes may spell one
        spec.decoders += [Step(Decode.FUSE), ends, Step(Decode.STRIP, text=b" ")]
    return spec


def write(spec: Spec) -> bytes:
    target = Target("BPE codes")
    end_is_symbol = spec.flags & SpecFlag.END_OF_WORD_SYMBOL
    target.refuse_if(spec.model != Model.BPE or spec.flags & SpecFlag.BYTE_LEVEL, "it is not character BPE")
    target.refuse_if(spec.prefix or not spec.suffix, "it does not mark the ends of words, and only those")
    target.refuse_if(spec.normalizers, "it has a normalizer")
    target.refuse_if(
        spec.splitters not in ([SPLIT_AT_SPACES], [Step(Split.WHITESPACE)]),
        "it does not split at spaces alone",
    )
    target.refuse_if(spec.flags & SpecFlag.IGNORE_MERGES, "it looks whole words up")
    target.require_no_added_tokens(spec)
    ending = END_OF_WORD if end_is_symbol else spec.suffix
    lines = ["#version: 0.1" if end_is_symbol else "#version: 0.2"]
    for left, right in listed_merges(spec, target):
        pair = spec.tokens[left] + b" " + spec.tokens[right]
        lines.append(target.text(pair.removesuffix(ending)) + _SUFFIX * pair.endswith(ending))
    return "\n".join([*lines, ""]).encode()
