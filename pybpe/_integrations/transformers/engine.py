"""A backend's pipeline as a pybpe tokenizer. Backends that serialize alike, as copies do, share one."""

from __future__ import annotations

import copy
import functools
import threading
import weakref
from typing import Any

import tokenizers
import xxhash

from pybpe._base import BaseTokenizer
from pybpe._formats.detecting import read_spec
from pybpe._formats.options import Options
from pybpe._integrations.transformers import Declined
from pybpe._integrations.transformers.offsets import doubtful_characters
from pybpe._integrations.transformers.scanning import CharacterSet
from pybpe.errors import Error
from pybpe.spec import AddedFlag, Decode, SpecFlag

_engines: weakref.WeakValueDictionary[bytes, Engine] = weakref.WeakValueDictionary()
_numbers: tuple[int, ...] = ()  # all engines share them


class Engine:
    def __init__(self, source: bytes, normalizer: Any) -> None:
        spec = read_spec(source, "tokenizer.json", Options())
        self.added = {token.id: copy.copy(token) for token in spec.added}
        # tokenizers finds special tokens in any text and lets its models make them, as it does any others.
        for token in spec.added:
            token.flags &= ~AddedFlag.SPECIAL
        spec.single_template, spec.pair_template = [], []
        self.tokenizer = BaseTokenizer(spec)
        self.numbers = _numbers_below(self.tokenizer.vocab_size)
        self.keeps_first_space = bool(spec.flags & SpecFlag.KEEP_FIRST_SPACE)

        decoders = [step.kind for step in spec.decoders]
        self.falls_back_to_bytes = Decode.BYTE_FALLBACK in decoders
        self.decoder_refusal = _decoder_refusal(spec.decoders)
        self._doubtful: CharacterSet | str
        try:
            self._doubtful = doubtful_characters(self.tokenizer, spec, normalizer)
        except Declined as refusal:
            self._doubtful = str(refusal)

        self._source = source
        self.reference_lock = threading.Lock()

    def check_offsets(self, texts: list[str]) -> None:
        if isinstance(self._doubtful, str):
            raise Declined(self._doubtful)
        if self._doubtful.occurs_in(texts):
            raise Declined("offsets in a text with combining marks, or with characters that are dropped")

    @functools.cached_property
    def reference(self) -> Any:
        """The backend as it was when this engine was built. Use it under `reference_lock`."""
        return tokenizers.Tokenizer.from_buffer(self._source)


def _numbers_below(limit: int) -> tuple[int, ...]:
    """One int object for each id, since making them would be most of what a list of ids costs."""
    global _numbers
    numbers = _numbers
    if len(numbers) < limit:
        numbers = _numbers = (*numbers, *range(len(numbers), limit))
    return numbers


def _decoder_refusal(steps: list[Any]) -> str | None:
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        if step.kind == Decode.BYTE_FALLBACK and following and following.kind != Decode.FUSE:
            return "a decoder that edits the text of byte tokens"
        if step.kind == Decode.STRIP and step.text:
            return "a decoder that strips the end of a token"
    return None


def _own_copy(normalizer: Any) -> Any:
    """Not every kind of normalizer can be copied in the usual way, but any kind can take another's state."""
    if normalizer is None:
        return None
    duplicate = tokenizers.normalizers.NFC()
    duplicate.__setstate__(normalizer.__getstate__())
    return duplicate


def engine_for(backend: Any) -> Engine:
    source = backend.to_str().encode()
    # What comes before the added tokens is the padding and truncation of the latest call.
    digest = xxhash.xxh3_128_digest(memoryview(source)[source.index(b',"added_tokens":') :])
    if (engine := _engines.get(digest)) is None:
        try:
            engine = _engines[digest] = Engine(source, _own_copy(backend.normalizer))
        except Error as error:
            raise Declined(str(error)) from None
    return engine
