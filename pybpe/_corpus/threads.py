"""Reads and works on many threads, and hands out the results in order, in bounded memory.

The items come in *lanes*, such as the files of a corpus. Only one thread at a time can read a lane, so a
thread that finds the earliest lane taken turns to a later one. It works on the item that it has read
while that is still in its core's cache.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from threading import Condition, Lock, Thread
from time import monotonic
from typing import Any, Generic, TypeVar

from pybpe._core import usable_cores, whole_number
from pybpe._corpus.batch import BATCH_BYTES

Item = TypeVar("Item")
Result = TypeVar("Result")

BYTES_A_THREAD = 8 * BATCH_BYTES  # of results that are due next; and as much again of later lanes' results
RESULT_OVERHEAD = 1 << 12  # so that the number of small results has a bound too
LANES_A_THREAD = 2
MAX_DELAY = 0.05  # seconds for which a result may lie unnoticed
PATIENCE = 0.5  # seconds for threads to stop; one may be waiting for a pipe
_PENDING, _END = object(), object()


def thread_count(threads: int | None) -> int:
    return usable_cores() if threads is None else whole_number(threads, "threads", 1)


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """As `map`, for items that only one thread at a time can read."""
    return map_lanes(work, [items], threads, weigh=lambda _: 4 * BATCH_BYTES)


def map_lanes(
    work: Callable[[Item], Result],
    lanes: Iterable[Iterable[Item]],
    threads: int,
    weigh: Callable[[Result], int],
    new_shelf: Callable[[], Callable[[Result], Result]] | None = None,
) -> Generator[Result, None, None]:
    """`work` on each item of each lane. An error is raised in the turn of the item that it came from.

    `weigh` gives the memory that a result holds. A later lane waits once its results hold too much,
    unless there is `new_shelf`. That makes for a lane a function which moves a result out of memory.
    """
    if threads == 1:
        for lane in lanes:
            yield from map(work, lane)
        return
    schedule = _Schedule(work, iter(lanes), threads, weigh, new_shelf)
    try:
        yield from schedule.results()
    finally:
        schedule.stop()


class _Slot:
    """The place of one result. Until that is there, it weighs as much as a batch."""

    result: Any = _PENDING
    error: BaseException | None = None
    weight = BATCH_BYTES


class _Lane:
    def __init__(self, items: Iterator[Any], shelve: Callable[[Any], Any] | None) -> None:
        self.items, self.shelve = items, shelve
        self.slots: deque[_Slot] = deque()
        self.weight = 0  # of the slots
        self.taken = False  # a thread is reading it
        self.ended = False


class _Schedule(Generic[Item, Result]):
    """All that changes here, in lanes and in slots is guarded by one lock, which no work is done under.

    The *front* is the first lane that has not ended. The results up to and in it are *due*, and the
    caller takes them without any later lane's help. So later lanes cannot hold the front up.
    """

    def __init__(
        self,
        work: Callable[[Item], Result],
        lanes: Iterator[Iterable[Item]],
        threads: int,
        weigh: Callable[[Result], int],
        new_shelf: Callable[[], Callable[[Result], Result]] | None,
    ) -> None:
        self._work, self._unopened, self._weigh, self._new_shelf = work, lanes, weigh, new_shelf
        self._max_threads, self._budget = threads, threads * BYTES_A_THREAD
        self._lanes: deque[_Lane] = deque()  # those with results still to come or to be taken
        self._threads: list[Thread] = []
        self._idle = 0
        self._stopped = False
        self._lock = Lock()
        self._has_work, self._has_result = Condition(self._lock), Condition(self._lock)

    def results(self) -> Iterator[Result]:
        while slot := self._next_slot():
            if slot.error:
                raise slot.error
            if slot.result is not _END:
                yield slot.result

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._has_work.notify_all()
        deadline = monotonic() + PATIENCE
        for thread in self._threads:
            thread.join(max(deadline - monotonic(), 0))

    def _next_slot(self) -> _Slot | None:
        with self._lock:
            if not self._lanes and not self._open_lane():
                return None
            if not self._threads:
                self._wake_a_thread()
            lane = self._lanes[0]
            while not lane.slots or lane.slots[0].result is _PENDING:
                self._wake_an_idle_thread()
                self._has_result.wait(MAX_DELAY)
            slot = lane.slots.popleft()
            lane.weight -= slot.weight
            if slot.result is _END and not slot.error:
                self._lanes.popleft()
            self._wake_an_idle_thread()
            return slot

    def _open_lane(self) -> _Lane | None:
        if (items := next(self._unopened, None)) is None:
            return None
        self._lanes.append(_Lane(iter(items), self._new_shelf() if self._new_shelf else None))
        return self._lanes[-1]

    def _wake_an_idle_thread(self) -> None:
        if self._idle:
            self._has_work.notify()

    def _wake_a_thread(self) -> None:
        """Threads start one by one while there is work for them, so a small job starts few."""
        if self._idle:
            self._has_work.notify()
        elif len(self._threads) < self._max_threads:
            # A daemon, because it may be waiting for a pipe when the user presses Ctrl-C.
            thread = Thread(target=self._serve, daemon=True)
            try:
                thread.start()
            except RuntimeError:  # the system allows no more, and those that run will do
                if not self._threads:
                    raise
                self._max_threads = len(self._threads)
            else:
                self._threads.append(thread)

    def _free_lane(self) -> tuple[_Lane | None, bool]:
        """The earliest lane that may be read now, and whether its result is to be shelved."""
        due = ahead = 0
        front = free = None
        for lane in self._lanes:
            if front:
                ahead += lane.weight
            else:
                due += lane.weight
            if not lane.ended:
                front = front or lane
                free = free or (None if lane.taken else lane)
        if due >= self._budget:  # the caller is the slow one, and more results would only pile up
            return None, False
        is_full = ahead >= self._budget and free is not front  # with no front, nothing is ahead
        if is_full and not self._new_shelf:
            return None, False
        if free is None and len(self._lanes) <= LANES_A_THREAD * self._max_threads:
            free = self._open_lane()
        return free, is_full

    def _serve(self) -> None:
        while True:
            with self._lock:
                while not self._stopped:
                    lane, shelved = self._free_lane()
                    if lane:
                        break
                    self._idle += 1
                    self._has_work.wait()
                    self._idle -= 1
                if self._stopped or not lane:
                    return
                lane.taken = True
                lane.slots.append(_Slot())
                lane.weight += _Slot.weight
                slot = lane.slots[-1]
                self._wake_a_thread()
            self._fill(lane, slot, shelved)
            del lane, slot  # while this thread waits, the result must be free to go

    def _fill(self, lane: _Lane, slot: _Slot, shelved: bool) -> None:
        result: Any = _END
        weight = 0
        try:
            if (item := self._read(lane)) is not _END:
                result = self._work(item)
                result = lane.shelve(result) if shelved and lane.shelve else result
                weight = self._weigh(result) + RESULT_OVERHEAD
        except BaseException as error:
            slot.error = error
        with self._lock:
            lane.weight += weight - slot.weight
            slot.result, slot.weight = result, weight
            # To wake the caller costs more than the rest of an item's way, so it takes results in bursts.
            if lane is self._lanes[0] and (lane.ended or lane.weight >= self._budget // 2):
                self._has_result.notify()

    def _read(self, lane: _Lane) -> Any:
        item = _END
        try:
            item = next(lane.items, _END)
        finally:
            with self._lock:
                lane.taken, lane.ended = False, item is _END
                self._wake_an_idle_thread()
        return item
