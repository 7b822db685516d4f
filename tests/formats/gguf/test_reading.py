"""What each key of a GGUF file does."""

import json
import os
import subprocess
import sys

import pytest

from pybpe import Tokenizer, errors

from .writing import (
    ALPHABET,
    BERT,
    BYTE,
    BYTE_TOKENS,
    CONTROL,
    GEMMA4,
    GPT2,
    LLAMA,
    MODELS,
    NORMAL,
    T5,
    USER_DEFINED,
    WHITESPACE,
    head,
    vocabulary,
)


def retyped(keys, id, type):
    return {
        **keys,
        "token_type": [type if each == id else old for each, old in enumerate(keys["token_type"])],
    }


@pytest.mark.parametrize(
    ("keys", "text", "ids", "decoded"),
    [
        (GPT2, "hi hi!", [256, 257, 33], None),
        (GPT2, "<think>hi  Ġé", [260, 256, 261, 262], None),
        (GPT2, "[PAD263]", list(b"[PAD263]"), None),
        (LLAMA, "hi hi!", [1, 7, 7, 8 + 33], None),
        ({**LLAMA, "add_space_prefix": False, "add_bos_token": False}, "hi hi", [6, 7], None),
        ({**LLAMA, "add_eos_token": True}, "hi", [1, 7, 2], None),
        ({**LLAMA, "token_type": None}, "hi!", [1, 7, 8 + 33], None),
        ({**LLAMA, "scores": list(map(int, LLAMA["scores"]))}, "hi", [1, 7], None),
        (GEMMA4, "hi hi!", [1, 6, 7, 8 + 33], None),
        ({**GEMMA4, "model": "gpt2", "pre": "sarvam-moe"}, "hi hi", [6, 7], None),
        (T5, " hi   hi?? ", [7, 7, 2, 1], "hi hi"),
        ({**T5, "tokens": [*T5["tokens"][:7], "i▁h"]}, "i h", [3, 7, 1], None),
        (BERT, "Hís ?", [1, 3, 5, 0, 2], "his"),
        ({**BERT, "tokenizer.ggml.normalizer.lowercase": False}, "Hi hí", [1, 4, 0, 2], "Hi"),
        ({**BERT, "tokenizer.ggml.normalizer.strip_accents": False}, "Hi hí", [1, 3, 0, 2], "hi"),
        (WHITESPACE, "hi  ih! ?", [3, 2, 1, 4, 0], "hi i h !"),
    ],
)
def test_ids_and_text(load, keys, text, ids, decoded):
    tokenizer = load(keys)
    assert tokenizer.encode(text) == ids
    assert tokenizer.decode(ids, skip_special_tokens=True) == (decoded or text)


def test_special_tokens_need_permission(load):
    tokenizer, text = load(GPT2), "<｜start｜>hi<|end|>"
    assert not {258, 259} & set(tokenizer.encode(text))
    assert tokenizer.encode(text, allowed_special="all") == [259, 256, 258]
    assert tokenizer.decode([259, 256, 258]) == text


def test_a_marker_that_ends_a_turn_is_special_whatever_its_type(load):
    assert "<|end|>" in load({**retyped(GPT2, 258, USER_DEFINED), "eos_token_id": None}).special_tokens
    assert "<｜start｜>" in load(retyped(GPT2, 259, NORMAL)).special_tokens


def test_a_role_does_not_take_an_ordinary_token_from_text(load):
    tokenizer = load({**GPT2, "padding_token_id": 256})
    assert tokenizer.pad_id == 256
    assert tokenizer.encode("hi") == [256]


def test_an_added_token_may_have_the_id_of_a_byte(load):
    tokenizer = load(retyped(GPT2, 0xE9, USER_DEFINED))
    assert tokenizer.encode("都") == list("都".encode())


def test_merges_may_name_a_user_defined_run_of_spaces(load):
    tokens = vocabulary((NORMAL, ["▁", "a"]), (USER_DEFINED, ["  ", "   "]), (BYTE, BYTE_TOKENS))
    tokenizer = load({"model": "gpt2", "pre": "sarvam-moe", **tokens, "merges": ["▁ ▁", "▁▁ ▁"]})
    assert tokenizer.encode("a    a") == [1, 3, 0, 1]
    assert tokenizer.decode([1, 3, 0, 1]) == "a    a"


