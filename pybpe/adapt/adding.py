"""Adds tokens, renames them, and marks them as special."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from pybpe._core import Tokenizer
from pybpe.adapt.editing import compile_edited
from pybpe.arguments import spelling, spellings
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.formats.roles import ROLES, assign, is_letter, set_apart
from pybpe.formats.vocabulary import place, utf8
from pybpe.merges import merge_results
from pybpe.spec import AddedFlag, AddedToken, Model, Normalize, Spec, TokenFlag


def with_tokens(
    tokenizer: Tokenizer,
    *tokens: str | Iterable[str],
    special_tokens: str | Iterable[str] = (),
    rename: Mapping[str, str] | None = None,
    bos: str | None = None,
    eos: str | None = None,
    pad: str | None = None,
    lstrip: bool = False,
    rstrip: bool = False,
    single_word: bool = False,
) -> Tokenizer:
    """A tokenizer that also has these tokens. New spellings take the next ids; no other id moves.

    `tokens` are found wherever a text spells them, and `special_tokens` only where a call allows it.
    `bos`, `eos` and `pad` are special tokens that also take those roles. `lstrip`, `rstrip` and
    `single_word` say how `tokens` and `special_tokens` match. `rename` maps old spellings to new
    ones, and comes first.
    """
    editor = _Editor(tokenizer.spec())
    matching = (
        (AddedFlag.LSTRIP if lstrip else 0)
        | (AddedFlag.RSTRIP if rstrip else 0)
        | (AddedFlag.SINGLE_WORD if single_word else 0)
    )
    if rename is not None:
        if not isinstance(rename, Mapping):
            raise ArgumentTypeError(
                f"rename must map old spellings to new ones, not be {type(rename).__name__}"
            )
        editor.rename(spellings(list(rename), "a token"), spellings(list(rename.values()), "a token"))
    for given in tokens:
        for text in spellings(given, "a token"):
            editor.add(text, matching)
    for text in spellings(special_tokens, "a special token"):
        editor.add_special(text, matching)
    for role, holder in {"bos": bos, "eos": eos, "pad": pad}.items():
        if holder is not None:
            assign(editor.spec, ROLES[role], editor.add_special(spelling(holder, role), 0))
    editor.spec.added = list(editor.added.values())
    return compile_edited(editor.spec, tokenizer)


class _Editor:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.added = {token.id: token for token in spec.added}
        self.ids = {token: id for id, token in enumerate(spec.tokens)}
        self.ids.update((utf8(token.text), token.id) for token in spec.added)
        self.steps = {step.kind: step for step in spec.normalizers}
        self.sentencepiece = self.steps.get(Normalize.SENTENCEPIECE)

    @cached_property
    def merging(self) -> set[int]:
        """The tokens that take part in a merge."""
        return set(self.spec.merges)

    def _append(self, text: str, flags: int) -> int:
        id = self.ids[utf8(text)] = len(self.spec.tokens)
        place(self.spec, id, utf8(text))
        self.spec.token_flags[id] = flags
        return id

    def _escaped(self, text: str) -> str:
        """SentencePiece looks for its users' tokens in text whose spaces are rewritten already."""
        return text.replace(" ", self.sentencepiece.text.decode()) if self.sentencepiece else text

    def add(self, text: str, matching: int) -> None:
        text = self._escaped(text)
        id = self.ids.get(utf8(text))
        if id in self.added:
            self.added[id].flags |= matching
        elif self.sentencepiece is None:
            id = self._append(text, TokenFlag.HIDDEN) if id is None else id
            # Normalizing the token itself would put the prepended text in front of it.
            normalized = 0 if Normalize.PREPEND in self.steps else AddedFlag.NORMALIZED
            self.added[id] = AddedToken(text, id, matching | normalized)
        elif id is None and self.spec.model == Model.UNIGRAM and not matching:
            self._append(text, TokenFlag.USER_DEFINED)
        elif id is None:
            id = self._append(text, TokenFlag.USER_DEFINED | TokenFlag.HIDDEN)
            self.added[id] = AddedToken(text, id, matching | AddedFlag.NORMALIZED | AddedFlag.VERBATIM)

    def add_special(self, text: str, matching: int) -> int:
        id = self.ids.get(utf8(text))
        if id is None:
            id = self._append(text, TokenFlag.HIDDEN)
        elif id in self.added and self.added[id].flags & AddedFlag.SPECIAL:
            self.added[id].flags |= matching
            return id
        set_apart(self.spec, id, text, self.merging)
        if id in self.added:
            matching |= self.added[id].flags & ~(AddedFlag.NORMALIZED | AddedFlag.VERBATIM)
        self.added[id] = AddedToken(text, id, matching | AddedFlag.SPECIAL)
        return id

    def _free_to_rename(self, text: str) -> int:
        id = self.ids.get(utf8(text), self.ids.get(utf8(self._escaped(text))))
        if id is None:
            raise ArgumentError(f"cannot rename {text!r}: there is no such token")
        if is_letter(self.spec, id, text) or id in self.merging or self.spec.tokens[id] in self.merged:
            raise ArgumentError(f"cannot rename {text!r}: it is a letter of the model, or part of a merge")
        return id

    @cached_property
    def merged(self) -> set[bytes]:
        """The spellings that merges make."""
        return {self.spec.tokens[id] for _, _, id in merge_results(self.spec)}

    def rename(self, old: list[str], new: list[str]) -> None:
        ids = [self._free_to_rename(text) for text in old]
        renamed = set(ids)
        self.ids = {token: id for token, id in self.ids.items() if id not in renamed}
        for id, given in zip(ids, new, strict=True):
            is_special = id in self.added and self.added[id].flags & AddedFlag.SPECIAL
            text = given if is_special else self._escaped(given)
            if (holder := self.ids.setdefault(utf8(text), id)) != id:
                raise ArgumentError(f"cannot rename a token to {given!r}: the id {holder} has that spelling")
            self.spec.tokens[id] = utf8(text)
            if id in self.added:
                self.added[id].text = text
        self._rename_in_chat_template(
            {a: b for a, b, id in zip(old, new, ids, strict=True) if id in self.added}
        )

    def _rename_in_chat_template(self, names: dict[str, str]) -> None:
        template = self.spec.metadata.get("chat_template")
        if not (template and names):
            return
        # The other added tokens are listed too, so that a name inside a longer one is left alone.
        known = {token.text for token in self.added.values()} | set(names)
        pattern = re.compile("|".join(map(re.escape, sorted(known, key=len, reverse=True))))

        def renamed(source: str) -> str:
            return pattern.sub(lambda match: names.get(match[0], match[0]), source)

        self.spec.metadata["chat_template"] = (
            renamed(template) if isinstance(template, str) else {k: renamed(v) for k, v in template.items()}
        )
