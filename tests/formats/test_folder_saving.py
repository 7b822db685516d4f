"""Whatever is saved loads as it was, here and in transformers, or the save says what it lacks."""

import json
import pickle
import random
import warnings

import pytest
import tokenizers

from asv_bench.benchmarks.data import HUB_FILES, vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, ArgumentTypeError, ExportWarning, UnsupportedError

from ..parity.texts import HARD_TEXTS
from .folders import auto, make_folder, settings_in_pybpe, settings_in_transformers

MODELS = sorted({path.rpartition("/")[0] for path in HUB_FILES.values()})
MODELS += ["cross-encoder/ms-marco-MiniLM-L6-v2", "distilbert/distilgpt2", "albert/albert-base-v2"]
MODELS += ["distilbert/distilbert-base-uncased"]
TEXTS = ["Is the café open?", "It shut at 12:30.\n", "river " * 9000]
TEMPLATES = {"default": "{{ messages[0].content }}{{ image_token }}", "tool_use": "{{ tools }}"}


def load(name):
    return Tokenizer.from_file(vocabulary(name))


@pytest.mark.parametrize("model", [*MODELS, "qwen3", "llama2"])
def test_a_model_goes_through_load_edit_and_save(model, tmp_path):
    source = model if "/" in model else vocabulary(model)
    tok, before = Tokenizer.from_pretrained(source), auto(source)
    assert settings_in_pybpe(tok) == settings_in_transformers(before)
    assert (tok.get_vocab(), len(tok)) == (before.get_vocab(), len(before))
    for role in ("mask", "cls", "sep"):
        assert getattr(tok, f"{role}_id") == getattr(before, f"{role}_token_id")

    edited = pickle.loads(pickle.dumps(tok.with_tokens("quokkaq", special_tokens="<|note|>")))
    with warnings.catch_warnings():
        warnings.simplefilter("error", ExportWarning)
        edited.save(tmp_path)
    after = auto(tmp_path)
    assert settings_in_transformers(after) == settings_in_transformers(before)
    assert type(after) is type(before) or model == "llama2"  # whose class decodes a space after the marker
    assert set(after.all_special_tokens) == {*before.all_special_tokens, "<|note|>"}
    for texts in ([TEXTS], [TEXTS, TEXTS[::-1]]):
        options = {"truncation": True, "padding": bool(before.pad_token), "return_offsets_mapping": True}
        assert dict(after(*texts, **options)) == dict(before(*texts, **options))
    ids = before.encode(TEXTS[0])
    assert after.decode(ids) == before.decode(ids)
    text = "a quokkaq, <|note|>"
    assert after.encode(text) == edited.encode(text, allowed_special="all")


@pytest.fixture
def described(tmp_path):
    config = {
        "tokenizer_class": "GPT2Tokenizer",
        "extra_special_tokens": {"image_token": "<img>"},
        "padding_side": "left",
        "model_max_length": 99,
        "processor_class": "MyProcessor",
        "own_key": {"nested": [1, 2]},
    }
    pair = {"vocab.json": "gpt2-vocab.json", "merges.txt": "gpt2-merges.txt"}
    folder = make_folder(tmp_path / "model", pair, config)
    (folder / "additional_chat_templates").mkdir()
    (folder / "chat_template.jinja").write_text(TEMPLATES["default"])
    (folder / "additional_chat_templates/tool_use.jinja").write_text(TEMPLATES["tool_use"])
    (folder / "special_tokens_map.json").write_text(json.dumps({"pad_token": "<pad>"}))
    return folder


def test_settings_survive_edits_and_files(described, tmp_path):
    tok = Tokenizer.from_file(described).with_tokens(rename={"<img>": "<picture>"})
    Tokenizer.from_bytes(tok.extend("zq zq zq", new_tokens=2).to_bytes()).save(tmp_path / "copy")
    hf = auto(tmp_path / "copy")
    assert (hf.chat_template, hf.image_token, hf.pad_token) == (TEMPLATES, "<picture>", "<pad>")
    assert (hf.padding_side, hf.model_max_length, hf.init_kwargs["own_key"]) == (
        "left",
        99,
        {"nested": [1, 2]},
    )
    assert settings_in_pybpe(Tokenizer.from_file(tmp_path / "copy")) == settings_in_pybpe(tok)


