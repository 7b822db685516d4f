"""Files behind fsspec URLs: listed, read by ranges, and with errors that hold no secret."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import RawIOBase
from weakref import WeakValueDictionary, ref

from pybpe._support.extras import needs_extra
from pybpe._support.urls import chain_of, is_url, is_web, public_name, without_secrets
from pybpe.errors import ArgumentError, Error, FileError, MissingExtraError, MissingFileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REQUESTS_AT_ONCE = 16  # of the small ones, whose time is all waiting
# The keys under which file systems give something that changes when a file does, the surest first.
VERSION_KEYS = (
    "ETag",
    "etag",
    "blob_id",
    "mtime",
    "LastModified",
    "Last-Modified",
    "last_modified",
    "created",
)


@contextmanager
def remote_errors(url: str) -> Iterator[None]:
    """Turns whatever a file system raises into a FileError. The original may spell out the whole URL,
    so it is not chained."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except FileNotFoundError as error:
        cause = f" ({error.__cause__})" if error.__cause__ else ""  # a web server's refusal comes so too
        raise MissingFileError(_described(url, f"not found{cause}")) from None
    except Exception as error:
        raise FileError(_described(url, str(error) or type(error).__name__)) from None


def _described(url: str, cause: str) -> str:
    return f"{public_name(url)}: {without_secrets(cause, url)}"


def file_system(url: str) -> tuple[Any, str]:
    """The fsspec file system of a URL, and the path within it."""
    import fsspec

    if is_web(url):
        with needs_extra("http", f"{public_name(url)}: reading from a web server"):
            import aiohttp  # noqa: F401
    scheme, mark, rest = url.partition("://")
    with remote_errors(url):
        try:
            files, path = fsspec.url_to_fs(scheme.lower() + mark + rest)
        except ImportError as error:
            raise MissingExtraError(_described(url, str(error))) from None
        except ValueError as error:
            raise ArgumentError(_described(url, str(error))) from None
    return files, path


class Archive:
    """Keeps an archive open while it is in use, since fsspec reads its whole index for each URL."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._idle: list[tuple[object, Any]] = []  # file systems, each with the state it was opened in
        self._last_use: object = None

    def __reduce__(self) -> tuple[Any, ...]:
        return archive_of, (self._url,)

    @contextmanager
    def lent(self) -> Iterator[Any]:
        """A file system for one user at a time, as those of archives are not safe for threads."""
        # A forked child would share its parent's position in the file.
        state = os.getpid(), size_and_version(self._url.partition("::")[2])
        try:
            opened_in, files = self._idle.pop()
        except IndexError:
            opened_in = files = None
        if opened_in != state:
            files = file_system(self._url)[0]
        yield files
        self._idle.append((state, files))
        self._last_use = use = object()
        _recent_uses.append((ref(self), use))
        holder, oldest_use = _recent_uses.popleft()
        if holder and (archive := holder()) and archive._last_use is oldest_use:
            archive._idle.clear()


# An archive that has none of these closes, as a job may have more archives than a process has descriptors.
_recent_uses: deque[tuple[ref[Archive] | None, object]] = deque([(None, None)] * 16)
_archives: WeakValueDictionary[str, Archive] = WeakValueDictionary()


def archive_of(url: str) -> Archive | None:
    """The archive that a URL such as zip://a.txt::s3://bucket/a.zip leads into."""
    member, _, outer = url.partition("::")
    if not (outer and member.startswith(("zip://", "tar://"))):
        return None
    root = f"{member.partition('://')[0]}://::{outer}"
    return _archives.setdefault(root, Archive(root))


@contextmanager
def _reading(url: str) -> Iterator[tuple[Any, str]]:
    """As `file_system`, but an archive that is open already is not opened again."""
    if archive := archive_of(url):
        from fsspec.core import strip_protocol

        with archive.lent() as files:
            yield files, strip_protocol(url.partition("::")[0])
    else:
        yield file_system(url)


