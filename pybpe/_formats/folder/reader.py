"""Reads a model's folder: the vocabulary, what the config adds to it and states, and the settings."""

from __future__ import annotations

import os

from pybpe._formats.detecting import read_spec
from pybpe._formats.document import Node, parse
from pybpe._formats.folder import families, pipelines, tokens
from pybpe._formats.folder.families import Family
from pybpe._support.files import decode_text, naming, read_bytes
from pybpe.errors import DataError, UnsupportedError
from pybpe.spec import Spec, SpecFlag, TokenFlag
from pybpe.spec._patterns import KIMI_PATTERN
from pybpe.spec._roles import ROLES, assign, special_ids
from pybpe.spec._settings import STANDARD_TOKEN_KEYS, check_config, config_of, pipeline_checksum
from pybpe.spec._special_tokens import add_specials
from pybpe.spec._tokens import add_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from pybpe._formats.options import Options

    class ModelFiles(Protocol):
        def locate(self, file: str) -> str | None: ...
        def names_in(self, folder: str) -> list[str]: ...


CONFIG = "tokenizer_config.json"
TEMPLATE, TEMPLATE_FOLDER = "chat_template.jinja", "additional_chat_templates"
SILENT_KEY = "pybpe_silent_tokens"  # SentencePiece's control tokens, which a tokenizer.json cannot mark

# The first that a folder has is its vocabulary. Only the first three can do without a class of transformers,
# which supplies the rest of the pipeline and may even move the ids.
VOCABULARIES = (
    *("tokenizer.json", "tekken.json", "tiktoken.model"),
    *("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model", "vocab.json", "vocab.txt"),
)
_SELF_CONTAINED = VOCABULARIES[:3]

# The spec has its own place for these, or they say where a folder once lay.
_NOT_SETTINGS = (
    *("added_tokens_decoder", "chat_template", "max_len", SILENT_KEY, "name_or_path", "is_local"),
    *("local_files_only", "tokenizer_file", "special_tokens_map_file", "vocab_file", "merges_file"),
)
_KIMI_RESERVED_TOKENS = 256


class LocalFolder:
    def __init__(self, path: str) -> None:
        self.path = path
        self.names = {name.lower(): name for name in sorted(os.listdir(path))}

    def locate(self, file: str) -> str | None:
        first, *rest = file.split("/")
        return os.path.join(self.path, self.names[first], *rest) if first in self.names else None

    def names_in(self, folder: str) -> list[str]:
        path = self.locate(folder)
        return os.listdir(path) if path and os.path.isdir(path) else []


def read(files: ModelFiles, options: Options) -> Spec:
    for name in VOCABULARIES:
        if path := files.locate(name):
            break
    else:
        raise DataError(f"there is no tokenizer here: expected one of {', '.join(VOCABULARIES)}")
    config = _read_json(files, CONFIG)
    with naming(files.locate(CONFIG) or path):
        if not config.has("added_tokens_decoder"):  # then two older files have the last word
            config.fields.update(_read_json(files, "special_tokens_map.json").fields)
        older = Node({}) if config.has("added_tokens_decoder") else _read_json(files, "added_tokens.json")
        added = tokens.listed_by_id(config, older)
        tokens.unify(config)
        family = _family(files, config, name)
        has_own_split = "split" in options.unused
        _suggest_options(name, family, config, files, options)
        named = [record["content"] for record in tokens.named_records(config).values()]
        options.unmerged_tokens.update(named, (token.text for token in added))
    with naming(path):
        spec = read_spec(read_bytes(path), path, options)
    with naming(files.locate(CONFIG) or path):
        if family is families.LLAMA and spec.flags & SpecFlag.BYTE_LEVEL:  # as DeepSeek's and Llama 3's
            family = families.GENERIC
        is_bare = family is not None and name == family.file
        if family and is_bare:
            _start_from_bare(spec, family, config)
        stated = {key for key in STANDARD_TOKEN_KEYS if config.has(key)}  # before the class's defaults come
        _keep_settings(spec, family, config)
        tokens.add_by_id(spec, added, states_flags=config.has("added_tokens_decoder"))
        if name == "tiktoken.model" and _is_kimi(files, config):
            _add_kimi_reserve(spec)
        tokens.add_named(spec, config)
        if family and (is_bare or pipelines.has_other_ends(spec, family.post_processor, stated)):
            family.post_processor(spec, config)
        for statement in family.statements if family else ():
            statement(spec, config)
        _finish_settings(spec, family, config)
        if (is_bare or name == "tokenizer.json") and not has_own_split and not config.has("auto_map"):
            spec.metadata["class_pipeline"] = pipeline_checksum(spec)
        _read_chat_templates(spec, config, files)
    return spec


def _read_json(files: ModelFiles, name: str) -> Node:
    if (path := files.locate(name)) is None:
        return Node({})
    with naming(path):
        return parse(read_bytes(path))


def model_type(files: ModelFiles) -> str:
    return _read_json(files, "config.json").get("model_type", str, "")


