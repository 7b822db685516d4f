"""Finds the files that paths, folders, patterns and URLs stand for: each once, and only documents."""

from __future__ import annotations

import errno
import os
import re
import stat
from collections.abc import Callable, Hashable, Iterable, Iterator
from fnmatch import fnmatch

from pybpe._corpus.formats import CODEC_OF_SUFFIX, TEXT_FORMATS
from pybpe._corpus.remote import list_files, local_path
from pybpe._corpus.sources import STANDARD_INPUT, Source
from pybpe._support.files import file_error
from pybpe._support.urls import is_url, public_name
from pybpe.errors import Error, MissingFileError

HIDDEN, REPEATED, METADATA, SPECIAL = "hidden", "read already", "metadata", "not a regular file"
SCRIPT = "a script beside records"

# What Spark, Hadoop and their like leave beside the data that they write.
_MARKER = (
    r"_SUCCESS|_(common_|spark_)?metadata|_(started|committed)_\w+|_temporary|_delta_log|_logs|.*_\$folder\$"
)
# What describes a dataset. In a folder of source code or of a manual, these are documents like the rest.
_DESCRIPTION = (
    r"(readme|licen[cs]e|copying|notice|citation|changelog|datasheet|(data(set)?[-_]?)card)"
    r"([-_.][\w.-]*\.(md|rst)|\.(md|markdown|rst|txt|html|pdf|cff|bib))?"
    r"|(dataset[-_]?(infos?|dict|metadata)|state|stats|statistics|index|info|schema|manifest|config|croissant"
    r"|datapackage)\.(json|ya?ml)|_?meta(data)?\.(json|ya?ml|xml|txt)|.*[._]meta(data)?\.json"
    r"|(?-i:LICEN[CS]E-[A-Z0-9-]+|README[-_.][\w-]+\.txt)"
    r"|(checksums?|(md5|sha\d+)sums?)(\.\w+)?|.*\.(crc|md5|sha\d+)"
)
# What fetches or prepares a dataset. More than a few of these are a corpus of source code.
_SCRIPT = r".*\.(sh|bash|zsh|bat|cmd|ps1|py|ipynb|r|pl|slurm|sbatch)|makefile|dockerfile"
_PYTHON_PACKAGE = ("__init__.py", "setup.py")
MAX_HELPER_SCRIPTS = 5

Found = tuple[Hashable, Source]  # with what is the same for all paths to one file


