"""Patterns in the dialects of tokenizers (Oniguruma) and tiktoken (fancy-regex)."""

import _thread
import random
import threading

import pytest
import tiktoken
from tokenizers import Regex, normalizers

import pybpe
from pybpe.spec import Split, Step, StepFlag
from tests.text_tools import as_bytes, byte_tokenizer, normalized, replacing, words

TOKENIZERS, TIKTOKEN = StepFlag.REGEX_TOKENIZERS, StepFlag.REGEX_TIKTOKEN
LETTERS = "aaabbcABkKſsß19²  \n\n\r\t_-]&^{é中Σς😀\u0301\u200d\x85\u180e"
LITERALS = [*"aabcAks1 é中σ,}]", *[r"\n", r"\r", r"\t", r"\.", r"\-", r"\\", r"\x61", r"\x{4e2d}", r"\u00e9"]]
CLASSES = [
    r"\w",
    r"\W",
    r"\s",
    r"\S",
    r"\d",
    r"\D",
    r"\h",
    r"\p{L}",
    r"\P{L}",
    r"\p{Lu}",
    r"\p{^Ll}",
    r"\p{N}",
    r"\p{Han}",
    r"\p{M}",
]
MEMBERS = [
    "a-c",
    "A-Z",
    "0-9",
    "-",
    "^",
    "&",
    "&&",
    "--",
    "~~",
    "[:alpha:]",
    "[:^upper:]",
    "[:punct:]",
    "[:word:]",
    "α-ω",
]
ASSERTIONS = [r"^", r"$", r"\A", r"\z", r"\Z", r"\b", r"\B", r"\<", r"\>"]
REPEATS = ["*", "+", "+", "?", "{2}", "{1,3}", "{2,}", "{,2}", "{,}", "{0}"]
GROUPS = [
    "(",
    "(?:",
    "(?:",
    "(?>",
    "(?=",
    "(?!",
    "(?<=",
    "(?<!",
    "(?i:",
    "(?m:",
    "(?s:",
    "(?x:",
    "(?-i:",
    "(?U:",
]


def random_class(rng, depth=0):
    members = rng.choices([*LITERALS, *CLASSES, *MEMBERS, *MEMBERS], k=rng.randint(1, 4))
    if depth < 2 and rng.random() < 0.3:
        members.insert(rng.randint(0, len(members)), random_class(rng, depth + 1))
    return rng.choice(["[", "[", "[^"]) + "".join(members) + "]"


def random_piece(rng, depth):
    chance = rng.random()
    if chance < 0.12:
        return rng.choice([*ASSERTIONS, "(?i)", "(?m)", "(?#note)"])
    if chance < 0.3 and depth < 2:
        atom = rng.choice(GROUPS) + random_pattern(rng, depth + 1) + ")"
    else:
        atom = random_class(rng) if chance < 0.5 else rng.choice([*LITERALS, *CLASSES, ".", r"\R", r"\N"])
    return atom + (rng.choice(REPEATS) + rng.choice(["", "", "?", "+"]) if rng.random() < 0.4 else "")


def random_pattern(rng, depth=0):
    sizes = rng.choices([1, 1, 2, 3], k=rng.choice([1, 1, 2, 3]))
    return "|".join("".join(random_piece(rng, depth) for _ in range(size)) for size in sizes)


def random_texts(rng):
    return ["".join(rng.choices(rng.sample(LETTERS, 6), k=rng.randint(1, 12))) for _ in range(20)]


def matcher(pattern, dialect):
    flags = dialect | StepFlag.INVERT | StepFlag.REMOVED
    return byte_tokenizer(splitters=[Step(Split.PATTERN, flags, pattern.encode())])


def tiktoken_matcher(pattern, texts):
    """Each stretch of the texts is a token, the empty one too, so each match comes back whole."""
    stretches = {
        t[start:end].encode() for t in texts for end in range(len(t) + 1) for start in range(end + 1)
    }
    ranks = {stretch: rank for rank, stretch in enumerate(stretches)}
    encoding = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return lambda text: [word for id in encoding.encode_ordinary(text) if (word := encoding.decode([id]))]


@pytest.mark.parametrize("seed", range(10))
def test_random_patterns_equal_tokenizers(seed):
    rng, compared = random.Random(seed), 0
    for _ in range(200):
        pattern = random_pattern(rng)
        try:
            reference = normalizers.Replace(Regex(pattern), "·")
            tokenizer = replacing(pattern, TOKENIZERS, "·")
        except Exception:  # tokenizers raises nothing more exact
            continue
        compared += 1
        for text in random_texts(rng):
            assert normalized(tokenizer, text) == reference.normalize_str(text), (pattern, text)
    assert compared > 100


