"""Writes GGUF heads, and has the keys of one small model of each kind."""

import struct

from pybpe.spec._token_text import to_alphabet

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)
ALPHABET = [to_alphabet(bytes([byte])) for byte in range(256)]
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def string(text):
    data = text.encode("utf-8", "surrogateescape")
    return struct.pack("<Q", len(data)) + data


def typed(value):
    """The value's type, and then the value."""
    if isinstance(value, str):
        return struct.pack("<I", 8) + string(value)
    if isinstance(value, bool):
        return struct.pack("<I?", 7, value)
    if isinstance(value, int):
        return struct.pack("<II", 4, value)
    if isinstance(value, bytes):
        return struct.pack("<IIQ", 9, 0, len(value)) + value
    if not value or isinstance(value[0], str):
        return struct.pack("<IIQ", 9, 8, len(value)) + b"".join(map(string, value))
    type, code = (6, "f") if isinstance(value[0], float) else (5, "i")
    return struct.pack(f"<IIQ{len(value)}{code}", 9, type, len(value), *value)


def head(keys):
    """A key that has no dot gets the prefix tokenizer.ggml., and one that is None is left out."""
    keys = {key: value for key, value in keys.items() if value is not None}
    pairs = (string(key if "." in key else f"tokenizer.ggml.{key}") + typed(keys[key]) for key in keys)
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(keys)) + b"".join(pairs)


def vocabulary(*groups):
    """From (type, tokens), (type, tokens), ..."""
    return {
        "tokens": [token for _, tokens in groups for token in tokens],
        "token_type": [type for type, tokens in groups for _ in tokens],
    }


GPT2 = {
    "general.architecture": "tiny",
    "tiny.context_length": 96,
    "model": "gpt2",
    "pre": "gpt-2",
    **vocabulary(
        (NORMAL, [*ALPHABET, "hi", "Ġhi"]),
        (CONTROL, ["<|end|>", "<｜start｜>"]),  # 258, 259
        (USER_DEFINED, ["<think>", "  ", "Ġé"]),  # 260, 261, 262
        (UNUSED, ["[PAD263]"]),
    ),
    "merges": ["h i", "Ġ hi"],
    "eos_token_id": 258,
    "bos_token_id": 259,
}
_PIECES = ["▁", "h", "i", "hi", "▁hi"]  # 3 to 7
LLAMA = {
    "model": "llama",
    **vocabulary((UNKNOWN, ["<unk>"]), (CONTROL, ["<s>", "</s>"]), (NORMAL, _PIECES), (BYTE, BYTE_TOKENS)),
    "scores": [0.0, 0.0, 0.0, -5.0, -6.0, -7.0, -1.0, -2.0, *[0.0] * 256],
}
GEMMA4 = {**LLAMA, "model": "gemma4", "merges": ["h i", "▁ hi"], "bos_token_id": 1}
T5 = {
    "model": "t5",
    **vocabulary((CONTROL, ["<pad>", "</s>"]), (UNKNOWN, ["<unk>"]), (NORMAL, _PIECES)),
    "scores": LLAMA["scores"][:8],
    "add_space_prefix": True,
    "remove_extra_whitespaces": True,
}
BERT = {
    "model": "bert",
    **vocabulary((CONTROL, ["[UNK]", "[CLS]", "[SEP]"]), (NORMAL, ["▁hi", "▁Hi", "s", "[unused0]"])),
    "unknown_token_id": 0,
    "bos_token_id": 1,
    "seperator_token_id": 2,
}
WHITESPACE = {
    "model": "whitespace",
    "pre": "whitespace",
    **vocabulary((CONTROL, ["<unk>"]), (NORMAL, ["h", "i", "hi", "!"])),
    "merges": ["h i"],
    "unknown_token_id": 0,
}
MODELS = {keys["model"]: keys for keys in (GPT2, LLAMA, GEMMA4, T5, BERT, WHITESPACE)}
