"""transformers with pybpe under it, against transformers alone."""

import copy
import functools
import gc
import inspect
import multiprocessing
import pickle
import pkgutil
import random
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest
import tokenizers
from tokenizers import AddedToken, Regex, decoders, normalizers, pre_tokenizers, processors

import pybpe
from asv_bench.benchmarks.data import llama_cpp_folder, vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, ArgumentTypeError, UnsupportedError

from ..parity.pipelines import any_pipeline
from ..parity.texts import HARD_TEXTS
from .comparing import (
    BERT,
    GPT2,
    SMOL,
    assert_same,
    compare_family,
    compare_random_calls,
    load,
    patched,
    status,
    view,
)

FAMILIES = [BERT, GPT2, SMOL, "FacebookAI/roberta-base", "google-t5/t5-small", "llama2"]
PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"
TEXT = "The  Harbour opens at 10, naïve sailor!"
TALK = [{"role": "user", "content": "When is {high} tide?"}, {"role": "assistant", "content": " At noon."}]


def wrap(backend, **options):
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast(tokenizer_object=backend, **options)


@functools.cache
def small_backend():
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="?"))
    backend.normalizer = normalizers.Sequence([normalizers.BertNormalizer(), normalizers.NFC()])
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Metaspace(), pre_tokenizers.Digits()])
    backend.decoder = decoders.Metaspace()
    trainer = tokenizers.trainers.BpeTrainer(special_tokens=["?", "<s>", "</s>"], show_progress=False)
    backend.train_from_iterator([TEXT], trainer)
    backend.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1), ("</s>", 2)])
    return backend


@pytest.fixture
def small():
    return wrap(small_backend(), pad_token="</s>", eos_token="</s>")


def everything(tokenizer):
    result = tokenizer(TEXT, return_offsets_mapping=True)
    return [
        view(result),
        tokenizer.encode(TEXT),
        tokenizer.decode(result.input_ids, skip_special_tokens=True),
    ]


# ---- Equal results


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("name", FAMILIES)
def test_random_calls(name):
    compare_family(name)


@pytest.mark.parametrize("name", FAMILIES[:3])
def test_everyday_calls_need_no_fallback(name):
    tokenizer = load(name, pad_token="!")
    cut = {"max_length": 16, "truncation": "only_second", "stride": 2, "return_overflowing_tokens": True}
    with patched():
        tokenizer([TEXT, "Hi"], padding=True, truncation=True, return_tensors="np")
        windows = tokenizer("When?", TEXT * 3, return_offsets_mapping=True, **cut)
        assert set(windows.sequence_ids(1)) - {None} == {0, 1}
        assert max(tokenizer(TEXT.split(), is_split_into_words=True).word_ids()[1:-1]) > 4
        tokenizer.batch_decode(numpy.array([tokenizer.encode(TEXT)]), skip_special_tokens=True)
        tokenizer.tokenize("open harbour")
    assert (status(tokenizer).calls, status(tokenizer).fallbacks) == (6, {})


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("seed", range(25))
def test_random_pipelines(seed):
    chance = random.Random(seed)
    tokenizer = wrap(any_pipeline(chance), pad_token="<s>")
    compare_random_calls(tokenizer, chance, 15)
    assert status(tokenizer).calls > 15


@pytest.mark.parametrize(
    "text",
    [
        None,
        7,
        b"bytes",
        [],
        [[]],
        ["a", None],
        ["a", b"b"],
        "a\ud800",
        ["😀\udfff"],
        [("a", "b", "c")],
        {"a"},
    ],
)
def test_what_is_not_text(small, text):
    for options in {}, {"text_pair": "b"}, {"text_pair": ["b"]}, {"is_split_into_words": True}:
        assert_same(small, functools.partial(lambda t, **options: t(text, **options), **options))


@pytest.mark.parametrize(
    "ids",
    [
        5,
        [],
        [5, -100],
        [5, 1 << 32],
        [5, 999],
        [5.0],
        ["a"],
        None,
        (5, 6),
        [True],
        [numpy.int32(5)],
        {"input_ids": [5]},
    ],
)
def test_odd_ids(small, ids):
    assert_same(small, lambda t: t.decode(ids))


def test_options_that_ask_for_nothing(small):
    idle = {"padding": False, "truncation": False, "max_length": None, "return_tensors": None}
    assert_same(small, lambda t: t(TEXT, padding="max_length", truncation=True, max_length=3))
    for options in idle, idle | {"max_length": 3}, {"truncation": None, "max_length": 3}, {"padding": 0}:
        assert_same(small, functools.partial(lambda t, **options: t(TEXT, **options), **options))