@pytest.mark.parametrize("seed", range(10))
def test_random_patterns_equal_tiktoken(seed):
    rng, compared = random.Random(seed), 0
    for _ in range(100):
        pattern, texts = random_pattern(rng), random_texts(rng)
        try:
            tokenizer = matcher(pattern, TIKTOKEN)
            reference = tiktoken_matcher(pattern, texts)
        except (ValueError, pybpe.Error):
            continue
        compared += 1
        for text in texts:
            assert words(tokenizer, text) == reference(text), (pattern, text)
    assert compared > 50


@pytest.mark.parametrize(
    ("pattern", "text", "in_tokenizers", "in_tiktoken"),
    [
        (r"\p{N}{1,3}+", "12345", ["12345"], ["123", "45"]),
        (r"a{2}?b", "aab b", ["aab", "b"], ["aab"]),
        (r".$", "a\nb", ["a", "b"], ["b"]),
        (r"(?m).+", "a\nb", ["a\nb"], ["a", "b"]),
        (r"\w", "²\u200d", ["²"], ["\u200d"]),
        (r"[[:alpha:]]", "aé", ["a", "é"], ["a"]),
        (r"a(?i)b|c", "C aC", ["aC"], ["C", "C"]),
        (r"(?i:'s)|\s", "'ſ\u180e\x1c\x85", ["'ſ", "\x85"], ["'ſ", "\x85"]),
        (r"[\p{L}&&[^\p{Han}]]+", "ab中é", ["ab", "é"], ["ab", "é"]),
    ],
)
def test_dialects(pattern, text, in_tokenizers, in_tiktoken):
    assert words(matcher(pattern, TOKENIZERS), text) == in_tokenizers
    assert words(matcher(pattern, TIKTOKEN), text) == in_tiktoken


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"(a)\1", "a backreference"),
        (r"\X", "this escape"),
        (r"\p{Klingon}", "an unknown property"),
        (r"(?i)ss", "one letter can equal two"),
        (r"(a*)*", "may be empty"),
        (r"(?<=a+)b", "lookbehind"),
        (r"(a", "not closed"),
        (r"[a", "not closed"),
        (r"a)", "closes nothing"),
        ("(" * 1000, "nesting"),
        ("|".join(map(chr, range(0x4E00, 0x4F00))), "128 kinds"),
        ("a" * 40_000, "32768 bytes"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals_name_the_cause(pattern, cause):
    with pytest.raises(pybpe.Error, match=cause):
        matcher(pattern, TOKENIZERS)


@pytest.mark.parametrize("dialect", [TOKENIZERS, TIKTOKEN])
def test_a_stray_byte_is_a_character_of_no_class(dialect):
    data = b"a\xff\xe4\xb8 \xc3\xa9\x80"
    assert as_bytes(replacing(r"[^\s\p{L}]", dialect, "?").encode(data)) == b"a??? \xc3\xa9?"
    assert as_bytes(replacing(r"\w|\p{S}|\p{C}", dialect).encode(data)) == b"\xff\xe4\xb8 \x80"


@pytest.mark.parametrize("pattern", ["", "a", "aab", "aba", "é", "a.b"])
def test_plain_strings(pattern):
    rng, tokenizer = random.Random(0), replacing(pattern, 0, "·")
    for _ in range(200):
        text = "".join(rng.choices("aaabé.", k=rng.randint(1, 20)))
        assert normalized(tokenizer, text) == text.replace(pattern, "·")


@pytest.mark.parametrize(
    ("pattern", "unit", "left"),
    [(r"\s*[\r\n]+|\s+(?!\S)", " ", " x"), (r"(?:a|bc)+", "a", "x"), (r"\p{Han}", "中", "x")],
)
def test_a_long_run_needs_no_limit(pattern, unit, left):
    text = unit * (10_000_000 // len(unit.encode())) + "x"
    assert normalized(replacing(pattern, TIKTOKEN), text) == left


@pytest.mark.parametrize(
    ("pattern", "text"),
    [(r"(a|aa)+$", "a" * 80 + "!"), (r"(a|b)+\d", "ab" * 500_000)],
    ids=["exponential", "quadratic"],
)
def test_a_runaway_pattern_is_an_error(pattern, text):
    with pytest.raises(pybpe.Error, match="backtracks too much"):
        replacing(pattern, TIKTOKEN).encode(text)


def test_a_slow_pattern_can_be_interrupted():
    tokenizer = replacing("a++b|a", TIKTOKEN)
    alarm = threading.Timer(0.1, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        alarm.start()
        tokenizer.encode("a" * 1_000_000)
