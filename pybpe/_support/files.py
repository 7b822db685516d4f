"""Reading and writing whole files, with errors that name them."""

from __future__ import annotations

import os
import stat
import time

from pybpe.errors import (
    ArgumentError,
    ArgumentTypeError,
    DataError,
    Error,
    FileError,
    LimitError,
    MissingFileError,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO, TypeAlias

    from typing_extensions import Self

    AnyPath: TypeAlias = str | os.PathLike[str]

BOM = "\ufeff".encode()
MAX_FILE_BYTES = 1 << 29  # over ten times the largest published tokenizer

# Windows' codes for a file that is open, locked or mapped. The first also means that it is read-only.
_IN_USE = (5, 32, 33, 1224)
_SECONDS_TO_WAIT_FOR_A_READER = 2


def path_text(path: AnyPath) -> str:
    try:
        text = os.fsdecode(path)
    except TypeError:
        raise ArgumentTypeError(f"a path must be a str or a PathLike, not {type(path).__name__}") from None
    if not text or "\0" in text:  # an empty one, as from an unset variable, would mean the current folder
        raise ArgumentError(f"{text!r} is not a path")
    return text


def cache_folder(chosen: str | None = None) -> str:
    """Where pybpe keeps what it downloads."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return chosen or os.environ.get("PYBPE_CACHE_DIR") or os.path.join(user_cache, "pybpe")


def _is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _IN_USE


def replace_file(source: str, target: str) -> None:
    """As `os.replace`. Windows refuses while anyone reads either file, as a virus scanner briefly does."""
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_READER
    while True:
        try:
            return os.replace(source, target)
        except OSError as error:
            if not _is_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.02)


def file_error(path: str, error: OSError) -> FileError:
    kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
    hint = "; is it read-only, or does a program have it open?" if _is_in_use(error) else ""
    named = kind(f"{path}: {error.strerror or error}{hint}")
    named.errno = error.errno
    return named


class naming:
    """Starts the message of any error in its block with `path`, unless it names a file already."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, FileError) or hasattr(error, "file_named"):
            return
        if isinstance(error, Error):
            error.args = (f"{self.path}: {error}",)
            vars(error)["file_named"] = True
        elif isinstance(error, OSError):
            raise file_error(self.path, error) from None


def read_bytes(path: str) -> bytes:
    """The contents of a file that describes a tokenizer."""
    with naming(path), open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            data = file.read() if status.st_size <= MAX_FILE_BYTES else None
        else:
            data = file.read(MAX_FILE_BYTES + 1)
        if data is None or len(data) > MAX_FILE_BYTES:
            raise LimitError(f"a tokenizer's file may hold at most {MAX_FILE_BYTES >> 20} MiB")
        if data.startswith(b"version https://git-lfs"):
            raise DataError("this is a Git LFS pointer, not the file itself; run `git lfs pull`")
        return data


def decode_text(data: bytes) -> str:
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(f"line {line} is not UTF-8 text ({error.reason})") from None


def decode_lines(data: bytes) -> list[str]:
    """Lines less their ends, and less the blank ones that close the file."""
    text = decode_text(data.replace(b"\r\n", b"\n")).rstrip(" \t\n")
    return text.split("\n") if text else []


class Draft:
    """A file that is written under a hidden name, and appears at `target` only when it is published.

    Leaving the `with` block removes a draft that was not published.
    """

    SUFFIX = ".pybpe-draft"

    def __init__(self, target: str, folder: str | None = None) -> None:
        """The draft lies in `folder`; by default beside its target, so that a rename can publish it."""
        self.target = target
        name = f".{os.urandom(8).hex()}{self.SUFFIX}"
        self.path = os.path.join(os.path.dirname(target) if folder is None else folder, name)
        self.file = open(self.path, "x+b")  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        from contextlib import suppress

        with suppress(OSError):  # what cannot be flushed is being dropped anyway
            self.file.close()
        if os.path.exists(self.path):
            os.remove(self.path)

    def sync(self) -> None:
        """Waits until the data is on the disk."""
        if not self.file.closed:  # a wrapper, such as a compressor, may have closed it
            self.file.flush()
            os.fsync(self.file.fileno())

    def publish(self) -> None:
        self.file.close()
        # Windows' only mode is read-only, and such a draft could be neither published nor removed.
        if os.name == "posix" and os.path.exists(self.target):
            os.chmod(self.path, stat.S_IMODE(os.stat(self.target).st_mode))
        replace_file(self.path, self.target)


class write_whole:
    """A context manager that gives a binary file, which appears at `path` whole or not at all."""

    def __init__(self, path: AnyPath) -> None:
        self.path = path_text(path)

    def __enter__(self) -> BinaryIO:
        with naming(self.path):
            # A pipe or a device, such as /dev/stdout, must be written to and never replaced.
            in_place = os.path.exists(self.path) and not os.path.isfile(self.path)
            self.draft = None if in_place else Draft(os.path.realpath(self.path))
            self.file: BinaryIO = self.draft.file if self.draft else open(self.path, "wb")
        return self.file

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with naming(self.path), self.draft or self.file:
            if error is None and self.draft:
                self.draft.sync()
                self.draft.publish()
        if isinstance(error, OSError) and not isinstance(error, Error) and error.filename is None:
            raise file_error(self.path, error) from None
