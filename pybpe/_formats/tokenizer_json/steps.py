"""The normalizers, pre-tokenizers and decoders of a tokenizer.json, as a spec's steps."""

from __future__ import annotations

import binascii

from pybpe._formats.document import Node
from pybpe.errors import DataError, UnsupportedError
from pybpe.spec import Decode, Normalize, Split, Step, StepFlag
from pybpe.spec._patterns import KEEP_MATCHES, preset

PLAIN_NORMALIZERS = {
    "NFC": Normalize.NFC,
    "NFD": Normalize.NFD,
    "NFKC": Normalize.NFKC,
    "NFKD": Normalize.NFKD,
    "Lowercase": Normalize.LOWERCASE,
    "StripAccents": Normalize.STRIP_ACCENTS,
    "Nmt": Normalize.NMT,
}
PLAIN_SPLITTERS = {
    "Whitespace": Split.WORDS,
    "WhitespaceSplit": Split.WHITESPACE,
    "BertPreTokenizer": Split.BERT,
}
PLAIN_DECODERS = {
    "ByteFallback": Decode.BYTE_FALLBACK,
    "Fuse": Decode.FUSE,
    "ByteLevel": Decode.BYTE_ALPHABET,
}
STRIP_FLAGS = {"strip_left": StepFlag.LEFT, "strip_right": StepFlag.RIGHT}
BERT_FLAGS = {
    "clean_text": StepFlag.CLEAN,
    "handle_chinese_chars": StepFlag.PAD_CHINESE,
    "strip_accents": StepFlag.STRIP_ACCENTS,
    "lowercase": StepFlag.LOWERCASE,
}
BEHAVIOURS = {
    "Isolated": 0,
    "Removed": StepFlag.REMOVED,
    "MergedWithPrevious": StepFlag.MERGED_WITH_PREVIOUS,
    "MergedWithNext": StepFlag.MERGED_WITH_NEXT,
    "Contiguous": StepFlag.CONTIGUOUS,
}
PREPEND_SCHEMES = {"always": StepFlag.LEFT, "first": StepFlag.LEFT | StepFlag.FIRST_ONLY, "never": 0}


def components(document: Node, stage: str, members: str) -> list[Node]:
    """The components of one stage, with nested sequences laid flat."""
    found, waiting = [], [document.child(stage)] if document.has(stage) else []
    while waiting:
        component = waiting.pop()
        if component.get("type", str) == "Sequence":
            waiting += reversed(component.children(members))
        else:
            found.append(component)
    return found


def unsupported(component: Node) -> UnsupportedError:
    return UnsupportedError(f"{component.place}: {component.get('type', str)} is not supported")


def read_flags(node: Node, flags: dict[str, int]) -> int:
    return sum(flag for name, flag in flags.items() if node.get(name, bool, False))


def read_normalizers(document: Node) -> list[Step]:
    return [step for node in components(document, "normalizer", "normalizers") for step in _normalizer(node)]


def read_splitters(document: Node) -> list[Step]:
    return [
        step for node in components(document, "pre_tokenizer", "pretokenizers") for step in _splitter(node)
    ]


def read_decoders(document: Node) -> list[Step]:
    if not document.has("decoder"):
        return [Step(Decode.SPACES)]
    return [_decoder(node) for node in components(document, "decoder", "decoders")]


def _pattern_step(kind: int, node: Node, flags: int = 0, text: bytes = b"") -> Step:
    pattern = node.child("pattern")
    if pattern.has("Regex"):
        return Step(kind, flags | StepFlag.REGEX_TOKENIZERS, pattern.text("Regex"), text)
    return Step(kind, flags, pattern.text("String"), text)


def _prepend_scheme(node: Node) -> int:
    default = "always" if node.get("add_prefix_space", bool, True) else "never"
    return node.choice("prepend_scheme", PREPEND_SCHEMES, default)


