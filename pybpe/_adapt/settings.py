"""with_settings: checks each setting, and puts it in its place in the spec."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pybpe._adapt.adding import name_token
from pybpe._adapt.editing import edited
from pybpe._core import whole_number
from pybpe._support.arguments import spelling, spellings
from pybpe.errors import ArgumentError, ArgumentTypeError, DataError
from pybpe.spec import Spec
from pybpe.spec._settings import check_config, config_of
from pybpe.spec._templates import set_bos_and_eos

_INPUT_NAMES = ("input_ids", "token_type_ids", "attention_mask")


def with_settings(spec: Spec, given: dict[str, Any]) -> Spec:
    """`given` holds only the settings that are to change."""
    if "chat_template" in given:
        _set_chat_template(spec, given.pop("chat_template"))
    named = given.pop("named_tokens", {})
    if not isinstance(named, Mapping):
        raise ArgumentTypeError(f"named_tokens must map names to tokens, not be {type(named).__name__}")
    named = {key: given.pop(key) for key in list(given) if key.endswith("_token")} | dict(named)
    for key, text in named.items():
        if not spelling(key, "a token's name").endswith("_token") or key.startswith("add_"):
            raise ArgumentError(
                f'a token\'s name must end in "_token", as "image_token" does, not be {key!r}'
            )
        name_token(spec, key, None if text is None else spelling(text, key))
    ends = [given.pop(key, None) for key in ("add_bos", "add_eos")]
    if not all(end is None or isinstance(end, (bool, str)) for end in ends):
        raise ArgumentTypeError("add_bos and add_eos take True, False or a token")
    set_bos_and_eos(spec, *ends)
    _set_config(spec, given)
    return edited(spec) if named else spec


def _set_chat_template(spec: Spec, template: object) -> None:
    if template is None:
        spec.metadata.pop("chat_template", None)
    elif isinstance(template, Mapping):
        spec.metadata["chat_template"] = {
            spelling(name, "a template's name"): spelling(text, "a chat template")
            for name, text in template.items()
        }
    else:
        spec.metadata["chat_template"] = spelling(template, "chat_template")


def _set_config(spec: Spec, given: dict[str, Any]) -> None:
    if given.get("model_max_length") is not None:
        given["model_max_length"] = whole_number(given["model_max_length"], "model_max_length", 1)
    if "model_input_names" in given:
        names = given["model_input_names"] = spellings(given["model_input_names"], "an input's name")
        if "input_ids" not in names or not set(names) <= set(_INPUT_NAMES):
            raise ArgumentError(
                f"model_input_names must hold input_ids, and none but {', '.join(_INPUT_NAMES)}"
            )
    try:
        check_config(given)
    except DataError as error:
        raise ArgumentError(str(error)) from None
    config_of(spec).update(given)
