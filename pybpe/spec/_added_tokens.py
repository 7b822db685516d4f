"""Adding ordinary tokens to a spec, and renaming tokens."""

from __future__ import annotations

import re
from functools import cached_property

from pybpe._core import Tokenizer
from pybpe.errors import ArgumentError
from pybpe.spec import (
    SPACE,
    AddedFlag,
    AddedToken,
    Model,
    Normalize,
    Spec,
    SpecFlag,
    Split,
    Step,
    StepFlag,
    TokenFlag,
)
from pybpe.spec._compiling import compile_spec
from pybpe.spec._merges import merge_results
from pybpe.spec._settings import token_keys
from pybpe.spec._special_tokens import adds_dummy_space, is_letter, merging_ids
from pybpe.spec._tokens import add_flags, place, utf8

_SPLIT_THEN_METASPACE = [Split.WHITESPACE, Split.METASPACE]
_METASPACE_PIPELINES = ([Split.METASPACE], _SPLIT_THEN_METASPACE)
_PREFERENCE = 256.0  # more than cutting up the pieces on both sides can cost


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
        elif not matching and (piece := self._as_unigram_piece(text)):
            self._prefer(piece)
        elif self.sentencepiece is None:
            id = self._append(text, TokenFlag.HIDDEN) if id is None else id
            # Normalizing the token itself would put the prepended text in front of it.
            normalized = 0 if Normalize.PREPEND in self.steps else AddedFlag.NORMALIZED
            if not (matching & AddedFlag.LSTRIP or text[:1].isspace()):
                self._keep_spaces_before_tokens()
            self._list(AddedToken(text, id, matching | normalized))
            if adds_dummy_space(self.spec) and self.spec.token_flags.get(id, 0) & TokenFlag.HIDDEN:
                add_flags(self.spec, id, TokenFlag.BEFORE_DUMMY)
        elif matching & (AddedFlag.LSTRIP | AddedFlag.RSTRIP):
            raise ArgumentError(
                "lstrip and rstrip do not apply to the ordinary tokens of a SentencePiece model"
            )
        elif id is None and self.spec.model == Model.UNIGRAM and not matching:
            self._append(text, TokenFlag.USER_DEFINED)
        elif id is None:
            id = self._append(text, TokenFlag.USER_DEFINED | TokenFlag.HIDDEN)
            self._list(AddedToken(text, id, matching | AddedFlag.NORMALIZED | AddedFlag.VERBATIM))

    def _as_unigram_piece(self, text: str) -> str | None:
        """The text as the model would see it, if a match ahead of the model would spoil the spaces around it.

        Such a pre-tokenizer starts a new word after a match, and may drop the space before it.
        """
        kinds = [step.kind for step in self.spec.splitters]
        if self.spec.model != Model.UNIGRAM or kinds not in _METASPACE_PIPELINES:
            return None
        piece = self._normalize(text)
        return piece if piece.split() == [piece] and SPACE.decode() not in piece[1:] else None

    def _keep_spaces_before_tokens(self) -> None:
        """Splitting at white space drops the space before an added token, as in T5's pipeline.

        Normalizers tidy the spaces instead, since they run before the token is matched. Other text is cut
        into the same words as before.
        """
        if [step.kind for step in self.spec.splitters] != _SPLIT_THEN_METASPACE:
            return
        kinds = {token.flags & (AddedFlag.NORMALIZED | AddedFlag.LSTRIP) for token in self.spec.added}
        if AddedFlag.NORMALIZED in kinds:  # text with such a token would get other ids than it has now
            return
        metaspace = self.spec.splitters[1]
        if metaspace.flags == StepFlag.LEFT | StepFlag.MERGED_WITH_NEXT:
            spaces = rb"\s+(?:" + metaspace.text + b")?"
            self.spec.splitters = [metaspace]
            self.spec.normalizers = [
                *self.spec.normalizers,
                Step(Normalize.STRIP, StepFlag.RIGHT),
                Step(Normalize.REPLACE, StepFlag.REGEX_TOKENIZERS, spaces, b" "),
            ]

    @cached_property
    def _normalizing(self) -> Tokenizer:
        """Its ids are the bytes of the normalized text."""
        spec = Spec(Model.BPE, SpecFlag.BYTE_LEVEL)
        spec.tokens, spec.normalizers = [bytes([byte]) for byte in range(256)], self.spec.normalizers
        return Tokenizer(compile_spec(spec))

    def _normalize(self, text: str) -> str:
        return bytes(self._normalizing.encode(text).tolist()).decode()

    def _prefer(self, piece: str) -> None:
        """Scores a piece so highly that the model takes it wherever it occurs, and a longer one first."""
        id = self.ids.get(utf8(piece))
        id = self._append(piece, 0) if id is None else id
        self.spec.scores[id] = _PREFERENCE * len(piece) ** 2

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
                raise ArgumentError(f"cannot rename a token to {given!r}: the id {holder} has that text")
            self.spec.tokens[id] = utf8(text)
            if id in self.added:
                self.added[id].text = text
        names = {a: b for a, b, id in zip(old, new, ids, strict=True) if id in self.added}
        self._rename_in_config(names)
        self._rename_in_chat_template(names)

    def _rename_in_config(self, names: dict[str, str]) -> None:
        config = self.spec.metadata.get("config", {})
        config.update((key, names.get(config[key], config[key])) for key in token_keys(config))
        if listed := config.get("additional_special_tokens"):
            listed[:] = [names.get(text, text) for text in listed]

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
