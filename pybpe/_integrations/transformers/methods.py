"""The functions that take the place of transformers' own, and the originals that they fall back on."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from transformers import tokenization_utils_base
from transformers.tokenization_utils_base import PreTrainedTokenizerBase
from transformers.tokenization_utils_tokenizers import TokenizersBackend
from transformers.utils import chat_template_utils

from pybpe._integrations.transformers import Declined, changes, decoding, encoding, results
from pybpe._integrations.transformers.link import link_of
from pybpe._integrations.transformers.templates import copy_plain, shorten_sandbox

MARK = "_pybpe_accelerated"  # in the __dict__ of a tokenizer that was accelerated by itself

# The steps of a call that pybpe may leave out, unless a class has its own version of them.
_steps_of = operator.attrgetter(
    "_get_padding_truncation_strategies", "set_truncation_and_padding", "_convert_encoding"
)
_USUAL_STEPS = _steps_of(TokenizersBackend)
_usual_convert_encoding = TokenizersBackend._convert_encoding

# Values that ask for nothing, which apply_chat_template and vLLM pass.
_IDLE_OPTIONS = {
    "padding": False,
    "truncation": False,
    "max_length": None,
    "return_tensors": None,
    "sanitize_control_tokens": False,
}

everywhere = False  # whether every tokenizer is served, and not only those with the mark


def is_served(tokenizer: Any) -> bool:
    return everywhere or MARK in tokenizer.__dict__


def _falling_back(original: Callable[..., Any], own: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def method(self: Any, /, *arguments: Any, **options: Any) -> Any:
        if is_served(self) and (link := link_of(backend := self._tokenizer)):
            try:
                if type(self)._convert_encoding is not _usual_convert_encoding:
                    raise Declined("a class that has its own _convert_encoding")
                result = own(self, backend, link.pipeline(backend), *arguments, **options)
            except Declined as refusal:
                link.fallbacks[str(refusal)] += 1
            else:
                link.calls += 1
                return result
        return original(self, *arguments, **options)

    return method


_encode_plus = _falling_back(TokenizersBackend._encode_plus, encoding.encode_plus)
_decode = _falling_back(TokenizersBackend._decode, decoding.decode)


def _encode_one(tokenizer: Any, text: str, options: dict[str, Any]) -> Any:
    """Sorting out the options of a call takes transformers longer than pybpe takes to encode a line."""
    for name, value in options.items():
        if name != "add_special_tokens" and value is not _IDLE_OPTIONS.get(name, NotImplemented):
            return None
    add_special_tokens = options.get("add_special_tokens", True)
    if type(add_special_tokens) is not bool or not is_served(tokenizer):
        return None
    if getattr(tokenizer._encode_plus, "__func__", None) is not _encode_plus:
        return None
    if _steps_of(kind := type(tokenizer)) != _USUAL_STEPS or hasattr(kind, "_switch_to_input_mode"):
        return None
    if (link := link_of(backend := tokenizer._tokenizer)) is None:
        return None
    try:
        result = encoding.encode_one(tokenizer, backend, link.pipeline(backend), text, add_special_tokens)
    except Declined:
        return None
    link.calls += result is not None
    return result


_original_call, _original_encode = PreTrainedTokenizerBase.__call__, PreTrainedTokenizerBase.encode


@functools.wraps(_original_call)
def _call(self: Any, text: Any = None, *arguments: Any, **options: Any) -> Any:
    if type(text) is str and not arguments and (result := _encode_one(self, text, options)) is not None:
        return result
    return _original_call(self, text, *arguments, **options)


@functools.wraps(_original_encode)
def _encode(self: Any, text: Any, *arguments: Any, **options: Any) -> Any:
    if type(text) is str and not arguments and (result := _encode_one(self, text, options)) is not None:
        return result.data["input_ids"]
    return _original_encode(self, text, *arguments, **options)


def _copying_plain_data(original: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """For a function that turns objects into plain data, and so merely copies what is plain already."""

    @functools.wraps(original)
    def convert(value: Any) -> Any:
        return original(value) if (copy := copy_plain(value)) is NotImplemented else copy

    return convert


_original_compile = chat_template_utils._compile_jinja_template


@functools.lru_cache
def _compile_template(source: str) -> Any:
    template = _original_compile.__wrapped__(source)  # past its cache, for an environment of our own
    shorten_sandbox(template.environment)
    return template


_REPLACEMENTS = {
    (PreTrainedTokenizerBase, "__call__"): _call,
    (PreTrainedTokenizerBase, "encode"): _encode,
    (TokenizersBackend, "_encode_plus"): _encode_plus,
    (TokenizersBackend, "_decode"): _decode,
    (chat_template_utils, "_compile_jinja_template"): _compile_template,
} | {
    (module, name): _copying_plain_data(getattr(module, name))
    for module, name in [
        (tokenization_utils_base, "to_py_obj"),
        (chat_template_utils, "_plain_template_data"),
        (chat_template_utils, "_message_objects_to_dicts"),
    ]
    if hasattr(module, name)  # the last two are newer than some of the supported versions
}
_ORIGINALS = {place: getattr(*place) for place in _REPLACEMENTS}


def install() -> None:
    changes.watch()
    results.prepare_class()
    _swap(_ORIGINALS, _REPLACEMENTS)


def uninstall() -> None:
    _swap(_REPLACEMENTS, _ORIGINALS)


def _swap(old: dict[Any, Any], new: dict[Any, Any]) -> None:
    """Leaves alone whatever someone else has put in a place since."""
    for (owner, name), function in old.items():
        if getattr(owner, name) is function:
            setattr(owner, name, new[owner, name])
