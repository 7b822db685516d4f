"""To and from transformers' tokenizers, by way of a model's folder, which carries all of its settings."""

from __future__ import annotations

import tempfile
from typing import Any

from pybpe._base import BaseTokenizer
from pybpe._core import Compiled
from pybpe._formats import loading, saving
from pybpe._formats.options import Options
from pybpe._integrations.transformers.patching import accelerate, check_tokenizer
from pybpe._support.extras import needs_extra


def from_transformers(tokenizer: Any) -> Compiled:
    check_tokenizer(tokenizer)
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        return loading.load(folder, Options())


def as_transformers(tokenizer: BaseTokenizer) -> Any:
    with needs_extra("transformers", "as_transformers"):
        from transformers import AutoTokenizer

    with tempfile.TemporaryDirectory() as folder:
        saving.save(tokenizer, folder, "transformers")
        converted = AutoTokenizer.from_pretrained(folder)
    return accelerate(converted)
