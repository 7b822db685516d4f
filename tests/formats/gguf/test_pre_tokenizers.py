"""The words that each name of a pre-tokenizer makes."""

import itertools

import pytest
import tokenizers

from pybpe._formats.gguf.pre_tokenizers import BYTE_LEVEL, splitters

from .writing import ALPHABET, NORMAL, vocabulary

BYTES = {"model": "gpt2", **vocabulary((NORMAL, ALPHABET)), "merges": []}
SAMPLE = "It'S camelCase, 1234567 x86!\r\n\r\n  漢字abcかな 한글 नमस्ते (a/b)…/\n\t`$1`    IMGIMGABZ 12٣4  "


def words(tokenizer, text):
    tokens = tokenizer.encode(text, word_ids=True)
    groups = itertools.groupby(zip(tokens.word_ids, tokens, strict=True), key=lambda pair: pair[0])
    return [bytes(byte for _, byte in group).decode() for _, group in groups]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("phi-2", "It|'s| 1234|!"),
        ("smollm", "It|'s| |1|2|3|4"),
        ("glm4", "IT|'S| |123|4|!\n"),
        ("bailingmoe2", "IT|'S| |1|2|!\n"),
        ("llama4", "camel|Case's| |123|4"),
        ("pixtral", "camel|Case|'s| |1|2"),
        ("hunyuan-dense", "漢字|abc|.com| |123|4"),
        ("default", "a|+|b| |123|4"),
        ("bloom", "It's| a-b|, | 1234"),
        ("viking", "It's| |1|2"),
        ("minicpm5", "a|  |123|4"),
        ("laguna", "a|!|\n\n| b"),
        ("tiny_aya", "a| |1|234|567"),
        ("superbpe", "by the way, |12|345|678| and |123"),
        ("afmoe", "1|234|한글| a"),
        ("spark2_5", "a|!|\n|\n|1|2"),
        ("youtu", "한글|漢字|camel|Case|1|2"),
        ("kimi-k2", "a|漢字|camel|Case's|123|4"),
        ("jais-2", "a|        |  | b"),
        ("seed-coder", "a|!|\n|1|2"),
        ("ufakzeka", "Ankara|'dan"),
        ("exaone-moe", "by the way|,\n|\n|1|2"),
        ("chameleon", "a|    |  |IMGIMGABZ|!|!|1|2"),
    ],
)
def test_words(load, name, expected):
    assert words(load({**BYTES, "pre": name}), expected.replace("|", "")) == expected.split("|")


def test_every_name_splits_as_its_patterns_do_in_tokenizers(load):
    for name in sorted(BYTE_LEVEL):
        patterns = [tokenizers.Regex(step.pattern.decode()) for step in splitters(name)]
        steps = [tokenizers.pre_tokenizers.Split(pattern, "isolated") for pattern in patterns]
        expected = tokenizers.pre_tokenizers.Sequence(steps).pre_tokenize_str(SAMPLE)
        assert words(load({**BYTES, "pre": name}), SAMPLE) == [word for word, _ in expected], name