class Finder:
    """Fills `sources`, in order, and `left_out`, which gives the reason for each name."""

    def __init__(
        self,
        input_format: str | None = None,
        expects_records: bool = False,
        is_output: Callable[[str], bool] | None = None,
    ) -> None:
        """`is_output` knows the job's own files, which may lie in a folder of the corpus."""
        self._is_output = is_output
        self._left_out: dict[str, str] = {}
        self._input_format, self._expects_records = input_format, expects_records
        self._files: dict[Hashable, Source] = {}
        self._visited: set[Hashable] = set()  # folders, each with the pattern that was matched in it

    @property
    def sources(self) -> list[Source]:
        return list(self._files.values())

    @property
    def left_out(self) -> dict[str, str]:
        """Not the files that one argument passed over and another named."""
        read = {source.name for source in self._files.values()}
        return {name: why for name, why in self._left_out.items() if why == REPEATED or name not in read}

    def add(self, argument: str) -> None:
        path = _with_local_archive_as_url(local_path(argument))
        self._visited.clear()
        try:
            found = self._remote(path) if is_url(path) else self._local(path)
        except Error:
            raise
        except OSError as error:
            raise file_error(error.filename or path, error) from error
        if not found:
            raise MissingFileError(f"{public_name(path)}: there are no files here")
        for identity, source in found:
            first = self._files.setdefault(identity, source)
            first.arguments.append(argument)
            if first is not source:
                source.arguments = first.arguments
                # In a cache such as Hugging Face's, only the link has a name that tells the format.
                if (first.format, first.codec) == ("text", None) != (source.format, source.codec):
                    self._files[identity], source = source, first
                self._left_out[source.name] = REPEATED

    def _local(self, path: str) -> list[Found]:
        if path == STANDARD_INPUT:
            return [(path, Source(path))]
        if _has_wildcard(path) and not os.path.lexists(path):
            top, pattern = _split_pattern(path)
            matches = self._matching(top, pattern) if os.path.isdir(top or ".") else ()
            return self._documents(sorted(matches, key=_portable_order), top)
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return self._documents(self._matching(path, ("*",)), path)
        is_file = stat.S_ISREG(status.st_mode)  # a pipe is read only when it is named
        return [(_identity(path, status), Source.of_file(path, status) if is_file else Source(path))]

    def _matching(self, folder: str, pattern: tuple[str, ...]) -> Iterator[Found]:
        """As `glob` with all that lies in a matching folder, but no loop of links can hold it up."""
        visit = (_identity(folder or ".", os.stat(folder or ".")), pattern)
        if visit in self._visited:
            if os.path.islink(folder):
                self._left_out[folder] = REPEATED
            return
        self._visited.add(visit)
        part, rest = pattern[0], pattern[1:]
        if part == "**":
            yield from self._matching(folder, rest or ("*",))
            rest = pattern
        for name in sorted(os.listdir(folder or ".")) if _has_wildcard(part) else [part]:
            path = os.path.join(folder, name)
            if not fnmatch(name, part) or (rest and not os.path.isdir(path)):
                continue
            if name == part and not os.path.lexists(path):
                continue
            if self._is_output and self._is_output(path):
                continue
            if name != part and (reason := _never_documents(name, part)):
                self._left_out[path] = reason
            elif name != part and _leads_back(path):
                self._left_out[path] = REPEATED
            elif stat.S_ISDIR((status := os.stat(path)).st_mode):
                yield from self._matching(path, rest or ("*",))
            elif stat.S_ISREG(status.st_mode):
                yield _identity(path, status), Source.of_file(path, status)
            else:
                self._left_out[path] = SPECIAL

    def _remote(self, url: str) -> list[Found]:
        found: list[Found] = []
        for path, names, size, version in list_files(url):
            source = Source(path, size, version)
            identity = path if re.search("[?#;]", path) else source.name  # what follows may choose the file
            if not names:
                return [(identity, source)]
            if self._is_output and self._is_output(path):
                continue
            if reason := next(filter(None, map(_never_documents, names)), None):
                self._left_out[source.name] = reason
            else:
                found.append((identity, source))
        return self._documents(found, public_name(url))

    def _documents(self, found: Iterable[Found], top: str) -> list[Found]:
        """Leaves out the files that describe or prepare a dataset, if the others make one."""
        found = list(found)
        describes = _describing(top)
        others = [(identity, source) for identity, source in found if not describes(source)]
        formats = {self._input_format or source.format for _, source in others}
        has_records = self._expects_records or not formats.issubset(TEXT_FORMATS)
        if not others or not (has_records or all(_is_plain_text(source) for _, source in others)):
            return found
        self._left_out.update((source.name, METADATA) for _, source in found if describes(source))
        scripts = self._helper_scripts([source for _, source in others]) if has_records else []
        self._left_out.update((source.name, SCRIPT) for source in scripts)
        return [(identity, source) for identity, source in others if source not in scripts]

    def _helper_scripts(self, sources: list[Source]) -> list[Source]:
        """The scripts among records, unless anything suggests a project's code with its data files."""
        scripts = [source for source in sources if re.fullmatch(_SCRIPT, source.base_name, re.IGNORECASE)]
        if len(scripts) > MAX_HELPER_SCRIPTS or any(each.base_name in _PYTHON_PACKAGE for each in scripts):
            return []
        data = [source for source in sources if source not in scripts]
        if not all(source.format != "text" or _is_plain_text(source) for source in data):
            return []
        # A .json file is as often a program's settings, so it counts only if it outweighs the scripts.
        script_bytes = sum(source.size or 0 for source in scripts)
        has_dataset = any(
            not source.base_name.lower().endswith(".json") or (source.size or 0) > script_bytes
            for source in data
            if source.format != "text" or self._expects_records or self._input_format
        )
        return scripts if has_dataset else []


def _with_local_archive_as_url(path: str) -> str:
    """As in zip://*.txt::a.zip. With no scheme, a.zip would pass for the end of each member's name."""
    members, mark, archive = path.rpartition("::")
    if mark and is_url(members) and os.path.isfile(archive):
        return f"{members}::file://{os.path.abspath(archive)}"
    return path


def _portable_order(found: Found) -> str:
    return found[1].path.replace(os.sep, "/")  # a backslash sorts after digits and capitals, a slash before


def _has_wildcard(path: str) -> bool:
    return any(wildcard in path for wildcard in "*?[")


def _split_pattern(path: str) -> tuple[str, tuple[str, ...]]:
    """The folder before the first wildcard, and the names from there on."""
    from pathlib import PurePath

    parts = PurePath(path).parts
    if path.endswith(("/", os.sep)):  # as in a shell, only folders match
        parts += ("*",)
    fixed = next(number for number, part in enumerate(parts) if _has_wildcard(part))
    return os.path.join("", *parts[:fixed]), parts[fixed:]


def _identity(path: str, status: os.stat_result) -> Hashable:
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)  # FAT has no inodes


def _never_documents(name: str, pattern: str = "*") -> str | None:
    if name.startswith(".") and not pattern.startswith("."):
        return HIDDEN
    return METADATA if re.fullmatch(_MARKER, name) else None


def _leads_back(path: str) -> bool:
    """Whether a path is a link to itself, or to a folder that it lies in."""
    if not os.path.islink(path):
        return False
    try:
        os.stat(path)
    except OSError as error:
        return error.errno == errno.ELOOP  # a link to nothing is a missing file, and an error
    from pathlib import PurePath

    return PurePath(os.path.realpath(os.path.dirname(path))).is_relative_to(os.path.realpath(path))


def _describing(top: str) -> Callable[[Source], bool]:
    loader = os.path.basename(os.path.abspath(top)) + ".py"  # the script of a Hugging Face dataset

    def describes(source: Source) -> bool:
        name = source.base_name
        return name == loader or bool(re.fullmatch(_DESCRIPTION, name, re.IGNORECASE))

    return describes


def _is_plain_text(source: Source) -> bool:
    return os.path.splitext(source.base_name)[1].lower() in ("", ".txt", ".text", *CODEC_OF_SUFFIX)