def _family(files: ModelFiles, config: Node, vocabulary: str) -> Family | None:
    """The class that transformers would load the folder with, if pybpe knows it."""
    if not (named := config.get("tokenizer_class", str, "")):
        named = _read_json(files, "config.json").get("tokenizer_class", str, "") or model_type(files)
    if not named:
        return families.BERT if vocabulary == "vocab.txt" and config.has("do_lower_case") else None
    family = families.family_named(named)
    if vocabulary == "tokenizer.json":
        if family is families.LLAMA:
            return families.GENERIC if model_type(files) in families.NOT_LLAMAS else family
        return family
    if vocabulary in _SELF_CONTAINED:
        return None
    if family is None or vocabulary != family.file:
        raise UnsupportedError(
            f"there is no tokenizer.json, and what {named} adds to {vocabulary} is not supported; "
            f"load {vocabulary} itself for that file's own ids"
        )
    return family


def _is_kimi(files: ModelFiles, config: Node) -> bool:
    code = str(config.fields.get("auto_map"))
    if "tokenization_kimi" in code or "tokenization_moonshot" in code:
        return True
    return model_type(files).startswith("kimi")


def _add_kimi_reserve(spec: Spec) -> None:
    """Kimi's class fills the ids that the config leaves out with placeholders."""
    first = len(spec.tokens) - len(spec.flagged(TokenFlag.HIDDEN | TokenFlag.ABSENT))
    taken = {token.id for token in spec.added}
    free = [id for id in range(first, first + _KIMI_RESERVED_TOKENS) if id not in taken]
    add_specials(spec, {f"<|reserved_token_{id}|>": id for id in free})


def _suggest_options(
    name: str, family: Family | None, config: Node, files: ModelFiles, options: Options
) -> None:
    if name == "vocab.txt" and family:
        options.suggest("lowercase", config.get("do_lower_case", bool, True))
        config.fields["do_lower_case"] = options.unused["lowercase"]
    if name == "vocab.json":
        options.suggest("merges", files.locate("merges.txt"))
        options.suggest("split", family and ("qwen2" if family.class_name == "Qwen2Tokenizer" else "gpt2"))
    if name == "tiktoken.model" and _is_kimi(files, config):
        options.suggest("split", KIMI_PATTERN)


def _start_from_bare(spec: Spec, family: Family, config: Node) -> None:
    if family.file in ("vocab.json", "vocab.txt"):  # the config replaces the guesses of their readers
        spec.added = []
        for flag in ROLES.values():
            assign(spec, flag, None)
    if family.pipeline:
        family.pipeline(spec, config)


def _keep_settings(spec: Spec, family: Family | None, config: Node) -> None:
    """The config's entries rank above those of a tokenizer.json, and those above the class's."""
    fields, settings = config.fields, config_of(spec)
    if "max_len" in fields:
        fields.setdefault("model_max_length", fields["max_len"])
    for key, value in ((family.defaults if family else {}) | settings).items():
        fields.setdefault(key, value)
    settings.update((key, value) for key, value in fields.items() if key not in _NOT_SETTINGS)
    if family and (family is families.GENERIC or not config.has("tokenizer_class")):
        settings["tokenizer_class"] = family.class_name
    check_config(settings)


def _finish_settings(spec: Spec, family: Family | None, config: Node) -> None:
    settings = config_of(spec)
    if family:  # a known class names no token but those that were found
        settings.update((key, None) for key in STANDARD_TOKEN_KEYS if key not in config.fields)
    for role in ROLES:
        if settings.get(f"{role}_token"):
            del settings[f"{role}_token"]
    specials = special_ids(spec)
    for text in config.get(SILENT_KEY, list, []):
        if isinstance(text, str) and text in specials:
            add_flags(spec, specials[text], TokenFlag.SILENT)


def _read_chat_templates(spec: Spec, config: Node, files: ModelFiles) -> None:
    """Files take the place of all the config's templates."""
    names = sorted(name for name in files.names_in(TEMPLATE_FOLDER) if name.endswith(".jinja"))
    sources = {"default": TEMPLATE} | {name[: -len(".jinja")]: f"{TEMPLATE_FOLDER}/{name}" for name in names}
    templates = {}
    for name, file in sources.items():
        if path := files.locate(file):
            with naming(path):
                templates[name] = decode_text(read_bytes(path)).replace("\r\n", "\n")
    chosen: str | dict[str, str]
    if templates:
        chosen = templates["default"] if list(templates) == ["default"] else templates
    elif isinstance(config.fields.get("chat_template"), list):
        chosen = {
            node.get("name", str): node.get("template", str) for node in config.children("chat_template")
        }
    elif isinstance(config.fields.get("chat_template"), dict):
        by_name = config.child("chat_template")
        chosen = {name: by_name.get(name, str) for name in by_name.fields}
    else:
        chosen = config.get("chat_template", str, "")
    if chosen:
        spec.metadata["chat_template"] = chosen
