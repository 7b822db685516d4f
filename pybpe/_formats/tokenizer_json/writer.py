"""Writes the tokenizer.json of Hugging Face tokenizers."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

from pybpe._core import from_alphabet
from pybpe._formats.document import render
from pybpe._formats.export import listed_merges, sums_exactly
from pybpe._formats.parsing import parse_score
from pybpe._formats.tokenizer_json import additions, components
from pybpe._formats.tokenizer_json.components import TARGET, Component, switches
from pybpe._formats.tokenizer_json.reader import ADDED_FLAGS, BPE_FLAGS
from pybpe.spec import (
    FIRST_TEXT,
    SECOND_TEXT,
    AddedFlag,
    Model,
    Normalize,
    Spec,
    SpecFlag,
    StepFlag,
    TokenFlag,
)
from pybpe.spec._roles import holder
from pybpe.spec._token_text import to_alphabet

# json writes only the shortest spelling of a float, so scores pass through it as marked strings.
_SCORE_MARK = "\0score "
_MARKED_SCORE = re.compile(rb',\n *"\\u0000score ([-+.\deE]+)"\n')


def write(spec: Spec) -> bytes:
    TARGET.refuse_if(spec.flags & SpecFlag.END_OF_WORD_SYMBOL, "its words end in a symbol of their own")
    spec = additions.without_user_defined(spec)
    texts = spellings(spec)
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": _added_tokens(spec, texts),
        "normalizer": components.normalizer(spec),
        "pre_tokenizer": components.pre_tokenizer(spec),
        "post_processor": _post_processor(spec, texts),
        "decoder": components.decoder(spec),
        "model": _model(spec, texts),
    }
    return _MARKED_SCORE.sub(rb", \1\n", render(document))


def spellings(spec: Spec) -> dict[int, str]:
    """{id: the token as tokenizers spells it}."""
    special = {token.id for token in spec.added if token.flags & AddedFlag.SPECIAL}
    added = {token.id: token.text for token in spec.added}
    texts = {}
    for id, token in enumerate(spec.tokens):
        flags = spec.token_flags.get(id, 0)
        if id in added and (flags & TokenFlag.HIDDEN or id in special):
            texts[id] = added[id]
        elif flags & TokenFlag.ABSENT:
            continue
        elif not spec.flags & SpecFlag.BYTE_LEVEL:
            texts[id] = TARGET.text(token)
        elif flags & TokenFlag.HIDDEN and from_alphabet(text := TARGET.text(token)) is None:
            texts[id] = text
        else:
            texts[id] = to_alphabet(token)
    return texts


def vocabulary(spec: Spec, texts: dict[int, str]) -> dict[str, int]:
    """{spelling: id}. Of two tokens that are spelled alike, one that is never used makes a gap."""
    added = {token.id for token in spec.added}
    # Though they are hidden, these stand in for characters that have no token.
    fallbacks = TokenFlag.UNKNOWN | (TokenFlag.BYTE if spec.flags & SpecFlag.BYTE_FALLBACK else 0)
    unused = set(spec.flagged(TokenFlag.HIDDEN)).difference(added, spec.flagged(fallbacks))
    ids: dict[str, int] = {}
    for id, text in texts.items():
        earlier = ids.setdefault(text, id)
        if earlier in unused:
            ids[text] = id
        elif earlier != id and id not in unused:
            raise TARGET.refusal(f"tokens {earlier} and {id} would both be written as {text!r}")
    return ids


def _added_tokens(spec: Spec, texts: dict[int, str]) -> list[Component]:
    spaced = any(
        step.kind == Normalize.SENTENCEPIECE and step.flags & (StepFlag.LEFT | StepFlag.SQUEEZE)
        for step in spec.normalizers
    )
    for token in spec.added:
        if token.flags & AddedFlag.VERBATIM and spaced:
            raise TARGET.refusal(f"tokenizers would put a space before the user-defined piece {token.text!r}")
        if texts[token.id] != token.text:
            raise TARGET.refusal(f"the added token {token.text!r} has the id of {texts[token.id]!r}")
    return [
        {"id": token.id, "content": token.text, **switches(token.flags, ADDED_FLAGS)}
        for token in sorted(spec.added, key=lambda token: token.id)
    ]


def _model(spec: Spec, texts: dict[int, str]) -> Component:
    unknown = holder(spec, TokenFlag.UNKNOWN)
    ids = vocabulary(spec, texts)
    size = len(spec.tokens)
    if len(texts if spec.model == Model.UNIGRAM else ids) == size:
        # Without gaps, tokenizers numbers the last added tokens itself, and the model need not see them.
        outside = {token.id for token in spec.added if spec.token_flags.get(token.id, 0) & TokenFlag.HIDDEN}
        while size - 1 in outside and size - 1 != unknown:
            size -= 1
            del ids[texts[size]]
    if spec.model == Model.UNIGRAM:
        return _unigram(spec, texts, size, unknown)
    fields: Component = {"unk_token": None if unknown is None else texts[unknown]}
    if spec.model == Model.BPE:
        return {
            "type": "BPE",
            "dropout": None,
            **fields,
            "continuing_subword_prefix": TARGET.text(spec.prefix) or None,
            "end_of_word_suffix": TARGET.text(spec.suffix) or None,
            **switches(spec.flags, BPE_FLAGS),
            "vocab": ids,
            "merges": [[texts[left], texts[right]] for left, right in listed_merges(spec, TARGET)],
        }
    TARGET.refuse_if(unknown is None, "it has no unknown token")
    if spec.model == Model.WORD_LEVEL:
        return {"type": "WordLevel", **fields, "vocab": ids}
    fields["continuing_subword_prefix"] = TARGET.text(spec.prefix)
    return {
        "type": "WordPiece",
        **fields,
        "max_input_chars_per_word": spec.max_word_chars or 100,
        "vocab": ids,
    }


def _unigram(spec: Spec, texts: dict[int, str], size: int, unknown: int | None) -> Component:
    TARGET.refuse_if(len(texts) < len(spec.tokens), "its ids have a gap")
    if spec.flags & SpecFlag.RUNNING_SCORE and not sums_exactly(spec.scores):
        raise TARGET.refusal("it adds scores in float32, so tokenizers would break ties differently")
    scores = list(spec.scores)
    # tokenizers finds "<0x41>" in text, unless spelling it out scores better.
    never = min(scores) * (len("<0x41>") + 1)
    for id, flags in spec.token_flags.items():
        if flags & TokenFlag.BYTE and flags & TokenFlag.HIDDEN:
            scores[id] = never
        elif flags & TokenFlag.USER_DEFINED:
            scores[id] = 0.1 * (len(spec.tokens[id]) - 1)  # what SentencePiece takes in place of its score
    return {
        "type": "Unigram",
        "unk_id": unknown,
        "byte_fallback": bool(spec.flags & SpecFlag.BYTE_FALLBACK),
        "vocab": [[texts[id], _SCORE_MARK + _spell_score(scores[id])] for id in range(size)],
    }


def _spell_score(score: float) -> str:
    """Digits that tokenizers, which rounds twice, reads as this very number."""
    if parse_score(repr(score)) == score:
        return repr(score)
    exact = Decimal(score)
    for digits in range(16, 21):
        power = exact.adjusted() + 1 - digits
        nearest = int(exact.scaleb(-power).to_integral_value())
        if parse_score(spelled := f"{Decimal(nearest).scaleb(power):f}") == score:
            return spelled if "." in spelled else repr(score)
    return repr(score)


def _post_processor(spec: Spec, texts: dict[int, str]) -> Component | None:
    processors = []
    if spec.flags & SpecFlag.TRIM_OFFSETS:
        keep_first = bool(spec.flags & SpecFlag.KEEP_FIRST_SPACE)
        processors.append(components.byte_level(add_prefix_space=keep_first, trim_offsets=True))
    if spec.single_template or spec.pair_template:
        single = spec.single_template or [(FIRST_TEXT, 0)]
        pair = spec.pair_template or [(FIRST_TEXT, 0), (SECOND_TEXT, 1)]
        used = {texts[id]: id for id, _ in single + pair if id in texts}
        processors.append(
            {
                "type": "TemplateProcessing",
                "single": _template(single, texts),
                "pair": _template(pair, texts),
                "special_tokens": {
                    text: {"id": text, "ids": [id], "tokens": [text]} for text, id in used.items()
                },
            }
        )
    return components.sequence(processors, "processors")


def _template(items: list[tuple[int, int]], texts: dict[int, str]) -> list[dict[str, Any]]:
    sequences = {FIRST_TEXT: "A", SECOND_TEXT: "B"}
    return [
        {
            "Sequence" if id in sequences else "SpecialToken": {
                "id": sequences.get(id) or texts[id],
                "type_id": kind,
            }
        }
        for id, kind in items
    ]