def test_a_text_that_is_too_long_is_reported(small):
    small.model_max_length = 3
    for text in TEXT, ["a", TEXT]:
        small.deprecation_warnings.clear()
        with patched():
            small("a")
            assert not small.deprecation_warnings
            small(text)
        assert list(small.deprecation_warnings) == ["sequence-length-is-longer-than-the-specified-maximum"]


def test_published_chat_templates(small):
    tools = [
        {
            "type": "function",
            "function": {"name": "tide", "description": "", "parameters": {"properties": {}}},
        }
    ]
    rendered = 0
    for path in sorted(llama_cpp_folder().glob("*.jinja"))[::8]:
        template = path.read_text("utf-8").replace("strftime_now(", "'today'.strip(")
        for options in {"add_generation_prompt": True}, {"tools": tools, "tokenize": False}:
            call = functools.partial(
                type(small).apply_chat_template, conversation=TALK, chat_template=template
            )
            rendered += not isinstance(assert_same(small, functools.partial(call, **options)), tuple)
    assert rendered > 10


@pytest.mark.parametrize(
    "expression",
    [
        "messages.append(1)",
        "messages[0].pop('role')",
        "messages[0].content.__class__.__mro__",
        "'{0.__class__.__mro__}'.format('')",
        "'{0[role]}'.format(messages[0])",
        "namespace(f='{0.__class__.__mro__}'.format).f('')",
        "messages[0].nothing.more",
        "messages[0].get('role').upper() ~ messages[0].items() | list",
    ],
)
def test_the_sandbox_allows_and_refuses_the_same(small, expression):
    template = "{% for turn in range(2) %}{{ " + expression + " }}{% endfor %}"
    assert_same(small, lambda t: t.apply_chat_template(TALK, chat_template=template, tokenize=False))


def test_the_assistant_mask(small):
    template = "{% for m in messages %}<s>{% generation %}{{ m.content }}{% endgeneration %}{% endfor %}"
    options = {"chat_template": template, "return_assistant_tokens_mask": True}
    assert 1 in assert_same(small, lambda t: t.apply_chat_template(TALK, **options))["assistant_masks"][1]


# ---- Edits


def replace_state(backend):
    other = copy.deepcopy(backend)
    other.add_tokens(["bour op"])
    backend.__setstate__(other.__getstate__())


class Shouting:
    def normalize(self, text):
        text.uppercase()


