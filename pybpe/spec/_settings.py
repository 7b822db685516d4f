"""A model's settings: what transformers keeps in tokenizer_config.json, beside the pipeline.

`spec.metadata["config"]` holds them under transformers' keys, known to pybpe or not. Whatever the spec has a
field for is left out, so that each fact stands once: the start, end and padding tokens are TokenFlags.
"""

from __future__ import annotations

from pybpe.spec import AddedFlag, Spec, TokenFlag
from pybpe.spec._roles import ROLES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

NO_LIMIT = 10**20  # transformers writes 1e30 for a model with no longest input

# Where no config names these tokens, their text leaves no doubt.
_EVIDENT = {"mask_token": ("[MASK]", "<mask>"), "cls_token": ("[CLS]",), "sep_token": ("[SEP]",)}


def config_of(spec: Spec) -> dict[str, Any]:
    """The spec's own dict, to be edited in place."""
    config: dict[str, Any] = spec.metadata.setdefault("config", {})
    return config


def is_token_key(key: str, value: object) -> bool:
    """Whether a config's entry names a special token, or says with null that there is none."""
    return key.endswith("_token") and not key.startswith("add_") and (value is None or isinstance(value, str))


class Settings:
    """The settings in force: the config's, and defaults for a tokenizer that came without one."""

    def __init__(
        self,
        config: dict[str, Any],
        added: Collection[tuple[str, int, int]],
        holder_of: Callable[[int], str | None],
    ) -> None:
        specials = {text for text, _, flags in added if flags & AddedFlag.SPECIAL}
        named = {key: next(filter(specials.__contains__, texts), None) for key, texts in _EVIDENT.items()}
        named["unk_token"] = holder_of(TokenFlag.UNKNOWN)
        named.update((key, value) for key, value in config.items() if is_token_key(key, value))
        named.update((f"{role}_token", holder_of(flag)) for role, flag in ROLES.items())
        self.named_tokens = {key: text for key, text in named.items() if text}

        # Of the models that come without a config, only BERT's kin tell the two texts of a pair apart.
        types = ["token_type_ids"] if {"[CLS]", "[SEP]"} <= specials else []
        self.input_names = tuple(config.get("model_input_names") or ["input_ids", *types, "attention_mask"])
        length = config.get("model_max_length")
        self.max_length: int | None = int(length) if length is not None and length < NO_LIMIT else None
        self.padding_side: str = config.get("padding_side", "right")
        self.truncation_side: str = config.get("truncation_side", "right")
