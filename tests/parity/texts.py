"""Texts on which tokenizers tend to go wrong."""

import random
import sys

from hypothesis import strategies as st

HARD = {
    "nothing": ["", " ", "    ", "\n", " \n "],
    "white space": [
        " first   second\t\t third \t  ",
        "a\r\n\r\n b \r\n\r c.\r\n\r\n\n \n   ",
        "wide\u3000\u3000gap\xa0\xa0em\u2003 line\u2028 \u2029 end \n\n\t \n   ",
        "x \x85y  \x85\x85'd  \u180e't \u180e z",
        "x  \x1c'm  \x1d\x1e  \x1f've\x0b\x0cy",
        "\ufeffimport a;  \ufeff're",
        "stop.\n// why\n/usr",
    ],
    "contractions": [
        "THEY'VE gone, HE'Said we'Ll O'Toole's 'Tis",
        "that'\u017f'real he'\u017fo 9\u212a's a'\u212ab",
        "I\u2019ve ''d 'd y'''re",
    ],
    "digits": [
        "98765432 owe 000456,7890.12345 k =    77\n\n3",
        "4\u0665\u06667890 \u0969\u096a56789 \uff13\uff14567 3\xb34567 \xbe1234 \u2163 \u3007456",
    ],
    "case": [
        "readXMLNode eBay PDFs \u01c8ubav",
        "\u0130STANBUL Irmak \u0131s\u0131 I\u0307 ΛΟΓΟΣ λόγος",
    ],
    "scripts": [
        "犬がミルクxyz\u9fa7々.yaml(y) 你好，世界。",
        "हिन्दी में ค่ำแล้ว مَرْحَبًا שָׁלוֹם",
        "\u1109\u1165\u110b\u116e\u11af ㅎㅎ 서울 \uff76\uff9e\uff97\uff7dと\uff8b\uff9f\uff9d",
        "a$b^c`d £e «f» x\U0002b840y x\U0002b940y a snow\u2603flake",
    ],
    "marks": [
        "cafe\u0301's \u0300y a\u0323\u0306 a\u0306\u0323 ngu\u031bo\u031b\u0300i",
        "\u212b \u2126 \u0959 \uf901 Ky\u014dto \u017dilina Gru\xdf \xd8l l\u01dc \ufb02y",
        "\ufb04 \u2120 \u2025 \xbc \xb4z",
    ],
    "emoji": [
        "\U0001f468\u200d\U0001f373\U0001f44d\U0001f3fd 7\ufe0f\u20e3 \U0001f1ee\U0001f1f8 \U00013153\t\u1208"
    ],
    "controls": [
        "no\0te \0\0",
        "\x1b[31mred\x1b[m\x7f\x08 co\xadop \ufffd \ue001",
        "ca\x04ble ?\x14! \U00040001",
    ],
    "Unicode versions": [
        "\U00011f05'd \U00031351'd \U00010d51'd \u1c8a'd \U0002ebf1'd \U00016ea1'd \U000323b1'd \ua7cf'd",
        "2\U00010d423456 b  \U00011de2'd \U00011935\U00011930 e\u1df7\u0323",
        "one\u2e44two one\u1dfbs one\u2e41two one\u1df4s",
    ],
    "marker look-alikes": ["▁low ▁▁bar▁", "## Title ##ed ### x##y", "Ġand ĊĠ Ġ", "<0x42><0x0D>", "end</w> x"],
    "special tokens": [
        "one<|endoftext|> two  <|fim_middle|>  three \n<|fim_prefix|><|endofprompt|>",
        "<|endoftext <|<|endoftext|>|> <|EndOfText|><|im_start|",
        "<s>[INST] hi [/INST]</s><unk> a</s>b </s> c <pad> \uff1c/s\uff1e ",
        "[REFERENCE_DOC_1] x[REFERENCE_DOC_12]y",
        "p [SEP] q     [MASK]  r \t\xa0<mask> s\u200b<mask><mask>",
        "<｜Assistant｜>hi<｜end▁of▁sentence｜> <|de|><|0.02|> ja<|2.04|><|2.05|>",
        "<extra_id_2><extra_id_20> <extra_id_200> def f():\n" + " " * 29 + "g\n   h |||EMAIL_ADDRESS|||",
    ],
    "unknowns": ["x{}y 鳥魚 鳥 ^~"],
    "long words": ["xy" * 50, "so " + "xy" * 50 + "x", "не" * 50, "up " * 700],
    "runs and ties": [
        "q" * 1500,
        " " * 700 + "y",
        "grrrrr 00000000 ...... ------ " + "x" * 90,
        "xxxxx world " * 400,
    ],
}
HARD_TEXTS = [text for texts in HARD.values() for text in texts]

FRAGMENTS = sorted(
    {text[start : start + size] for text in HARD_TEXTS for size in (1, 3) for start in range(60)}
)


def mixed_text(*spellings):
    """Any characters, mixed with bits of the hard texts and with the given spellings."""
    parts = [st.sampled_from(FRAGMENTS), st.sampled_from(" \n\t'aesT0."), st.characters(codec="utf-8")]
    parts += [st.sampled_from(spellings)] if spellings else []
    return st.lists(st.one_of(parts), max_size=24).map("".join)


def random_texts(spellings, count):
    """Like `mixed_text`, but the same texts in every run, whatever code is loaded."""
    chance = random.Random(0)

    def any_character():
        code = chance.randrange(chance.choice([0x80, 0x800, 0x3400, 0x20000, sys.maxunicode + 1]))
        return " " if 0xD800 <= code < 0xE000 else chr(code)

    def any_part():
        choices = [chance.choice(parts) for parts in (FRAGMENTS, " \n\t'aesT0.", spellings) if parts]
        return chance.choice([*choices, any_character()])

    return ["".join(any_part() for _ in range(chance.randrange(25))) for _ in range(count)]


def code_point_texts(step=1):
    """Every `step`th code point: alone, and next to a letter, a digit, a contraction and white space."""
    characters = [chr(code) for code in range(0, sys.maxunicode + 1, step) if not 0xD800 <= code < 0xE000]
    for start in range(0, len(characters), 64):
        yield "".join(f" {c} a{c}'s 1{c}{c}\n" for c in characters[start : start + 64])
