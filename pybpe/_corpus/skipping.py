"""What `skip_bad` has left out."""

from __future__ import annotations

from pybpe.errors import DataError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Skipped:
    """Counts bad records and files if they are `allowed`, and else raises at the first."""

    def __init__(self, allowed: bool = False) -> None:
        self.allowed = allowed
        self.count = 0
        self.files: dict[str, str] = {}  # the reason, by the name

    def add_record(self, place: Callable[[int], str], index: int, cause: str) -> None:
        """`place(index)` is called only for an error, as it may have to count a large file's lines."""
        if not self.allowed:
            raise DataError(f"{place(index)}: {cause}") from None
        self.count += 1

    def add_file(self, name: str, cause: str) -> None:
        if not self.allowed:
            raise DataError(f"{name}: this is {cause}")
        self.count += 1
        self.files[name] = cause.partition(";")[0]

    def add(self, other: Skipped) -> None:
        self.count += other.count
        self.files |= other.files
