"""A model's folder, as transformers saves it: a vocabulary, and settings in files beside it."""

from __future__ import annotations

import os

from pybpe._formats.detecting import read_spec
from pybpe._formats.document import Node, parse, render
from pybpe._formats.tokenizer_json.reader import ADDED_FLAGS
from pybpe._formats.tokenizer_json.steps import read_flags
from pybpe._formats.vocabulary import added_spelling
from pybpe._support.files import decode_text, naming, read_bytes
from pybpe.errors import ArgumentError, DataError, UnsupportedError
from pybpe.spec import AddedFlag, AddedToken, Normalize, Spec, SpecFlag, Split, Step, StepFlag, TokenFlag
from pybpe.spec import _roles as roles
from pybpe.spec._special_tokens import add_specials, ids_by_name
from pybpe.spec._templates import set_roberta_template
from pybpe.spec._tokens import place, utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from pybpe._formats.options import Options

    Locate = Callable[[str], str | None]  # from a file's name to its path, if the model has it

_BERTS = ("bert", "distilbert", "electra", "mobilebert", "convbert", "squeezebert", "layoutlm")
_ROBERTAS = ("roberta", "bart", "longformer")

# Only the first two files describe a whole tokenizer. With the others, a class in transformers supplies the
# rest, and may even move the ids, so they load only for the classes listed.
_VOCABULARIES: dict[str, tuple[str, ...] | None] = {
    "tokenizer.json": None,
    "tekken.json": None,
    "tokenizer.model": ("llama", "mistral", "mixtral", "gemma"),
    "spiece.model": (),
    "sentencepiece.bpe.model": (),
    "vocab.json": ("gpt2", "qwen2", *_ROBERTAS),
    "vocab.txt": _BERTS,
}
_NAMED_TOKENS = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


def read(path: str, options: Options) -> Spec:
    names = {name.lower(): name for name in sorted(os.listdir(path))}
    return read_files(lambda name: os.path.join(path, names[name]) if name in names else None, options)


def read_files(locate: Locate, options: Options) -> Spec:
    for name in _VOCABULARIES:
        if path := locate(name):
            break
    else:
        raise DataError(f"there is no tokenizer here: expected one of {', '.join(_VOCABULARIES)}")
    config = _settings(locate, "tokenizer_config.json")
    if not config.has("added_tokens_decoder"):  # then an older file has the last word
        config.fields.update(_settings(locate, "special_tokens_map.json").fields)
    family = _family(name, config, locate)
    _suggest_options(name, family, config, locate, options)
    with naming(path):
        spec = read_spec(read_bytes(path), path, options)
    with naming(locate("tokenizer_config.json") or path):
        _read_added(spec, config, locate)
        _read_named(spec, config)
        _complete(spec, family, config, options)
        _read_chat_template(spec, config, locate)
    return spec


def _settings(locate: Locate, name: str) -> Node:
    if (path := locate(name)) is None:
        return Node({})
    with naming(path):
        return parse(read_bytes(path))


def _family(name: str, config: Node, locate: Locate) -> str | None:
    """The class of transformers that completes the file `name`, if it needs one and one is named."""
    if (supported := _VOCABULARIES[name]) is None:
        return None
    named = config.get("tokenizer_class", str, "") or _settings(locate, "config.json").get(
        "model_type", str, ""
    )
    family = named.removesuffix("Fast").removesuffix("Tokenizer").lower()
    if family and family not in supported:
        raise UnsupportedError(
            f"there is no tokenizer.json, and what {named} adds to {name} is not supported; "
            f"load {name} itself for that file's own ids"
        )
    return family or None


def _suggest_options(name: str, family: str | None, config: Node, locate: Locate, options: Options) -> None:
    if name == "vocab.txt" and (family or config.has("do_lower_case")):
        options.suggest("lowercase", config.get("do_lower_case", bool, True))
    if name == "vocab.json":
        options.suggest("merges", locate("merges.txt"))
        options.suggest("split", family and ("qwen2" if family == "qwen2" else "gpt2"))


def _read_added(spec: Spec, config: Node, locate: Locate) -> None:
    """Added tokens that the vocabulary's file does not list."""
    if config.has("added_tokens_decoder"):
        entries = config.child("added_tokens_decoder")
        if not all(id.isdecimal() and len(id) < 10 for id in entries.fields):
            raise DataError("the keys of added_tokens_decoder must be ids")
        nodes = {int(id): entries.child(id) for id in entries.fields}
        tokens = [
            AddedToken(n.get("content", str), id, read_flags(n, ADDED_FLAGS)) for id, n in nodes.items()
        ]
    else:
        ids = _settings(locate, "added_tokens.json")
        tokens = [AddedToken(text, ids.number(text, 1 << 32), AddedFlag.NORMALIZED) for text in ids.fields]
    known = {token.text for token in spec.added}
    for token in tokens:
        if token.text and token.text not in known:
            if spec.tokens[token.id : token.id + 1] not in (
                [utf8(token.text)],
                [added_spelling(spec, token.text)],
            ):
                place(spec, token.id, added_spelling(spec, token.text))
            spec.added.append(token)