def test_saving_over_another_tokenizer_leaves_none_of_it_in_force(described):
    mine = Tokenizer.train("low lower", vocab_size=259, special_tokens=["</s>"])
    mine.save(described)
    assert settings_in_transformers(auto(described)) == settings_in_pybpe(mine)
    assert json.loads((described / "special_tokens_map.json").read_text()) == {"eos_token": "</s>"}
    set_aside = {path.name.removesuffix(".replaced") for path in described.rglob("*.replaced")}
    assert set_aside == {"vocab.json", "merges.txt", "chat_template.jinja", "tool_use.jinja"}


def test_saving_in_place_keeps_the_files_that_still_hold(described):
    Tokenizer.from_file(described).with_tokens("quokkaq").save(described)
    assert not list(described.rglob("*.replaced"))
    assert auto(described).tokenize("quokkaq") == ["quokkaq"]


def test_with_settings_reaches_transformers(tmp_path):
    tok = Tokenizer.from_pretrained("FacebookAI/roberta-base").with_settings(
        chat_template=TEMPLATES,
        model_max_length=64,
        truncation_side="left",
        add_bos=False,
        mask_token=None,
        named_tokens={"image_token": "<img>"},
    )
    assert (tok.mask_id, tok.model_max_length, tok.encode("Hello")) == (None, 64, [31414, 2])
    tok.save(tmp_path)
    hf = auto(tmp_path)
    assert (settings_in_transformers(hf), hf.encode("Hello")) == (settings_in_pybpe(tok), [31414, 2])


@pytest.mark.parametrize(
    ("source", "name", "key"),
    [
        ("roberta.json", "Roberta", "cls_token"),
        ("bert-uncased.json", "Bert", "sep_token"),
        ("bert-uncased.json", "Bert", "unk_token"),
        ("t5.json", "T5", "eos_token"),
    ],
)
def test_naming_another_token_changes_no_ids_in_transformers(source, name, key, tmp_path):
    folder = make_folder(tmp_path, {"tokenizer.json": source}, {"tokenizer_class": f"{name}Tokenizer"})
    tok = Tokenizer.from_file(folder).with_settings(named_tokens={key: "<new>"})
    tok.save(folder)
    hf = auto(folder)
    assert (hf.encode("one 🙂", "two"), getattr(hf, key)) == (tok.encode("one 🙂", "two"), "<new>")


def test_a_save_that_the_model_type_would_undo_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "qwen2"}))
    with pytest.raises(UnsupportedError, match="'qwen2'.*other ids"):
        Tokenizer.train("1234 1234", vocab_size=258).save(tmp_path)
    qwen = load("qwen3")
    with pytest.raises(UnsupportedError, match="accented"):
        qwen.with_tokens("dağ").save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["config.json"]
    qwen.with_tokens("quokkaq").save(tmp_path)
    assert auto(tmp_path).tokenize("quokkaq") == ["quokkaq"]


def test_markers_added_to_a_legacy_llama_decode_as_written(tmp_path):
    tok = load("llama2").with_tokens(special_tokens=["<|im_start|>", "<|im_end|>"])
    text = "<|im_start|>user\nGood day<|im_end|>\n"
    ids = tok.encode(text, allowed_special="all", add_special_tokens=False).tolist()
    tok.save(tmp_path)
    assert tok.decode(ids) == auto(tmp_path).decode(ids) == text


