"""A model's settings: what transformers keeps in tokenizer_config.json, beside the pipeline.

`spec.metadata["config"]` holds them under transformers' keys, known to pybpe or not. The start, end and
padding tokens are TokenFlags instead. A null under their key says that the model names no such token, so that
a token with the flag is only pybpe's guess.
"""

from __future__ import annotations

import binascii

from pybpe.errors import DataError
from pybpe.spec import AddedFlag, Spec, TokenFlag
from pybpe.spec._roles import ROLES, holder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

NO_LIMIT = 10**20  # transformers writes 1e30 for a model with no longest input

STANDARD_TOKEN_KEYS = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))

# Where no config names these tokens, their text leaves no doubt.
_EVIDENT = {"mask_token": ("[MASK]", "<mask>"), "cls_token": ("[CLS]",), "sep_token": ("[SEP]",)}


def config_of(spec: Spec) -> dict[str, Any]:
    """The spec's own dict, to be edited in place."""
    config: dict[str, Any] = spec.metadata.setdefault("config", {})
    return config


def token_keys(config: dict[str, Any]) -> list[str]:
    """The keys that name a special token, or say with null that there is none."""
    keys = [key for key in config if key.endswith("_token")] + config.get("other_token_keys", [])
    return [
        key for key in keys if isinstance(config.get(key), (str, type(None))) and not key.startswith("add_")
    ]


def check_config(config: object) -> None:
    if not isinstance(config, dict):
        raise DataError("the tokenizer's config must be a JSON object")
    for key in ("padding_side", "truncation_side"):
        if config.get(key, "left") not in ("left", "right"):
            raise DataError(f'{key} must be "left" or "right", not {config[key]!r}')
    length = config.get("model_max_length")
    if length is not None and not (type(length) in (int, float) and length >= 0):
        raise DataError(f"model_max_length must be a number of tokens, not {length!r}")
    for key in ("model_input_names", "other_token_keys"):
        names = config.get(key) or []
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise DataError(f"{key} must be a list of names")


def pipeline_checksum(spec: Spec) -> int:
    """Changes with any edit that a class of transformers would undo. Adding tokens leaves it as it is."""
    steps = [vars(step) for step in spec.normalizers + spec.splitters + spec.decoders]
    ids = [holder(spec, TokenFlag.UNKNOWN), *(id for id, _ in spec.single_template + spec.pair_template)]
    texts = [spec.tokens[id] for id in ids if id is not None and id < len(spec.tokens)]
    templates = [spec.single_template, spec.pair_template]
    names = ["unk_token"]
    if any(id < len(spec.tokens) for id, _ in spec.single_template + spec.pair_template):
        # A class may build its post-processor from the tokens that have these names.
        ids += [holder(spec, ROLES["bos"]), holder(spec, ROLES["eos"])]
        names += ["cls_token", "sep_token"]
    named = [spec.metadata.get("config", {}).get(name) for name in names]
    pipeline = (spec.model, spec.flags, spec.prefix, spec.suffix, steps, ids, texts, templates, named)
    return binascii.crc32(repr(pipeline).encode())


class Settings:
    """The settings in force: the config's, and defaults for a tokenizer that came without one."""

    def __init__(
        self,
        config: dict[str, Any],
        added: Collection[tuple[str, int, int]],
        holder_of: Callable[[int], str | None],
    ) -> None:
        check_config(config)
        specials = {text for text, _, flags in added if flags & AddedFlag.SPECIAL}
        named = {key: next(filter(specials.__contains__, texts), None) for key, texts in _EVIDENT.items()}
        named["unk_token"] = holder_of(TokenFlag.UNKNOWN)
        named.update((f"{role}_token", holder_of(flag)) for role, flag in ROLES.items())
        named.update((key, config.get(key)) for key in token_keys(config))
        self.named_tokens = {key: text for key, text in named.items() if text}

        # Of the models that come without a config, only BERT's kin tell the two texts of a pair apart.
        types = ["token_type_ids"] if {"[CLS]", "[SEP]"} <= specials else []
        self.input_names = tuple(config.get("model_input_names") or ["input_ids", *types, "attention_mask"])
        length = config.get("model_max_length")
        self.max_length: int | None = int(length) if length is not None and length < NO_LIMIT else None
        self.padding_side: str = config.get("padding_side", "right")
        self.truncation_side: str = config.get("truncation_side", "right")