def local_path(path: str) -> str:
    """The path in a file:// URL. Anything else stays as it is, but a URL that has lost a slash is refused."""
    scheme, mark, rest = path.partition(":/")
    is_scheme = mark and len(scheme) > 1 and scheme.isalnum()  # one letter is a drive
    if is_scheme and not rest.startswith("/") and not os.path.lexists(scheme + ":"):
        raise ArgumentError(
            f"{public_name(f'{scheme}://{rest}')}: this URL came with one slash after {scheme}:, "
            "as a pathlib.Path leaves it; pass it as a str, with two"
        )
    is_local_url = path[:7].lower() == "file://" and path == public_name(path)
    return file_system(path)[1] if is_local_url else path


def size_and_version(url: str) -> tuple[int | None, str]:
    """As they are now, whatever the file system remembers."""
    with _reading(url) as (files, path), remote_errors(url):
        files.invalidate_cache(path)
        return _size_and_version(files.info(path))


def _size_and_version(info: dict[str, Any]) -> tuple[int | None, str]:
    version: Any = next((info[key] for key in VERSION_KEYS if info.get(key)), "")
    # One file system may give a time as a number in a listing, and as a datetime for one file.
    return info["size"], str(version.timestamp() if hasattr(version, "timestamp") else version)


def list_files(url: str) -> Iterator[tuple[str, list[str], int | None, str]]:
    """For each file that a URL stands for: its URL, the names that lead from `url` to it, its size
    and its version. A file that `url` names itself has no such names."""
    files, root = file_system(url)
    with remote_errors(url):
        files.invalidate_cache()
        if is_web(url) or files.isfile(root):
            yield url, [], *_size_and_version(files.info(root))
            return
        wildcards = [at for at, character in enumerate(root) if character in "*?["]
        if wildcards and not files.exists(root):
            top = root[: root.rfind("/", 0, wildcards[0]) + 1]
            listing = files.glob(root, detail=True)
            for path, info in list(listing.items()):
                if info["type"] == "directory" and "**" not in root:
                    listing |= files.find(path, detail=True)
        else:
            top, listing = root, files.find(root, detail=True)
    for path in sorted(listing, key=lambda path: path.split("/")):
        if listing[path]["type"] == "file" and not path.endswith("/"):  # consoles mark folders so
            names = path.removeprefix(top).strip("/").split("/")
            yield _sibling(url, path, files, root), names, *_size_and_version(listing[path])


def sibling(url: str, path: str) -> str:
    """The URL of another path on the same file system, with the same host and login."""
    return _sibling(url, path, *file_system(url))


def _sibling(url: str, path: str, files: Any, own_path: str) -> str:
    links = chain_of(url)
    number = next(number for number, link in enumerate(links) if is_url(link))
    if own_path not in links[number]:
        return str(files.unstrip_protocol(path))
    before, _, after = links[number].rpartition(own_path) if own_path else (links[number], "", "")
    links[number] = before + path + after.lstrip("/")
    return "::".join(links)


class RemoteFile(RawIOBase):
    """Downloads just what is read, and nothing from `stop` on. Left to itself, s3fs reads 50 MB ahead."""

    def __init__(self, url: str, stop: int | None = None, streamed: bool = False) -> None:
        """A `streamed` file takes one request and cannot seek, for web servers that send no ranges."""
        self._url, self._stop, self._streamed = url, stop, streamed
        self._position = 0
        self._held = ExitStack()  # an archive closes with its file system
        files, path = self._held.enter_context(_reading(url))
        buffering = {"block_size": 0} if streamed else {"cache_type": "none"}
        with remote_errors(url):
            self._file = files.open(path, "rb", **buffering)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return not self._streamed

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with remote_errors(self._url):
            self._file.seek(offset, whence)
            self._position = int(self._file.tell())
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = len(buffer) if self._stop is None else min(len(buffer), self._stop - self._position)
        data = self._download(wanted) if wanted > 0 else b""
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._download(-1 if self._stop is None else max(self._stop - self._position, 0))

    def _download(self, size: int) -> bytes:
        with remote_errors(self._url):
            data: bytes = self._file.read(size)
        self._position += len(data)
        return data

    def close(self) -> None:
        if hasattr(self, "_file"):  # it may have failed to open
            self._file.close()
        self._held.close()
        super().close()
