"""The escapes of pybpe's trained models, as the character maps of a normalizer and a denormalizer."""

from __future__ import annotations

import struct

from pybpe.spec._escaping import ESCAPES

_BLOCK = 256
_ENDS_RULE, _OFFSET_SHIFT, _IS_VALUE = 1 << 8, 10, 1 << 31


def escaping_map() -> bytes:
    return _character_map(ESCAPES)


def unescaping_map() -> bytes:
    return _character_map({escaped: text for text, escaped in ESCAPES.items()})


def _character_map(rules: dict[bytes, bytes]) -> bytes:
    """A double-array trie, as csrc/normalize/charmap.c reads it. Each node has a block to itself."""
    prefixes = sorted({text[:size] for text in rules for size in range(len(text) + 1)})
    blocks = {prefix: _BLOCK * number for number, prefix in enumerate(prefixes, 1)}
    units = [_IS_VALUE] * (_BLOCK * (len(blocks) + 1))  # no byte leads to a value
    replacements = b""
    for prefix, block in blocks.items():
        index, label = (blocks[prefix[:-1]] ^ prefix[-1], prefix[-1]) if prefix else (0, 0)
        units[index] = (index ^ block) << _OFFSET_SHIFT | label
        if prefix in rules:
            units[index] |= _ENDS_RULE
            units[block] |= len(replacements)
            replacements += rules[prefix] + b"\0"
    return struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + replacements