EDITS = {
    "add_tokens": lambda t, b: t.add_tokens(["bour op"]),
    "add a token that the model has": lambda t, b: t.add_special_tokens({"mask_token": "a"}),
    "add to the backend": lambda t, b: b.add_special_tokens([AddedToken("at", lstrip=True)]),
    "add_eos_token": lambda t, b: setattr(t, "add_eos_token", True),
    "normalizer": lambda t, b: setattr(b, "normalizer", None),
    "normalizer in place": lambda t, b: setattr(b.normalizer[0], "lowercase", False),
    "normalizer's member": lambda t, b: b.normalizer.__setitem__(1, normalizers.Replace("a", "o")),
    "normalizer in Python": lambda t, b: setattr(b, "normalizer", normalizers.Normalizer.custom(Shouting())),
    "pre-tokenizer": lambda t, b: setattr(b, "pre_tokenizer", pre_tokenizers.Split(Regex(".."), "isolated")),
    "pre-tokenizer in place": lambda t, b: setattr(b.pre_tokenizer[1], "individual_digits", True),
    "pre-tokenizer's member": lambda t, b: b.pre_tokenizer.__setitem__(0, pre_tokenizers.Whitespace()),
    "unsupported pre-tokenizer": lambda t, b: setattr(b, "pre_tokenizer", pre_tokenizers.UnicodeScripts()),
    "post-processor": lambda t, b: setattr(
        b, "post_processor", processors.BertProcessing(("?", 0), ("?", 0))
    ),
    "post-processor in place": lambda t, b: setattr(b.post_processor, "single", "$A </s> $A"),
    "decoder": lambda t, b: setattr(b, "decoder", decoders.Fuse()),
    "decoder in place": lambda t, b: setattr(b.decoder, "replacement", "a"),
    "model": lambda t, b: setattr(
        b, "model", tokenizers.models.WordLevel({"?": 0, "<s>": 1, "</s>": 2}, "?")
    ),
    "model in place": lambda t, b: setattr(b.model, "dropout", 1.0),
    "training": lambda t, b: b.train_from_iterator(
        ["the hat"], tokenizers.trainers.BpeTrainer(show_progress=False)
    ),
    "state": lambda t, b: replace_state(b),
    "backend": lambda t, b: setattr(
        t, "_tokenizer", tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_no_edit_leaves_stale_results(small, edit):
    before = assert_same(small, everything)
    wanted = view(small([TEXT, "a"], padding=True))
    with patched():
        earlier = small([TEXT, "a"], padding=True)
    EDITS[edit](small, small.backend_tokenizer)
    assert assert_same(small, everything) != before
    assert view(earlier) == wanted


def test_a_token_keeps_the_form_that_it_was_added_in(small):
    small.add_tokens(["Harbour"])
    assert_same(small, everything)
    small.backend_tokenizer.normalizer[0].lowercase = False
    assert_same(small, everything)
    assert "edited after tokens were added" in status(small).reason


def engine_of(tokenizer):
    backend = tokenizer.backend_tokenizer
    return backend._pybpe_link.pipeline(backend).engine


def test_a_new_post_processor_or_an_idle_edit_keeps_the_engine(small):
    assert_same(small, everything)
    engine = engine_of(small)
    for id in range(20):
        small.backend_tokenizer.post_processor = processors.BertProcessing(("a", id), ("b", 0))
        small.add_special_tokens({"pad_token": "</s>"})
        assert_same(small, everything)
    assert engine_of(small) is engine


def test_endless_edits_do_not_cause_endless_builds(small, monkeypatch):
    monkeypatch.setattr("pybpe._integrations.transformers.link._PAUSE_FACTOR", 1e9)
    for number in range(12):
        small.add_tokens([f"word{number}"])
        assert_same(small, lambda t: t.encode("word3 word11"))
    assert status(small).fallbacks == {"the tokenizer is being edited again and again": 4}


# ---- Switching on and off


def test_patching_leaves_no_trace(small, monkeypatch):
    from transformers import PreTrainedTokenizerBase, TokenizersBackend

    def methods():
        return dict(vars(TokenizersBackend)), dict(vars(PreTrainedTokenizerBase))

    monkeypatch.setattr("pybpe._integrations.transformers.patching._marks", weakref.WeakSet())
    assert_same(small, everything)
    pickled, before, signature = pickle.dumps(small), methods(), inspect.signature(small.__call__)
    with patched():
        assert pybpe.patch_transformers() and methods() != before
        assert (pickle.dumps(small), inspect.signature(small.__call__)) == (pickled, signature)
        assert b"pybpe" not in (result := pickle.dumps(small(TEXT)))
    assert methods() == before
    assert pickle.loads(result).word_ids() == small(TEXT).word_ids()
    assert "neither" in pybpe.transformers_status(small).reason


def test_accelerate_serves_one_tokenizer_and_its_copies(small):
    other, kind = copy.deepcopy(small), type(small)
    assert pybpe.accelerate(small) is small and type(small) is kind
    pybpe.unpatch_transformers()
    for twin in copy.copy(small), copy.deepcopy(small), pickle.loads(pickle.dumps(small)):
        assert everything(twin) == everything(other)
        assert pybpe.transformers_status(twin).calls >= 3 and engine_of(twin) is engine_of(small)
    assert pybpe.transformers_status(other).calls == 0
    twin.add_tokens(["bour op"])
    assert everything(twin) != everything(small) == everything(other)


def encode_and_report(tokenizer):
    return tokenizer.encode(TEXT), pybpe.transformers_status(tokenizer).calls


def test_a_pickle_is_served_in_another_process(small):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(encode_and_report, [pybpe.accelerate(small)]) == (small.encode(TEXT), 1)


def test_an_engine_goes_with_its_tokenizer():
    tokenizer = wrap(small_backend())
    tokenizer.add_tokens(["this test's own"])
    engine = weakref.ref(engine_of(pybpe.accelerate(tokenizer)))
    del tokenizer
    gc.collect()
    assert engine() is None


def test_threads_share_a_tokenizer(small):
    texts = [TEXT * count for count in range(200)]
    wanted = list(map(small.encode, texts))
    with patched(), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(small.encode, texts)) == wanted


def test_a_subclass_keeps_its_own_steps(small):
    class Loud(type(small)):
        def _encode_plus(self, text, **options):
            return super()._encode_plus(text + " sailor", **options)

    plain = assert_same(small, everything)
    small.__class__ = Loud
    calls = status(small).calls
    assert assert_same(small, everything) != plain
    assert status(small).calls == calls + 3


@pytest.mark.parametrize(
    "step",
    [
        "_get_padding_truncation_strategies",
        "set_truncation_and_padding",
        "_convert_encoding",
        "_switch_to_input_mode",
    ],
)
def test_a_step_that_is_replaced_later_still_runs(small, step, monkeypatch):
    assert_same(small, everything)
    monkeypatch.setattr(type(small), step, lambda *arguments, **options: 1 / 0, raising=False)
    assert assert_same(small, lambda t: t(TEXT))[0] == "ZeroDivisionError"


@pytest.mark.parametrize(
    ("package", "version"), [("transformers", "5.99.0"), ("transformers", "4.57.1"), ("tokenizers", "1.0.1")]
)
def test_an_unknown_version_is_left_alone(small, package, version, monkeypatch):
    monkeypatch.setattr(f"{package}.__version__", version)
    before = type(small)._encode_plus, set(vars(small))
    with pytest.warns(RuntimeWarning, match=f"this is {version}, so nothing was changed"):
        assert pybpe.patch_transformers() is False
    with pytest.warns(RuntimeWarning, match=version):
        assert pybpe.accelerate(small) is small
    assert (type(small)._encode_plus, set(vars(small))) == before
    assert version in pybpe.transformers_status(small).reason


def test_what_cannot_be_served_is_named(small):
    from transformers import ByT5Tokenizer

    bytewise = pybpe.accelerate(ByT5Tokenizer())
    assert bytewise.encode("a") == [100, 1]
    assert "not built on the tokenizers library" in pybpe.transformers_status(bytewise).reason
    small.backend_tokenizer.pre_tokenizer = pre_tokenizers.UnicodeScripts()
    assert_same(small, lambda t: t.encode(TEXT))
    assert "UnicodeScripts is not supported" in status(small).reason
    assert status(small).fallbacks == {status(small).reason: 1}
    with pytest.raises(ArgumentTypeError, match="not str"):
        pybpe.accelerate(GPT2)


@pytest.mark.parametrize("group", ["vllm.general_plugins", "sglang.srt.plugins"])
def test_the_servers_plugin_waits_for_its_variable(small, group, monkeypatch):
    project = pytest.importorskip("tomllib").loads(PYPROJECT.read_text("utf-8"))["project"]
    register = pkgutil.resolve_name(project["entry-points"][group]["pybpe"])
    for value, is_active in ("", False), ("0", False), ("True", True):
        monkeypatch.setenv("PYBPE_PATCH_TRANSFORMERS", value)
        register()
        assert pybpe.transformers_status(small).active is is_active
        pybpe.unpatch_transformers()
    monkeypatch.setenv("PYBPE_PATCH_TRANSFORMERS", "maybe")
    with pytest.raises(ArgumentError, match="1 or 0"):
        register()


# ---- Converting


@pytest.mark.parametrize("name", [BERT, SMOL, "llama2"])
def test_there_and_back(name):
    original = load(name)
    original.add_tokens(["bour op"])
    tok = Tokenizer.from_transformers(original)
    back = tok.as_transformers()
    for text in TEXT, *HARD_TEXTS[:12]:
        assert tok.encode(text, allowed_special="all") == original.encode(text) == back.encode(text)
    assert (back.pad_token_id, back.eos_token_id) == (original.pad_token_id, original.eos_token_id)
    assert back.chat_template == original.chat_template
    assert pybpe.transformers_status(back).calls == 13


def test_converting_keeps_a_pipeline_that_the_class_would_rebuild(tmp_path):
    original = load(BERT, padding_side="left")
    original.backend_tokenizer.normalizer = None
    wanted = original.encode(TEXT)
    assert wanted != load(BERT).encode(TEXT)
    tok = Tokenizer.from_transformers(original)
    assert (tok.encode(TEXT), tok.padding_side, tok.mask_id) == (wanted, "left", original.mask_token_id)
    assert tok.model_input_names == original.model_input_names

    original.save_pretrained(tmp_path)
    converted = Tokenizer.from_file(tmp_path).as_transformers()
    assert type(converted) is type(original) and converted(TEXT) == original(TEXT)


def test_converting_never_names_its_temporary_folder(small):
    from transformers import ByT5Tokenizer

    with pytest.raises(UnsupportedError, match="^ByT5Tokenizer cannot be converted: there is no"):
        Tokenizer.from_transformers(ByT5Tokenizer())
    with pytest.raises(UnsupportedError, match="^the tokenizer cannot be converted: tokenizer.json cannot"):
        Tokenizer.from_file(vocabulary("t5.model")).as_transformers()
    assert Tokenizer.from_transformers(small).as_transformers().name_or_path == ""
