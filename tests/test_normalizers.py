"""Normalizers against tokenizers and sentencepiece: text, offsets, seams and hostile input."""

import io
import itertools
import random
import unicodedata
from functools import cache

import pytest
import sentencepiece
import tokenizers
from sentencepiece import sentencepiece_model_pb2
from tokenizers import Regex, normalizers

import pybpe
from asv_bench.benchmarks.data import documents, vocabulary
from pybpe._core import CUT_AFTER, CUT_BEFORE, encode_cut_texts
from pybpe.spec import Normalize, Step, StepFlag, TokenFlag
from tests.text_tools import (
    as_bytes,
    assert_same,
    byte_spec,
    byte_tokenizer,
    describe,
    like,
    nfkc_map,
    normalized,
)

PIECES = [
    *"aabexAZ19.,=<    \t\n\r\0\x01\x7f\x85\xa0\xad\u200b\u3000\ufeff\ufffd▁",
    *"éÅİΣẞǅﬁ™©½ⅷ¨´ṩ한가中文豈，ｶﾞガ𠀀𝐀ﷺ😀🇩🇪",
    *"\u0301\u0323\u0308\u0338\u0344\u0345\u034f\u05b0\u0f73\u302e\u3099\U0001d165\U0001e944",
    *"\u1100\u1161\u11a8\u0915\u093c\u094d\u09c7\u09be\u0e33\u0600\u200c\u200d\ufe0f",
    *["  ", "\r\n", "ab", "<b>", "©\u200d", "plain words that fill a good part of a block"],
]
CUSTOM_RULES = {
    "a": "",
    "ab": "x  y",
    "ab.": " ",
    "e ": "E",
    "\u0600": "#",
    "😀": ": )",
    "Z𠀀": "z",
    "x": " x ",
}


def random_text(rng):
    pieces = rng.sample(PIECES, rng.choice([3, 8, 30]))
    return "".join(rng.choices(pieces, k=rng.choice([1, 2, 4, 12, 60])))


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    rules = tmp_path_factory.mktemp("rules") / "rules.tsv"
    rows = [[" ".join(f"{ord(c):X}" for c in side) for side in rule] for rule in CUSTOM_RULES.items()]
    rules.write_text("".join("\t".join(row) + "\n" for row in rows))
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["some words"]),
        model_writer=model,
        model_type="char",
        normalization_rule_tsv=str(rules),
        minloglevel=2,
    )
    proto = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    return [nfkc_map(), proto.normalizer_spec.precompiled_charsmap]


def random_normalizer(rng, maps):
    def flags(count):
        return rng.choices([False, True], k=count)

    def replace():
        patterns = [" ", "a", "ab", "  ", "é", "▁", *map(Regex, [" {2,}", r"\s+", r"(?<=a)b*", r"\p{M}"])]
        return normalizers.Replace(rng.choice(patterns), rng.choice(["", " ", "▁", "ab", "a longer text"]))

    makers = [
        *[normalizers.NFC, normalizers.NFD, normalizers.NFKC, normalizers.NFKD, normalizers.Nmt],
        *[normalizers.Lowercase, normalizers.StripAccents, normalizers.BertNormalizer, replace, replace],
        lambda: normalizers.BertNormalizer(*flags(4)),
        lambda: normalizers.Strip(*flags(2)),
        lambda: normalizers.Prepend(rng.choice(["▁", " ", "Ab"])),
        lambda: normalizers.Precompiled(rng.choice(maps)),
    ]
    return normalizers.Sequence([rng.choice(makers)() for _ in range(rng.choice([1, 1, 2, 3]))])


def offsets_by_character(tokenizer, text):
    tokens = tokenizer.encode(text, offsets=True)
    return [tuple(span) for byte, span in zip(tokens, tokens.offsets, strict=True) if byte >> 6 != 2]


def with_merges(tokenizer, rng):
    """Random merges make the ids depend on which characters meet at a seam."""
    spec = tokenizer.spec()
    common = set("".join(PIECES).encode() + b"yzE#:)")
    pairs = {bytes(pair) for pair in itertools.product(common, repeat=2)} - set(spec.tokens)
    for pair in rng.sample(sorted(pairs), 4000):
        spec.tokens.append(pair)
        spec.merges.extend(pair)
    return pybpe.Tokenizer(spec)


