"""The vector splitters against PCRE2 on the same patterns, at each CPU level that this machine has."""

import random
import re

import pytest

from asv_bench.benchmarks.data import CORPORA, documents
from asv_bench.benchmarks.split_variants import VARIANTS
from pybpe import Error, Tokenizer
from pybpe.spec import Model, Spec, Split, Step, StepFlag, TokenFlag
from pybpe.spec._patterns import preset as split_preset

PRESETS = ["gpt2", "cl100k", "llama3", "qwen2", "qwen3.5", "o200k", "tekken", "deepseek"]
LEVELS = ["portable", "neon", "avx2", "avx512"]
# Something of each class that a rule tells apart, in each size of UTF-8.
PARTS = [
    *"astAST12 \t\n\r/.'!\x00\x1c\x7f",
    *["'s", "'RE", "'ll", "'\u017f", "'v", "  ", "\n\n", "1234", " \n"],
    *"éÉǅʰ猫ねー・゛\u3099\u3040\u9fa6\u0301\u093e\ufe0f\U000e0100²٣〇\U0001d7d8",
    *"〇〇々⺀〡\U00016ff0\U00016fe2가\U00011de0",  # Han of each class, and a digit that is new in Unicode 17
    *"\x85\xa0\u2028\u3000\u180e\u200b\ufeff«€\U0001f9ad\U00010400\U00010428\U00020000\U000e0001",
]


def splitter(steps):
    spec = Spec(Model.WORD_LEVEL)
    spec.tokens, spec.token_flags, spec.splitters = [b"?"], {0: TokenFlag.UNKNOWN}, steps
    return Tokenizer(spec)


def disguised(step):
    """A step that splits alike, but that no scanner takes."""
    if step.flags & (StepFlag.REGEX_TIKTOKEN | StepFlag.REGEX_TOKENIZERS):
        return Step(step.kind, step.flags, step.pattern + rb"|[^\s\S]")
    if step.kind == Split.WHITESPACE:
        return Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN | StepFlag.REMOVED, rb"\s+")
    inverts = step.kind in (Split.DIGITS, Split.PUNCTUATION)
    return Step(step.kind, step.flags | StepFlag.INVERT * inverts, step.pattern)


def words(tok, text):
    return [text[start:end] for start, end in memoryview(tok.encode(text, offsets=True).offsets).tolist()]


def hard_texts(count, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        parts = rng.sample(PARTS, rng.choice([2, 3, 5, 10, len(PARTS)]))
        repeats = rng.choice([[1], [1, 1, 1, 2, 4], [1] * 12 + [70]])
        yield "".join(part * rng.choice(repeats) for part in rng.choices(parts, k=rng.choice([3, 8, 90])))


@pytest.fixture(params=LEVELS)
def level(request, monkeypatch):
    monkeypatch.setenv("PYBPE_CPU", request.param)
    if splitter([]).cpu_level != request.param:
        pytest.skip(f"this CPU has no {request.param}; the C tests emulate it")
    return request.param


@pytest.mark.parametrize("preset", PRESETS)
def test_a_scanner_equals_its_pattern(preset, level):
    steps = split_preset(preset)
    scanner, pcre2 = splitter(steps), splitter(list(map(disguised, steps)))
    real = [text for corpus in CORPORA for text in documents(corpus, 60_000)]
    for text in [*hard_texts(1000), *real, "".join(hard_texts(300))]:
        assert words(scanner, text) == words(pcre2, text), ascii(text)


def assert_split_alike(steps, texts):
    scanner, pcre2 = splitter(steps), splitter(list(map(disguised, steps)))
    for text in texts:
        assert words(scanner, text) == words(pcre2, text), (steps, ascii(text))


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_equals_its_pattern(name, level):
    texts = list(hard_texts(250, seed=name + level))
    assert_split_alike(VARIANTS[name], [*texts, "".join(texts), "".join(texts[:40]).encode()[1::2]])


@pytest.mark.parametrize("name", [*PRESETS, *VARIANTS])
def test_the_edges_of_blocks_do_not_matter(name, level):
    """A block is up to 512 bytes, and a run may fill some of its lanes of 64, or all."""
    rng = random.Random(name + level)
    texts = ["w " * 240 + "w" * rng.randrange(32) + text for text in hard_texts(60, seed=rng.random())]
    for _ in range(60):
        parts = rng.choices(rng.sample(PARTS, 3) + ["1", " ", "\n"], k=8)
        texts.append("".join(part * rng.choice([1, 2, 63, 64, 130, 515]) for part in parts))
    assert_split_alike(VARIANTS.get(name) or split_preset(name), texts)


def test_no_rule_looks_across_the_cuts_of_earlier_steps(level):
    rng = random.Random(level)
    lasts = [*map(split_preset, PRESETS), *VARIANTS.values(), [Step(Split.WHITESPACE)]]
    for last in lasts * 2:
        delimiter = re.escape(rng.choice("a1s'/ \n猫\u0301〇")).encode()
        behaviour = rng.choice([0, StepFlag.REMOVED, StepFlag.MERGED_WITH_NEXT])
        first = rng.choice(
            [
                Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN | behaviour, delimiter),
                Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN, rb"[\s\S]{1,%d}" % rng.choice([2, 3, 5, 9])),
            ]
        )
        assert_split_alike([first, *last], hard_texts(40, seed=rng.random()))
        inside_characters = Step(Split.PATTERN, behaviour, b"\x80")
        assert_split_alike([inside_characters, *last], map(str.encode, hard_texts(5, seed=rng.random())))


@pytest.mark.parametrize("name", [name for name, steps in VARIANTS.items() if len(steps) == 1])
def test_a_pattern_that_is_nearly_a_variant_is_not_taken_for_it(name):
    (step,), rng = VARIANTS[name], random.Random(name)
    pattern, texts = step.pattern.decode(), list(hard_texts(40))
    parts = re.findall(r"\\p\{\w+\}|\\.|\{.*?\}|.", pattern, re.DOTALL)
    for at in rng.choices(range(len(parts)), k=25):
        changed = [*parts[:at], rng.choice(["", "", parts[at] + "+", parts[at] + "?"]), *parts[at + 1 :]]
        near = Step(step.kind, step.flags, "".join(changed).encode())
        try:
            splitter([disguised(near)])
        except Error:
            continue
        assert_split_alike([near], texts)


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
