"""Finds the files of OpenAI's encodings: in pybpe's cache, or else by a download."""

from __future__ import annotations

import os

from pybpe._core import Compiled
from pybpe._formats import loading
from pybpe._formats.options import Options
from pybpe._support.files import cache_folder, naming, read_bytes, write_whole
from pybpe.errors import DataError, FileError

_URL = "https://openaipublic.blob.core.windows.net/encodings"
_SHA256 = {
    "r50k_base": "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    "p50k_base": "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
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
    path = _rank_file(FILES[name], cache_folder(cache_dir), force_download, local_files_only)
    return loading.load(path, options)


def _rank_file(name: str, folder: str, force_download: bool, local_files_only: bool) -> str:
    import hashlib

    path = os.path.join(folder, f"{name}.tiktoken")
    is_kept = os.path.exists(path) and hashlib.sha256(read_bytes(path)).hexdigest() == _SHA256[name]
    if is_kept and not force_download:
        return path
    if local_files_only:
        raise FileError(f"{path} is not in the cache, and local_files_only is set")
    url = f"{os.environ.get('PYBPE_OPENAI_URL', _URL).rstrip('/')}/{name}.tiktoken"
    data = _download(url, path)
    if hashlib.sha256(data).hexdigest() != _SHA256[name]:
        raise DataError(f"{url}: the download does not have the checksum of {name}, and was not kept")
    with naming(folder):
        os.makedirs(folder, exist_ok=True)
    with write_whole(path) as file:
        file.write(data)
    return path


def _download(url: str, path: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read(_MAX_DOWNLOAD_BYTES))
    except (OSError, HTTPException, ValueError) as error:
        raise FileError(f"cannot download {url}: {error}; to work offline, put that file at {path}") from None
