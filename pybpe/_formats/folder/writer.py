"""Writes a folder for transformers, and finds the files in it that would contradict the new ones."""

from __future__ import annotations

import os
import re
from typing import Any

from pybpe._formats.document import render
from pybpe._formats.folder import reader
from pybpe._formats.folder.families import FORCED_SPLITS, GENERIC
from pybpe._formats.folder.reader import CONFIG, SILENT_KEY, TEMPLATE, TEMPLATE_FOLDER, LocalFolder
from pybpe._formats.folder.tokens import LISTED
from pybpe._formats.options import Options
from pybpe._formats.tokenizer_json import additions
from pybpe._formats.tokenizer_json import writer as tokenizer_json
from pybpe._formats.tokenizer_json.components import switches
from pybpe._formats.tokenizer_json.reader import ADDED_FLAGS
from pybpe.errors import Error, UnsupportedError
from pybpe.spec import FIRST_TEXT, Model, Normalize, Spec, SpecFlag, Step, TokenFlag
from pybpe.spec._merges import model_tokens
from pybpe.spec._patterns import preset
from pybpe.spec._roles import ROLES, holder, special_ids
from pybpe.spec._settings import STANDARD_TOKEN_KEYS, Settings, pipeline_checksum
from pybpe.spec._tokens import utf8


def write(spec: Spec, settings: Settings, path: str) -> dict[str, bytes]:
    """The contents of each file, by its name within the folder at `path`."""
    _refuse_if_overridden(spec, path)
    portable = additions.without_user_defined(spec)
    config = _config(portable, settings, keeps_class=_keeps_class(spec))
    files = {"tokenizer.json": tokenizer_json.write(portable), **_chat_templates(spec, config)}
    files[CONFIG] = render(config)

    # transformers ignores these two beside an added_tokens_decoder, but other tools read them.
    named = settings.named_tokens | ({LISTED: config[LISTED]} if config[LISTED] else {})
    outside = {t.text: t.id for t in portable.added if spec.token_flags.get(t.id, 0) & TokenFlag.HIDDEN}
    for name, contents in (("special_tokens_map.json", named), ("added_tokens.json", outside)):
        if os.path.exists(os.path.join(path, name)):
            files[name] = render(contents)
    return files


def _refuse_if_overridden(spec: Spec, path: str) -> None:
    """Naming the generic class protects a pipeline, except beside the config.json of a few models."""
    if not os.path.isdir(path):
        return
    folder = LocalFolder(path)
    if (model_type := reader.model_type(folder)) not in FORCED_SPLITS:
        return
    forced = Spec(Model.BPE, SpecFlag.BYTE_LEVEL)
    forced.normalizers, forced.splitters = [Step(Normalize.NFC)], preset(FORCED_SPLITS[model_type])
    is_kept = _pipeline(spec) == _pipeline(forced)
    if not is_kept and (old := _old_spec(folder)):  # then transformers treats it as it did the original
        is_kept = _pipeline(spec) == _pipeline(old)
    if not is_kept or additions.are_needed(spec):
        harm = "decode its accented added tokens wrongly" if is_kept else "give other ids"
        raise UnsupportedError(
            f"config.json has the model type {model_type!r}, for which transformers uses Qwen's pipeline "
            f"in place of this tokenizer's, and would {harm}; save to a folder without that config.json"
        )


def _pipeline(spec: Spec) -> tuple[object, ...]:
    return spec.model, spec.flags & SpecFlag.BYTE_LEVEL, spec.normalizers, spec.splitters, spec.decoders


def _keeps_class(spec: Spec) -> bool:
    """A model's own class rebuilds the pipeline in its way, which is right only while that is unchanged."""
    is_unchanged = spec.metadata.get("class_pipeline") == pipeline_checksum(spec)
    return is_unchanged and "tokenizer_class" in spec.metadata["config"] and not additions.are_needed(spec)


def _config(spec: Spec, settings: Settings, keeps_class: bool) -> dict[str, Any]:
    config: dict[str, Any] = {"clean_up_tokenization_spaces": False, **spec.metadata.get("config", {})}
    if not keeps_class:
        config.pop("auto_map", None)  # it names code that is not saved
        config |= dict.fromkeys(STANDARD_TOKEN_KEYS) | {"tokenizer_class": GENERIC.class_name}
        config |= {"model_input_names": list(settings.input_names), "padding_side": settings.padding_side}
    config |= settings.named_tokens
    config.pop("other_token_keys", None)
    for role, flag in ROLES.items():
        if config.get(f"{role}_token", "") is None and holder(spec, flag) is not None:
            del config[f"{role}_token"]  # pybpe guessed this token, and is to guess it again
    if own := {key: text for key, text in settings.named_tokens.items() if key not in STANDARD_TOKEN_KEYS}:
        config["extra_special_tokens"] = own
    specials = special_ids(spec)
    config.setdefault(LISTED, [text for text in specials if text not in settings.named_tokens.values()])

    # Releases of transformers before 5 build the post-processor from these two.
    ids = [id for id, _ in spec.single_template] or [FIRST_TEXT]
    for key, end in (("add_bos_token", ids[0]), ("add_eos_token", ids[-1])):
        if key in config:
            config[key] = end != FIRST_TEXT
    if silent := [text for text, id in specials.items() if spec.token_flags.get(id, 0) & TokenFlag.SILENT]:
        config[SILENT_KEY] = silent
    config["added_tokens_decoder"] = {
        str(token.id): {"content": token.text, **switches(token.flags, ADDED_FLAGS)}
        for token in sorted(spec.added, key=lambda token: token.id)
    }
    return config


def _chat_templates(spec: Spec, config: dict[str, Any]) -> dict[str, bytes]:
    """A file for each template. Where a name cannot be a file's, they all go into `config`."""
    templates = spec.metadata.get("chat_template") or {}
    if isinstance(templates, str):
        return {TEMPLATE: utf8(templates)}
    if list(templates) == ["default"] or not all(re.fullmatch(r"[a-z0-9_-]+", name) for name in templates):
        config["chat_template"] = [{"name": name, "template": text} for name, text in templates.items()]
        return {}
    return {
        TEMPLATE if name == "default" else f"{TEMPLATE_FOLDER}/{name}.jinja": utf8(text)
        for name, text in templates.items()
    }


def stale_files(spec: Spec, path: str, written: dict[str, bytes]) -> list[str]:
    """The paths of the folder's files that belong to the tokenizer that `spec` replaces."""
    if not os.path.isdir(path):
        return []
    folder = LocalFolder(path)
    templates = [f"{TEMPLATE_FOLDER}/{name}" for name in folder.names_in(TEMPLATE_FOLDER)]
    names = [name for name in (TEMPLATE, *templates) if name.endswith(".jinja") and name not in written]
    vocabularies = [*reader.VOCABULARIES[1:], "merges.txt"]
    if any(map(folder.locate, (*vocabularies, "chat_template.json"))):
        old = _old_spec(folder)
        if old is None or model_tokens(old) != model_tokens(spec):
            names += vocabularies
        elif old.added != spec.added:
            names.append("tekken.json")  # its readers take no tokens from the config
        if old is None or old.metadata.get("chat_template") != spec.metadata.get("chat_template"):
            names.append("chat_template.json")  # a processor's copy
    return [found for name in names if (found := folder.locate(name))]


def _old_spec(folder: LocalFolder) -> Spec | None:
    try:
        return reader.read(folder, Options())
    except Error:
        return None
