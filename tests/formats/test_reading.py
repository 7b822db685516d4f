import base64
import json
import re

import pytest

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, DataError, MissingFileError, UnsupportedError

from ..parity.references import openai_definition
from .samples import FILES, TEXT, contents, load

SAVED_AS = {
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: data + b"\n  \n",
    "no last newline": lambda data: data.rstrip(b"\n"),
}

EVERY_BYTE = b"".join(b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256))


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(".model")])
def test_a_file_as_people_save_it(name, tmp_path):
    clean = load(name, tmp_path, contents(name)).to_bytes()
    for change in SAVED_AS.values():
        assert (
            load(name, tmp_path, {file: change(data) for file, data in contents(name).items()}).to_bytes()
            == clean
        )


@pytest.mark.parametrize("name", FILES)
def test_upper_case_and_non_ascii_paths(name, tmp_path):
    clean = load(name, tmp_path, contents(name)).encode(TEXT)
    path = (tmp_path / name).rename(tmp_path / f"語彙 é-{name.upper()}")
    merges = {"merges": tmp_path / "merges.txt"} if name == "vocab.json" else {}
    assert Tokenizer.from_file(path, **FILES[name][1], **merges).encode(TEXT) == clean


@pytest.mark.parametrize("name", ["p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony"])
def test_openai_encodings_have_tiktokens_special_tokens(name):
    tok = Tokenizer.from_file(vocabulary(name.split("_")[0] + "_base.tiktoken"), encoding=name)
    expected = openai_definition(name, {})["special_tokens"]
    expected.pop("<|reserved_200018|>", None)  # a second name for <|endofprompt|>
    assert (tok.special_tokens, tok.eos_id) == (expected, expected["<|endoftext|>"])


