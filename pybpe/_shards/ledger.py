"""Keeps a job's manifest: starts or resumes it, records progress, and guards others' files."""

from __future__ import annotations

from contextlib import suppress
from time import monotonic

from pybpe._shards.folder import MANIFEST_NAME, SHARD_SUFFIXES, Folder, is_shard_name
from pybpe._shards.manifest import Manifest, Shard, load_manifest
from pybpe._shards.task import SectionDone
from pybpe._support.files import Draft
from pybpe.errors import ArgumentError, DataError, FileError

MIN_SAVE_INTERVAL = 1.0  # seconds
WORK_PER_SAVE = 20  # so that saving a long manifest takes a twentieth of the time at most


class Ledger:
    def __init__(self, folder: Folder, planned: Manifest, overwrite: bool) -> None:
        self.folder = folder
        self.manifest = planned
        folder.create()
        if MANIFEST_NAME in folder.names():
            self._take_over(load_manifest(folder), overwrite)
        if self.manifest is planned:
            self._refuse_strangers()
            self.save()
        self._remove_drafts()
        self._next_save = monotonic() + MIN_SAVE_INTERVAL

    def _take_over(self, earlier: Manifest, overwrite: bool) -> None:
        change = _difference(earlier, self.manifest)
        if overwrite:
            self._remove_shards(earlier)
        elif change is None:
            intact = [shard for shard in earlier.shards if self._check(shard)]
            earlier.complete &= len(intact) == len(earlier.shards)
            earlier.shards = intact
            self.manifest = earlier
        elif earlier.shards or self._shard_names():  # with no shard yet, nothing is lost
            raise ArgumentError(
                f"{self.folder.path}: cannot resume, because {change}; use another folder, or --overwrite"
            )

    def _check(self, shard: Shard) -> bool:
        """Whether a shard is intact. A damaged one is removed, to be written again."""
        intact = all(self.folder.checksum(name) == checksum for name, checksum in shard.checksums.items())
        if not intact:
            for name in shard.checksums:
                self.folder.remove(name)
        return intact

    def _remove_shards(self, earlier: Manifest) -> None:
        own = {name for shard in earlier.shards for name in shard.checksums}
        own |= {name for name in self._shard_names() if not earlier.complete and is_shard_name(name)}
        self._refuse_strangers(own)
        earlier.complete = False
        earlier.save(self.folder)
        for name in own:
            self.folder.remove(name)

    def _shard_names(self) -> list[str]:
        return [name for name in self.folder.names() if name.lower().endswith(SHARD_SUFFIXES)]

    def _refuse_strangers(self, own: frozenset[str] | set[str] = frozenset()) -> None:
        """Training code takes every *.bin in a folder, so ours may not mix with others."""
        for name in self._shard_names():
            if name not in own:
                raise FileError(
                    f"{self.folder.locate(name)}: this file is not from this job; use another folder"
                )

    def _remove_drafts(self) -> None:
        for name in self.folder.names():
            if name.startswith(".") and name.endswith(Draft.SUFFIX):
                self.folder.remove(name)

    def record(self, report: SectionDone | Shard) -> None:
        if isinstance(report, Shard):
            self.manifest.shards.append(report)
        elif self.manifest.sections[report.number] in (None, report.counts):
            self.manifest.sections[report.number] = report.counts
        else:
            raise DataError(
                f"{self.folder.path}: the inputs changed during the job; start again with --overwrite"
            )
        if monotonic() >= self._next_save:
            started = monotonic()
            self.save()
            self._next_save = monotonic() + max(WORK_PER_SAVE * (monotonic() - started), MIN_SAVE_INTERVAL)

    def save(self) -> None:
        self.manifest.save(self.folder)

    def save_after_failure(self) -> None:
        with suppress(OSError):  # the first error is the one to tell
            self.save()

    def tokens_written(self) -> int:
        """Up to the first gap."""
        position = 0
        for shard in sorted(self.manifest.shards, key=lambda shard: shard.number):
            if shard.start != position:
                break
            position += shard.tokens
        return position

    def finish(self) -> None:
        manifest = self.manifest
        sections = [counts for counts in manifest.sections if counts]
        manifest.tokens = sum(counts.tokens for counts in sections)
        manifest.documents = sum(counts.documents for counts in sections)
        manifest.skipped = sum(counts.skipped for counts in sections)
        if not manifest.documents:
            self.folder.remove(MANIFEST_NAME)
            skipped = f" ({manifest.skipped:,} bad records were skipped)" if manifest.skipped else ""
            raise DataError(f"the corpus has no documents{skipped}")
        if self.tokens_written() != manifest.tokens:
            raise DataError(
                f"{self.folder.path}: the inputs changed during the job; start again with --overwrite"
            )
        manifest.complete = True
        self._remove_drafts()  # a dead worker's
        self.save()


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
    if len(earlier.inputs) != len(now.inputs):
        return "the list of inputs changed"
    if (earlier.plan, len(earlier.sections)) != (now.plan, len(now.sections)):
        return "the inputs are divided differently"
    return None
