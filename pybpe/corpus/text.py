"""Text files of any size: checked as UTF-8, parted at a separator, and cut at seams."""

from __future__ import annotations

from codecs import utf_8_decode

from pybpe.corpus.batch import BATCH_BYTES, MAX_RECORD_BYTES, Batch
from pybpe.errors import DataError, LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from pybpe.corpus.stream import Stream

    FindSeam = Callable[[bytes, int], int]

SEAM_WINDOW = 1024  # ordinary text has a seam among this many bytes


class Separator:
    """The text between documents. A line end in it matches both LF and CRLF."""

    def __init__(self, text: str) -> None:
        self.spelling = text.replace("\r\n", "\n").encode()
        self.max_size = len(self.spelling) + self.spelling.count(b"\n")

    def split(self, text: bytes) -> list[bytes]:
        if b"\n" in self.spelling and b"\r" in text:
            import re

            return re.split(rb"\r?\n".join(map(re.escape, self.spelling.split(b"\n"))), text)
        return text.split(self.spelling)


def text_batches(
    stream: Stream,
    separator: Separator | None,
    find_seam: FindSeam | None,
    on_fault: Callable[[], None] | None,
) -> Iterator[Batch]:
    source = stream.source
    blocks = stream.blocks(BATCH_BYTES)
    if source.format == "text":
        blocks = _checked(stream, blocks, on_fault)
    margin = separator.max_size if separator else 0  # a separator may straddle two blocks
    held: list[bytes] = []  # the start of the open document, or of its next part
    held_size = 0
    tail = b""  # the rest of it, which is searched again with the next block
    continued = source.start > 0
    for block in blocks:
        texts: list[str | bytes] = []
        cut_before = continued
        tail += block
        if separator:
            *ended, tail = separator.split(tail)
            if ended:
                ended[0] = b"".join([*held, ended[0]])
                texts += filter(None, ended)
                held, held_size, continued = [], 0, False
        if len(block) < BATCH_BYTES // 2:  # the last one, as a rule
            seam = 0
        else:
            seam = late_seam(tail, margin, find_seam) if find_seam else 0
        if seam:
            texts.append(b"".join([*held, tail[:seam]]))
            held, held_size, continued, tail = [], 0, True, tail[seam:]
        elif len(tail) > margin + SEAM_WINDOW:
            keep = _character_start(tail, len(tail) - margin - SEAM_WINDOW)
            held.append(tail[:keep])
            held_size, tail = held_size + keep, tail[keep:]
            if held_size > MAX_RECORD_BYTES:
                raise LimitError(
                    f"{source.name}: this tokenizer cannot cut a stretch of over {MAX_RECORD_BYTES:,} bytes; "
                    "part the file into documents with a separator"
                )
        if texts:
            yield Batch(texts, stream.progress(), cut_before, bool(seam))
    last = b"".join([*held, tail])
    held.clear()
    yield Batch([last] if last or not separator else [], stream.progress(), continued, source.ends_in_cut)


def late_seam(text: bytes, margin: int, find_seam: FindSeam) -> int:
    """A seam over `margin` bytes from both ends, near the end if there is one there; or 0."""
    end = len(text) - margin
    for start in (end - SEAM_WINDOW, 0):
        seam = find_seam(text, min(max(start, margin + 1), len(text)))
        if seam < end:
            return seam
    return 0


def _character_start(text: bytes, position: int) -> int:
    """Steps back over UTF-8's continuation bytes, of which a character has up to three."""
    for start in range(position, max(position - 4, -1), -1):
        if text[start] & 0xC0 != 0x80:
            return start
    return position


def _checked(stream: Stream, blocks: Iterator[bytes], on_fault: Callable[[], None] | None) -> Iterator[bytes]:
    """The blocks as whole UTF-8 characters. `on_fault` is told of each line dropped; None refuses."""
    unfinished = b""  # a character that a very long line was cut in
    for block in blocks:
        block = unfinished + block
        try:
            whole = len(block) if block.isascii() else utf_8_decode(block, "strict", False)[1]
        except UnicodeDecodeError:
            whole = len(block) if block[-1] < 0x80 else _character_start(block, len(block) - 1)
            yield _good_lines(stream, block[:whole], on_fault)
        else:
            yield block[:whole]
        unfinished = block[whole:]
        stream.lines_done += block.count(b"\n")
    if unfinished:
        yield _good_lines(stream, unfinished, on_fault)


def _good_lines(stream: Stream, block: bytes, on_fault: Callable[[], None] | None) -> bytes:
    from io import BytesIO

    good = []
    for index, line in enumerate(BytesIO(block)):
        try:
            line.decode()
        except UnicodeDecodeError as error:
            if on_fault is None:
                raise DataError(f"{stream.place(index)}: {not_utf8(error)}") from None
            on_fault()
        else:
            good.append(line)
    return b"".join(good)


def not_utf8(error: UnicodeDecodeError) -> str:
    return f"the text is not UTF-8 (byte 0x{error.object[error.start]:02X})"
