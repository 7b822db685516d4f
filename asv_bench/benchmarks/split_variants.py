"""Pre-tokenizers that are no preset, but that the vector code runs."""

from pybpe.spec import Split, Step, StepFlag
from pybpe.spec._patterns import preset, tiktoken_pattern

CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
ASCII_CONTRACTIONS = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
PREFIX = r"[^\r\n\p{L}\p{N}]?"
SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


def isolating(*patterns):
    return [Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS, pattern.encode()) for pattern in patterns]


def like_gpt4(digits):
    start = r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|"
    return start + digits + r"| ?[^\s\p{L}\p{N}]++[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s+"


def like_o200k(digits, tail, limit="", contraction=f"(?i:{CONTRACTIONS})?"):
    upper, lower = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}" + limit + "]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}" + limit + "]"
    words = f"{PREFIX}{upper}*{lower}+{contraction}|{PREFIX}{upper}+{lower}*{contraction}"
    return f"{words}|{digits}|{SYMBOLS}{tail}|{SPACES}"


def kimi(digits):
    return r"[\p{Han}]+|" + like_o200k(digits, r"[\r\n]*", r"&&[^\p{Han}]")


VARIANTS = {
    "Kimi K2": [tiktoken_pattern(kimi(r"\p{N}{1,3}"))],
    "Kimi K2 with any number of digits": isolating(kimi(r"\p{N}+")),
    "minbpe's GPT-2": [
        tiktoken_pattern(r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+|" + SYMBOLS + r"|\s+(?!\S)|\s+")
    ],
    "minbpe's GPT-4": [tiktoken_pattern(like_gpt4(r"\p{N}{1,3}"))],
    "nanochat": [tiktoken_pattern(like_gpt4(r"\p{N}{1,2}"))],
    "llama.cpp's GPT-2": isolating(CONTRACTIONS + r"| ?\p{L}+| ?\p{N}+|" + SYMBOLS + r"|\s+(?!\S)"),
    "llama.cpp's Llama 3": isolating(
        rf"{ASCII_CONTRACTIONS}|{PREFIX}\p{{L}}+|\p{{N}}{{1,3}}|{SYMBOLS}[\r\n]*|{SPACES}"
    ),
    "Llama 3 in groups": isolating(f"((?:{preset('llama3')[0].pattern.decode()}))"),
    "Llama 3 with no contractions": [
        tiktoken_pattern(rf"[^\pN\pL\n\r]?\pL{{1,}}|(?>\pN+)|{SYMBOLS}[\r\n]*|{SPACES}")
    ],
    "o200k with two digits": isolating(like_o200k(r"\p{N}{1,2}", r"[\r\n/]*", "", ASCII_CONTRACTIONS + "?")),
    "StarCoder": [Step(Split.DIGITS), *preset("gpt2")],
    "Digits, then cl100k": [Step(Split.DIGITS, StepFlag.CONTIGUOUS), *preset("cl100k")],
    "Digits, then o200k": [Step(Split.DIGITS), *preset("o200k")],
    "BLOOM": isolating(" ?[^(\\s|[.,!?…。，、।۔،])]+"),
    "Falcon": [
        Step(Split.PUNCTUATION, StepFlag.CONTIGUOUS),
        *preset("gpt2"),
        Step(Split.BYTE_ALPHABET),
        Step(Split.DIGITS, StepFlag.CONTIGUOUS),
        *isolating("[0-9][0-9][0-9]"),
    ],
    "DeepSeek-Coder": [
        *isolating("[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+"),
        Step(Split.DIGITS),
    ],
    "pairs of digits": isolating("[0-9]{2}"),
    "words with a NUL before them": isolating(r"[\x00\x{3000}]?[^\x00\s\p{N}]+"),
}
