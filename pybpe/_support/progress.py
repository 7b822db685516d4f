"""Progress bars, with rate and time left."""

from __future__ import annotations

from time import monotonic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DELAY = 0.5  # seconds; shorter work shows no bar, and does not pay for importing one


class Bar:
    """A context that draws on standard error, if it is `shown`."""

    def __init__(self, label: str, total: int | None, shown: bool, done: int = 0, unit: str = "B") -> None:
        self._label, self._total, self._shown, self._done, self._unit = label, total, shown, done, unit
        self._due = monotonic() + DELAY
        self._drawn: Any = None

    def __enter__(self) -> Bar:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._drawn is not None:
            self._drawn.close()

    def advance(self, amount: int) -> None:
        self.report(self._done + amount, self._total)

    def report(self, done: int, total: int | None) -> None:
        self._done = done
        if self._drawn is not None:
            self._drawn.total = total
            self._drawn.update(done - self._drawn.n)
        elif self._shown and monotonic() >= self._due:
            from tqdm.auto import tqdm

            self._drawn = tqdm(
                desc=self._label, total=total, initial=done, unit=self._unit, unit_scale=True, leave=False
            )
