"""What transformers' `_encode_plus` does, with pybpe in the place of the backend's `encode_batch`."""

from __future__ import annotations

from typing import Any

import numpy
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy, is_torch_available

from pybpe._integrations.transformers import Declined
from pybpe._integrations.transformers.columns import Rows, id_row
from pybpe._integrations.transformers.layout import Frame, layout_of
from pybpe._integrations.transformers.link import Pipeline
from pybpe._integrations.transformers.request import NOT_TEXT, Request, threads_for
from pybpe._integrations.transformers.results import new_result
from pybpe._integrations.transformers.scanning import are_texts
from pybpe.errors import Error

_SEQUENCES = (list, tuple)


def encode_one(owner: Any, backend: Any, pipeline: Pipeline, text: str, add_special_tokens: bool) -> Any:
    """The short way for one text, with nothing to cut or pad. None if the call has to go the long way."""
    if backend.truncation or backend.padding or backend.encode_special_tokens or owner.split_special_tokens:
        return None
    layout, texts = layout_of(pipeline.post_processor, False, add_special_tokens), [text]
    if not (layout.is_usual and are_texts(texts)):
        return None
    engine = pipeline.engine
    try:
        tokens = engine.tokenizer.encode(text, threads=threads_for(texts))
    except Error:
        return None
    ids = id_row(tokens, layout.ids, engine.numbers)
    data, names = {"input_ids": ids}, owner.model_input_names
    if "token_type_ids" in names:
        types = layout.type_ids
        data["token_type_ids"] = type_ids = [types.first] * len(tokens)
        type_ids[:0] = types.before
        type_ids += types.after
    if "attention_mask" in names:
        data["attention_mask"] = [1] * len(ids)
    owner._eventual_warn_about_too_long_sequence(ids, None, True)
    return new_result(data, Request(backend, pipeline, texts, add_special_tokens), layout.sequence_count)


def encode_plus(
    owner: Any,
    backend: Any,
    pipeline: Pipeline,
    /,
    text: Any,
    text_pair: Any = None,
    add_special_tokens: bool = True,
    padding_strategy: Any = PaddingStrategy.DO_NOT_PAD,
    truncation_strategy: Any = TruncationStrategy.DO_NOT_TRUNCATE,
    max_length: int | None = None,
    stride: int = 0,
    is_split_into_words: bool = False,
    pad_to_multiple_of: int | None = None,
    padding_side: str | None = None,
    return_tensors: Any = None,
    return_token_type_ids: bool | None = None,
    return_attention_mask: bool | None = None,
    return_overflowing_tokens: bool = False,
    return_special_tokens_mask: bool = False,
    return_offsets_mapping: bool = False,
    return_length: bool = False,
    verbose: bool = True,
    split_special_tokens: bool | None = None,
    **others: Any,
) -> Any:
    if others.get("sanitize_control_tokens"):
        raise Declined("sanitize_control_tokens")
    if type(add_special_tokens) is not bool or type(is_split_into_words) is not bool:
        raise Declined("an option that should be a bool")
    read = _read_words if is_split_into_words else _read_texts
    firsts, seconds, is_batched = read(text, text_pair)

    # The backend keeps the settings of the latest call, and saves them, so they are set as ever.
    owner.set_truncation_and_padding(
        padding_strategy=padding_strategy,
        truncation_strategy=truncation_strategy,
        max_length=max_length,
        stride=stride,
        pad_to_multiple_of=pad_to_multiple_of,
        padding_side=padding_side,
    )
    if split_special_tokens is None:
        split_special_tokens = owner.split_special_tokens
    if backend.encode_special_tokens != split_special_tokens:
        backend.encode_special_tokens = split_special_tokens

    request = Request(backend, pipeline, firsts, add_special_tokens)
    request.seconds, request.is_split_into_words = seconds, is_split_into_words
    request.truncation, request.padding = backend.truncation, backend.padding
    request.split_special_tokens = bool(split_special_tokens)
    request.keeps_overflow = return_overflowing_tokens
    layout, padding = request.layout(), request.padding or {}

    # key: (the engine's column if it has one, what stands around the texts, what pads them)
    columns: dict[str, tuple[str | None, Frame, Any]] = {
        "input_ids": ("ids", layout.ids, padding.get("pad_id", 0))
    }
    if _is_wanted(return_token_type_ids, "token_type_ids", owner):
        request.check_overflow(layout, "type_ids")
        columns["token_type_ids"] = None, layout.type_ids, padding.get("pad_type_id", 0)
    if _is_wanted(return_attention_mask, "attention_mask", owner):
        columns["attention_mask"] = None, layout.attention_mask, 0
    if return_special_tokens_mask:
        columns["special_tokens_mask"] = None, layout.special_tokens_mask, 1
    if return_offsets_mapping:
        columns["offset_mapping"] = "offsets", layout.offsets, (0, 0)

    rows = request.rows(layout, offsets=bool(return_offsets_mapping))
    data, lengths = _collect(rows, columns, return_tensors), rows.lengths()
    if return_length:
        data["length"] = lengths
    if return_overflowing_tokens:
        data["overflow_to_sample_mapping"] = rows.batch.sources.tolist()
    if max_length is None:
        for length in lengths:
            owner._eventual_warn_about_too_long_sequence(range(length), max_length, verbose)
    if not is_batched and return_tensors is None and not return_overflowing_tokens:
        for key in columns:
            data[key] = data[key][0]
    return new_result(data, request, layout.sequence_count).convert_to_tensors(return_tensors)


def _is_wanted(option: bool | None, name: str, owner: Any) -> bool:
    return name in owner.model_input_names if option is None else option


def _read_texts(text: Any, pair: Any) -> tuple[list[Any], list[Any] | None, bool]:
    """The first texts, the second ones, and whether they are a batch. Results keep these new lists."""
    if isinstance(text, str) and (pair is None or isinstance(pair, str)):
        return [text], [pair] if pair else None, False
    if isinstance(text, _SEQUENCES) and text:
        if isinstance(pair, _SEQUENCES) and len(pair) == len(text):
            return list(text), list(pair), True
        if pair is None and isinstance(text[0], str):
            return list(text), None, True
        if pair is None and all(type(item) in _SEQUENCES and len(item) == 2 for item in text):
            return [item[0] for item in text], [item[1] for item in text], True
    raise Declined(NOT_TEXT)


def _read_words(text: Any, pair: Any) -> tuple[list[Any], None, bool]:
    if pair is not None:
        raise Declined("pairs of texts that are split into words")
    if not isinstance(text, _SEQUENCES):
        raise Declined(NOT_TEXT)
    if not text or isinstance(text[0], str):
        return [list(text)], None, False
    if not all(isinstance(words, _SEQUENCES) for words in text):
        raise Declined(NOT_TEXT)
    return [list(words) for words in text], None, True


def _collect(rows: Rows, columns: dict[str, tuple[str | None, Frame, Any]], tensors: Any) -> dict[str, Any]:
    """Rows of one length go straight into arrays. transformers makes tensors of any others, or refuses to."""
    width = rows.common_length()
    if not (width and (tensors == "np" or (tensors == "pt" and is_torch_available()))):
        return {key: rows.lists(*column) for key, column in columns.items()}
    data = {}
    for key, column in columns.items():
        data[key] = numpy.empty(
            (len(rows), width, 2) if column[0] == "offsets" else (len(rows), width), "int64"
        )
        rows.fill(data[key], *column)
    if tensors == "pt":
        import torch

        return {key: torch.tensor(array) for key, array in data.items()}  # which heeds the default device
    return data
