"""What the names in tokenizer.ggml.pre stand for.

A file holds only the name. The patterns are the models' own, as llama.cpp's src/llama-vocab.cpp records them.
Where llama.cpp runs an approximation, to suit C++'s regular expressions, this has the original.
"""

from __future__ import annotations

from pybpe.spec import Split, Step, StepFlag
from pybpe.spec._patterns import KIMI_PATTERN, PRESETS, preset, words_by_case

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_WORD = _LEAD + r"\p{L}+"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_DIGIT = r"\p{N}"

_DEEPSEEK_CASED_LETTERS = (
    "A-Za-z\xb5\xc0-\xd6\xd8-\xf6\xf8-\u01ba\u01bc-\u01bf\u01c4-\u0293\u0295-\u02af\u0370-\u0373\u0376"
    "\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u03f5\u03f7-\u0481\u048a-\u052f"
    "\u0531-\u0556\u10a0-\u10c5\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba\u1cbd-\u1cbf\u1d00-\u1d2b"
    "\u1d6b-\u1d77\u1d79-\u1d9a\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45\u1f48-\u1f4d\u1f50-\u1f57\u1f59"
    "\u1f5b\u1f5d\u1f5f-\u1f7d\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe\u1fc2-\u1fc4\u1fc6-\u1fcc\u1fd0-\u1fd3"
    "\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc\u2102\u2107\u210a-\u2113\u2115\u2119-\u211d\u2124"
    "\u2126\u2128\u212a-\u212d\u212f-\u2134\u2139\u213c-\u213f\u2145-\u2149\u214e\u2183\u2184\u2c00-\u2c7b"
    "\u2c7e-\u2ce4\u2ceb-\u2cee\u2cf2\u2cf3\ua640-\ua66d\ua680-\ua69b\ua722-\ua76f\ua771-\ua787"
    "\ua78b-\ua78e\uab70-\uabbf\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a\uff41-\uff5a\U00010400-\U0001044f"
    "\U000104b0-\U000104d3\U000104d8-\U000104fb\U00010c80-\U00010cb2\U00010cc0-\U00010cf2"
    "\U000118a0-\U000118df\U0001e900-\U0001e943"
)
_DEEPSEEK_CJK = "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+"
_DEEPSEEK_WORDS = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
    r"|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+"
)
_HAN_AND_KANA = "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"
_AFMOE_SCRIPTS = (
    "\u4e00-\u9fff\u3400-\u4dbf\u8c48-\ufaff\u3040-\u309f\u30a0-\u30ff\uff65-\uff9f\u2f00-\u2fdf"
    "\u0e40-\u0e7f\u0e80-\u0eff\u1780-\u17ff\u1000-\u109f\uaa60-\uaa7f\ua9e0-\ua9ff\uac00-\ud7af"
    "\u1100-\u11ff"
)
_YOUTU_SCRIPTS = (
    "[\uac00-\ud7a3\u3131-\u318e]+|[\uff01\u2026\u201c\u201d\u2018\u2019\u2014\uff1a\uff1b\uff0c"
    "\u3001-\u303f\ufe30-\ufe4f]+|[\u3105-\u312f]+|" + _HAN_AND_KANA
)
_BLOOM = " ?[^(\\s|.,!?\u2026\u3002\uff0c\u3001\u0964\u06d4\u060c)]+"
_JAIS_SPACES = "|".join(rf"\s{{{count}}}(?!\S)" for count in (512, 256, 128, 64, 32, 16, 8, 4, "1,2"))
# 1234567 becomes 1, 234 and 567. The first step isolates the run, so the second looks ahead only once.
_THOUSANDS = (r"\p{N}+", r"\A\p{N}{1,2}(?=(?:\p{N}{3})++\z)|\p{N}{3}")


