"""The head of a GGUF file on the Hugging Face hub, without the gigabytes that follow it.

Heads lie in pybpe's cache, by commit, because huggingface_hub's cache may hold only whole files.
"""

from __future__ import annotations

import contextlib
import hashlib
from pathlib import Path

from huggingface_hub import constants

from pybpe._formats.gguf.head import Head
from pybpe._formats.hub import HubModel
from pybpe._support.files import cache_folder, write_whole
from pybpe.errors import Error


def fetch_head(model: HubModel, file: str) -> Head:
    key = hashlib.sha256(repr((constants.ENDPOINT, model.name, model.subfolder, file)).encode())
    folder = Path(cache_folder(model.cache_dir), "gguf", key.hexdigest()[:32]).expanduser()
    # The commit that the revision named when its head was last downloaded.
    ref = folder / f"ref-{hashlib.sha256((model.revision or 'main').encode()).hexdigest()[:32]}"
    if not model.force_download and (head := _cached_head(model, file, folder, ref)):
        return head
    with model.streaming(file) as read:
        head = Head(read)
    with contextlib.suppress(OSError):  # a read-only cache still serves
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in ((folder / f"{model.commit}.gguf", head.data), (ref, str(model.commit).encode())):
            with write_whole(path) as kept:
                kept.write(data)
    return head


def _cached_head(model: HubModel, file: str, folder: Path, ref: Path) -> Head | None:
    commit = ref.read_text(encoding="latin-1") if ref.is_file() else model.commit
    for path in filter(None, (str(folder / f"{commit}.gguf"), model.cached(file))):
        # A copy that is missing or damaged is downloaded again.
        with contextlib.suppress(OSError, Error), open(path, "rb") as whole:
            return Head(whole.read)
    return None
