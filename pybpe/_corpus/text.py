"""Text files of any size: checked as UTF-8, parted at a separator, and cut at seams."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from io import BytesIO

from pybpe._corpus.batch import MAX_RECORD_BYTES, Batch, FindSeam
from pybpe._corpus.scanning import count_line_ends, count_utf8_bytes
from pybpe._corpus.skipping import Skipped
from pybpe._corpus.stream import Stream
from pybpe.errors import LimitError

# A stray NUL is text. Several close together are UTF-16, a tar header or a hole in the file.
_BINARY = re.compile(rb"\0.?\0.?\0.?\0", re.DOTALL)
SMALL_TEXT = 1 << 16
MIN_FIRST_PART = 1 << 14  # of a document that is cut; these bytes decide whether it is held out
SEAM_WINDOW = 1024  # ordinary text has a seam among this many bytes


class Separator:
    """The text between documents. A line end in it matches both LF and CRLF."""

    def __init__(self, text: str) -> None:
        self.spelling = text.replace("\r\n", "\n").encode()
        self.max_size = len(self.spelling) + self.spelling.count(b"\n")

    def split(self, text: bytes) -> list[bytes]:
        if b"\n" in self.spelling and b"\r" in text:
            return re.split(rb"\r?\n".join(map(re.escape, self.spelling.split(b"\n"))), text)
        return text.split(self.spelling)


def text_batches(
    stream: Stream,
    blocks: Iterator[bytes],
    separator: Separator | None,
    find_seam: FindSeam | None,
    skipped: Skipped,
) -> Iterator[Batch]:
    source = stream.source
    if source.format == "text":
        blocks = _checked(stream, blocks, skipped, nul_separates=bool(separator and 0 in separator.spelling))
    yield from cut_documents(stream, blocks, find_seam, separator, source.start > 0, source.ends_in_cut)


def cut_documents(
    stream: Stream,
    blocks: Iterable[bytes],
    find_seam: FindSeam | None,
    separator: Separator | None = None,
    continued: bool = False,
    ends_in_cut: bool = False,
) -> Iterator[Batch]:
    """A text that comes in blocks, as documents and parts of them. `continued` starts at a cut."""
    margin = separator.max_size if separator else 0  # a separator may straddle two blocks
    held = bytearray()  # the start of the open document, or of its next part
    tail = b""  # the rest of it, which is searched again with the next block
    for block in blocks:
        texts: list[str | bytes] = []
        cut_before = continued
        tail += block
        if separator:
            *ended, tail = separator.split(tail)
            if ended:
                ended[0] = _take(held, ended[0])
                texts += filter(None, ended)
                continued = False
        seam = 0
        if find_seam and len(held) + len(tail) > SMALL_TEXT:  # a small file stays whole
            seam = late_seam(tail, margin, find_seam, 0 if continued else MIN_FIRST_PART - len(held))
        if seam:
            texts.append(_take(held, tail[:seam]))
            continued, tail = True, tail[seam:]
        elif len(tail) > SMALL_TEXT + margin:
            keep = _character_start(tail, len(tail) - margin - SEAM_WINDOW)
            held += memoryview(tail)[:keep]
            tail = tail[keep:]
            if len(held) > MAX_RECORD_BYTES:
                raise LimitError(
                    f"{stream.source.name}: this tokenizer cannot cut a stretch of over "
                    f"{MAX_RECORD_BYTES:,} bytes; part the file into documents with a separator"
                )
        if texts:
            yield Batch(texts, stream.progress(), cut_before, bool(seam))
    last = _take(held, tail)
    yield Batch([last] if last or not separator else [], stream.progress(), continued, ends_in_cut)


def _take(held: bytearray, rest: bytes) -> bytes:
    text = b"".join((held, rest)) if held else rest
    held.clear()
    return text


def late_seam(text: bytes, margin: int, find_seam: FindSeam, earliest: int = 0) -> int:
    """A seam over `margin` bytes from both ends, near the end if there is one there; or 0."""
    end = len(text) - margin
    for start in (end - SEAM_WINDOW, 0):
        seam = find_seam(text, min(max(start, margin + 1, earliest), len(text)))
        if seam < end:
            return seam
    return 0


def _character_start(text: bytes, position: int) -> int:
    """Steps back over UTF-8's continuation bytes, of which a character has up to three."""
    for start in range(position, max(position - 4, -1), -1):
        if text[start] & 0xC0 != 0x80:
            return start
    return position


def _checked(
    stream: Stream, blocks: Iterator[bytes], skipped: Skipped, nul_separates: bool
) -> Iterator[bytes]:
    """The blocks as whole UTF-8 characters."""
    unfinished = b""  # a character that a very long line was cut in
    for block in blocks:
        block = unfinished + block
        valid = count_utf8_bytes(block)
        whole = (
            len(block) if valid == len(block) or block[-1] < 0x80 else _character_start(block, len(block) - 1)
        )
        has_binary = not nul_separates and b"\0" in block and bool(_BINARY.search(block))
        is_sound = valid >= whole and not has_binary
        yield block[:whole] if is_sound else _good_lines(stream, block[:whole], has_binary, skipped)
        unfinished = block[whole:]
        stream.lines_done += count_line_ends(block)
    if unfinished:
        yield _good_lines(stream, unfinished, False, skipped)


def _good_lines(stream: Stream, block: bytes, has_binary: bool, skipped: Skipped) -> bytes:
    good = []
    for index, line in enumerate(BytesIO(block)):
        if (valid := count_utf8_bytes(line)) < len(line):
            skipped.add_record(stream.place, index, f"the text is not UTF-8 (byte 0x{line[valid]:02X})")
        elif has_binary and b"\0" in line:
            skipped.add_record(stream.place, index, "this is binary data or UTF-16, not UTF-8 text")
        else:
            good.append(line)
    return b"".join(good)
