"""Tells the caller how far a phase of training has come."""

from __future__ import annotations

from pybpe.errors import ArgumentTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Progress = bool | Callable[[str, int, int | None], object] | None


class Phase:
    """A context in which `report`, unless it is None, takes the work done and the total."""

    def __init__(self, progress: Progress, name: str) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise ArgumentTypeError(f"progress must be a bool or a function, not {type(progress).__name__}")
        self._name = name
        self._function = progress if callable(progress) else None
        self._bar = None
        if progress is True:
            from tqdm.auto import tqdm

            self._bar = tqdm(desc=name, unit="B" if name == "counting" else "", unit_scale=True, delay=0.5)
        self.report = self._report if progress else None

    def __enter__(self) -> Phase:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def _report(self, done: int, total: int | None) -> None:
        if self._function:
            self._function(self._name, done, total)
        elif self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
