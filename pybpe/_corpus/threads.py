"""Reads, works and writes at the same time, in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from queue import Empty, Queue, SimpleQueue
from threading import Lock, Thread
from typing import TypeVar

from pybpe._core import usable_cores, whole_number

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8  # one thread reads at a time, and cannot feed more


def thread_count(threads: int | None) -> int:
    return min(usable_cores() if threads is None else whole_number(threads, "threads", 1), MAX_THREADS)


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """As `map`. Each thread draws an item and works on it while it is still in that core's cache."""
    source = iter(items)
    if threads == 1:
        yield from map(work, source)
        return
    slots: Queue[SimpleQueue[Result | BaseException]] = Queue(2 * threads)
    turn = Lock()
    stopped = False

    def serve() -> None:
        nonlocal stopped
        while True:
            slot: SimpleQueue[Result | BaseException] = SimpleQueue()
            try:
                with turn:
                    if stopped:
                        return
                    slots.put(slot)
                    item = next(source)
                slot.put(work(item))
                del item
            except BaseException as error:  # raised by the caller's thread, in its turn
                stopped = True
                slot.put(error)

    # Daemons, because one may be waiting for a pipe when the user presses Ctrl-C.
    workers = [Thread(target=serve, daemon=True) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        while not isinstance(result := slots.get().get(), BaseException):
            yield result
        if not isinstance(result, StopIteration):
            raise result
    finally:
        stopped = True
        with suppress(Empty):
            while True:
                slots.get_nowait()
        for worker in workers:
            worker.join(0.5 / threads)
