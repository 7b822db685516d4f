"""Tokenizers by name: OpenAI's encodings, and models on the Hugging Face hub. Each is downloaded once."""

from __future__ import annotations

import os

from pybpe._core import Compiled
from pybpe._formats import loading
from pybpe._formats.options import Options
from pybpe._support.files import naming, path_text, read_bytes, write_whole
from pybpe.errors import DataError, FileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._support.files import AnyPath

OPENAI_URL = "https://openaipublic.blob.core.windows.net/encodings"
OPENAI_SHA256 = {
    "r50k_base": "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    "p50k_base": "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
}
_SHARED_FILES = {"p50k_edit": "p50k_base", "o200k_harmony": "o200k_base"}
_FILE_SUFFIXES = (".pybpe", ".json", ".tiktoken", ".model", ".codes", ".txt")
_MAX_DOWNLOAD_BYTES = 16 << 20
_TIMEOUT_SECONDS = 30


def load(
    name: AnyPath,
    options: Options,
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    token: str | bool | None = None,
    cache_dir: AnyPath | None = None,
) -> Compiled:
    name, cache_dir = path_text(name), path_text(cache_dir) if cache_dir else None
    if (file := _SHARED_FILES.get(name, name)) in OPENAI_SHA256:
        options.suggest("encoding", name)
        return loading.load(_openai_file(file, cache_dir), options)
    if _is_path(name):
        return loading.load(os.path.join(name, subfolder) if subfolder else name, options)
    from pybpe._formats import folder
    from pybpe._formats.hub import HubModel

    repository = "openai-community/gpt2" if name == "gpt2" else name
    model = HubModel(repository, revision, subfolder, token, cache_dir, notes=_cache_folder(cache_dir))
    with naming(name):
        return loading.finish(folder.read_files(model.locate, options), options)


def _is_path(name: str) -> bool:
    """Whether a name is a file's, so that a mistyped one is not looked for on the hub."""
    no_hub_id = name.startswith((".", "/", "~")) or name.endswith("/") or name.count("/") > 1
    return os.path.exists(name) or no_hub_id or name.lower().endswith(_FILE_SUFFIXES)


def _cache_folder(cache_dir: str | None) -> str:
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return cache_dir or os.environ.get("PYBPE_CACHE_DIR") or os.path.join(user_cache, "pybpe")


def _openai_file(name: str, cache_dir: str | None) -> str:
    import hashlib

    folder = _cache_folder(cache_dir)
    path = os.path.join(folder, f"{name}.tiktoken")
    if os.path.exists(path) and hashlib.sha256(read_bytes(path)).hexdigest() == OPENAI_SHA256[name]:
        return path
    url = f"{os.environ.get('PYBPE_OPENAI_URL', OPENAI_URL).rstrip('/')}/{name}.tiktoken"
    data = _download(url, path)
    if hashlib.sha256(data).hexdigest() != OPENAI_SHA256[name]:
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
