"""The tokenizers of OpenAI's encodings, each loaded once."""

from __future__ import annotations

import contextlib

from pybpe._base import BaseTokenizer
from pybpe._core import Compiled
from pybpe._formats import loading, openai
from pybpe._formats.options import Options
from pybpe.errors import ArgumentError, FileError

NAMES = ("gpt2", "r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony")

loaded: dict[str, BaseTokenizer] = {}


def tokenizer_of(name: str) -> BaseTokenizer:
    if name not in NAMES:
        raise ArgumentError(f"Unknown encoding {name!r}; OpenAI's encodings are {', '.join(NAMES)}")
    if name not in loaded:
        loaded.setdefault(name, BaseTokenizer(_load(name)))
    return loaded[name]


def _load(name: str) -> Compiled:
    if name == "gpt2":
        return openai.load_cached_gpt2() or _download_gpt2()
    compiled = openai.load(name, Options())
    with contextlib.suppress(FileError):  # the folder is often inside a package, which may be read-only
        openai.share_with_tiktoken(name)
    return compiled


def _download_gpt2() -> Compiled:
    """Straight from the hub: by name, a local folder that is called the same would come first."""
    from pybpe._formats.folder import reader as folder
    from pybpe._formats.hub import HubModel

    model, options = HubModel("openai-community/gpt2"), Options()
    return loading.finish(folder.read(model, options), options)
