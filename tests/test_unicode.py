"""Every code point, in every table, against the library whose data it stands for."""

import pytest
import sentencepiece
import tiktoken
from tokenizers import Regex, normalizers, pre_tokenizers

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe.spec import Split, Step, StepFlag
from tests.text_tools import (
    ASSIGNED,
    EVERY_CHARACTER,
    assert_same,
    byte_tokenizer,
    like,
    nfkc_map,
    normalized,
    replacing,
    words,
)

NORMALIZERS = {
    **{
        name: getattr(normalizers, name)
        for name in ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt"]
    },
    "uncased BERT": normalizers.BertNormalizer,
    "cased BERT": lambda: normalizers.BertNormalizer(lowercase=False),
    "Precompiled": lambda: normalizers.Precompiled(nfkc_map()),
}


@pytest.mark.parametrize("name", NORMALIZERS)
def test_normalizers(name):
    normalizer = NORMALIZERS[name]()
    assert_same(normalized(like(normalizer), EVERY_CHARACTER), normalizer.normalize_str(EVERY_CHARACTER))


def test_sentencepiece_normalizer():
    path = vocabulary("t5.model")
    expected = sentencepiece.SentencePieceProcessor(model_file=str(path)).normalize(EVERY_CHARACTER)
    tokenizer = byte_tokenizer(Tokenizer.from_file(path).spec().normalizers)
    assert_same(normalized(tokenizer, EVERY_CHARACTER), expected)


def test_compositions_and_combining_classes():
    text = normalizers.NFD().normalize_str(ASSIGNED) + "".join(f"a\u0301{c}\u0323" for c in ASSIGNED)
    assert_same(normalized(like(normalizers.NFC()), text), normalizers.NFC().normalize_str(text))


# A rule for a cluster's first character swallows the rest of a short cluster, which shows its ends.
@pytest.mark.parametrize("around", ["\t{}", "ª{}", "{}ª\u0301", "ª\u0301{}", "{}\u200d™\u0301"])
def test_grapheme_clusters(around):
    normalizer = normalizers.Precompiled(nfkc_map())
    text = "\n".join(around.format(c) for c in ASSIGNED if not "\u3400" < c < "\u9fff" and c < "\U00020000")
    assert_same(normalized(like(normalizer), text), normalizer.normalize_str(text))


@pytest.mark.parametrize(
    ("step", "splitter"),
    [
        (Step(Split.WHITESPACE), pre_tokenizers.WhitespaceSplit()),
        (Step(Split.WORDS), pre_tokenizers.Whitespace()),
        (Step(Split.BERT), pre_tokenizers.BertPreTokenizer()),
        (Step(Split.DIGITS), pre_tokenizers.Digits(individual_digits=True)),
    ],
    ids=["space", "word", "punctuation", "digit"],
)
def test_classes_of_splitters(step, splitter):
    text = "x".join(ASSIGNED)
    assert_same(
        words(byte_tokenizer(splitters=[step]), text), [w for w, _ in splitter.pre_tokenize_str(text)]
    )


SHARED_CLASSES = [
    *[
        r"\w",
        r"[\w]",
        r"\s",
        r"\d",
        r"\h",
        "[[:punct:]]",
        "[[:alpha:]]",
        "[[:graph:]]",
        "(?i)[a-zÀ-ÞΑ-Ω\u1c80-\u1c8a]",
    ],
    *(
        rf"\p{{{name}}}"
        for name in [
            "L",
            "Lu",
            "Ll",
            "Lt",
            "Lm",
            "Lo",
            "M",
            "N",
            "P",
            "S",
            "Z",
            "Cf",
            "Cn",
            "Han",
            "Latin",
            "Common",
            "Emoji",
        ]
    ),
]


@pytest.mark.parametrize("members", SHARED_CLASSES)
def test_classes_of_tokenizers_patterns(members):
    expected = normalizers.Replace(Regex(members + "+"), "").normalize_str(ASSIGNED)
    assert_same(normalized(replacing(members + "+", StepFlag.REGEX_TOKENIZERS), ASSIGNED), expected)


@pytest.mark.parametrize("members", [*SHARED_CLASSES, r"(?i)\p{Lu}", r"(?i)\p{Ll}"])
def test_classes_of_tiktoken_patterns(members):
    ranks = {bytes([byte]): byte for byte in range(256)}
    reference = tiktoken.Encoding("", pat_str=members + "+", mergeable_ranks=ranks, special_tokens={})
    flags = StepFlag.REGEX_TIKTOKEN | StepFlag.INVERT | StepFlag.REMOVED
    tokenizer = byte_tokenizer(splitters=[Step(Split.PATTERN, flags, members.encode() + b"+")])
    assert_same(normalized(tokenizer, ASSIGNED), bytes(reference.encode_ordinary(ASSIGNED)).decode())
