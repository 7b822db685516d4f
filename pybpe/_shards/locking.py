"""Gives an output folder to one job at a time.

On one machine, and on a file system that several share, a lock does it, which ends with its process. An
object store has no locks, so there the manifest also holds a lease, which its job keeps renewing.
"""

from __future__ import annotations

import os
import platform
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from tempfile import gettempdir
from threading import Event, Thread

from filelock import FileLock, Timeout

from pybpe._shards.folder import LOCK_NAME, Folder, new_checksum
from pybpe._shards.manifest import Lease
from pybpe._support.files import naming
from pybpe.errors import Error, FileError

LEASE_SECONDS = 120
RENEWALS_A_LEASE = 4


def _digest(*parts: str) -> str:
    return new_checksum(repr(parts).encode()).hexdigest()


def _lock_path(folder: Folder) -> str:
    if not folder.remote:
        return folder.locate(LOCK_NAME)
    return os.path.join(gettempdir(), _digest(os.path.expanduser("~"), folder.name.rstrip("/")) + LOCK_NAME)


@contextmanager
def locked(folder: Folder) -> Iterator[None]:
    path = _lock_path(folder)
    lock = FileLock(path, timeout=0)
    with naming(path):
        try:
            lock.acquire()
        except Timeout:
            raise FileError(f"{folder.name}: another job is writing to this folder") from None
    try:
        yield
    finally:
        # Removed while it is held, so that no second job holds it by then. On Windows, release removes it.
        with suppress(OSError):
            os.remove(path)
        lock.release()


class Tenant:
    """One job's side of the lease on a remote folder. The job holds the folder's lock."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._job = os.urandom(8).hex()
        self._lock = _digest(platform.node(), _lock_path(folder))

    def lease(self) -> Lease:
        return Lease(self._job, self._lock, int(time.time()) + LEASE_SECONDS)

    def check_free(self, lease: Lease | None) -> None:
        """A lease under this job's own lock is a dead job's, so it need not be waited out."""
        if lease and lease.lock != self._lock and (left := lease.expires - time.time()) > 0:
            raise FileError(
                f"{self._folder.name}: another job is writing to this folder; "
                f"if it has died, try again in {left:.0f} seconds"
            )

    def check_held(self, lease: Lease | None) -> None:
        if lease is None or lease.job != self._job:
            raise FileError(f"{self._folder.name}: another job has taken over this folder")


@contextmanager
def renewing(renew: Callable[[], None]) -> Iterator[None]:
    ended = Event()

    def keep_renewing() -> None:
        while not ended.wait(LEASE_SECONDS / RENEWALS_A_LEASE):
            with suppress(Error):  # if the fault lasts, the job meets it at its next save
                renew()

    thread = Thread(target=keep_renewing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
