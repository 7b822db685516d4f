"""Model folders for the tests, and what transformers makes of them."""

import json
import shutil

from asv_bench.benchmarks.data import vocabulary

SETTINGS = ("model_input_names", "padding_side", "truncation_side", "chat_template")


def make_folder(folder, files, config):
    """`files` maps a file's name to a vocabulary's name, or to a path."""
    folder.mkdir(exist_ok=True)
    for file, source in files.items():
        shutil.copy(vocabulary(source) if isinstance(source, str) else source, folder / file)
    (folder / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder


def auto(source):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(source)


def settings_in_pybpe(tok):
    return {name: getattr(tok, name) for name in (*SETTINGS, "model_max_length", "named_tokens")}


def settings_in_transformers(hf):
    length = hf.model_max_length if hf.model_max_length < 1e20 else None
    named = {"model_max_length": length, "named_tokens": hf.special_tokens_map}
    return {name: getattr(hf, name) for name in SETTINGS} | named