def test_llama_is_recognised_by_its_contents(tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(
        vocabulary("llama3.tiktoken").read_bytes().replace(b"\n", b"\r\n")
    )
    tok = Tokenizer.from_file(tmp_path / "tokenizer.model", bos=True)
    assert (tok.vocab_size, tok.encode("Hello<|eot_id|>", allowed_special="all")) == (
        128256,
        [128000, 9906, 128009],
    )
    llama4 = Tokenizer.from_file(vocabulary("llama4.tiktoken"))
    assert (llama4.vocab_size, llama4.token_to_id("<|eot|>"), llama4.pad_id) == (202048, 200008, 200018)


def test_a_bare_model_has_a_template_only_on_request():
    path = vocabulary("mistral-v1.model")
    bare = Tokenizer.from_file(path).encode("Hi").tolist()
    assert Tokenizer.from_file(path, bos=True, eos="</s>").encode("Hi") == [1, *bare, 2]


def test_special_tokens_by_id_or_by_name(tmp_path):
    load("ranks.tiktoken", tmp_path, contents("ranks.tiktoken"))
    for given, ids in [({"<a>": 500}, {"<a>": 500}), (["<a>", "<b>"], {"<a>": 400, "<b>": 401})]:
        assert (
            Tokenizer.from_file(
                tmp_path / "ranks.tiktoken", split="gpt2", special_tokens=given
            ).special_tokens
            == ids
        )


@pytest.mark.parametrize(
    ("name", "options", "error", "cause"),
    [
        ("ranks.tiktoken", {}, ArgumentError, "pass split="),
        ("vocab.json", {}, ArgumentError, "pass split="),
        ("vocab.txt", {}, ArgumentError, "lowercase=True"),
        ("ranks.tiktoken", {"split": "gpt-2"}, ArgumentError, "no split called 'gpt-2'"),
        ("ranks.tiktoken", {"encoding": "cl100k_base"}, ArgumentError, "not the ranks of"),
        (
            "ranks.tiktoken",
            {"split": "gpt2", "special_tokens": {"<a>": 5}},
            DataError,
            "id 5 is given to both",
        ),
        ("ranks.tiktoken", {"split": "gpt2", "bos": True}, ArgumentError, "names no bos token"),
        ("bytes.json", {"lowercase": True}, ArgumentError, "applies only to a vocab.txt"),
        ("bytes.json", {"lower": True}, TypeError, "unexpected keyword argument .lower"),
        ("vocab.json", {"merges": "nowhere.txt"}, MissingFileError, "nowhere.txt"),
    ],
)
def test_options_that_are_missing_or_wrong(name, options, error, cause, tmp_path):
    load(name, tmp_path, contents(name))
    with pytest.raises(error, match=cause):
        Tokenizer.from_file(tmp_path / name, **options)


def bpe(vocab=None, merges=(), **parts):
    model = {"type": "BPE", "vocab": vocab or {"a": 0, "b": 1}, "merges": list(merges)}
    return json.dumps({"model": model, **parts}).encode()


@pytest.mark.parametrize(
    ("name", "data", "error", "cause"),
    [
        ("a.json", b"", DataError, "empty"),
        ("a.model", b"version https://git-lfs.github.com/spec/v1\n", DataError, "Git LFS pointer"),
        ("a.model", b"\x89PNG\r\n\x1a\n\0\0", DataError, "not a tokenizer's file"),
        ("a.txt", b"Dear Sir\nthank you\n", DataError, "not BPE codes"),
        ("merges.txt", "#version: 0.2\nĠ t\n".encode(), DataError, "load its vocab.json"),
        ("a.json", b'{"model_type": "gpt2"}', DataError, "load the folder"),
        ("a.json", b'{"text": "Hello"}', DataError, "it has no model"),
        ("a.json", b'{\n"model": ', DataError, "line 2"),
        ("a.json", b"[" * 100_000, DataError, "nested too deeply"),
        ("a.json", "{}".encode("utf-16"), DataError, "not UTF-8"),
        ("a.json", bpe(merges=["a c"]), DataError, "merge 1 names 'c'"),
        ("a.json", bpe(merges=["a b"]), DataError, "not in the vocabulary"),
        ("a.json", bpe({"a": 0, "b": 0}), DataError, "id 0 is given to both"),
        ("a.json", bpe(pre_tokenizer={"type": "UnicodeScripts"}), UnsupportedError, "UnicodeScripts"),
        ("a.json", bpe(decoder={"type": "CTC"}), UnsupportedError, "decoder: CTC"),
        ("a.tiktoken", b"YQ== 0\nYg== 0\n", DataError, "id 0 is given to both"),
        ("a.tiktoken", EVERY_BYTE + b"YQ== 256\n", DataError, "same bytes"),
        ("a.tiktoken", b"YQ== 0\n\nYg=", DataError, "line 3"),
        ("a.tiktoken", base64.b64encode(b"a") + b" 99999999999999999999\n", DataError, "from 0 to 1,999,999"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(name, data, error, cause, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(error, match=f"^{re.escape(str(tmp_path / name))}: .*{cause}"):
        Tokenizer.from_file(tmp_path / name, **({"split": "gpt2"} if name.endswith(".tiktoken") else {}))


def test_many_added_tokens(tmp_path):
    added = [{"id": 2 + number, "content": f"<{number}>"} for number in range(100_000)]
    (tmp_path / "a.json").write_bytes(bpe(added_tokens=added))
    assert Tokenizer.from_file(tmp_path / "a.json").encode("a<99999><7>b") == [0, 100_001, 9, 1]


def test_merges_that_are_cut_short_are_refused(tmp_path):
    files = contents("vocab.json")
    lines = files["merges.txt"].splitlines(keepends=True)
    for damaged in (b"", b"".join(lines[:-20]), files["merges.txt"].replace(b"\n", b"\r")):
        with pytest.raises(DataError, match="merges.txt: the file is cut short"):
            load("vocab.json", tmp_path, {**files, "merges.txt": damaged})
    padded = {**files, "merges.txt": files["merges.txt"].replace(b"\n", b" \n")}
    assert load("vocab.json", tmp_path, padded).merges == load("vocab.json", tmp_path, files).merges


@pytest.mark.parametrize("name", ["a.tiktoken", "vocab.json"])
def test_a_pattern_must_match_all_text_where_only_matches_are_encoded(name, tmp_path):
    with pytest.raises(UnsupportedError, match="only matches would be encoded"):
        Tokenizer.train(TEXT, vocab_size=257, split=r"\w+").save(tmp_path / name)
    whole = Tokenizer.train(TEXT, vocab_size=257, split=r"\w+|\W")
    whole.save(tmp_path / name)
    assert Tokenizer.from_file(tmp_path / name, split=r"\w+|\W").encode(TEXT) == whole.encode(TEXT)
