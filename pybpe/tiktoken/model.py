"""Which encoding each of OpenAI's models uses."""

from __future__ import annotations

from pybpe.tiktoken.core import Encoding, NotFoundError
from pybpe.tiktoken.registry import get_encoding

_SIZES = ("ada", "babbage", "curie", "davinci")

# encoding: (whole names, starts of names). Of starts, the first that fits wins.
_MODELS = {
    "o200k_harmony": ("", "gpt-oss-"),
    "o200k_base": (
        "o1 o3 o4-mini gpt-4o gpt-4.1 gpt-5",
        "o1- o3- o4-mini- gpt-4o- chatgpt-4o- gpt-4.1- gpt-4.5- gpt-5 ft:gpt-4o",
    ),
    "cl100k_base": (
        "gpt-4 gpt-3.5 gpt-3.5-turbo gpt-35-turbo babbage-002 davinci-002 "
        "text-embedding-ada-002 text-embedding-3-small text-embedding-3-large",
        "gpt-4- gpt-3.5-turbo- gpt-35-turbo- ft:gpt-4 ft:gpt-3.5-turbo ft:babbage-002 ft:davinci-002",
    ),
    "p50k_base": (
        "text-davinci-002 text-davinci-003 code-davinci-001 code-davinci-002 code-cushman-001 "
        "code-cushman-002 davinci-codex cushman-codex",
        "",
    ),
    "p50k_edit": ("text-davinci-edit-001 code-davinci-edit-001", ""),
    "r50k_base": (
        "code-search-ada-code-001 code-search-babbage-code-001 "
        + " ".join(f"{s} text-{s}-001 text-similarity-{s}-001 text-search-{s}-doc-001" for s in _SIZES),
        "",
    ),
    "gpt2": ("gpt2 gpt-2", ""),
}

MODEL_TO_ENCODING = {model: name for name, (whole, _) in _MODELS.items() for model in whole.split()}
MODEL_PREFIX_TO_ENCODING = {start: name for name, (_, starts) in _MODELS.items() for start in starts.split()}


def encoding_name_for_model(model_name: str) -> str:
    by_start = (name for start, name in MODEL_PREFIX_TO_ENCODING.items() if model_name.startswith(start))
    if name := MODEL_TO_ENCODING.get(model_name) or next(by_start, None):
        return name
    raise NotFoundError(f"no encoding is known for the model {model_name!r}; name one with get_encoding")


def encoding_for_model(model_name: str) -> Encoding:
    return get_encoding(encoding_name_for_model(model_name))
