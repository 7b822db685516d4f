"""A progress bar over bytes, with rate and time left."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

DELAY = 0.5  # seconds; shorter work shows no bar, and does not pay for importing one


@contextmanager
def byte_bar(label: str, total: int | None, shown: bool, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each further number of bytes."""
    bar = None
    due = monotonic() + DELAY

    def advance(size: int) -> None:
        nonlocal bar, done
        done += size
        if bar is not None:
            bar.update(size)
        elif shown and monotonic() >= due:
            from tqdm import tqdm

            bar = bars.enter_context(
                tqdm(desc=label, total=total, initial=done, unit="B", unit_scale=True, leave=False)
            )

    with ExitStack() as bars:
        yield advance
