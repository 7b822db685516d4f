"""One call's texts and settings, and the rows of tokens that they make."""

from __future__ import annotations

import itertools
import os
from typing import Any

from pybpe._core import encode_words_as_given
from pybpe._integrations.transformers import Declined
from pybpe._integrations.transformers.columns import Rows
from pybpe._integrations.transformers.layout import Layout, layout_of
from pybpe._integrations.transformers.link import Pipeline
from pybpe._integrations.transformers.scanning import are_texts
from pybpe.errors import Error
from pybpe.spec import AddedFlag

NOT_TEXT = "an input that is not text, or that holds a lone surrogate"

_SHORT_TEXT = 4096  # characters; one such text is never shared among threads
_OFF = ("", "0", "off", "false", "f", "no", "n")  # as tokenizers reads TOKENIZERS_PARALLELISM


class Request:
    """Holds all that the backend's `encode_batch` would have gone by, so that it can be run again later."""

    # Most calls leave these as they are.
    seconds: list[str] | None = None
    is_split_into_words = False
    split_special_tokens = False
    keeps_overflow = False
    truncation: dict[str, Any] | None = None  # as the backend has them
    padding: dict[str, Any] | None = None

    def __init__(self, backend: Any, pipeline: Pipeline, firsts: list[Any], add_special_tokens: bool) -> None:
        self.backend = backend
        self.pipeline = pipeline
        self.firsts = firsts
        self.add_special_tokens = add_special_tokens

    def layout(self) -> Layout:
        layout = layout_of(self.pipeline.post_processor, self.seconds is not None, self.add_special_tokens)
        if not layout.is_usual:
            raise Declined("a post-processor that repeats, drops or swaps the texts")
        return layout

    def check_overflow(self, layout: Layout, column: str) -> None:
        if self.keeps_overflow and self.truncation and column not in layout.same_in_overflow:
            raise Declined(f"the {column} of overflowing rows, under this post-processor")

    def rows(self, layout: Layout, offsets: bool = False, word_ids: bool = False) -> Rows:
        texts = list(itertools.chain(*self.firsts)) if self.is_split_into_words else self.firsts
        texts = texts if self.seconds is None else texts + self.seconds
        if not are_texts(texts):
            raise Declined(NOT_TEXT)
        if offsets:
            self._check_offsets(texts)
        options = self._truncation_options(layout) if self.truncation else {}
        engine = self.pipeline.engine
        try:
            if self.split_special_tokens:
                self._check_for_special_tokens(texts)
            if self.is_split_into_words:
                batch = encode_words_as_given(engine.tokenizer, self.firsts, offsets=offsets, **options)
            else:
                options["threads"] = threads_for(texts)
                batch = engine.tokenizer.encode_batch(
                    self.firsts, self.seconds, offsets=offsets, word_ids=word_ids, **options
                )
        except Error:
            raise Declined("a text that cannot be encoded or truncated as asked") from None
        return Rows(batch, layout.added_count, self.padding, engine.numbers)

    def _truncation_options(self, layout: Layout) -> dict[str, Any]:
        assert self.truncation is not None
        room, stride = self.truncation["max_length"] - layout.reserved, self.truncation["stride"]
        options = {
            "max_length": room,
            "truncation": self.truncation["strategy"],
            "truncation_side": self.truncation["direction"],
        }
        if self.keeps_overflow:
            self.check_overflow(layout, "ids")
            return options | {"overflow": True, "stride": stride}
        if stride and (stride >= room or self.seconds is not None):
            raise Declined("a stride that may be too long, without return_overflowing_tokens")
        return options

    def _check_offsets(self, texts: list[str]) -> None:
        self.pipeline.engine.check_offsets(texts)
        # tokenizers trims after it truncates, and spares the space of whichever token then comes first.
        cuts_start = self.truncation and (self.keeps_overflow or self.truncation["direction"] == "left")
        if self.pipeline.engine.keeps_first_space and cuts_start:
            raise Declined("trimmed offsets in a row that does not start its text")

    def _check_for_special_tokens(self, texts: list[str]) -> None:
        """Splitting special tokens changes nothing in a text that has none."""
        engine = self.pipeline.engine
        found = set(engine.tokenizer.encode_batch(texts, threads=threads_for(texts)).ids.tolist())
        if any(engine.added[id].flags & AddedFlag.SPECIAL for id in found if id in engine.added):
            raise Declined("split_special_tokens, in a text that has a special token")


def threads_for(texts: list[str]) -> int | None:
    """Programs that run many workers tell tokenizers to keep to one thread, and mean that for pybpe too."""
    if len(texts) == 1 and len(texts[0]) < _SHORT_TEXT:
        return None
    return 1 if os.environ.get("TOKENIZERS_PARALLELISM", "1").lower() in _OFF else None
