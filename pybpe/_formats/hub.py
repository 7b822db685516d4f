"""The files of a model on the Hugging Face hub, from huggingface_hub's cache wherever it has them.

All files come from one commit. A file counts as absent only if that is known of the commit, so a
cache that lacks a file is never taken for a model that lacks it.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from pybpe._support.files import cache_folder, write_whole
from pybpe.errors import ArgumentError, FileError, MissingFileError

# transformers fetches these whenever it fetches both configs.
_SIDE_FILES = ("special_tokens_map.json", "added_tokens.json", "chat_template.jinja")
_COMMIT = re.compile("[0-9a-f]{40}")
_CHUNK_BYTES = 1 << 18


class _Unreachable(Exception):
    pass


class _NotThere(Exception):
    pass


@dataclass
class HubModel:
    name: str
    revision: str | None = None
    subfolder: str | None = None
    token: str | bool | None = None
    cache_dir: str | None = None
    force_download: bool = False
    local_files_only: bool = False

    commit: str | None = field(default=None, init=False)  # known from the cache, or from the first download
    _found: dict[str, str | None] = field(default_factory=dict, init=False)
    _no_network: str | None = field(default=None, init=False)  # the reason, once there is one

    def __post_init__(self) -> None:
        try:
            folder = repo_folder_name(repo_id=self.name, repo_type="model")
        except errors.HFValidationError:
            raise ArgumentError("this is neither a file, a hub id nor an OpenAI encoding") from None
        self._storage = Path(self.cache_dir or constants.HF_HUB_CACHE).expanduser() / folder
        if self.local_files_only:
            self._no_network = "local_files_only is set"
        ref = self._storage / "refs" / (self.revision or "main")
        if _COMMIT.fullmatch(self.revision or ""):
            self.commit = self.revision
        elif ref.is_file() and not self.force_download:
            self.commit = ref.read_text(encoding="utf-8").strip()

    def locate(self, file: str) -> str | None:
        """The file's path, or None if the model has no such file."""
        file = self._in_repository(file)
        if file not in self._found:
            self._found[file] = self._find(file)
            if self.commit and any(self._found.values()):
                absent = {name for name, path in self._found.items() if path is None}
                self._remember("absent", sorted(absent.union(self._known.get("absent", ()))))
        return self._found[file]

    def names_in(self, folder: str) -> list[str]:
        """The names of the files in one of the model's folders. Ask only after a file was found."""
        folder = self._in_repository(folder)
        if f"{folder}/" not in self._known:
            try:
                with self._asking(folder):
                    entries = huggingface_hub.list_repo_tree(
                        self.name, folder, revision=self.commit, token=self.token
                    )
                    self._remember(f"{folder}/", [Path(entry.path).name for entry in entries])
            except _NotThere:
                self._remember(f"{folder}/", [])
            except _Unreachable:
                listed = [Path(file) for file in self._tree or () if file.startswith(f"{folder}/")]
                return [path.name for path in listed or self._snapshot().joinpath(folder).glob("*")]
        return list(self._known[f"{folder}/"])

    def cached(self, file: str) -> str | None:
        """The file's path, if the cache has it."""
        path = self._snapshot() / self._in_repository(file)
        return str(path) if path.is_file() else None

    @contextlib.contextmanager
    def streaming(self, file: str) -> Iterator[Callable[[int], bytes]]:
        """Gives a function for the next bytes of a file at the revision's latest commit, and keeps none."""
        file = self._in_repository(file)
        with contextlib.closing(self._chunks(file)) as chunks:
            try:
                yield lambda _size: next(chunks, b"")
            except _NotThere:
                raise MissingFileError(f"{self.name}: the model has no file {file}") from None
            except _Unreachable:
                raise self._not_available(file) from None

    def _chunks(self, file: str) -> Generator[bytes]:
        with self._asking(file):
            url = huggingface_hub.hf_hub_url(self.name, file, revision=self.revision)
            commit = huggingface_hub.get_hf_file_metadata(url, token=self.token).commit_hash
            if not _COMMIT.fullmatch(commit or ""):
                raise ConnectionError("whatever answered is not a hub")
            self.commit = commit
            url = huggingface_hub.hf_hub_url(self.name, file, revision=commit)
            headers = {**build_hf_headers(token=self.token), "Accept-Encoding": "identity"}
            request = {"headers": headers, "timeout": constants.HF_HUB_DOWNLOAD_TIMEOUT}
            client: Any = huggingface_hub.get_session()  # it gives the token to no other host
            is_httpx = callable(client.stream)  # before its release 1.0, huggingface_hub used requests
            stream = (
                client.stream("GET", url, **request) if is_httpx else client.get(url, stream=True, **request)
            )
            with stream as response:
                hf_raise_for_status(response)
                yield from (response.iter_bytes if is_httpx else response.iter_content)(_CHUNK_BYTES)

    def _not_available(self, file: str) -> FileError:
        state = "cannot be downloaded again" if self.force_download else "is not in the cache"
        return FileError(f"{self.name}: {file} {state}, and {self._no_network}")

    def _in_repository(self, file: str) -> str:
        return f"{self.subfolder.strip('/')}/{file}" if self.subfolder else file

    def _snapshot(self) -> Path:
        return self._storage / "snapshots" / str(self.commit)

    def _find(self, file: str) -> str | None:
        if self.commit and not self.force_download:
            cached = huggingface_hub.try_to_load_from_cache(self.name, file, self.cache_dir, self.commit)
            if cached is not None:
                return cached if isinstance(cached, str) else None
            if file in self._known.get("absent", ()) or (self._tree and file not in self._tree):
                return None
        try:
            return self._download(file)
        except _NotThere:
            return None
        except _Unreachable:
            if Path(file).name in _SIDE_FILES and self._came_whole_through_a_mirror():
                return None
            raise self._not_available(file) from None

    def _download(self, file: str) -> str:
        with self._asking(file):
            path = huggingface_hub.hf_hub_download(
                self.name,
                file,
                revision=self.commit or self.revision,
                cache_dir=self.cache_dir,
                token=self.token,
                force_download=self.force_download,
            )
        self.commit = Path(path).parents[file.count("/")].name
        return path

    def _came_whole_through_a_mirror(self) -> bool:
        """A mirror's answer for a missing file leaves no mark in the cache, as the hub's own does."""
        configs = (self._in_repository(name) for name in ("config.json", "tokenizer_config.json"))
        return not (
            self.force_download or self._tree or self._storage.joinpath(".no_exist").exists()
        ) and all(self._snapshot().joinpath(file).exists() for file in configs)

    @cached_property
    def _tree(self) -> set[str] | None:
        """All of the commit's files, which newer releases of huggingface_hub keep after a whole download."""
        with contextlib.suppress(Exception):  # older releases have neither this call nor its error
            files = huggingface_hub.get_cached_repo_tree(
                self.name, revision=self.commit, cache_dir=self.cache_dir
            )
            return {file.path for file in files}
        return None

    # ---- What pybpe has learned of the commit, and huggingface_hub does not keep

    def _notes(self) -> Path:
        key = hashlib.sha256(f"{constants.ENDPOINT}/{self.name}".encode()).hexdigest()[:32]
        return Path(cache_folder(self.cache_dir), "hub", f"{key}-{self.commit}.json")

    @cached_property
    def _known(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError):
            return {} if self.force_download else dict(json.loads(self._notes().read_bytes()))
        return {}

    def _remember(self, key: str, names: list[str]) -> None:
        if self._known.get(key) != names:
            self._known[key] = names
            with contextlib.suppress(OSError):  # a read-only cache still serves
                self._notes().parent.mkdir(parents=True, exist_ok=True)
                with write_whole(self._notes()) as file:
                    file.write(json.dumps(self._known).encode())

    @contextlib.contextmanager
    def _asking(self, file: str) -> Iterator[None]:
        """Sorts the ways in which a request fails."""
        if constants.HF_HUB_OFFLINE:
            self._no_network = "HF_HUB_OFFLINE is set"
        if self._no_network:
            raise _Unreachable
        try:
            yield
        except errors.GatedRepoError:
            raise FileError(f"{self.name}: it is gated; accept its terms, then run `hf auth login`") from None
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            raise MissingFileError(
                f"{self.name}: no such file, and no such model or revision on the hub"
            ) from None
        except Exception as error:  # the hub's HTTP library, and so its errors, change between releases
            responses = (getattr(each, "response", None) for each in (error, error.__cause__))
            status = next((response.status_code for response in responses if response is not None), None)
            if status == 404:
                raise _NotThere from None
            if isinstance(error, OSError) and error.errno and error.filename:
                raise FileError(f"{self.name}: cannot keep {file} in the cache: {error}") from None
            self._no_network = f"the hub {f'answers with status {status}' if status else 'cannot be reached'}"
            raise _Unreachable from None
