"""Tells the user how a corpus was read."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping

from pybpe._corpus.formats import FORMAT_NAMES, TEXT_FORMATS
from pybpe._support.printable import printable

NAMES_SHOWN = 5


def describe_reading(files: Iterable[tuple[str, str]], field: str, separator: str | None) -> str:
    """From each file's name and format, as "read a.txt as text (one document a file)"."""
    groups = defaultdict(list)
    for name, format in files:
        groups[format].append(name)
    parts = []
    for format, names in groups.items():
        if format not in TEXT_FORMATS:
            document = f"{'field' if format == 'jsonl' else 'column'} {field!r}"
        else:
            document = "one document a file" if separator is None else f"split at {separator!r}"
        which = names[0] if len(names) == 1 else f"{len(names):,} files"
        parts.append(f"{which} as {FORMAT_NAMES[format]} ({document})")
    return "read " + ", ".join(parts)


def warn_of_left_out(left_out: Mapping[str, str]) -> None:
    groups = defaultdict(list)
    for name, reason in left_out.items():
        groups[reason].append(printable(name))
    for reason, names in groups.items():
        more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
        warnings.warn(f"left out {', '.join(names[:NAMES_SHOWN])}{more} ({reason})", stacklevel=2)
