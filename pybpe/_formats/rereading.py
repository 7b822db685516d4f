"""Loads what a save is about to write, to see what would change and what would be left behind."""

from __future__ import annotations

import os
import tempfile

from pybpe._base import BaseTokenizer
from pybpe._formats import loading
from pybpe._formats.export import Target
from pybpe._formats.options import Options
from pybpe.errors import Error, FileError
from pybpe.spec import Normalize, Spec, StepFlag, TokenFlag

# The formats that hold a whole pipeline. The writers of the others check a spec's every part themselves.
_REREAD = {
    "json": "tokenizer.json",
    "sentencepiece": "sentencepiece.model",
    "vocab-txt": "vocab.txt",
    "transformers": "",
}

_PLAIN_TEXTS = ("Hello, wörld!\n", " two  spaces ", "1234 你好 🙂")
_CONTEXTS = ("{}", "x{}x", "a {} b", "{}{}, c")
_SETTINGS = ("chat_template", "model_max_length", "padding_side", "truncation_side", "model_input_names")


def check(tokenizer: BaseTokenizer, spec: Spec, format: str, files: dict[str, bytes]) -> list[str]:
    """Refuses files that give other ids or text than `tokenizer`. Returns what they leave behind."""
    if format not in _REREAD:
        split = ["the split pattern"] if spec.splitters and format != "codes" else []
        return split + _left_behind(tokenizer, spec, None)
    target = Target(_REREAD[format] or "a folder for transformers")
    try:
        loaded = _load(spec, format, files)
    except FileError:
        raise
    except Error as error:
        raise target.refusal(f"it would not load again ({str(error).partition(': ')[2]})") from None
    _compare(tokenizer, spec, loaded, target)
    return _left_behind(tokenizer, spec, loaded)


def _load(spec: Spec, format: str, files: dict[str, bytes]) -> BaseTokenizer:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            path = os.path.join(folder, _REREAD[format] or name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(data)
        lower = any(
            step.kind == Normalize.BERT and step.flags & StepFlag.LOWERCASE for step in spec.normalizers
        )
        options = Options(lowercase=lower if format == "vocab-txt" else None)
        return BaseTokenizer(loading.load(os.path.join(folder, _REREAD[format]), options))


def _compare(tokenizer: BaseTokenizer, spec: Spec, loaded: BaseTokenizer, target: Target) -> None:
    """Formats differ most in how they match added tokens, so each is tried between letters and spaces."""
    target.refuse_if(
        len(loaded) != len(tokenizer), f"it would have {len(loaded):,} ids, not {len(tokenizer):,}"
    )
    specials = tokenizer.special_tokens
    kept = {text for text, id in loaded.special_tokens.items() if specials.get(text) == id}
    words = [token.text for token in spec.added]
    words += [spec.tokens[id].decode(errors="replace") for id in spec.flagged(TokenFlag.USER_DEFINED)]
    words = [word for word in words if word in kept or word not in specials]
    texts = [*_PLAIN_TEXTS, *(context.replace("{}", word) for word in words for context in _CONTEXTS)]
    before, after = (
        each.encode_batch(texts, add_special_tokens=False, allowed_special=kept).tolist()
        for each in (tokenizer, loaded)
    )
    # Whether special and unknown tokens show is reported, if it changes, and is no reason to refuse.
    hidden = {tokenizer.unk_id, *(_silent(tokenizer) ^ _silent(loaded))}
    for text, ids, loaded_ids in zip(texts, before, after, strict=True):
        target.refuse_if(ids != loaded_ids, f"{text!r} would get other ids")
        if hidden.isdisjoint(ids) and (decoded := loaded.decode(ids)) != tokenizer.decode(ids):
            raise target.refusal(f"{text!r} would be decoded as {decoded!r}")


def _silent(tokenizer: BaseTokenizer) -> set[int]:
    return {id for id in tokenizer.special_tokens.values() if not tokenizer.token_bytes(id)}


def _left_behind(tokenizer: BaseTokenizer, spec: Spec, loaded: BaseTokenizer | None) -> list[str]:
    """`loaded` is None for a format that holds only ordinary tokens and merges."""
    bare = Spec()
    bare.tokens = [b"a"]
    loaded = loaded or BaseTokenizer(bare)
    losses = []
    if lost := [
        text for text, id in tokenizer.special_tokens.items() if loaded.special_tokens.get(text) != id
    ]:
        more = f" and {len(lost) - 3:,} more" if len(lost) > 3 else ""
        losses.append(f"the special tokens ({', '.join(lost[:3])}{more})")
    elif _silent(tokenizer) - _silent(loaded):
        losses.append("the rule that control tokens decode to nothing")
    if tokenizer.encode("", "") != loaded.encode("", "") or tokenizer.encode("") != loaded.encode(""):
        losses.append("the post-processor (the template of special tokens around each text)")
    if roles := [key for key, text in tokenizer.named_tokens.items() if loaded.named_tokens.get(key) != text]:
        losses.append(f"the roles of tokens ({', '.join(roles)})")
    for name in _SETTINGS:
        if getattr(tokenizer, name) != getattr(loaded, name):
            losses.append("the chat template" if name == "chat_template" else name)
    return losses
