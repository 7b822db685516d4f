"""A spec's steps, as the normalizer, pre-tokenizer and decoder of a tokenizer.json."""

from __future__ import annotations

import base64
from typing import Any

from pybpe._formats.export import Target
from pybpe._formats.tokenizer_json import additions
from pybpe._formats.tokenizer_json import steps as names
from pybpe._formats.tokenizer_json.dialect import Untranslatable, for_tokenizers
from pybpe.spec import Decode, Normalize, Spec, SpecFlag, Split, Step, StepFlag
from pybpe.spec._patterns import preset

Component = dict[str, Any]

TARGET = Target("tokenizer.json")


def switches(flags: int, fields: dict[str, int]) -> dict[str, bool]:
    return {name: bool(flags & flag) for name, flag in fields.items()}


def sequence(members: list[Component], field: str) -> Component | None:
    return {"type": "Sequence", field: members} if len(members) > 1 else next(iter(members), None)


def byte_level(
    add_prefix_space: bool = False, trim_offsets: bool = True, use_regex: bool = False
) -> Component:
    options = {"add_prefix_space": add_prefix_space, "trim_offsets": trim_offsets, "use_regex": use_regex}
    return {"type": "ByteLevel", **options}


def normalizer(spec: Spec) -> Component | None:
    return sequence([part for step in spec.normalizers for part in _normalizers(step)], "normalizers")


def pre_tokenizer(spec: Spec) -> Component | None:
    steps = spec.splitters + [Step(Split.BYTE_ALPHABET)] * bool(spec.flags & SpecFlag.BYTE_LEVEL)
    members = []
    while steps:  # from the last, because ByteLevel takes in up to two steps before its own
        if (step := steps.pop()).kind != Split.BYTE_ALPHABET:
            members.append(_splitter(step))
            continue
        use_regex = _take_last(steps, preset("gpt2")[0])
        members.append(byte_level(_take_last(steps, Step(Split.PREFIX_SPACE)), use_regex=use_regex))
    return sequence(members[::-1], "pretokenizers")


def decoder(spec: Spec) -> Component | None:
    steps = [Step(Decode.BYTE_ALPHABET)] * bool(spec.flags & SpecFlag.BYTE_LEVEL) + spec.decoders
    if steps == [Step(Decode.SPACES)]:
        return None
    members = [part for step in steps for part in _decoders(step)]
    members = additions.first_decoders(spec) + members + additions.last_decoders(spec)
    return sequence(members, "decoders") or {"type": "Fuse"}


def _take_last(steps: list[Step], wanted: Step) -> bool:
    return steps[-1:] == [wanted] and bool(steps.pop())


def _name(value: int, table: dict[str, int]) -> str | None:
    return next((name for name, entry in table.items() if entry == value), None)


def _pattern(step: Step) -> dict[str, str]:
    pattern = TARGET.text(step.pattern)
    if step.flags & StepFlag.REGEX_TIKTOKEN:
        try:
            return {"Regex": for_tokenizers(pattern)}
        except Untranslatable as part:
            raise TARGET.refusal(f"{part} in its pattern may mean something else to tokenizers") from None
    return {"Regex" if step.flags & StepFlag.REGEX_TOKENIZERS else "String": pattern}


def _replace(kind: str, pattern: str, content: str) -> Component:
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def _metaspace(step: Step) -> Component:
    scheme = _name(step.flags & names.PREPEND_SCHEMES["first"], names.PREPEND_SCHEMES) or "never"
    TARGET.refuse_if(step.flags & StepFlag.CONTIGUOUS, "its Metaspace keeps runs of spaces whole")
    split = bool(step.flags & StepFlag.MERGED_WITH_NEXT)
    return {
        "type": "Metaspace",
        "replacement": TARGET.text(step.text),
        "prepend_scheme": scheme,
        "split": split,
    }