def _normalizer(node: Node) -> list[Step]:
    match node.get("type", str):
        case name if name in PLAIN_NORMALIZERS:
            return [Step(PLAIN_NORMALIZERS[name])]
        case "Strip":
            return [Step(Normalize.STRIP, read_flags(node, STRIP_FLAGS))]
        case "BertNormalizer":
            flags = read_flags(node, BERT_FLAGS)
            if flags & StepFlag.LOWERCASE and not node.has("strip_accents"):
                flags |= StepFlag.STRIP_ACCENTS
            return [Step(Normalize.BERT, flags)]
        case "Replace":
            return [_pattern_step(Normalize.REPLACE, node, text=node.text("content"))]
        case "Prepend":
            return [Step(Normalize.PREPEND, text=node.text("prepend"))]
        case "Precompiled":
            encoded = node.text("precompiled_charsmap", "")
            try:
                return [Step(Normalize.PRECOMPILED, pattern=binascii.a2b_base64(encoded))] if encoded else []
            except ValueError:
                raise DataError(f"{node.where('precompiled_charsmap')} is not base64") from None
    raise unsupported(node)


def _splitter(node: Node) -> list[Step]:
    match node.get("type", str):
        case name if name in PLAIN_SPLITTERS:
            return [Step(PLAIN_SPLITTERS[name])]
        case "ByteLevel":
            space = [Step(Split.PREFIX_SPACE)] if node.get("add_prefix_space", bool) else []
            pattern = preset("gpt2") if node.get("use_regex", bool, True) else []
            return [*space, *pattern, Step(Split.BYTE_ALPHABET)]
        case "Split":
            flags = node.choice("behavior", BEHAVIOURS) | read_flags(node, {"invert": StepFlag.INVERT})
            step = _pattern_step(Split.PATTERN, node, flags)
            return preset("cl100k") if b"(?>" in step.pattern and _is_cl100k(step) else [step]
        case "CharDelimiterSplit":
            return [Step(Split.PATTERN, StepFlag.REMOVED, node.character("delimiter"))]
        case "FixedLength":
            run = b"[\\s\\S]{1,%d}" % node.number("length", 1 << 16, 5)
            return [Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS, run)]
        case "Punctuation":
            return [Step(Split.PUNCTUATION, node.choice("behavior", BEHAVIOURS, "Isolated"))]
        case "Digits":
            return [Step(Split.DIGITS, 0 if node.get("individual_digits", bool) else StepFlag.CONTIGUOUS)]
        case "Metaspace":
            split = StepFlag.MERGED_WITH_NEXT if node.get("split", bool, True) else 0
            return [Step(Split.METASPACE, _prepend_scheme(node) | split, text=node.character("replacement"))]
    raise unsupported(node)


def _is_cl100k(step: Step) -> bool:
    """Whether this is cl100k's pattern as the writer translates it, which has vector code."""
    from pybpe._formats.tokenizer_json.dialect import for_tokenizers

    translated = for_tokenizers(preset("cl100k")[0].pattern.decode()).encode()
    return step.pattern == translated and step.flags & ~StepFlag.REGEX_TOKENIZERS in (0, KEEP_MATCHES)


def _decoder(node: Node) -> Step:
    match node.get("type", str):
        case name if name in PLAIN_DECODERS:
            return Step(PLAIN_DECODERS[name])
        case "Replace":
            if node.child("pattern").has("Regex"):
                raise UnsupportedError(f"{node.place}: Replace with a Regex is not supported as a decoder")
            return _pattern_step(Decode.REPLACE, node, text=node.text("content"))
        case "Strip":
            start, stop = (node.character("content") * node.number(side, 257) for side in ("start", "stop"))
            return Step(Decode.STRIP, pattern=start, text=stop)
        case "Metaspace":
            left = _prepend_scheme(node) & StepFlag.LEFT
            return Step(Decode.METASPACE, left, text=node.character("replacement"))
        case "WordPiece":
            return Step(
                Decode.WORDPIECE, read_flags(node, {"cleanup": StepFlag.CLEAN}), text=node.text("prefix")
            )
        case "BPEDecoder":
            return Step(Decode.SUFFIX, text=node.text("suffix"))
    raise unsupported(node)