@pytest.mark.parametrize(("word", "flags"), [("New York", {}), ("H2O", {"single_word": True})])
def test_an_added_token_that_is_no_piece_keeps_the_space_before_it(word, flags, tmp_path):
    base = load("t5.json")
    tok = base.with_tokens(word, **flags)
    text = f"in {word} now"
    ids = tok.encode(text, add_special_tokens=False).tolist()
    assert len(base) in ids and tok.decode(ids) == text
    assert tok.encode_batch(HARD_TEXTS).tolist() == base.encode_batch(HARD_TEXTS).tolist()
    tok.save(tmp_path)
    assert auto(tmp_path).encode(text, add_special_tokens=False) == ids


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"padding_side": "up"}, ArgumentError),
        ({"model_max_length": 0}, ArgumentError),
        ({"model_input_names": ["pixels"]}, ArgumentError),
        ({"named_tokens": {"image": "<img>"}}, ArgumentError),
        ({"add_bos": True}, ArgumentError),
        ({"add_eos": 1}, ArgumentTypeError),
        ({"chat_template": 5}, ArgumentTypeError),
    ],
)
def test_a_bad_setting_is_refused(settings, error):
    with pytest.raises(error):
        Tokenizer.train("low", vocab_size=257).with_settings(**settings)


@pytest.mark.filterwarnings("ignore::pybpe.errors.ExportWarning")
@pytest.mark.parametrize("extended", [False, True])
def test_accented_words_decode_after_a_save(extended, tmp_path):
    words = ["dağ", "naïf", "ÿ½"]
    tok = load("gpt2.json").with_tokens(words, special_tokens="<é>")
    tok = tok.extend("zq zq zq", new_tokens=1) if extended else tok
    tok.save(path := tmp_path / "tokenizer.json")
    text = " ".join([*words, "<é> naïve"])
    ids = tok.encode(text, allowed_special="all").tolist()
    owner = tokenizers.Tokenizer.from_file(str(path))
    assert owner.encode(text).ids == ids
    assert owner.decode(ids, skip_special_tokens=False) == Tokenizer.from_file(path).decode(ids) == text


@pytest.mark.parametrize("edited", [False, True])
def test_mistral_v3_goes_to_transformers(edited, tmp_path):
    tok = load("mistral-v3.model")
    tok = tok.with_tokens("H2O", " New York", special_tokens=["<|turn|>"]) if edited else tok
    tok.save(tmp_path)
    hf, loaded = auto(tmp_path), Tokenizer.from_file(tmp_path)
    parts = [
        "[REFERENCE_DOC_1]",
        "[REFERENCE_DOC_19]",
        "H2O",
        " New York",
        "<|turn|>",
        " ",
        "  ",
        "\n",
        "é",
        "the",
    ]
    draw = random.Random(0)
    texts = ["".join(draw.choices(parts, k=draw.randrange(6))) for _ in range(500)]
    pieces = [tok.token_bytes(id).decode(errors="ignore") for id in range(len(tok))]
    texts += [start + piece for piece in pieces for start in ("", parts[0])]
    rows = tok.encode_batch(texts, allowed_special="all").tolist()
    assert hf(texts).input_ids == loaded.encode_batch(texts, allowed_special="all").tolist() == rows
    assert hf.decode(rows[:500]) == loaded.decode_batch(rows[:500]) == texts[:500]
    assert loaded.decode([tok.bos_id]) == ""


@pytest.mark.filterwarnings("ignore::pybpe.errors.ExportWarning")
def test_added_markers_survive_a_sentencepiece_file(tmp_path):
    load("mistral-v1.model").with_tokens(special_tokens="<|turn|>").save(tmp_path / "a.model")
    tok = Tokenizer.from_file(tmp_path / "a.model")
    assert tok.decode(tok.encode("<s>a<|turn|>b", allowed_special="all")) == "a<|turn|>b"


def test_a_save_that_would_change_ids_is_refused(tmp_path):
    tok = load("mistral-v1.model").with_tokens("H2O", single_word=True)
    with pytest.raises(UnsupportedError, match="'xH2Ox' would get other ids"):
        tok.save(tmp_path / "a.model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "losses"),
    [
        ("a.json", r"roles of tokens \(pad_token\); the chat template\."),
        ("a.tiktoken", r"split pattern; the special tokens \(</s>\); the post-processor.*chat template"),
    ],
)
def test_an_export_says_what_it_leaves_behind(file, losses, tmp_path):
    tok = Tokenizer.train("low lower", vocab_size=259, special_tokens=["</s>"])
    with pytest.warns(ExportWarning, match=losses) as caught:
        tok.with_settings(pad_token="</s>", add_eos=True, chat_template="x").save(tmp_path / file)
    assert caught[0].filename == __file__
