"""A folder gives the ids and the settings that transformers finds in it."""

import io
import json

import pytest
import sentencepiece
import tiktoken
import tokenizers

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, DataError, UnsupportedError
from pybpe.spec._patterns import KIMI_PATTERN

from ..parity.texts import HARD_TEXTS
from .folders import auto, make_folder, settings_in_pybpe, settings_in_transformers

PAIR = {"vocab.json": "gpt2-vocab.json", "merges.txt": "gpt2-merges.txt"}
MISTRAL = {"tokenizer.model": "mistral-v1.model"}
TEXTS = [
    "The Café's ``best'' soup, 1½ bowls!",
    " starts with a space",
    "Ünïcode 你好\nand a line",
    "a<s>b</s> c <mask> [MASK] <extra_id_3> <|endoftext|>d<img>",
]


def whole(name):
    return {"tokenizer.json": name}


def agree(folder, texts=TEXTS):
    tok, hf = Tokenizer.from_file(folder), auto(folder)
    for text in texts:
        assert tok.encode(text, allowed_special="all") == hf.encode(text), ascii(text)
    assert tok.encode("one", "two") == hf.encode("one", "two")
    assert (settings_in_pybpe(tok), len(tok)) == (settings_in_transformers(hf), len(hf))
    return tok, hf


@pytest.mark.parametrize(
    ("files", "name", "config"),
    [
        ({"vocab.txt": "bert-vocab.txt"}, "Bert", {"strip_accents": False}),
        (PAIR, "GPT2", {"add_prefix_space": True, "add_bos_token": True}),
        (PAIR, "Qwen2", {"eos_token": "<|endoftext|>"}),
        (
            whole("gpt2.json"),
            "PreTrained",
            {
                "added_tokens_decoder": {"50257": {"content": "<mask>", "lstrip": True, "special": True}},
                "pad_token": "[SEP]",
                "eos_token": "<|endoftext|>",
            },
        ),
    ],
)
def test_hard_texts(files, name, config, tmp_path):
    agree(make_folder(tmp_path, files, {"tokenizer_class": f"{name}TokenizerFast", **config}), HARD_TEXTS)


@pytest.mark.parametrize(
    ("files", "name", "config"),
    [
        (whole("bert-uncased.json"), "Bert", {"do_lower_case": False, "tokenize_chinese_chars": False}),
        (whole("bert-uncased.json"), "DistilBert", {"strip_accents": False, "max_len": 77}),
        (whole("roberta.json"), "Roberta", {"add_prefix_space": True, "truncation_side": "left"}),
        (whole("gpt2.json"), "GPT2", {"extra_special_tokens": {"picture": "<img>"}, "pad_token": "!"}),
        (whole("gpt2.json"), "GPT2", {"image_token": "<img>", "add_bos_token": True}),
        (whole("whisper.json"), "Whisper", {"language": "fr", "task": "translate"}),
        (whole("roberta.json"), "Roberta", {"cls_token": "<first>"}),
        (whole("bert-uncased.json"), "Bert", {"sep_token": "[unused1]"}),
        (whole("roberta.json"), "Blenderbot", {"add_prefix_space": True}),
        (MISTRAL, "Llama", {"add_bos_token": True, "add_prefix_space": False}),
        (MISTRAL, "Llama", {"add_bos_token": True, "legacy": False}),
        (MISTRAL, "Llama", {"add_bos_token": False, "add_eos_token": True, "legacy": True}),
        ({"spiece.model": "t5.model"}, "T5", {}),
        ({"spiece.model": "t5.model"}, "T5", {"extra_ids": 5}),
    ],
)
def test_what_a_config_states(files, name, config, tmp_path):
    agree(make_folder(tmp_path, files, {"tokenizer_class": f"{name}Tokenizer", **config}))


def trained_model(path, **options):
    model = io.BytesIO()
    lines = "\n".join(documents("english", 60_000)).splitlines()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=500, minloglevel=2, **options
    )
    path.write_bytes(model.getvalue())
    return path


ALBERT = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1, "control_symbols": "[CLS],[SEP],[MASK]"}
DEBERTA = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
DEBERTA |= {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
LANGUAGES = ["eng_Latn", "fra_Latn"]
NLLB_TOKENS = {id: {"content": text, "special": True} for id, text in enumerate([*LANGUAGES, "<mask>"], 501)}


@pytest.mark.parametrize(
    ("file", "training", "name", "config"),
    [
        ("spiece.model", ALBERT, "Albert", {}),
        ("spiece.model", ALBERT, "Albert", {"do_lower_case": False, "keep_accents": True}),
        ("spm.model", DEBERTA, "DebertaV2", {}),
        ("spm.model", DEBERTA, "DebertaV2", {"do_lower_case": True, "split_by_punct": True}),
        ("sentencepiece.bpe.model", {}, "XLMRoberta", {}),
        ("sentencepiece.bpe.model", {}, "XLMRoberta", {"add_prefix_space": False}),
        (
            "sentencepiece.bpe.model",
            {"model_type": "bpe"},
            "Nllb",
            {"src_lang": "fra_Latn", "added_tokens_decoder": NLLB_TOKENS},
        ),
    ],
)
def test_a_folder_with_only_a_sentencepiece_file(file, training, name, config, tmp_path):
    files = {file: trained_model(tmp_path / "trained.model", **training)}
    tok, hf = agree(make_folder(tmp_path / "model", files, {"tokenizer_class": f"{name}Tokenizer", **config}))
    ids = hf.encode(TEXTS[0])
    assert tok.decode(ids) == hf.decode(ids)
    tok.save(tmp_path / "copy")
    assert auto(tmp_path / "copy")(TEXTS) == hf(TEXTS)


def test_nllb_has_its_languages_before_its_mask(tmp_path):
    files = {"sentencepiece.bpe.model": trained_model(tmp_path / "trained.model", model_type="bpe")}
    config = {"tokenizer_class": "NllbTokenizer", "additional_special_tokens": LANGUAGES}
    tok = Tokenizer.from_file(make_folder(tmp_path / "model", files, config))
    assert (tok.encode(""), tok.mask_id) == ([501, 2], 503)


def test_opt(tmp_path):
    ends = {f"{role}_token": {"content": "</s>", "__type": "AddedToken"} for role in ("bos", "eos", "unk")}
    tokenizers.Tokenizer.from_file(str(vocabulary("roberta.json"))).model.save(str(tmp_path))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "opt"}))
    tok, _ = agree(make_folder(tmp_path, {}, {"add_bos_token": True, "pad_token": "<pad>", **ends}))
    assert tok.encode("Hello") == [2, 31414]


