"""Rows of ids as the bytes of a shard."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from pybpe._cython.memory cimport address_of
from pybpe._cython.rows cimport Rows, ends_document, rows_of, starts_document

from pybpe.errors import ArgumentError


cdef struct Packing:
    uint32_t eos
    bint eos_first  # it goes before each document, not after
    size_t width
    size_t drop_first, drop_last  # how many of a document's ids to leave out at either end


def pack_documents(batch, uint32_t cuts, packing, bytes sides=None, uint8_t side=0):
    """The ids with one end-of-text token a document, and the uint64 positions among them at which
    documents start. With `sides`, only of the rows whose byte is `side`. The ids must fit the width."""
    cdef Rows rows = rows_of(batch, cuts)
    cdef Packing how = Packing(packing.eos_id, packing.eos_first, packing.width, packing.drop_first,
                               packing.drop_last)
    if how.width != 2 and how.width != 4:
        raise ArgumentError(f"an id has 2 or 4 bytes, not {how.width}")
    if sides is not None and <size_t>len(sides) != rows.count:
        raise ArgumentError(f"there are {rows.count} rows but {len(sides)} sides")
    cdef const uint8_t *side_of = NULL if sides is None else <const uint8_t *>PyBytes_AS_STRING(sides)
    cdef size_t row, documents = 0, room = rows.bounds[rows.count] - rows.bounds[0] + rows.count
    packed = PyBytes_FromStringAndSize(NULL, room * how.width)
    starts = PyBytes_FromStringAndSize(NULL, rows.count * sizeof(uint64_t))
    cdef char *first = PyBytes_AS_STRING(packed)
    cdef char *out = first
    cdef uint64_t *start_of = <uint64_t *>PyBytes_AS_STRING(starts)
    with nogil:
        for row in range(rows.count):
            if side_of and side_of[row] != side:
                continue
            if starts_document(&rows, row):
                start_of[documents] = (out - first) // how.width
                documents += 1
            out = put_row(out, &rows, row, &how)
    ids = memoryview(packed)[:out - first]
    if len(ids) < len(packed) // 2:  # a view would keep all the room
        ids = memoryview(bytes(ids))
    return ids, starts[:documents * sizeof(uint64_t)]


cdef inline char *put_row(char *out, const Rows *rows, size_t row, const Packing *how) noexcept nogil:
    cdef bint starts = starts_document(rows, row), ends = ends_document(rows, row)
    cdef int64_t first = rows.bounds[row] + starts * how.drop_first
    cdef int64_t stop = rows.bounds[row + 1] - ends * how.drop_last
    if starts and how.eos_first:
        out = put_ids(out, &how.eos, 1, how.width)
    if first < stop:
        out = put_ids(out, rows.ids + first, stop - first, how.width)
    if ends and not how.eos_first:
        out = put_ids(out, &how.eos, 1, how.width)
    return out


cdef inline char *put_ids(char *out, const uint32_t *ids, size_t count, size_t width) noexcept nogil:
    cdef size_t index
    if width == 2:
        for index in range(count):
            (<uint16_t *>out)[index] = <uint16_t>ids[index]
    else:
        memcpy(out, ids, count * width)
    return out + count * width


def shifted(positions, int64_t shift):
    """The bytes of a memoryview of uint64, each with `shift` added."""
    cdef const uint64_t *given = <const uint64_t *>address_of(memoryview(positions))
    cdef size_t index, count = memoryview(positions).nbytes // sizeof(uint64_t)
    result = PyBytes_FromStringAndSize(NULL, count * sizeof(uint64_t))
    cdef uint64_t *out = <uint64_t *>PyBytes_AS_STRING(result)
    for index in range(count):
        out[index] = given[index] + shift
    return result
