"""Rows of ids as the bytes of a shard."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy

from pybpe._cython.rows cimport Rows, ends_document, rows_of, starts_document

from pybpe.errors import ArgumentError


def pack_documents(batch, uint32_t cuts, uint32_t eos, bint eos_first, size_t width):
    """The ids, `width` (2 or 4) bytes each, with `eos` before or after each document; and the
    positions among them at which documents start. The caller has seen that the ids fit."""
    cdef Rows rows = rows_of(batch, cuts)
    cdef size_t row, count = 0
    if width != 2 and width != 4:
        raise ArgumentError(f"an id has 2 or 4 bytes, not {width}")
    starts = []
    for row in range(rows.count):
        if starts_document(&rows, row):
            starts.append(count)
        count += rows.bounds[row + 1] - rows.bounds[row]
        count += starts_document(&rows, row) if eos_first else ends_document(&rows, row)
    packed = PyBytes_FromStringAndSize(NULL, count * width)
    cdef char *out = PyBytes_AS_STRING(packed)
    with nogil:
        for row in range(rows.count):
            if eos_first and starts_document(&rows, row):
                out = put_ids(out, &eos, 1, width)
            out = put_ids(out, rows.ids + rows.bounds[row], rows.bounds[row + 1] - rows.bounds[row], width)
            if not eos_first and ends_document(&rows, row):
                out = put_ids(out, &eos, 1, width)
    return packed, starts


cdef inline char *put_ids(char *out, const uint32_t *ids, size_t count, size_t width) noexcept nogil:
    cdef size_t index
    if width == 2:
        for index in range(count):
            (<uint16_t *>out)[index] = <uint16_t>ids[index]
    elif count:
        memcpy(out, ids, count * width)
    return out + count * width