def test_kimi_needs_no_merges(load):
    assert load({**GPT2, "pre": "kimi-k2", "merges": None}).encode(" his") == [257, ord("s")]


def test_llama_3_looks_whole_words_up_and_starts_with_bos(load):
    keys = {**GPT2, "merges": ["h i"]}
    assert load({**keys, "pre": "llama-bpe"}).encode(" hi") == [259, 257]
    assert load({**keys, "pre": "llama-bpe", "add_bos_token": False}).encode(" hi") == [257]
    assert load({**keys, "pre": "dbrx"}).encode(" hi") == [32, 256]


def test_settings(load):
    templates = {"tokenizer.chat_template": "{{ eot_token }}"}
    tokenizer = load({**GPT2, **templates, "eot_token_id": 258, "padding_token_id": 0xFFFFFFFF})
    assert tokenizer.named_tokens == {
        "bos_token": "<｜start｜>",
        "eos_token": "<|end|>",
        "eot_token": "<|end|>",
    }
    assert (tokenizer.model_max_length, tokenizer.chat_template) == (96, "{{ eot_token }}")
    both = load({**GPT2, **templates, "tokenizer.chat_template.tool_use": "tools"})
    assert both.chat_template == {"default": "{{ eot_token }}", "tool_use": "tools"}
    assert (load(LLAMA).model_max_length, load(LLAMA).chat_template) == (None, None)


def test_an_encoder_takes_pairs_in_its_own_way(load):
    roberta = {**GPT2, "add_bos_token": True, "add_eos_token": True, "seperator_token_id": 258}
    assert load(roberta).encode("a", "b") == [259, 97, 258, 258, 98, 258]
    assert load({**roberta, "add_sep_token": False}).encode("a", "b") == [259, 97, 258, 98, 258]
    assert "token_type_ids" in load({**BERT, "token_type_count": 2}).model_input_names
    assert "token_type_ids" not in load({**BERT, "token_type_count": 1}).model_input_names


def test_options(load):
    assert load({**GPT2, "pre": "from-the-future"}, split="gpt2", eos=True).encode(" hi") == [257, 258]
    assert load({**GPT2, "pre": None}, split="llama-bpe").encode(" hi") == [259, 257]
    assert load(BERT, lowercase=False).encode("Hi") == [1, 4, 2]
    for keys, option in ((LLAMA, {"split": "gpt2"}), (GPT2, {"lowercase": True})):
        with pytest.raises(errors.ArgumentError, match="applies only to"):
            load(keys, **option)


@pytest.mark.parametrize("model", MODELS)
def test_saving(load, model, tmp_path):
    tokenizer, text = load(MODELS[model]), " Hi  hi<think>é! <|end|><s>"
    ids = tokenizer.encode(text, allowed_special="all")
    for target in ("saved.pybpe", "folder"):
        tokenizer.save(tmp_path / target)
        saved = Tokenizer.from_file(tmp_path / target)
        assert saved.encode(text, allowed_special="all") == ids
        assert saved.decode(ids) == tokenizer.decode(ids)


@pytest.mark.posix("sparse files")
def test_a_huge_file_needs_no_suffix(tmp_path):
    path = tmp_path / "sha256-0f"
    path.write_bytes(head(GPT2))
    os.truncate(path, 40 << 30)  # sparse
    assert Tokenizer.from_file(path).encode("hi") == [256]
    assert Tokenizer.from_pretrained(tmp_path, gguf_file=path.name).encode("hi") == [256]


def test_a_head_of_several_reads(load):
    words = [f"<{number:05}>" * 10 for number in range(40_000)]
    tokenizer = load(
        {**GPT2, **vocabulary((NORMAL, [*ALPHABET, "hi", "Ġhi", *words]), (CONTROL, ["<last>"]))}
    )
    assert list(map(tokenizer.id_to_token, range(258, 40_259))) == [*words, "<last>"]


def test_the_commands_take_a_gguf_file(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "pybpe", *arguments]
        return subprocess.run(command, cwd=tmp_path, input=b"hi hi", capture_output=True, check=True).stdout

    (tmp_path / "model.gguf").write_bytes(head(GPT2))
    assert json.loads(run("info", "model.gguf", "--json"))["vocab_size"] == 264
    run("convert", ".", "--gguf-file", "model.gguf", "model.pybpe")
    assert run("encode", "-t", "model.gguf") == run("encode", "-t", "model.pybpe") == b"256 257\n"
