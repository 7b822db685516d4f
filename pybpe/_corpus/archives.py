"""Unpacks every stream of a compressed file."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from io import BufferedReader, RawIOBase
from typing import Any, BinaryIO

CHUNK_BYTES = 1 << 17
MAX_ZSTD_WINDOW_LOG = 31 if sys.maxsize > 1 << 32 else 30  # as from zstd --long=31


def unpacked(stored: BinaryIO, codec: str) -> BinaryIO:
    if codec == "gzip":
        from isal import igzip

        file: BinaryIO = igzip.open(stored, "rb")  # type: ignore[no-untyped-call]
        return file
    # The readers in bz2 and lzma take a later stream that they cannot read for the end of the file.
    return BufferedReader(_Streams(stored, _decompressor_type(codec), padded=codec == "xz"))


def _decompressor_type(codec: str) -> Callable[[], Any]:
    if codec == "bzip2":
        from bz2 import BZ2Decompressor

        return BZ2Decompressor
    if codec == "xz":
        from lzma import LZMADecompressor

        return LZMADecompressor
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: MAX_ZSTD_WINDOW_LOG}
    return partial(zstd.ZstdDecompressor, options=options)


class _Streams(RawIOBase):
    """Compressed streams that lie end to end, with zero bytes between them if they may be `padded`."""

    def __init__(self, stored: BinaryIO, new_decompressor: Callable[[], Any], padded: bool) -> None:
        self._stored, self._new_decompressor, self._padded = stored, new_decompressor, padded
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._decompressor.eof:
                packed = self._start_of_next_stream()
                if not packed:
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input:
                packed = self._stored.read(CHUNK_BYTES)
                if not packed:
                    raise EOFError("it ends inside a stream")
            data = self._decompressor.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _start_of_next_stream(self) -> bytes:
        packed: bytes = self._decompressor.unused_data or self._stored.read(CHUNK_BYTES)
        while self._padded and packed.startswith(b"\0"):
            packed = packed.lstrip(b"\0") or self._stored.read(CHUNK_BYTES)
        return packed
