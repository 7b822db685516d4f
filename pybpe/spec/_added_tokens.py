"""Adding ordinary tokens to a spec, and renaming tokens."""

from __future__ import annotations

import re
from functools import cached_property

from pybpe.errors import ArgumentError
from pybpe.spec import AddedFlag, AddedToken, Model, Normalize, Spec, TokenFlag
from pybpe.spec._merges import merge_results
from pybpe.spec._special_tokens import is_letter, merging_ids
from pybpe.spec._tokens import place, utf8


class TokenEditor:
    """Edits `spec` in place. Its indexes hold only while nothing else changes the spec."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.added = {token.id: token for token in spec.added}
        self.ids = {token: id for id, token in enumerate(spec.tokens)}
        self.ids.update((utf8(token.text), token.id) for token in spec.added)
        self.steps = {step.kind: step for step in spec.normalizers}
        self.sentencepiece = self.steps.get(Normalize.SENTENCEPIECE)

    @cached_property
    def merging(self) -> set[int]:
        return merging_ids(self.spec)

    def _append(self, text: str, flags: int) -> int:
        id = self.ids[utf8(text)] = len(self.spec.tokens)
        place(self.spec, id, utf8(text))
        self.spec.token_flags[id] = flags
        return id

    def _list(self, token: AddedToken) -> None:
        self.added[token.id] = token
        self.spec.added.append(token)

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
            self._list(AddedToken(text, id, matching | normalized))
        elif id is None and self.spec.model == Model.UNIGRAM and not matching:
            self._append(text, TokenFlag.USER_DEFINED)
        elif id is None:
            id = self._append(text, TokenFlag.USER_DEFINED | TokenFlag.HIDDEN)
            self._list(AddedToken(text, id, matching | AddedFlag.NORMALIZED | AddedFlag.VERBATIM))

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