def test_clip_decodes_with_spaces(tmp_path):
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokens = [
        *letters,
        *(f"{letter}</w>" for letter in letters),
        "at</w>",
        "<|startoftext|>",
        "<|endoftext|>",
    ]
    (tmp_path / "vocab.json").write_text(json.dumps({token: id for id, token in enumerate(tokens)}))
    (tmp_path / "merges.txt").write_text("#version: 0.2\na t</w>\n")
    tok, hf = agree(make_folder(tmp_path, {}, {"tokenizer_class": "CLIPTokenizer"}))
    hf.save_pretrained(tmp_path / "by_transformers")
    tok.save(tmp_path / "by_pybpe")
    for source in (".", "by_transformers", "by_transformers/tokenizer.json", "by_pybpe"):
        clip = Tokenizer.from_file(tmp_path / source)
        assert clip.decode(clip.encode("A fat cat"), skip_special_tokens=True) == "a fat cat"


def test_a_rank_file_needs_a_pattern_unless_it_is_kimis(tmp_path):
    (ranks := tmp_path / "ranks").write_bytes(
        b"".join(vocabulary("o200k_base.tiktoken").read_bytes().splitlines(keepends=True)[:20_000])
    )
    config = {"added_tokens_decoder": {20_001: {"content": "[EOS]", "special": True}}, "eos_token": "[EOS]"}
    folder = make_folder(tmp_path / "model", {"tiktoken.model": ranks}, config)
    with pytest.raises(ArgumentError, match="pass split="):
        Tokenizer.from_file(folder)
    assert Tokenizer.from_file(folder, split="o200k").eos_id == 20_001

    make_folder(folder, {}, config | {"auto_map": {"AutoTokenizer": ["tokenization_kimi.TikTokenTokenizer"]}})
    tok = Tokenizer.from_file(folder)
    mergeable = {tok.token_bytes(id): id for id in range(20_000)}
    reference = tiktoken.Encoding("kimi", pat_str=KIMI_PATTERN, mergeable_ranks=mergeable, special_tokens={})
    texts = [*TEXTS, "中文abc汉字's DEF漢ghi"]
    assert tok.encode_batch(texts).tolist() == reference.encode_ordinary_batch(texts)
    assert (len(tok), tok.eos_id) == (20_256, 20_001)
    tok.save(tmp_path / "copy")
    assert auto(tmp_path / "copy")(texts).input_ids == tok.encode_batch(texts).tolist()


def test_a_llama_folder_starts_texts_with_bos(tmp_path):
    make_folder(tmp_path, MISTRAL, {"tokenizer_class": "LlamaTokenizer"})
    assert Tokenizer.from_file(tmp_path).encode("Hello") == [1, 22557]
    assert Tokenizer.from_file(tmp_path, bos=False).encode("Hello") == [22557]


@pytest.mark.parametrize(
    ("files", "config", "error", "cause"),
    [
        ({"spiece.model": "t5.model"}, {"tokenizer_class": "PegasusTokenizer"}, UnsupportedError, "Pegasus"),
        (whole("gpt2.json"), {"padding_side": "top"}, DataError, "padding_side"),
        (whole("gpt2.json"), {"model_max_length": "long"}, DataError, "model_max_length"),
        (whole("gpt2.json"), {"mask_token": 5}, DataError, "mask_token"),
        (whole("t5.json"), {"tokenizer_class": "NllbTokenizer"}, DataError, "eng_Latn"),
    ],
)
def test_refusals(files, config, error, cause, tmp_path):
    with pytest.raises(error, match=cause):
        Tokenizer.from_file(make_folder(tmp_path, files, config))


@pytest.mark.parametrize("lines", [1, 3, 200])
def test_merges_that_are_cut_short_are_refused(lines, tmp_path):
    kept = vocabulary("gpt2-merges.txt").read_bytes().splitlines(keepends=True)[:-lines]
    (tmp_path / "merges.txt").write_bytes(b"".join(kept))
    with pytest.raises(DataError, match="cut short"):
        Tokenizer.from_file(vocabulary("gpt2-vocab.json"), merges=tmp_path / "merges.txt", split="gpt2")


def test_a_split_loses_no_text(tmp_path):
    Tokenizer.train("low lower", vocab_size=258).save(ranks := tmp_path / "mine.tiktoken")
    tok = Tokenizer.from_file(ranks, split=r"\p{L}+")
    assert tok.decode(tok.encode("low, lower?")) == "low, lower?"
    for mistyped in ("meta/llama3", " o200k", "GPT 2", True):
        with pytest.raises(ArgumentError, match="cl100k"):
            Tokenizer.from_file(ranks, split=mistyped)
    ranks.write_bytes(ranks.read_bytes().replace(b"QQ== ", b"QUFB "))
    with pytest.raises(DataError, match="byte 0x41"):
        Tokenizer.from_file(ranks, split="gpt2")
