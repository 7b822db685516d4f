from collections.abc import Callable
from typing import Any, final

from typing_extensions import Self

SPECIAL: int
IRREGULAR: int

def are_texts(items: list[Any]) -> bool: ...
def ids_to_decode(ids: object, kinds: bytes, skip_special: bool) -> list[int] | None: ...

@final
class CharacterSet:
    def __new__(cls, includes: Callable[[str], object]) -> Self: ...
    def occurs_in(self, texts: list[str]) -> bool: ...
