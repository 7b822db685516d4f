"""The BatchEncoding that a call returns. What few callers want of it is worked out when one asks."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from transformers.tokenization_utils_base import BatchEncoding

from pybpe._integrations.transformers import Declined
from pybpe._integrations.transformers.layout import restore_post_processor
from pybpe._integrations.transformers.link import link_of
from pybpe._integrations.transformers.request import Request
from pybpe.spec import AddedFlag

_REQUEST = "_pybpe_request"
_ROWS = "_pybpe_rows"
_SHOWN_AS_FOUND = AddedFlag.LSTRIP | AddedFlag.RSTRIP | AddedFlag.NORMALIZED


def new_result(data: dict[str, Any], request: Request, sequence_count: int) -> Any:
    result = BatchEncoding.__new__(BatchEncoding)
    result.__dict__ = {"data": data, "_n_sequences": sequence_count, _REQUEST: request}
    return result


class _LateEncodings:
    """Stands for `_encodings` in a result that has none yet. An attribute of the instance comes first."""

    def __get__(self, result: Any, owner: type) -> Any:
        if result is None:
            return self
        if _REQUEST not in vars(result):
            raise AttributeError("_encodings")
        return vars(result).setdefault("_encodings", _encodings(vars(result)[_REQUEST]))


def _encodings(request: Request) -> list[Any]:
    """Only tokenizers can make its Encoding objects. If the backend has moved on, a copy of it does."""
    if link := link_of(request.backend):
        link.fallbacks["a result was asked for its Encoding objects, or was pickled"] += 1
    if _is_unchanged(request):
        encodings = _run(request.backend, request)
        if _is_unchanged(request):  # another thread may have made a call
            return encodings
    engine = request.pipeline.engine
    with engine.reference_lock:
        backend = engine.reference
        backend.no_truncation()
        backend.no_padding()
        backend.post_processor = restore_post_processor(request.pipeline.post_processor)
        backend.encode_special_tokens = request.split_special_tokens
        if request.truncation:
            backend.enable_truncation(**request.truncation)
        if request.padding:
            backend.enable_padding(**request.padding)
        return _run(backend, request)


def _is_unchanged(request: Request) -> bool:
    backend, link = request.backend, link_of(request.backend)
    try:
        pipeline = link.pipeline(backend) if link else None
    except Declined:
        return False
    now = pipeline, backend.truncation, backend.padding, backend.encode_special_tokens
    return now == (request.pipeline, request.truncation, request.padding, request.split_special_tokens)


def _run(backend: Any, request: Request) -> list[Any]:
    inputs = (
        request.firsts if request.seconds is None else list(zip(request.firsts, request.seconds, strict=True))
    )
    encodings = backend.encode_batch(
        inputs, add_special_tokens=request.add_special_tokens, is_pretokenized=request.is_split_into_words
    )
    return [
        row for first in encodings for row in (first, *(first.overflowing if request.keeps_overflow else ()))
    ]


def _word_ids(request: Request) -> list[list[Any]]:
    layout = request.layout()
    return request.rows(layout, word_ids=True).lists("word_ids", layout.word_ids, None)


def _sequence_ids(request: Request) -> list[list[Any]]:
    layout = request.layout()
    request.check_overflow(layout, "sequence_ids")
    if request.padding and layout.padding_sequence_id is not None:
        raise Declined("sequence ids that take in the padding")
    return request.rows(layout).lists(None, layout.sequence_ids, None)


def _tokens(request: Request) -> list[list[Any]]:
    """Serves `tokenize`. Some tokens are shown as the text had them, or as a setting names them."""
    layout, engine = request.layout(), request.pipeline.engine
    if request.padding or layout.added_count or not _is_unchanged(request):
        raise Declined("tokens that are not the text's")
    rows = request.rows(layout).lists("ids", layout.ids, 0)
    for id in set().union(*rows):
        if id == engine.tokenizer.unk_id or (id in engine.added and engine.added[id].flags & _SHOWN_AS_FOUND):
            raise Declined("tokens that are not the vocabulary's")
    return [list(map(request.backend.id_to_token, row)) for row in rows]


def _answering(original: Callable[..., Any], rows_of: Callable[[Request], list[list[Any]]]) -> Any:
    """An accessor that does without the Encoding objects, for as long as nothing else has needed them."""

    @functools.wraps(original)
    def accessor(self: Any, batch_index: int = 0) -> Any:
        fields = vars(self)
        if _REQUEST in fields and "_encodings" not in fields and isinstance(batch_index, int):
            with contextlib.suppress(Declined):
                known = fields.setdefault(_ROWS, {})
                if rows_of not in known:
                    known[rows_of] = rows_of(fields[_REQUEST])
                return list(known[rows_of][batch_index])
        return original(self, batch_index)

    return accessor


@functools.cache
def prepare_class() -> None:
    """Lasts as long as the process, since results do. It changes nothing for any but pybpe's."""
    BatchEncoding._encodings = _LateEncodings()
    for name, rows_of in ("word_ids", _word_ids), ("sequence_ids", _sequence_ids), ("tokens", _tokens):
        setattr(BatchEncoding, name, _answering(getattr(BatchEncoding, name), rows_of))