def assert_seams_hold(tokenizer, text):
    whole = tokenizer.encode(text)
    seams = sorted({tokenizer._compiled.find_seam(text, at) for at in range(1, len(text))} - {len(text)})
    for cuts in [seams, *([seam] for seam in seams[:8])] if seams else []:
        parts = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        ends = [CUT_AFTER, *[CUT_BEFORE | CUT_AFTER] * (len(cuts) - 1), CUT_BEFORE]
        assert encode_cut_texts(tokenizer, parts, ends).ids == whole, ascii(parts)


@pytest.mark.parametrize("seed", range(100))
def test_random_chains_equal_tokenizers(seed, maps):
    rng = random.Random(seed)
    normalizer = random_normalizer(rng, maps)
    print(describe(normalizer))
    tokenizer = like(normalizer)
    merging = with_merges(tokenizer, rng)
    for _ in range(60):
        text = random_text(rng)
        assert normalized(tokenizer, text) == normalizer.normalize_str(text), ascii(text)
        assert_seams_hold(merging, text)


@pytest.mark.parametrize("seed", range(150))
def test_offsets_equal_tokenizers_but_cover_marks(seed, maps):
    rng = random.Random(seed)
    normalizer = random_normalizer(rng, maps[:1])
    print(describe(normalizer))
    tokenizer = like(normalizer)
    reference = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
    reference.normalizer = normalizer
    reference.pre_tokenizer = tokenizers.pre_tokenizers.Split(Regex("(?m:.)"), "isolated")
    for _ in range(30):
        text = random_text(rng)
        if "Precompiled" in str(normalizer):  # tokenizers shifts its offsets after what a map removes
            text = text.replace("\x01", "").replace("\x7f", "")
        ours, theirs = offsets_by_character(tokenizer, text), reference.encode(text).offsets
        assert [start for start, _ in ours] == [start for start, _ in theirs], ascii(text)
        assert all(end >= their for (_, end), (_, their) in zip(ours, theirs, strict=True)), ascii(text)
        if text.isascii() and "Precompiled" not in str(normalizer):
            assert ours == theirs, ascii(text)


@pytest.mark.parametrize(
    ("normalizer", "text", "offsets"),
    [
        (normalizers.NFC, "e\u0301x", [(0, 2), (2, 3)]),
        (normalizers.NFD, "éx", [(0, 1), (0, 1), (1, 2)]),
        (normalizers.StripAccents, "e\u0301\u0323x", [(0, 3), (3, 4)]),
        (normalizers.BertNormalizer, "\x01E\u0301\x01x", [(1, 3), (4, 5)]),
        (lambda: normalizers.Precompiled(nfkc_map()), "\x01\x01e\u0301ﬁ", [(2, 4), (4, 5), (4, 5)]),
        (lambda: normalizers.Replace("ab", "c"), "abx", [(1, 2), (2, 3)]),
        (lambda: normalizers.Prepend("▁"), "ab", [(0, 1), (0, 1), (1, 2)]),
    ],
)
def test_offsets(normalizer, text, offsets):
    assert offsets_by_character(like(normalizer()), text) == offsets


