"""Encodings by name: OpenAI's, and those of the plug-ins in the namespace package `tiktoken_ext`."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import pkgutil
import threading
from collections.abc import Callable
from typing import Any

from pybpe.errors import ArgumentError, DataError
from pybpe.tiktoken import _published
from pybpe.tiktoken.core import Encoding

Constructor = Callable[[], dict[str, Any]]


def _describe(name: str) -> dict[str, Any]:
    return Encoding.from_tokenizer(_published.tokenizer_of(name), name)._definition()


_OWN: dict[str, Constructor] = {name: functools.partial(_describe, name) for name in _published.NAMES}

# Programs add to both of these, to register an encoding without a plug-in.
ENCODINGS: dict[str, Encoding] = {}
ENCODING_CONSTRUCTORS = dict(_OWN)

_lock = threading.RLock()


@functools.cache
def _find_constructors() -> None:
    namespace = importlib.util.find_spec("tiktoken_ext")
    found: dict[str, Constructor] = {}
    for plugin in pkgutil.iter_modules(namespace and namespace.submodule_search_locations or []):
        if plugin.name == "openai_public":  # tiktoken's own
            continue
        module = importlib.import_module(f"tiktoken_ext.{plugin.name}")
        if not hasattr(module, "ENCODING_CONSTRUCTORS"):
            raise DataError(f"the plug-in {module.__name__} does not define ENCODING_CONSTRUCTORS")
        if repeated := module.ENCODING_CONSTRUCTORS.keys() & {*_OWN, *found}:
            raise DataError(f"the plug-in {module.__name__} defines {min(repeated)} a second time")
        found |= module.ENCODING_CONSTRUCTORS
    ENCODING_CONSTRUCTORS.update(found | ENCODING_CONSTRUCTORS)


def list_encoding_names() -> list[str]:
    with _lock:
        _find_constructors()
        return list(ENCODING_CONSTRUCTORS)


def get_encoding(encoding_name: str) -> Encoding:
    if not isinstance(encoding_name, str):
        raise ArgumentError(f"an encoding's name must be str, not {type(encoding_name).__name__}")
    if encoding_name not in ENCODINGS:
        with _lock:
            if encoding_name not in ENCODINGS:
                ENCODINGS[encoding_name] = _construct(encoding_name)
    return ENCODINGS[encoding_name]


def _construct(name: str) -> Encoding:
    if name not in ENCODING_CONSTRUCTORS and name not in (names := list_encoding_names()):
        raise ArgumentError(f"Unknown encoding {name!r}; the encodings are {', '.join(names)}")
    if ENCODING_CONSTRUCTORS[name] is _OWN.get(name):  # quicker than by way of a dict of ranks
        return Encoding.from_tokenizer(_published.tokenizer_of(name), name)
    return Encoding(**ENCODING_CONSTRUCTORS[name]())
