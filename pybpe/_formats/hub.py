"""The files of a model on the Hugging Face hub, from huggingface_hub's cache wherever it has them."""

from __future__ import annotations

import contextlib
import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from pybpe.errors import ArgumentError, FileError, MissingFileError


@dataclass
class HubModel:
    name: str
    revision: str | None
    subfolder: str | None
    token: str | bool | None
    cache_dir: str | None
    notes: str  # a folder for noting which files a model lacks, which not every mirror lets the cache do
    found_any: bool = False
    unreachable: bool = False
    absent: list[str] = field(default_factory=list)

    def locate(self, file: str) -> str | None:
        """The file's path, or None if the model has none. Asks the hub about each file once."""
        file = f"{self.subfolder}/{file}" if self.subfolder else file
        try:
            path = huggingface_hub.try_to_load_from_cache(self.name, file, self.cache_dir, self.revision)
            if path is None and not self.unreachable and not self._note_of_absence(file).exists():
                path = self._download(file)
        except errors.HFValidationError:
            raise ArgumentError("this is neither a file, a hub id nor an OpenAI encoding") from None
        self.found_any |= isinstance(path, str)
        while self.found_any and self.absent:  # not sooner: a model with no tokenizer may yet get one
            note = self._note_of_absence(self.absent.pop())
            with contextlib.suppress(OSError):
                note.parent.mkdir(parents=True, exist_ok=True)
                note.touch()
        return path if isinstance(path, str) else None

    def _note_of_absence(self, file: str) -> Path:
        key = repr((huggingface_hub.constants.ENDPOINT, self.name, self.revision, file))
        return Path(self.notes, "absent", hashlib.sha256(key.encode()).hexdigest())

    def _download(self, file: str) -> str | None:
        try:
            return huggingface_hub.hf_hub_download(
                self.name, file, revision=self.revision, cache_dir=self.cache_dir, token=self.token
            )
        except errors.HFValidationError:
            raise
        except errors.EntryNotFoundError as error:
            # A mirror's plain 404 arrives as the cause of the error for an unreachable hub.
            status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
            if status == 404 or not isinstance(error, errors.LocalEntryNotFoundError):
                self.absent.append(file)
            elif self.found_any and status is None:
                self.unreachable = True  # make do with what the cache has, as transformers does
            else:
                cause = "cannot be reached" if status is None else f"answers with status {status}"
                raise FileError(f"{self.name}: {file} is not in the cache, and the hub {cause}") from None
        except errors.GatedRepoError:
            raise FileError(f"{self.name}: it is gated; accept its terms, then run `hf auth login`") from None
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            raise MissingFileError(
                f"{self.name}: no such file, and no such model or revision on the hub"
            ) from None
        except Exception as error:  # the hub's HTTP library, and so its errors, change between releases
            cause = str(error).strip().partition("\n")[0]
            raise FileError(f"{self.name}: cannot download {file}: {cause}") from error
        return None
