"""Keeping the text's own ▁ apart from the ▁ that stands for a space.

The normalizer writes the character as two control characters, and the decoder writes it back. Both use
only plain replacements, so tokenizer.json and SentencePiece's format can hold them too.
"""

from __future__ import annotations

from pybpe.spec import SPACE, Decode, Normalize, Step

_ESCAPE = b"\x10"  # ASCII's data link escape
# In the normalizer's order. The escape character is itself escaped first, so that no two texts meet.
ESCAPES = {_ESCAPE: _ESCAPE + b"\x02", SPACE: _ESCAPE + b"\x01"}


def escaping_steps() -> list[Step]:
    """They go straight before the step that writes spaces as ▁."""
    return [Step(Normalize.REPLACE, pattern=text, text=escaped) for text, escaped in ESCAPES.items()]


def unescaping_steps() -> list[Step]:
    """They go last, when the tokens are joined."""
    return [Step(Decode.REPLACE, pattern=ESCAPES[text], text=text) for text in reversed(ESCAPES)]
