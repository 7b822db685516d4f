"""What published rank files leave out: their split patterns and special tokens."""

from __future__ import annotations

import binascii

from pybpe.errors import ArgumentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def _numbered(first: int, names: list[str]) -> dict[str, int]:
    return {f"<|{name}|>": id for id, name in enumerate(names, first)}


def _reserved(kind: str, start: int, stop: int) -> list[str]:
    return [f"{kind}reserved_special_token_{number}" for number in range(start, stop)]


def _gpt2() -> dict[str, int]:
    return {"<|endoftext|>": 50256}


def _p50k_edit() -> dict[str, int]:
    return _gpt2() | _numbered(50281, ["fim_prefix", "fim_middle", "fim_suffix"])


def _cl100k() -> dict[str, int]:
    first = _numbered(100257, ["endoftext", "fim_prefix", "fim_middle", "fim_suffix"])
    return first | {"<|endofprompt|>": 100276}


def _o200k() -> dict[str, int]:
    return {"<|endoftext|>": 199999, "<|endofprompt|>": 200018}


def _harmony() -> dict[str, int]:
    named = {199998: "startoftext", 199999: "endoftext", 200002: "return", 200003: "constrain"}
    named |= {200005: "channel", 200006: "start", 200007: "end", 200008: "message", 200012: "call"}
    named |= {200018: "endofprompt"}
    return _numbered(199998, [named.get(id, f"reserved_{id}") for id in range(199998, 201088)])


def _llama3() -> dict[str, int]:
    names = ["begin_of_text", "end_of_text", *_reserved("", 0, 2), "finetune_right_pad_id", "step_id"]
    names += ["start_header_id", "end_header_id", "eom_id", "eot_id", "python_tag", "image"]
    return _numbered(128000, names + _reserved("", 2, 246))


def _llama4() -> dict[str, int]:
    names = ["begin_of_text", "end_of_text", "fim_prefix", "fim_middle", "fim_suffix"]
    names += ["header_start", "header_end", "eom", "eot", "step", *_reserved("text_post_train_", 0, 6)]
    names += ["python_start", "python_end", "finetune_right_pad", *_reserved("text_post_train_", 8, 69)]
    names += ["image_start", "image_end", *_reserved("vision_", 0, 2), "tile_x_separator", "tile_y_separator"]
    names += [*_reserved("vision_", 2, 6), "image", *_reserved("vision_", 6, 7), "patch"]
    names += [*_reserved("vision_", 7, 1048), *_reserved("reasoning_", 0, 8)]
    names += ["reasoning_thinking_start", "reasoning_thinking_end"]
    return _numbered(200000, names + _reserved("", 0, 2048 - len(names)))


class Encoding:
    """`size` and `checksum` are those of the tokens, so that how the file was saved does not matter."""

    def __init__(self, size: int, checksum: int, split: str, special_tokens: Callable[[], dict[str, int]]):
        self.size = size
        self.checksum = checksum
        self.split = split
        self.special_tokens = special_tokens


# Of names that share a file, the first is the default.
ENCODINGS = {
    "r50k_base": Encoding(50256, 0x9CCCD344, "gpt2", _gpt2),
    "gpt2": Encoding(50256, 0x9CCCD344, "gpt2", _gpt2),
    "p50k_base": Encoding(50281, 0xD07E40B8, "gpt2", _gpt2),
    "p50k_edit": Encoding(50281, 0xD07E40B8, "gpt2", _p50k_edit),
    "cl100k_base": Encoding(100256, 0x9D058D3B, "cl100k", _cl100k),
    "o200k_base": Encoding(199998, 0xA05CB11F, "o200k", _o200k),
    "o200k_harmony": Encoding(199998, 0xA05CB11F, "o200k", _harmony),
    "llama3": Encoding(128000, 0xB3A0C6A0, "llama3", _llama3),
    "llama4": Encoding(200000, 0x2BC389C0, "o200k", _llama4),
}


def _checksum(tokens: list[bytes], block: int = 1024) -> int:
    """In blocks, because join() takes 80 bytes of fresh memory for each item."""
    checksum = 0
    for start in range(0, len(tokens), block):
        checksum = binascii.crc32(b" " * bool(start) + b" ".join(tokens[start : start + block]), checksum)
    return checksum


def recognise(tokens: list[bytes], wanted: str | None = None) -> str | None:
    """The name of the published encoding that has these tokens."""
    if wanted is not None and wanted not in ENCODINGS:
        raise ArgumentError(f"there is no encoding {wanted!r}; the encodings are {', '.join(ENCODINGS)}")
    contents = len(tokens), _checksum(tokens)
    names = [name for name, encoding in ENCODINGS.items() if (encoding.size, encoding.checksum) == contents]
    if wanted is not None and wanted not in names:
        raise ArgumentError(
            f"these are not the ranks of {wanted}" + (f", but of {names[0]}" if names else "")
        )
    return wanted or next(iter(names), None)
