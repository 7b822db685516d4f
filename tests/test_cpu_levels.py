"""The stages that have vector code of their own give the same result at each level that this CPU has."""

import random

import pytest
from tokenizers import Regex, normalizers

from asv_bench.benchmarks.split_variants import VARIANTS
from asv_bench.benchmarks.text import word_counter
from pybpe.spec import Split, Step
from pybpe.spec._patterns import preset
from tests.text_tools import byte_tokenizer, like, normalized

ALPHABETS = [
    "a \0",
    "aÉ\x80\xff ",
    "a \0é\u0301\u07ff\u0800猫\ud7ff\uffff",
    "aA é猫\uffff\U00010000😀\U0010ffff",
]


@pytest.fixture(params=["portable", "neon", "avx2", "avx512"], autouse=True)
def level(request, monkeypatch):
    monkeypatch.setenv("PYBPE_CPU", request.param)
    if byte_tokenizer([]).cpu_level != request.param:
        pytest.skip(f"this CPU has no {request.param}; the C tests emulate it")


def texts(alphabets):
    """Of every length up to a few blocks, with the rarer characters both dense and sparse."""
    draw = random.Random(0)
    for alphabet in alphabets:
        for size in range(200):
            yield "".join(draw.choices(alphabet + "a" * draw.choice([0, 100]), k=size))


def test_a_str_becomes_its_utf8():
    tokenizer = byte_tokenizer([])
    for text in texts([*ALPHABETS, "a猫\ud800\udfff", "a😀\ud800\udfff"]):
        expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
        assert tokenizer.encode(text).tolist() == tokenizer.encode(expected).tolist()


@pytest.mark.parametrize(
    "normalizer",
    [
        normalizers.NFC(),
        normalizers.BertNormalizer(),
        normalizers.Replace(Regex(" {2,}"), " "),
        *(normalizers.Replace(" ", new) for new in ["", "\0", "é", "▁", "😀", "▁▁"]),
        normalizers.Replace("\0", "▁"),
    ],
    ids=repr,
)
def test_normalizers(normalizer):
    tokenizer = like(normalizer)
    for text in texts(ALPHABETS):
        assert normalized(tokenizer, text) == normalizer.normalize_str(text)


@pytest.mark.parametrize(
    "steps", [preset("deepseek"), VARIANTS["Kimi K2"], [Step(Split.BERT)]], ids=["deepseek", "kimi", "bert"]
)
def test_each_character_is_classified_as_in_plain_c(steps, monkeypatch):
    text = "".join(f"A{c}a{c}1{c}.{c}猫{c} " for c in map(chr, range(0x80, 0xD800)))
    found = word_counter([], *steps).encode(text, offsets=True).offsets
    monkeypatch.setenv("PYBPE_CPU", "portable")
    assert bytes(found) == bytes(word_counter([], *steps).encode(text, offsets=True).offsets)