def _read_named(spec: Spec, config: Node) -> None:
    """bos_token and its kin, each of which transformers makes a special token."""
    named = {role: _spelling(config.fields.get(f"{role}_token")) for role in _NAMED_TOKENS}
    others = config.fields.get("additional_special_tokens") or config.fields.get("extra_special_tokens")
    texts = [*named.values(), *map(_spelling, others if isinstance(others, list) else ())]
    specials = roles.special_ids(spec)
    if new := [text for text in texts if text and text not in specials]:
        add_specials(spec, ids_by_name(spec, new))
    for role, flag in roles.ROLES.items():
        if f"{role}_token" in config.fields:
            roles.assign(spec, flag, roles.special_ids(spec).get(named[role]))


def _spelling(token: object) -> str:
    return (
        token
        if isinstance(token, str)
        else ""
        if token is None
        else Node(token, "a token").get("content", str)
    )


def _complete(spec: Spec, family: str | None, config: Node, options: Options) -> None:
    if family in _BERTS:
        step = spec.normalizers[0]
        for name, flag in (
            ("strip_accents", StepFlag.STRIP_ACCENTS),
            ("tokenize_chinese_chars", StepFlag.PAD_CHINESE),
        ):
            if config.has(name):
                step.flags = step.flags | flag if config.get(name, bool) else step.flags & ~flag
    elif family:
        if spec.flags & SpecFlag.BYTE_LEVEL and config.get("add_prefix_space", bool, False):
            spec.splitters.insert(0, Step(Split.PREFIX_SPACE))
        if family == "qwen2":
            spec.normalizers = [Step(Normalize.NFC)]
        if family in _ROBERTAS:
            _complete_roberta(spec)
            return
        if family == "gpt2" and "bos_token" not in config.fields:
            roles.assign(spec, TokenFlag.BOS, roles.holder(spec, TokenFlag.EOS))
        options.suggest("bos", config.get("add_bos_token", bool, not spec.flags & SpecFlag.BYTE_LEVEL))
        options.suggest("eos", config.get("add_eos_token", bool, False))


def _complete_roberta(spec: Spec) -> None:
    add_specials(spec, ids_by_name(spec, ["<s>", "</s>", "<unk>", "<pad>", "<mask>"]))
    roles.assign_evident(spec)
    ids = roles.special_ids(spec)
    set_roberta_template(spec, ids["<s>"], ids["</s>"])
    spec.flags |= SpecFlag.TRIM_OFFSETS
    next(token for token in spec.added if token.text == "<mask>").flags |= AddedFlag.LSTRIP


def _read_chat_template(spec: Spec, config: Node, locate: Locate) -> None:
    template: str | dict[str, str]
    if path := locate("chat_template.jinja"):
        with naming(path):
            template = decode_text(read_bytes(path)).replace("\r\n", "\n")
    elif isinstance(config.fields.get("chat_template"), list):
        template = {
            node.get("name", str): node.get("template", str) for node in config.children("chat_template")
        }
    else:
        template = config.get("chat_template", str, "")
    if template:
        spec.metadata["chat_template"] = template


def write(spec: Spec, path: str) -> dict[str, bytes]:
    from pybpe._formats.tokenizer_json import writer as tokenizer_json_writer

    # Under any other class, transformers would rebuild the pipeline in that class's way.
    config: dict[str, Any] = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "clean_up_tokenization_spaces": False,
    }
    specials: dict[int | None, str] = {id: text for text, id in roles.special_ids(spec).items()}
    for role, flag in {**roles.ROLES, "unk": TokenFlag.UNKNOWN}.items():
        config[f"{role}_token"] = specials.get(roles.holder(spec, flag))
    config["added_tokens_decoder"] = {}  # tells readers to ignore older files that the folder may hold
    files = {"tokenizer.json": tokenizer_json_writer.write(spec)}
    template = spec.metadata.get("chat_template") or ""
    if isinstance(template, dict):
        config["chat_template"] = [{"name": name, "template": text} for name, text in template.items()]
    elif template:
        files["chat_template.jinja"] = utf8(template)
    if "chat_template.jinja" not in files and os.path.exists(os.path.join(path, "chat_template.jinja")):
        raise ArgumentError("the folder holds another tokenizer's chat_template.jinja; remove it first")
    files["tokenizer_config.json"] = render(config)
    return {os.path.join(path, name): data for name, data in files.items()}
