"""llama.cpp's vocabularies give the ids that it expects, and those of the models that they come from."""

import functools

import pytest
import tokenizers

from asv_bench.benchmarks.data import CORPORA, documents, llama_cpp_folder, vocabulary
from pybpe import Tokenizer, errors

WITH_EXPECTED_IDS = (
    *("bert-bge", "command-r", "deepseek-coder", "deepseek-llm", "falcon", "gemma-4", "gpt-2", "llama-bpe"),
    *("llama-spm", "mpt", "phi-3", "qwen2", "qwen35", "refact", "starcoder"),
)


def path_of(name):
    return llama_cpp_folder() / f"ggml-vocab-{name}.gguf"


@functools.cache
def texts():
    return [text for corpus in CORPORA for text in documents(corpus, 10_000)]


def ids_of(tokenizer, texts):
    return tokenizer.encode_batch(texts, add_special_tokens=False).tolist()


@pytest.mark.parametrize("name", WITH_EXPECTED_IDS)
def test_expected_ids(name):
    path, separator = path_of(name), "\n__ggml_vocab_test__\n"
    cases = path.with_suffix(".gguf.inp").read_bytes().decode().removesuffix(separator).split(separator)
    rows = path.with_suffix(".gguf.out").read_text().splitlines()
    assert ids_of(Tokenizer.from_file(path), cases) == [list(map(int, row.split())) for row in rows]


@pytest.mark.parametrize("name", [*WITH_EXPECTED_IDS[1:], "baichuan"])
def test_text_comes_back_whole(name):
    tokenizer = Tokenizer.from_file(path_of(name))
    cases = [*texts(), "  two spaces, õ and ö\r\n\t[PAD32255] <s></s><|endoftext|> 🦙 "]
    assert [tokenizer.decode(ids) for ids in ids_of(tokenizer, cases)] == cases


@pytest.mark.parametrize(("name", "original"), [("gpt-2", "gpt2.json"), ("bert-bge", "bert-uncased.json")])
def test_the_original_tokenizer_agrees(name, original):
    ours, theirs = Tokenizer.from_file(path_of(name)), Tokenizer.from_file(vocabulary(original))
    assert ours.encode_batch(texts()).tolist() == theirs.encode_batch(texts()).tolist()
    pairs = [each.encode("Who?", "She did.") for each in (ours, theirs)]
    assert len({(tuple(pair), tuple(pair.type_ids)) for pair in pairs}) == 1
    assert ours.decode(pairs[0]) == theirs.decode(pairs[1])


def test_nomic_has_the_tokens_of_xlm_r():
    ours, theirs = (
        Tokenizer.from_file(path_of("nomic-bert-moe")),
        Tokenizer.from_file(vocabulary("xlmr.model")),
    )
    lines = [line for text in texts() for line in text.split("\n")]
    moved = [[3 if id == 0 else id + 1 for id in row] for row in ids_of(theirs, lines)]
    assert ids_of(ours, lines) == moved
    assert ours.encode("Hello", "world") == [0, 35378, 2, 2, 8999, 2]
    assert ours.encode("Hello <mask>", allowed_special="all") == [0, 35378, 250001, 2]


@pytest.mark.parametrize("name", ["aquila", "gpt-neox"])
def test_a_file_from_before_pre_tokenizers_had_names_asks_for_one(name):
    with pytest.raises(errors.ArgumentError, match="tokenizer.ggml.pre is missing.*split="):
        Tokenizer.from_file(path_of(name))
    tokenizer = Tokenizer.from_file(path_of(name), split="gpt-2")
    assert [tokenizer.decode(ids) for ids in ids_of(tokenizer, texts())] == texts()


def test_settings():
    tokenizer = Tokenizer.from_file(path_of("command-r"))
    assert (tokenizer.bos_id, tokenizer.eos_id, tokenizer.pad_id) == (5, 255001, 0)
    assert tokenizer.model_max_length == 131072
    assert set(tokenizer.chat_template) == {"default", "tool_use", "rag"}
    assert tokenizer.encode("") == [5]


def test_chat_in_phi_3():
    tokenizer = Tokenizer.from_file(path_of("phi-3"))
    ids = tokenizer.encode_chat([{"role": "user", "content": "Hi"}])
    assert list(map(tokenizer.id_to_token, ids)) == ["<s>", "<|user|>", "▁Hi", "<|end|>", "<|assistant|>"]


@pytest.mark.parametrize("name", ["deepseek-coder", "falcon", "phi-3", "bert-bge"])
def test_saving(name, tmp_path):
    tokenizer = Tokenizer.from_file(path_of(name))
    ids = tokenizer.encode_batch(texts()).tolist()
    for target in ("saved.pybpe", "folder"):
        tokenizer.save(tmp_path / target)
        saved = Tokenizer.from_file(tmp_path / target)
        assert saved.encode_batch(texts()).tolist() == ids
        assert saved.decode(ids[0]) == tokenizer.decode(ids[0])
        for setting in ("named_tokens", "chat_template"):
            assert getattr(saved, setting) == getattr(tokenizer, setting)
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "folder/tokenizer.json"))
    assert [each.ids for each in reference.encode_batch(texts())] == ids
