"""To and from transformers' tokenizers, by way of a model's folder, which carries all of its settings.

Loading a folder rebuilds the pipeline from the class and the config, in pybpe as in transformers. Here the
pipeline has to stay as it is, so each direction has the last word with the tokenizer.json.
"""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pybpe._base import BaseTokenizer
from pybpe._core import Compiled
from pybpe._formats import loading, saving
from pybpe._formats.folder.families import GENERIC
from pybpe._formats.folder.reader import CONFIG
from pybpe._formats.options import Options
from pybpe._integrations.transformers.patching import accelerate, check_tokenizer
from pybpe._support.extras import needs_extra
from pybpe.errors import DataError, UnsupportedError

# A class has defaults for these, which its config may leave out.
_CLASS_SETTINGS = ("model_input_names", "model_max_length", "padding_side", "truncation_side")


@contextmanager
def _temporary_folder(subject: str) -> Iterator[str]:
    """Errors name `subject` in the place of the folder, which the user never saw."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield folder
        except (DataError, UnsupportedError) as error:
            reason = re.sub(re.escape(folder) + r"(?:: |[/\\])?", "", str(error))
            raise UnsupportedError(f"{subject} cannot be converted: {reason}") from None


def from_transformers(tokenizer: Any) -> Compiled:
    check_tokenizer(tokenizer)
    with _temporary_folder(type(tokenizer).__name__) as folder:
        tokenizer.save_pretrained(folder)
        if Path(folder, "tokenizer.json").exists():
            config = json.loads(Path(folder, CONFIG).read_bytes())
            config |= {name: getattr(tokenizer, name) for name in _CLASS_SETTINGS}
            config |= tokenizer.special_tokens_map | {"tokenizer_class": GENERIC.class_name}
            Path(folder, CONFIG).write_text(json.dumps(config), "ascii")
        return loading.load(folder, Options())


def as_transformers(tokenizer: BaseTokenizer) -> Any:
    with needs_extra("transformers", "as_transformers"):
        import tokenizers
        from transformers import AutoTokenizer

    with _temporary_folder("the tokenizer") as folder:
        saving.save(tokenizer, folder, "transformers")
        converted = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        converted._tokenizer = tokenizers.Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    converted.name_or_path = converted.init_kwargs["name_or_path"] = tokenizer.name or ""
    return accelerate(converted)
