"""As much of the protocol buffer encoding as a SentencePiece model needs."""

from __future__ import annotations

from pybpe.errors import DataError

VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            return value, at + shift + 1
    raise DataError("the model is damaged or cut short")


def wire_fields(data: bytes) -> list[tuple[int, int | bytes]]:
    fields: list[tuple[int, int | bytes]] = []
    at = 0
    while at < len(data):
        tag, at = _varint(data, at)
        size = {FIXED64: 8, FIXED32: 4}.get(tag & 7)
        if size is None:
            size, at = _varint(data, at)
        if tag & 7 == VARINT:
            fields.append((tag >> 3, size))
        elif at + size > len(data):
            raise DataError("the model is damaged or cut short")
        else:
            fields.append((tag >> 3, data[at : at + size]))
            at += size
    return fields
