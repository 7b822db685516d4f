"""Keeps a job's manifest: starts or resumes it, records progress, and guards others' files."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import RLock
from time import monotonic

from msgspec.structs import replace

from pybpe._shards.folder import (
    MANIFEST_NAME,
    SHARD_SUFFIXES,
    VALIDATION,
    Folder,
    is_draft_name,
    is_shard_name,
)
from pybpe._shards.layouts import Layout
from pybpe._shards.locking import Tenant, locked, renewing
from pybpe._shards.manifest import Counts, Manifest, Shard, load_manifest
from pybpe.errors import ArgumentError, DataError, Error, FileError

MIN_SAVE_INTERVAL = 1.0  # seconds
WORK_PER_SAVE = 20  # so that saving a long manifest takes a twentieth of the time at most


@contextmanager
def open_ledger(folder: Folder, planned: Manifest, overwrite: bool) -> Iterator[Ledger]:
    """Holds the folder for the length of the block. After a failure, the progress is saved."""
    folder.create()
    with locked(folder), ExitStack() as stack:
        ledger = Ledger(folder, planned, overwrite)
        if not ledger.manifest.complete:
            stack.callback(ledger.close)
            ledger.begin()
            if folder.remote:
                stack.enter_context(renewing(ledger.save))
        yield ledger


class Ledger:
    """An earlier job that is to be overwritten stays in force, manifest and all, until `commit`."""

    def __init__(self, folder: Folder, planned: Manifest, overwrite: bool) -> None:
        """Only reads the folder."""
        self.folder = folder
        self.manifest = planned
        self.skipped_files: dict[str, str] = {}  # by this run, wherever it read them
        self._replaced: Manifest | None = None
        self._tenant = Tenant(folder) if folder.remote else None
        self._saving = RLock()  # the lease is renewed by another thread
        self._has_saved = self._closed = False
        self._next_save = monotonic() + MIN_SAVE_INTERVAL
        if MANIFEST_NAME in folder.sizes():
            self._take_over(load_manifest(folder), overwrite)
        if self.manifest is planned:
            self._refuse_strangers()

    def _take_over(self, earlier: Manifest, overwrite: bool) -> None:
        if self._tenant:
            self._tenant.check_free(earlier.lease)
        change = _difference(earlier, self.manifest)
        if change is None and not overwrite:
            self._resume(earlier)
            return
        own = earlier.file_names() | set(earlier.stale)
        if not earlier.complete:  # it may have died before it could list its last shards
            own |= {name for name in self._names(earlier) if is_shard_name(name.removeprefix(VALIDATION))}
        own &= set(self._names(earlier)) | set(earlier.stale)
        if own and not overwrite:  # with no shard yet, nothing is lost
            raise ArgumentError(
                f"{self.folder.name}: cannot resume, because {change}; use another folder, or --overwrite"
            )
        self.manifest.stale = sorted(own)
        self._replaced = earlier if own else None

    def _resume(self, earlier: Manifest) -> None:
        """Damaged shards are struck out, to be written again."""
        for prefix, split in earlier.splits().items():
            for shard in list(split.shards):
                files = {prefix + name: checksum for name, checksum in shard.checksums.items()}
                if any(self.folder.checksum(name) != checksum for name, checksum in files.items()):
                    split.shards.remove(shard)
                    earlier.stale += files
                    earlier.complete = split.complete = False
        if earlier.validation and VALIDATION + MANIFEST_NAME not in self._names(earlier):
            earlier.complete = False
        if not earlier.complete and earlier.plan != self.manifest.plan:  # the shards do not depend on it
            earlier.plan, earlier.sections = self.manifest.plan, self.manifest.sections
        self.manifest = earlier

    def _names(self, manifest: Manifest) -> list[str]:
        return [name for prefix in manifest.splits() for name in self.folder.sizes(prefix)]

    def _refuse_strangers(self) -> None:
        """Training code takes every *.bin in a folder, so ours may not mix with others."""
        own = set(self.manifest.stale)
        for name in self._names(self.manifest):
            if name not in own and name.lower().endswith((*SHARD_SUFFIXES, VALIDATION + MANIFEST_NAME)):
                raise FileError(
                    f"{self.folder.describe(name)}: this file is not from this job; use another folder"
                )

    def begin(self) -> None:
        if self._tenant or not self._replaced:
            self.save()
        if not self._replaced:
            self._remove_stale()
        if self.manifest.validation:
            self.folder.create(VALIDATION)
        self._remove_drafts()

    def commit(self) -> None:
        """To be called before a shard is published. The first call ends the job that is overwritten."""
        if self._replaced:
            with self._saving:
                self._replaced = None
                self.save()
            self.folder.sync()
            self._remove_stale()

    def _remove_stale(self) -> None:
        """Those that an object store will not let go stay listed, and are written over."""
        self.manifest.stale = [name for name in self.manifest.stale if not self.folder.remove(name)]

    def _remove_drafts(self) -> None:
        for name in self._names(self.manifest):
            if is_draft_name(name.removeprefix(VALIDATION)):
                self.folder.remove(name)

    def record_shard(self, shard: Shard, prefix: str = "") -> None:
        with self._saving:
            self.manifest.splits()[prefix].shards.append(shard)
            written = {prefix + name for name in shard.checksums}
            self.manifest.stale = [name for name in self.manifest.stale if name not in written]
        self._save_now_and_then()

    def record_section(self, number: int, counts: Counts, left_out: dict[str, str]) -> None:
        if self.manifest.sections[number] not in (None, counts):
            raise self._inputs_changed()
        with self._saving:
            self.manifest.sections[number] = counts
            self.manifest.leave_out(left_out)
        self.skipped_files |= left_out
        self._save_now_and_then()

    def _inputs_changed(self) -> DataError:
        return DataError(
            f"{self.folder.name}: the inputs changed during the job; start again with --overwrite"
        )

    def _save_now_and_then(self) -> None:
        if monotonic() >= self._next_save and not self._replaced:
            started = monotonic()
            self.save()
            self._next_save = monotonic() + max(WORK_PER_SAVE * (monotonic() - started), MIN_SAVE_INTERVAL)

    def save(self, last: bool = False) -> None:
        """Saves the manifest that is in force. The `last` save gives up the lease."""
        with self._saving:
            if self._closed:
                return
            in_force = self._replaced or self.manifest
            if self._tenant and self._has_saved:
                self._tenant.check_held(load_manifest(self.folder).lease)
            in_force.lease = self._tenant.lease() if self._tenant and not last else None
            in_force.save(self.folder)
            self._has_saved, self._closed = True, last

    def close(self) -> None:
        if self._has_saved:
            with suppress(Error):  # the job has failed if this has work to do, and the first error is told
                self.save(last=True)

    def tokens_written(self) -> int:
        """Up to the first gap."""
        position = 0
        for shard in sorted(self.manifest.shards, key=lambda shard: shard.number):
            if shard.start != position:
                break
            position += shard.tokens
        return position

    def finish(self, layout: Layout) -> None:
        manifest = self.manifest
        sections = [counts for counts in manifest.sections if counts]
        manifest.tokens = sum(counts.tokens for counts in sections)
        manifest.documents = sum(counts.documents for counts in sections)
        manifest.skipped = sum(counts.skipped for counts in sections)
        if not manifest.documents:
            raise self._abandon()
        if self.tokens_written() != manifest.tokens:
            raise self._inputs_changed()
        self._remove_drafts()  # a dead worker's
        if manifest.validation:
            manifest.of_validation().save(self.folder, VALIDATION)
            manifest.stale = [name for name in manifest.stale if name != VALIDATION + MANIFEST_NAME]
        self._empty_stale()
        self._check_on_disk(layout)
        with self._saving:
            self.manifest = replace(manifest, complete=True)
            self.save(last=True)
        self.folder.sync()

    def _abandon(self) -> DataError:
        manifest = self.manifest
        if manifest.validation and manifest.validation.shards:
            return DataError("every document went to the validation set; ask for a smaller share")
        with self._saving:
            self._closed = not (self._replaced or manifest.stale) and self.folder.remove(MANIFEST_NAME)
        skipped = f" ({manifest.skipped:,} bad records were skipped)" if manifest.skipped else ""
        return DataError(f"the corpus has no documents{skipped}")

    def _empty_stale(self) -> None:
        """Training code would take an old shard for a new one."""
        for name in self.manifest.stale:
            self.folder.write(name, b"")
        if names := self.manifest.stale:
            warnings.warn(
                f"{self.folder.name}: {len(names):,} files of the earlier job, such as {names[0]}, could not "
                "be deleted and were emptied; delete them before training",
                stacklevel=2,
            )

    def _check_on_disk(self, layout: Layout) -> None:
        for prefix, split in self.manifest.splits().items():
            self.folder.sync(prefix)
            sizes = self.folder.sizes(prefix)
            for shard in split.shards:
                ids, index = (prefix + name for name in shard.checksums)
                if sizes.get(ids) != layout.file_size(shard.tokens) or index not in sizes:
                    raise FileError(
                        f"{self.folder.describe(ids)}: this shard was written, but is gone or cut short; "
                        "run the job again (on a cluster, all machines must share the folder)"
                    )


def _difference(earlier: Manifest, now: Manifest) -> str | None:
    if earlier.tokenizer != now.tokenizer:
        return "the tokenizer changed"
    for name, value in now.options.items():
        if earlier.options.get(name) != value:
            return f"the option {name} changed from {earlier.options.get(name)!r} to {value!r}"
    for before, after in zip(earlier.inputs, now.inputs, strict=False):
        if after.size is None:
            return "a pipe cannot be read again"
        if before != after:
            return (
                f"the input {before.path} changed"
                if before.path == after.path
                else "the list of inputs changed"
            )
    return "the list of inputs changed" if len(earlier.inputs) != len(now.inputs) else None
