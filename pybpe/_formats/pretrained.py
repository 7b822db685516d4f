"""Tokenizers by name: OpenAI's encodings, and models on the Hugging Face hub. Each is downloaded once."""

from __future__ import annotations

import os

from pybpe._core import Compiled
from pybpe._formats import loading, openai
from pybpe._formats.options import Options
from pybpe._support.files import naming, path_text
from pybpe.errors import ArgumentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._support.files import AnyPath

_FILE_SUFFIXES = (".pybpe", ".json", ".tiktoken", ".model", ".codes", ".txt")


def load(
    name: AnyPath,
    options: Options,
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    gguf_file: AnyPath | None = None,
    token: str | bool | None = None,
    cache_dir: AnyPath | None = None,
    force_download: bool = False,
    local_files_only: bool = False,
) -> Compiled:
    name, cache_dir = path_text(name), path_text(cache_dir) if cache_dir else None
    gguf_file = None if gguf_file is None else path_text(gguf_file)
    if force_download and local_files_only:
        raise ArgumentError("force_download and local_files_only contradict each other")
    if name in openai.FILES:
        _refuse(f"{name} is an OpenAI encoding", revision=revision, subfolder=subfolder, gguf_file=gguf_file)
        return openai.load(name, options, cache_dir, force_download, local_files_only)
    # A repository's name may end in .gguf too.
    if _is_path(name) or (name.lower().endswith(".gguf") and not gguf_file):
        _refuse(f"{name} is a local path", revision=revision, force_download=force_download)
        return loading.load(os.path.join(name, *filter(None, (subfolder, gguf_file))), options)
    from pybpe._formats.folder import reader as folder
    from pybpe._formats.hub import HubModel

    repository = "openai-community/gpt2" if name == "gpt2" else name
    with naming(name):
        model = HubModel(repository, revision, subfolder, token, cache_dir, force_download, local_files_only)
        if gguf_file:
            from pybpe._formats.gguf import reader as gguf
            from pybpe._formats.gguf.remote import fetch_head

            return loading.finish(gguf.read(fetch_head(model, gguf_file), options), options)
        return loading.finish(folder.read(model, options), options)


def _refuse(reason: str, **options: object) -> None:
    for option, value in options.items():
        if value:
            raise ArgumentError(f"{option}= does not apply: {reason}")


def _is_path(name: str) -> bool:
    """Whether a name is a file's, so that a mistyped one is not looked for on the hub."""
    no_hub_id = name.startswith((".", "/", "~")) or name.endswith("/") or name.count("/") > 1
    no_hub_id |= "\\" in name or bool(os.path.splitdrive(name)[0])
    return os.path.exists(name) or no_hub_id or name.lower().endswith(_FILE_SUFFIXES)
