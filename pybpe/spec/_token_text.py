"""A token's bytes in the spec, and the text that vocabulary files give it."""

from __future__ import annotations

from pybpe._core import Compiled, from_alphabet
from pybpe.spec import Spec, SpecFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import SupportsIndex

END_OF_WORD = b"\xff"

_LETTERS = {raw[0]: letter for letter in range(0x144) if (raw := from_alphabet(chr(letter)))}


def to_alphabet(token: bytes) -> str:
    """Writes bytes in GPT-2's printable alphabet."""
    return token.decode("latin-1").translate(_LETTERS)


def shown_end_of_word(spec: Spec) -> bytes:
    """What to write in place of END_OF_WORD, which in other models is a byte like any other."""
    return spec.suffix if spec.flags & SpecFlag.END_OF_WORD_SYMBOL else END_OF_WORD


class TokenText:
    """Converts between the two for one tokenizer."""

    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        self._byte_level = bool(compiled.flags & SpecFlag.BYTE_LEVEL)
        self._end_of_word = compiled.suffix if compiled.flags & SpecFlag.END_OF_WORD_SYMBOL else None
        self._added_ids = {text: id for text, id, _ in compiled.added}
        self._added_texts = {id: text for text, id in self._added_ids.items()}

    def show(self, id: SupportsIndex) -> str | None:
        if (token := self._compiled.stored(id)) is None:
            return None
        if (added := self._added_texts.get(id.__index__())) is not None:
            return added
        if self._byte_level:
            return to_alphabet(token)
        if self._end_of_word is not None:
            token = token.replace(END_OF_WORD, self._end_of_word)
        return token.decode("utf-8", "backslashreplace")

    def find(self, text: str) -> int | None:
        if text in self._added_ids:
            return self._added_ids[text]
        for token in self._readings(text):
            if (id := self._compiled.find(token)) is not None:
                return id
        return None

    def _readings(self, text: str) -> list[bytes]:
        """The byte strings that `text` may stand for, likeliest first."""
        plain = text.encode("utf-8", "surrogatepass")
        if self._byte_level and (raw := from_alphabet(text)) is not None:
            return [raw, plain]
        if self._end_of_word and plain.endswith(self._end_of_word):
            return [plain.removesuffix(self._end_of_word) + END_OF_WORD, plain]
        return [plain]
