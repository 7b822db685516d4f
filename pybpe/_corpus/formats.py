"""Tells what a file holds: by its name, and then by its first bytes, which may show the name wrong."""

from __future__ import annotations

import os
import re

from pybpe._corpus.scanning import count_utf8_bytes

FORMAT_NAMES = {
    "text": "text",
    "jsonl": "JSON Lines",
    "csv": "CSV",
    "tsv": "TSV",
    "plain-tsv": "TSV without quoting",
    "parquet": "Parquet",
    "bytes": "bytes",
}
FORMATS = tuple(FORMAT_NAMES)
TEXT_FORMATS = ("text", "bytes")  # the others hold records
TABLE_FORMATS = ("csv", "tsv", "plain-tsv")
FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json", ".jl", ".jsonlines", ".ldjson"), "jsonl"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
}
CODEC_OF_SUFFIX = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bzip2", ".xz": "xz"}
HEAD_BYTES = 1 << 13
HUGE_LINE = 1 << 20
MAX_CONTROL_SHARE = 0.02  # random bytes have a tenth, and text next to none
LFS_START = b"version https://git-lfs."
LFS_POINTER = "a Git LFS pointer, not the file itself; run `git lfs pull`"
MAX_LFS_POINTER_BYTES = 1024

_PART_NUMBER = re.compile(r"([-._](part|of)?[-_]?\d{1,20}){1,4}$")  # as in c4.json-00000-of-01024
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])  # not backspace, white space or escape
_UNPACK = "unpack it first"
_SIGNATURES = {
    rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff": "UTF-16 or UTF-32; save it as UTF-8",
    rb".{257}ustar[\0 ][0 ]": f"a tar archive; {_UNPACK}",
    rb"\x1f\x8b\x08": f"compressed with gzip; end its name with .gz, or {_UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"compressed with zstd; end its name with .zst, or {_UNPACK}",
    rb"BZh[1-9]1AY&SY": f"compressed with bzip2; end its name with .bz2, or {_UNPACK}",
    rb"\xfd7zXZ\0": f"compressed with xz; end its name with .xz, or {_UNPACK}",
    rb"PK\x03\x04": f"a zip archive or a workbook; {_UNPACK}, or save it as CSV",
    rb"PAR1\x15": "Parquet; pass --input-format parquet",
    rb"ARROW1\0|\xff\xff\xff\xff": "Arrow or other binary data; save its documents as Parquet",
    rb"%PDF-\d\.\d[\r\n]": "a PDF; extract its text first",
    rb"\x80[\x02-\x05]": "a pickle; save its documents as JSON Lines",
    re.escape(LFS_START): LFS_POINTER,
}
_SIGNATURE = re.compile(b"|".join(b"(%b)" % pattern for pattern in _SIGNATURES), re.DOTALL)
_FIRST_KEY = re.compile(rb'\s*\{\s*"')


def format_and_codec(name: str) -> tuple[str, str | None]:
    stem, suffix = _split_suffix(name.lower())
    codec = CODEC_OF_SUFFIX.get(suffix)
    return FORMAT_OF_SUFFIX.get(_split_suffix(stem)[1] if codec else suffix, "text"), codec


def _split_suffix(name: str) -> tuple[str, str]:
    return os.path.splitext(_PART_NUMBER.sub("", name) if name[-1:].isdigit() else name)


def why_not_text(start: bytes, separator: bytes = b"") -> str | None:
    """What a file is, if its start shows that it is no kind of UTF-8 text."""
    head = start[:HEAD_BYTES]
    if signature := _SIGNATURE.match(head):
        return list(_SIGNATURES.values())[(signature.lastindex or 1) - 1]
    if separator:
        head = head.replace(separator, b"\n")
    is_utf8 = count_utf8_bytes(head) >= len(head) - 3  # the head may end inside a character
    if (is_utf8 and head.count(b"\0") < 2) or _FIRST_KEY.match(head):
        return None
    if len(head) - len(head.translate(None, _CONTROLS)) <= MAX_CONTROL_SHARE * len(head):
        return None
    return "binary data or UTF-16; save it as UTF-8, or pass --input-format bytes"


def format_of_records(name: str, start: bytes, field: str) -> str | None:
    """The format of a file that its name calls text, if it starts as records do."""
    key = re.escape(field.encode())
    if re.match(rb'\s*(\[\s*)?\{\s*"', start):
        has_field = re.search(rb'[{,]\s*"%b"\s*:\s*"' % key, start)
        is_one_huge_line = len(start) > HUGE_LINE and b"\n" not in start
        if has_field or is_one_huge_line or re.match(rb'\s*\{[^\n]*\}\s*\n\s*\{\s*"', start):
            return "jsonl"
    header, line_end, _ = start[:HEAD_BYTES].partition(b"\n")
    inner_suffix = re.search(r"\.([ct]sv)[-._]", name.lower())  # as in a.csv.bak
    if inner_suffix and re.search(rb"[,;\t]\S", header):
        return inner_suffix[1]
    if line_end and field.encode().lower() in header.lower():
        for delimiter, format in ((b"\t", "tsv"), (b",", "csv"), (b";", "csv")):
            cells = [cell.strip(b'"\r').lower() for cell in header.split(delimiter)]
            # In prose and in code, a space follows a comma, and a tab may indent a line.
            is_header = not any(cell.startswith(b" ") for cell in cells) and sum(map(bool, cells)) > 1
            if is_header and field.encode().lower() in cells:
                return format
    return None
