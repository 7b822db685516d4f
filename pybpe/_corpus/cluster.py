"""Runs tasks on Dask, which schedules them, and runs again those of a worker that dies."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from pybpe._corpus.documents import Corpus
from pybpe._support.extras import needs_extra
from pybpe._support.urls import without_secrets
from pybpe.errors import ArgumentError, FileError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

TASKS_A_THREAD = 4  # handed out ahead; results wait in the workers' memory until they are taken
MIN_TASKS = 16


@contextmanager
def connect(cluster: Any, corpus: Corpus) -> Iterator[Any]:
    """A `distributed.Client`, from a scheduler's address or a cluster; or the client that is given."""
    with needs_extra("cluster", "running on a cluster"):
        import distributed
    if corpus.texts is not None or any(source.size is None for source in corpus.sources):
        raise ArgumentError("a cluster reads files that its workers can open, not texts or pipes")
    if isinstance(cluster, distributed.Client):
        yield cluster
        return
    try:
        client = distributed.Client(cluster, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise FileError(
            without_secrets(f"{cluster}: cannot reach a Dask scheduler there ({error})", str(cluster))
        ) from None
    with client:
        yield client


def map_on_cluster(
    client: Any,
    work: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    in_order: bool = False,
) -> Iterator[tuple[Item, Result]]:
    """Each item with `work(shared, item)`, as they finish or `in_order`."""
    from concurrent.futures import CancelledError

    from distributed import KilledWorker, as_completed

    # A task, not scattered data, so that it outlives the workers that hold it.
    held = client.submit(_same, shared, pure=False)
    waiting = iter(items)
    running: dict[Any, Item] = {}  # by future, the oldest first
    finishing = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]

    def hand_out() -> None:
        limit = max(TASKS_A_THREAD * sum(client.nthreads().values()), MIN_TASKS)
        for item in islice(waiting, max(limit - len(running), 0)):
            future = client.submit(work, held, item, pure=False)
            running[future] = item
            if not in_order:
                finishing.add(future)  # type: ignore[no-untyped-call]

    hand_out()
    while running:
        future = next(iter(running) if in_order else finishing)
        try:
            result = future.result()
        except (KilledWorker, CancelledError) as error:
            raise FileError(f"the cluster gave up on a task: {error}") from error
        yield running.pop(future), result
        hand_out()


def _same(shared: Shared) -> Shared:
    return shared