# names: their steps, in order. A step is the name of a preset, or a pattern whose matches become words.
_STEPS: dict[str, tuple[str, ...]] = {
    "gpt-2 phi-2 mpt olmo jais trillion gigachat a.x-4.0 mellum exaone4 granite-docling": ("gpt2",),
    "roberta-bpe modern-bert jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": ("gpt2",),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": (_DIGIT, "gpt2"),
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano": ("llama3",),
    "dbrx smaug-bpe chatglm-bpe glm4 glm5": ("llama3",),
    "qwen2 deepseek-r1-qwen kormo f2llmv2 megrez stablelm2 hunyuan solar-open grok-2": ("qwen2",),
    "bailingmoe bailingmoe2 llada-moe": ("qwen2",),  # their pattern is written otherwise, but matches alike
    "qwen35": ("qwen3.5",),
    "gpt-4o llama4 kanana2 talkie minimax-m2 granite-embed-multi-97m": ("o200k",),
    "tekken pixtral": ("tekken",),
    "deepseek-v3 hunyuan-dense hy_v4 joyai-llm": ("deepseek",),
    "deepseek-coder": (r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _DEEPSEEK_CJK, _DIGIT),
    "deepseek-llm": (
        r"[\r\n]",
        rf"\s?[{_DEEPSEEK_CASED_LETTERS}]+",
        "\\s?[!-/:-~\uff01-\uff0f\uff1a-\uff5e\u2018-\u201f\u3000-\u3002]+",
        r"\s+$",
        _DEEPSEEK_CJK,
        r"\p{N}+",
    ),
    "default": (r"[\p{P}$+<=>^~|]+", "gpt2", r"\p{N}+", "[0-9]{3}"),
    "falcon": (r"[\p{P}$+<=>^~|`]+", "gpt2", "[0-9]{3}"),
    "bloom poro-chat gpt3-finnish": (_BLOOM,),
    "viking": (_BLOOM, _DIGIT),
    "minicpm5": (r"\p{N}{1,3}", "llama3"),
    "laguna": (r"[^\n]+|\n+", "qwen2"),
    "tiny_aya cohere2moe": (r"\d{1,3}(?=(?:\d{3})*\b)", "o200k"),
    "superbpe": _THOUSANDS,
    "afmoe": (*_THOUSANDS, f"[{_AFMOE_SCRIPTS}]+", rf"{_DEEPSEEK_WORDS}[\r\n]*|{_SPACES}"),
    "spark2_5": (r"\p{N}{1,3}", _HAN_AND_KANA, rf"{_DEEPSEEK_WORDS}|[\r\n]|\s+(?!\S)|\s+", _DIGIT),
    "youtu": (_YOUTU_SCRIPTS, rf"{words_by_case()}|{_DIGIT}|{_SYMBOLS}[\r\n/]*|{_SPACES}"),
    "kimi-k2": (KIMI_PATTERN,),
    "jais-2": (rf"{_CONTRACTION}|{_WORD}|\p{{N}}{{1,3}}|{_SYMBOLS}[\r\n]*|\s*[\r\n]+|{_JAIS_SPACES}|\s",),
    "seed-coder": (f"{_CONTRACTION}|{_WORD}|{_DIGIT}|{_SYMBOLS}|{_SPACES}",),
    "ufakzeka": (rf"{_WORD}|{_DIGIT}|{_SYMBOLS}[\r\n]*|{_SPACES}",),
    "exaone-moe": (
        rf"{_CONTRACTION}|{_LEAD}(?:\p{{L}}\p{{M}}*(?: \p{{L}}\p{{M}}*)*)+"
        rf"|{_DIGIT}|{_SYMBOLS}[\r\n/]?|{_SPACES}",
    ),
    "chameleon": (
        "<sentinel:[0-9]+>",
        "IMGIMG[A-I]{1,4}Z",
        r"[\t\n]|    |  ",
        _DIGIT,
        r"[\p{P}!-/:-@\[-`{-~]",
        "gpt2",
    ),
}
_BY_NAME = {name: steps for names, steps in _STEPS.items() for name in names.split()}

BYTE_LEVEL = frozenset(_BY_NAME)
# These merge characters, not bytes. The first kind writes a space as SentencePiece does, and never splits.
MARKING_SPACES = frozenset({"gemma4", "granite-embed-multi-311m", "sarvam-moe"})
DROPPING_SPACES = frozenset({"whitespace"})

_LIKE_LLAMA_3 = "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano tekken pixtral"
# A word that is a token is not merged up from its bytes.
IGNORING_MERGES = frozenset(f"{_LIKE_LLAMA_3} glm4 glm5 minicpm5 youtu granite-embed-multi-97m".split())
# Where the file is silent, a text starts with the start token.
ADDING_BOS = frozenset(f"{_LIKE_LLAMA_3} chameleon gemma4 granite-embed-multi-311m".split())


def splitters(name: str) -> list[Step]:
    """The steps of a name in BYTE_LEVEL."""
    steps: list[Step] = []
    for step in _BY_NAME[name]:
        is_preset = step in PRESETS
        steps += (
            preset(step) if is_preset else [Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS, step.encode())]
        )
    return steps
