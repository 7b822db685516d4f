"""The head of a GGUF file: a list of typed values by key, whose length only reading it tells.

    "GGUF"  version: u32  tensor count: u64  key count: u64
    then for each key:  key: string  type: u32  value
    a string is  size: u64  UTF-8          an array is  type of the items: u32  count: u64  the items

Numbers are little-endian. The tensors follow, and are never read.
"""

from __future__ import annotations

import sys
from array import array

from pybpe._formats.gguf import arrays
from pybpe.errors import DataError, LimitError, UnsupportedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_BYTES = 128 << 20  # Gemma 4's head takes 15 MiB
MAX_KEYS = 10_000
_BYTES_AT_ONCE = 1 << 20
_SIZE_BYTES = 8

# Types of values. The numbers have their codes in the module `array`.
_FLOAT32, _BOOL, _STRING, _ARRAY = 6, 7, 8, 9
_INTEGERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 10: "Q", 11: "q"}
_NUMBERS = {**_INTEGERS, _FLOAT32: "f", _BOOL: "B", 12: "d"}


class _Value:
    """Where a value lies in the head. `count` is None unless it is an array."""

    def __init__(self, type: int, count: int | None, start: int, end: int) -> None:
        self.type, self.count, self.start, self.end = type, count, start, end


class Head:
    """A file's keys. A value is decoded when it is asked for, and is None if the file lacks it."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        """`read(n)` gives the file's next bytes: about n of them, and none only at its end."""
        scanner = _Scanner(read)
        self.values = scanner.values()
        self.data = scanner.data
        del self.data[scanner.at :]

    def text(self, key: str) -> str | None:
        if (value := self._find(key, "a string", (_STRING,))) is None:
            return None
        try:
            return self.data[value.start + _SIZE_BYTES : value.end].decode()
        except UnicodeDecodeError:
            raise DataError(f"{key} is not UTF-8") from None

    def integer(self, key: str) -> int | None:
        value = self._find(key, "an integer", tuple(_INTEGERS))
        return None if value is None else int(self._numbers(value)[0])

    def boolean(self, key: str, default: bool) -> bool:
        value = self._find(key, "true or false", (_BOOL,))
        return default if value is None else bool(self.data[value.start])

    def blob(self, key: str) -> bytes:
        value = self._find(key, "an array of bytes", (0, 1), is_array=True)
        return b"" if value is None else bytes(self.data[value.start : value.end])

    def integers(self, key: str) -> array[int] | None:
        value = self._find(key, "an array of int32", (5,), is_array=True)
        return None if value is None else self._numbers(value)

    def floats(self, key: str) -> array[float] | None:
        if (value := self._find(key, "an array of float32", (_FLOAT32, 5), is_array=True)) is None:
            return None
        numbers = self._numbers(value)
        return arrays.as_doubles(numbers) if value.type == _FLOAT32 else array("d", numbers)

    def strings(self, key: str, limit: int) -> tuple[bytearray, int, int]:
        """The head, and the start and count of an array of strings, as the module `arrays` takes them."""
        if (value := self._find(key, "an array of strings", (_STRING,), is_array=True)) is None:
            raise DataError(f"{key} is missing")
        if (count := value.count or 0) > limit:
            raise LimitError(f"{key} has {count:,} items, but the limit is {limit:,}")
        return self.data, value.start, count

    def _find(self, key: str, wanted: str, types: tuple[int, ...], is_array: bool = False) -> _Value | None:
        value = self.values.get(key)
        if value is not None and (value.type not in types or (value.count is not None) != is_array):
            raise DataError(f"{key} must be {wanted}")
        return value

    def _numbers(self, value: _Value) -> array[Any]:
        numbers: array[Any] = array(_NUMBERS[value.type], self.data[value.start : value.end])
        if sys.byteorder == "big":
            numbers.byteswap()
        return numbers


class _Scanner:
    """Walks a head as it arrives. Memory grows with the bytes that came, not with the sizes they claim."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.read = read
        self.data = bytearray()
        self.at = 0
        self.place = "the list of keys"  # for messages

    def values(self) -> dict[str, _Value]:
        self._check_start()
        self._skip(8)  # the count of tensors
        if (count := self._integer(8)) > MAX_KEYS:
            raise LimitError(
                f"the file claims {count:,} keys, but the limit is {MAX_KEYS:,}; it may be damaged"
            )
        values: dict[str, _Value] = {}
        for number in range(count):
            self.place = f"key {number + 1} of {count}"
            start = self._skip(self._integer(_SIZE_BYTES))
            key = self.data[start : self.at].decode(errors="replace")
            self.place = repr(key[:80])
            if key in values:
                raise DataError(f"the file is damaged: it has the key {self.place} twice")
            values[key] = self._value()
        return values

    def _check_start(self) -> None:
        self._skip(4)
        if self.data.startswith(b"version https://git-lfs"):
            raise DataError("this is a Git LFS pointer, not the file itself; run `git lfs pull`")
        if not self.data.startswith(b"GGUF"):
            raise DataError("this is not a GGUF file: it does not start with the letters GGUF")
        version = self._integer(4)
        if version in (2 << 24, 3 << 24):
            raise UnsupportedError("big-endian GGUF files are not supported")
        if version not in (2, 3):
            raise UnsupportedError(f"version {version} of GGUF is not supported, only versions 2 and 3")

    def _value(self) -> _Value:
        type, count = self._integer(4), None
        if type == _ARRAY:
            type, count = self._integer(4), self._integer(8)
        start, items = self.at, 1 if count is None else count
        if type == _STRING:
            self._skip_strings(items)
        elif type in _NUMBERS:
            self._skip(items * array(_NUMBERS[type]).itemsize)
        elif type == _ARRAY:
            raise UnsupportedError(f"{self.place} is an array of arrays, which is not supported")
        else:
            raise DataError(f"the file is damaged: {self.place} has the unknown type {type}")
        return _Value(type, count, start, self.at)

    def _skip_strings(self, count: int) -> None:
        while count:
            self._check_room(count * _SIZE_BYTES)
            self._skip(self._integer(_SIZE_BYTES))  # one string, which fetches more of the file if need be
            self.at, count = arrays.skip_strings(self.data, self.at, count - 1)

    def _integer(self, size: int) -> int:
        start = self._skip(size)
        return int.from_bytes(self.data[start : self.at], "little")

    def _skip(self, size: int) -> int:
        """Passes `size` bytes, and returns where they start."""
        self._check_room(size)
        start, self.at = self.at, self.at + size
        while len(self.data) < self.at:
            if not (more := self.read(_BYTES_AT_ONCE)):
                raise DataError(f"the file is cut short or damaged: it ends inside {self.place}")
            self.data += more
        return start

    def _check_room(self, size: int) -> None:
        if self.at + size > MAX_BYTES:
            raise LimitError(
                f"{self.place} would take the file's head past the limit of {MAX_BYTES >> 20} MiB; "
                "the file may be damaged"
            )
