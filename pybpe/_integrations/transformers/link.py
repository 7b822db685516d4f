"""Keeps an engine in step with a backend, which its owner may edit at any time."""

from __future__ import annotations

import functools
import json
import threading
import time
from collections import Counter
from typing import Any

import tokenizers

from pybpe._integrations.transformers import Declined, changes
from pybpe._integrations.transformers.engine import Engine, engine_for
from pybpe._integrations.transformers.scanning import IRREGULAR, SPECIAL
from pybpe.spec import AddedFlag

_MODEL_OPTIONS = (
    *("dropout", "alpha", "unk_token", "continuing_subword_prefix", "end_of_word_suffix"),
    *("fuse_unk", "byte_fallback", "ignore_merges", "max_input_chars_per_word"),
)
_UNREADABLE = b"a component that is written in Python"

# A program that edits and encodes by turns would do little but build engines. So after the first few, each
# build is followed by a pause some times as long, in which an edited backend does its own work.
_PROMPT_BUILDS = 8
_PAUSE_FACTOR = 10

_building = threading.Lock()


class Pipeline:
    """An engine and a post-processor. An edit makes a new one, so a result can keep the one that made it."""

    def __init__(self, engine: Engine, post_processor: bytes | None, id_kinds: bytes | None) -> None:
        self.engine = engine
        self.post_processor = post_processor
        self.id_kinds = id_kinds


class Link:
    """Lies in the backend's `__dict__`, which copies and pickles leave out. It must not hold the backend."""

    def __init__(self) -> None:
        self.calls = 0
        self.fallbacks: Counter[str] = Counter()
        self._view = _View(-1, {}, {}, None, "")
        self._builds = 0
        self._paused_until = 0.0

    def pipeline(self, backend: Any) -> Pipeline:
        view = self._view
        if view.latest != changes.latest:
            view = self._view = self._look_again(backend, view)
        if view.pipeline is None:
            raise Declined(view.refusal)
        return view.pipeline

    def _look_again(self, backend: Any, old: _View) -> _View:
        latest, edits = changes.latest, dict(changes.edits)
        moved = {part for part in edits if edits[part] != old.edits.get(part)} - {"training"}
        states = old.states | {part: _state(backend, part) for part in moved}
        states["trimming"] = _trimming(states["post_processor"])
        looked_at = moved | {"trimming"}
        changed = {part for part in looked_at if part not in old.states or states[part] != old.states[part]}
        pipeline, refusal = old.pipeline, old.refusal
        if changed - {"post_processor"}:
            pipeline, refusal = self._build(backend, states)
        elif changed and pipeline:
            pipeline = Pipeline(pipeline.engine, states["post_processor"], pipeline.id_kinds)
        return _View(latest, edits, states, pipeline, refusal)

    def _build(self, backend: Any, states: dict[str, Any]) -> tuple[Pipeline | None, str]:
        """Returns a refusal that lasts until the next edit, and raises one that does not."""
        if (start := time.monotonic()) < self._paused_until:
            raise Declined("the tokenizer is being edited again and again")
        if not _building.acquire(blocking=False):
            raise Declined("another thread was setting pybpe up")
        try:
            _check_components(backend, states)
            engine = engine_for(backend)
            _check_added_tokens(backend, engine)
            return Pipeline(engine, states["post_processor"], _id_kinds(backend, engine)), ""
        except Declined as refusal:
            return None, str(refusal)
        finally:
            _building.release()
            self._builds += 1
            if self._builds >= _PROMPT_BUILDS:
                self._paused_until = start + (time.monotonic() - start) * (1 + _PAUSE_FACTOR)


class _View:
    """What a link saw at one time. It is replaced whole, so that threads need no lock to read it."""

    __slots__ = ("edits", "latest", "pipeline", "refusal", "states")

    def __init__(
        self,
        latest: int,
        edits: dict[str, int],
        states: dict[str, Any],
        pipeline: Pipeline | None,
        refusal: str,
    ) -> None:
        self.latest, self.edits, self.states = latest, edits, states
        self.pipeline, self.refusal = pipeline, refusal


def link_of(backend: Any) -> Link | None:
    """None if something else has taken the place of the backend."""
    if type(backend) is not tokenizers.Tokenizer:
        return None
    link: Link | None = backend.__dict__.get("_pybpe_link")
    return link or backend.__dict__.setdefault("_pybpe_link", Link())


def _state(backend: Any, part: str) -> Any:
    """Equal for two versions of a part that work alike. It is far quicker to get than the whole JSON."""
    if part == "added_tokens":
        return {id: token.__getstate__() for id, token in backend.get_added_tokens_decoder().items()}
    component = getattr(backend, part)
    if part == "model":
        return changes.vocabulary_edition(backend), [
            getattr(component, name, None) for name in _MODEL_OPTIONS
        ]
    try:
        return None if component is None else component.__getstate__()
    except Exception:  # tokenizers has no narrower kind
        return _UNREADABLE


@functools.lru_cache(1024)
def _trimming(post_processor: bytes | None) -> list[bool]:
    """The one part of a post-processor that is in the engine: `add_prefix_space` of each step that trims."""
    found = []

    def note(step: dict[str, Any]) -> None:
        if step.get("trim_offsets"):
            found.append(step["add_prefix_space"])

    json.loads(post_processor or b"null", object_hook=note)
    return found


def _check_components(backend: Any, states: dict[str, Any]) -> None:
    if _UNREADABLE in states.values():
        raise Declined(_UNREADABLE.decode())
    if getattr(backend.model, "dropout", None) or getattr(backend.model, "alpha", None):
        raise Declined("a model that picks its tokens at random")
    if len(states["trimming"]) > 1:
        raise Declined("a post-processor that trims offsets twice")


def _check_added_tokens(backend: Any, engine: Engine) -> None:
    """A backend can differ from its own JSON, since it numbers and normalizes a token when that is added."""
    normalizer = backend.normalizer
    for id, token in backend.get_added_tokens_decoder().items():
        text = (
            normalizer.normalize_str(token.content)
            if normalizer is not None and token.normalized
            else token.content
        )
        if (
            id not in engine.added
            or engine.added[id].text != token.content
            or backend.id_to_token(id) != text
        ):
            raise Declined("the model or the normalizer was edited after tokens were added")
        if not text:
            raise Declined("an added token that the normalizer removes")


def _id_kinds(backend: Any, engine: Engine) -> bytes | None:
    """For each id, whether it is special and whether the backend decodes it otherwise than pybpe."""
    if engine.decoder_refusal:
        return None
    kinds = bytearray(engine.tokenizer.vocab_size)
    for id, token in engine.added.items():
        kinds[id] = SPECIAL if token.flags & AddedFlag.SPECIAL else 0
        if token.flags & AddedFlag.NORMALIZED or not token.text.isascii():
            text = engine.tokenizer.decode([id])
            if (backend.decode([id], False), backend.decode([id], True)) != (text, "" if kinds[id] else text):
                kinds[id] |= IRREGULAR
    return bytes(kinds)
