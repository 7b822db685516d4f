"""Finds the files of OpenAI's encodings: in pybpe's cache, in tiktoken's, or else by a download."""

from __future__ import annotations

import os

from pybpe._core import Compiled
from pybpe._formats import loading
from pybpe._formats.options import Options
from pybpe._support.files import cache_folder, naming, read_bytes, write_whole
from pybpe.errors import DataError, FileError

_HOST = "https://openaipublic.blob.core.windows.net"
_URL = f"{_HOST}/encodings"
_SHA256 = {
    "r50k_base": "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    "p50k_base": "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
}
_GPT2_SHA256 = {
    "encoder.json": "196139668be63f3b5d6574427317ae82f612a97c5d1cdaf36ed2256dbf636783",
    "vocab.bpe": "1ce1664773c50f3e0cc8842619a93edc4624525b728b188a9e0be33b7726adc5",
}
_MAX_DOWNLOAD_BYTES = 16 << 20
_TIMEOUT_SECONDS = 30

# The name of each encoding's rank file.
FILES = {name: name for name in _SHA256} | {"p50k_edit": "p50k_base", "o200k_harmony": "o200k_base"}


def load(
    name: str,
    options: Options,
    cache_dir: str | None = None,
    force_download: bool = False,
    local_files_only: bool = False,
) -> Compiled:
    options.suggest("encoding", name)
    file = FILES[name]
    own_path = _own_path(file, cache_dir)
    if not force_download and (path := _cached_ranks(file, cache_dir)):
        return loading.load(path, options)
    if local_files_only:
        raise FileError(f"{own_path} is not in the cache, and local_files_only is set")
    url = f"{os.environ.get('PYBPE_OPENAI_URL', _URL).rstrip('/')}/{file}.tiktoken"
    data = download(url, f"to work offline, put that file at {own_path}", _MAX_DOWNLOAD_BYTES)
    if sha256(data) != _SHA256[file]:
        raise DataError(f"{url}: the download does not have the checksum of {file}, and was not kept")
    keep(own_path, data)
    return loading.load(own_path, options)


def load_cached_gpt2() -> Compiled | None:
    """From the two files that tiktoken keeps for GPT-2, or from those of r50k_base, which has its tokens."""
    vocabulary, merges = (
        _first_intact(tiktoken_paths(f"{_HOST}/gpt-2/encodings/main/{file}"), checksum)
        for file, checksum in _GPT2_SHA256.items()
    )
    if vocabulary and merges:
        return loading.load(vocabulary, Options(merges=merges))
    ranks = _cached_ranks("r50k_base", None)
    return loading.load(ranks, Options(encoding="gpt2")) if ranks else None


def share_with_tiktoken(name: str) -> None:
    """Puts an encoding's file where tiktoken would have: people fill that folder to take it offline."""
    file = FILES[name]
    path = tiktoken_paths(f"{_URL}/{file}.tiktoken")[0]
    is_missing = chosen_tiktoken_folders() and not os.path.exists(path)
    if is_missing and (source := _cached_ranks(file, None)):
        keep(path, read_bytes(source))


def chosen_tiktoken_folders() -> list[str]:
    return [
        folder for name in ("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR") if (folder := os.environ.get(name))
    ]


def tiktoken_paths(url: str) -> list[str]:
    """Where tiktoken may have kept a download. The first is where it would keep it now."""
    import hashlib
    import tempfile

    name = hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()
    folders = [*chosen_tiktoken_folders(), os.path.join(tempfile.gettempdir(), "data-gym-cache")]
    return [os.path.join(folder, name) for folder in folders]


def _own_path(file: str, cache_dir: str | None) -> str:
    return os.path.join(cache_folder(cache_dir), f"{file}.tiktoken")


def _cached_ranks(file: str, cache_dir: str | None) -> str | None:
    own = _first_intact([_own_path(file, cache_dir)], _SHA256[file])
    return own or _first_intact(tiktoken_paths(f"{_URL}/{file}.tiktoken"), _SHA256[file])


def _first_intact(paths: list[str], checksum: str) -> str | None:
    """One of tiktoken's folders is shared among users, so a file there may be unreadable, or anything."""
    readable = (path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK))
    small = (path for path in readable if os.path.getsize(path) <= _MAX_DOWNLOAD_BYTES)
    return next((path for path in small if _file_sha256(path) == checksum), None)


def _file_sha256(path: str) -> str:
    with naming(path), open(path, "rb") as file:
        return sha256(file.read())


def sha256(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()


def keep(path: str, data: bytes) -> None:
    with naming(folder := os.path.dirname(path)):
        os.makedirs(folder, exist_ok=True)
    with write_whole(path) as file:
        file.write(data)


def download(url: str, advice: str, max_bytes: int | None = None) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read(max_bytes))
    except (OSError, HTTPException, ValueError) as error:
        raise FileError(f"cannot download {url}: {error}; {advice}") from None