@pytest.mark.parametrize("seed", range(64))
def test_sentencepiece_equals_its_library(seed, maps):
    rng = random.Random(seed)
    dummy, squeeze, suffix, escape = (bool(seed >> bit & 1) for bit in range(4))
    charmap = rng.choice([b"", *maps])
    symbols = rng.sample(["<b>", "e", "™", "  ", "a ", " x", "ﬁ½", "\n", "\u0301a"], rng.choice([0, 3]))

    model = sentencepiece_model_pb2.ModelProto()
    model.pieces.add(piece="<unk>", type="UNKNOWN")
    model.pieces.add(piece="q")
    for symbol in symbols:
        model.pieces.add(piece=symbol, type="USER_DEFINED")
    model.trainer_spec.treat_whitespace_as_suffix = suffix
    options = model.normalizer_spec
    options.precompiled_charsmap, options.add_dummy_prefix = charmap, dummy
    options.remove_extra_whitespaces, options.escape_whitespaces = squeeze, escape
    reference = sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())

    flags = dummy * (StepFlag.RIGHT if suffix else StepFlag.LEFT) | squeeze * StepFlag.SQUEEZE
    spec = byte_spec([Step(Normalize.SENTENCEPIECE, flags, charmap, "▁".encode() if escape else b" ")])
    for symbol in map(str.encode, symbols):
        if symbol not in spec.tokens:
            spec.tokens.append(symbol)
        spec.token_flags[spec.tokens.index(symbol)] = TokenFlag.USER_DEFINED
    tokenizer = pybpe.Tokenizer(spec)
    merging = with_merges(tokenizer, rng)

    for _ in range(150):
        text = random_text(rng)
        assert_seams_hold(merging, text)
        data = bytearray(text.encode())
        if rng.random() < 0.3:
            data[rng.randrange(len(data))] = rng.choice(b"\x80\xa0\xc0\xe0\xed\xf0\xf4\xff")
        expected = reference.normalize(bytes(data))
        assert as_bytes(tokenizer.encode(data)) == expected, (symbols, data)
        assert as_bytes(tokenizer.encode(data, offsets=True)) == expected, (symbols, data)


@cache
def published(name):
    return tokenizers.Tokenizer.from_file(str(vocabulary(name))).normalizer


@pytest.mark.parametrize("name", ["bert-uncased.json", "mbert.json", "modernbert.json", "xlmr.json"])
@pytest.mark.parametrize("corpus", ["code", "cjk", "multilingual"])
def test_real_text(name, corpus):
    text = "\n".join(documents(corpus, 200_000))
    assert_same(normalized(like(published(name)), text), published(name).normalize_str(text))


@pytest.mark.parametrize("name", ["bert-uncased.json", "modernbert.json", "xlmr.json"])
@pytest.mark.parametrize("text", ["a b", "1\nb", "a, ", "中文", "я и"])
def test_ordinary_text_has_seams(name, text):
    spec = like(published(name)).spec()
    spec.tokens.append(b"zz")
    spec.merges.extend(b"zz")
    assert pybpe.Tokenizer(spec)._compiled.find_seam(text, 1) == 1


@pytest.mark.parametrize("kind", range(Normalize.NFC, Normalize.NMT + 1))
def test_stray_bytes_are_kept(kind):
    flags = StepFlag.CLEAN | StepFlag.STRIP_ACCENTS | StepFlag.LOWERCASE if kind == Normalize.BERT else 0
    data = b"\xff\xc3a\xcc \xe4\xb8x\xed\xa0\x80\xf0\x9f\x98" * 9
    assert as_bytes(byte_tokenizer([Step(kind, flags)]).encode(data)) == data


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_long_run_of_marks_is_put_in_order(form):
    count = 1_000_000
    start = unicodedata.normalize(form, "a\u0323")
    expected = start + "\u0323" * (count - 1) + "\u0301" * count
    text = "a" + "\u0301\u0323" * count
    assert_same(normalized(byte_tokenizer([Step(getattr(Normalize, form))]), text), expected)


@pytest.mark.parametrize("kind", [Normalize.PRECOMPILED, Normalize.SENTENCEPIECE])
def test_a_damaged_map_is_refused_or_harmless(kind, maps):
    rng = random.Random(0)
    for cut in (3, 1000, -1):
        with pytest.raises(pybpe.Error, match="character map"):
            byte_tokenizer([Step(kind, pattern=maps[1][:cut], text=b" ")])
    for _ in range(200):
        damaged = bytearray(maps[1])
        for _ in range(40):
            damaged[rng.randrange(4, len(damaged) - 1)] = rng.randrange(256)
        tokenizer = byte_tokenizer([Step(kind, pattern=bytes(damaged), text=b" ")])
        text = random_text(rng)
        assert tokenizer.encode(text) == tokenizer.encode(text, offsets=True)