def _normalizers(step: Step) -> list[Component]:
    match step.kind:
        case Normalize.STRIP:
            return [{"type": "Strip", **switches(step.flags, names.STRIP_FLAGS)}]
        case Normalize.BERT:
            return [{"type": "BertNormalizer", **switches(step.flags, names.BERT_FLAGS)}]
        case Normalize.REPLACE:
            return [{"type": "Replace", "pattern": _pattern(step), "content": TARGET.text(step.text)}]
        case Normalize.PREPEND:
            return [{"type": "Prepend", "prepend": TARGET.text(step.text)}]
        case Normalize.PRECOMPILED:
            return [{"type": "Precompiled", "precompiled_charsmap": base64.b64encode(step.pattern).decode()}]
        case Normalize.SENTENCEPIECE:
            return _sentencepiece_spaces(step)
    return [{"type": _name(step.kind, names.PLAIN_NORMALIZERS)}]


def _sentencepiece_spaces(step: Step) -> list[Component]:
    TARGET.refuse_if(step.pattern, "tokenizers applies SentencePiece's character map differently to accents")
    TARGET.refuse_if(step.flags & StepFlag.RIGHT, "it puts the dummy space after the text")
    space, squeeze = TARGET.text(step.text), bool(step.flags & StepFlag.SQUEEZE)
    # The look-behind keeps the search for closing spaces linear.
    squeezing = [_replace("Regex", rf"(?<![ {space}])[ {space}]+\z|\A +|(?<= ) +", "")] * squeeze
    dummy = [{"type": "Prepend", "prepend": space}] * bool(step.flags & StepFlag.LEFT)
    return [*squeezing, *dummy, _replace("String", " ", space)]


def _splitter(step: Step) -> Component:
    behaviour = _name(step.flags & sum(names.BEHAVIOURS.values()), names.BEHAVIOURS)
    match step.kind:
        case Split.PATTERN:
            invert = bool(step.flags & StepFlag.INVERT)
            return {"type": "Split", "pattern": _pattern(step), "behavior": behaviour, "invert": invert}
        case Split.PUNCTUATION:
            return {"type": "Punctuation", "behavior": behaviour}
        case Split.DIGITS:
            TARGET.refuse_if(behaviour not in ("Isolated", "Contiguous"), f"its digits are {behaviour}")
            return {"type": "Digits", "individual_digits": behaviour == "Isolated"}
        case Split.METASPACE:
            return _metaspace(step)
        case Split.PREFIX_SPACE:
            return _metaspace(Step(Split.METASPACE, StepFlag.LEFT, text=b" "))
    return {"type": _name(step.kind, names.PLAIN_SPLITTERS)}


def _decoders(step: Step) -> list[Component]:
    pattern, text = TARGET.text(step.pattern), TARGET.text(step.text)
    match step.kind:
        case Decode.SPACES:  # a prefix that no token has
            return [{"type": "WordPiece", "prefix": "\0\0", "cleanup": False}]
        case Decode.REPLACE:
            return [_replace("String", pattern, text)]
        case Decode.STRIP:
            return [
                {
                    "type": "Strip",
                    "content": (pattern + text + " ")[0],
                    "start": len(pattern),
                    "stop": len(text),
                }
            ]
        case Decode.METASPACE:
            return [_metaspace(step)]
        case Decode.WORDPIECE:
            return [{"type": "WordPiece", "prefix": text, "cleanup": bool(step.flags & StepFlag.CLEAN)}]
        case Decode.SUFFIX:
            return [{"type": "BPEDecoder", "suffix": text}]
        case Decode.BYTE_ALPHABET:
            return [byte_level(add_prefix_space=True, use_regex=True)]
        case Decode.SENTENCEPIECE:
            dummy = _decoders(Step(Decode.STRIP, pattern=b" ")) if step.flags else []
            return [_replace("String", "▁", " "), {"type": "ByteFallback"}, {"type": "Fuse"}, *dummy]
    return [{"type": _name(step.kind, names.PLAIN_DECODERS)}]
