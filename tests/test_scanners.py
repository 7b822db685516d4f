"""The vector splitters against PCRE2 on the same patterns, at each CPU level that this machine has."""

import random

import pytest

from asv_bench.benchmarks.data import CORPORA, documents
from pybpe import Tokenizer
from pybpe.spec import Model, Spec, Split, Step, StepFlag, TokenFlag
from pybpe.spec._patterns import preset as split_preset

PRESETS = ["gpt2", "cl100k", "llama3", "qwen2", "qwen3.5", "o200k", "tekken", "deepseek"]
LEVELS = ["portable", "neon", "avx2", "avx512"]
# Something of each class that a rule tells apart, in each size of UTF-8.
PARTS = [
    *"astAST12 \t\n\r/.'!\x00\x1c\x7f",
    *["'s", "'RE", "'ll", "'\u017f", "'v", "  ", "\n\n", "1234", " \n"],
    *"éÉǅʰ猫ねー・゛\u3099\u3040\u9fa6\u0301\u093e\ufe0f\U000e0100²٣〇\U0001d7d8",
    *"\x85\xa0\u2028\u3000\u180e\u200b\ufeff«€\U0001f9ad\U00010400\U00010428\U00020000\U000e0001",
]


def splitter(steps):
    spec = Spec(Model.WORD_LEVEL)
    spec.tokens, spec.token_flags, spec.splitters = [b"?"], {0: TokenFlag.UNKNOWN}, steps
    return Tokenizer(spec)


def words(tok, text):
    return [text[start:end] for start, end in memoryview(tok.encode(text, offsets=True).offsets).tolist()]


def hard_texts(count):
    rng = random.Random(0)
    for _ in range(count):
        parts = rng.sample(PARTS, rng.choice([2, 3, 5, 10, len(PARTS)]))
        repeats = rng.choice([[1], [1, 1, 1, 2, 4], [1] * 12 + [70]])
        yield "".join(part * rng.choice(repeats) for part in rng.choices(parts, k=rng.choice([3, 8, 90])))


@pytest.fixture(params=LEVELS)
def level(request, monkeypatch):
    monkeypatch.setenv("PYBPE_CPU", request.param)
    if splitter([]).cpu_level != request.param:
        pytest.skip(f"this CPU has no {request.param}; the C tests emulate it")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_scanner_equals_its_pattern(preset, level):
    steps = split_preset(preset)
    disguised = [Step(step.kind, step.flags, b"(?:" + step.pattern + b")") for step in steps]
    scanner, pcre2 = splitter(steps), splitter(disguised)
    real = [text for corpus in CORPORA for text in documents(corpus, 60_000)]
    for text in [*hard_texts(2500), *real, "".join(hard_texts(300))]:
        assert words(scanner, text) == words(pcre2, text), ascii(text)


@pytest.mark.parametrize("kind", [Split.WHITESPACE, Split.BERT])
def test_white_space_and_bert_equal_their_parts(kind, level):
    spaces = Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN | StepFlag.REMOVED, rb"\s+")
    scanner = splitter([Step(kind)])
    plain = splitter([spaces, Step(Split.PUNCTUATION)] if kind == Split.BERT else [spaces])
    for text in hard_texts(2500):
        assert words(scanner, text) == words(plain, text), ascii(text)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_stray_byte_is_split_like_a_control_character(preset, level):
    tok, rng = splitter(split_preset(preset)), random.Random(0)
    for text in hard_texts(400):
        data = text.encode().replace(b"\x1c", rng.choice([b"\xc0", b"\xe4", b"\xf4", b"\xff"]))
        data = data[: rng.randrange(len(data) + 1)]
        tame = "".join(
            "\1" if "\udc80" <= c <= "\udcff" else c for c in data.decode(errors="surrogateescape")
        )
        assert list(map(len, words(tok, data))) == list(map(len, words(tok, tame.encode()))), data
