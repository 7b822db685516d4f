"""Encodes fragments of text as they stand: not as the start of a text, nor as whole words."""

from __future__ import annotations

import copy
import re
from array import array

from pybpe._base import BaseTokenizer
from pybpe.spec import Model, Normalize, Spec, SpecFlag, Split, Step, StepFlag
from pybpe.spec._tokens import place

# A letter that no normalizer changes and no vocabulary has. It stands for the rest of a word.
_REST_OF_WORD = "\N{CYRILLIC LETTER MULTIOCULAR O}".encode()
_STRAY_BYTE = re.compile("([\udc80-\udcff])")


def encode_fragments(spec: Spec, fragments: list[bytes]) -> list[list[int]]:
    """The ids of each fragment. A space in it starts or ends a word, and its own ends do not."""
    before = _REST_OF_WORD if spec.prefix else b""
    after = _REST_OF_WORD if spec.suffix or spec.flags & SpecFlag.END_OF_WORD_SYMBOL else b""
    tokenizer = BaseTokenizer(_for_fragments(spec, bool(before or after)))

    def encode(parts: list[bytes]) -> list[list[int]]:
        rows = tokenizer.encode_batch([before + part + after for part in parts]).tolist()
        return (
            [_between_marks(row, len(spec.tokens), bool(after)) for row in rows] if before or after else rows
        )

    if spec.flags & SpecFlag.BYTE_LEVEL:
        return encode(fragments)
    # A normalizer may replace a byte that is part of a character, so such bytes go around it.
    unknown = [] if tokenizer.unk_id is None else [tokenizer.unk_id]
    cut = [_STRAY_BYTE.split(fragment.decode(errors="surrogateescape")) for fragment in fragments]
    encoded = iter(encode([text.encode() for parts in cut for text in parts[::2]]))
    result = []
    for parts in cut:
        ids = next(encoded)
        for stray in parts[1::2]:
            fallback = tokenizer.token_to_id(f"<0x{ord(stray) & 0xFF:02X}>")
            ids += (unknown if fallback is None else [fallback]) + next(encoded)
        result.append(ids)
    return result


def _between_marks(ids: list[int], first_mark: int, ends_in_mark: bool) -> list[int]:
    marks = [index for index, id in enumerate(ids) if id >= first_mark]
    end = marks[-1] if marks and ends_in_mark else len(ids)  # an end-of-word symbol may follow it
    return [id for id in ids[:end] if id < first_mark]


def _for_fragments(original: Spec, with_marks: bool) -> Spec:
    """The spec without the steps that add or drop spaces at the ends of a text."""
    spec = copy.copy(original)
    dropped = {Normalize.PREPEND, Normalize.STRIP, Split.PREFIX_SPACE}
    if any(step.kind == Split.METASPACE for step in spec.splitters):
        dropped.add(Split.WHITESPACE)
    spec.normalizers = [_inside_text(step) for step in spec.normalizers if step.kind not in dropped]
    spec.splitters = [_inside_text(step) for step in spec.splitters if step.kind not in dropped]
    spec.single_template = spec.pair_template = []
    if with_marks:
        spec.tokens, spec.token_flags, spec.scores = (
            spec.tokens[:],
            dict(spec.token_flags),
            array("d", spec.scores),
        )
        endings = {b"", spec.suffix} if spec.model == Model.BPE else {b""}
        marks = {start + _REST_OF_WORD + end for start in (b"", spec.prefix) for end in endings}
        for mark in sorted(marks.difference(spec.tokens)):
            place(spec, len(spec.tokens), mark)
            spec.token_flags.pop(len(spec.tokens) - 1, None)  # the model is to find it
    return spec


def _inside_text(step: Step) -> Step:
    if step.kind not in (Normalize.SENTENCEPIECE, Split.METASPACE):
        return step
    flags = step.flags & ~(StepFlag.LEFT | StepFlag.RIGHT | StepFlag.FIRST_ONLY | StepFlag.SQUEEZE)
    return Step(step.kind, flags, step.pattern, step.text)
