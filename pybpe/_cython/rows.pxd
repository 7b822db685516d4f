# A TokenBatch as plain arrays, for the modules that write its rows out as documents.

from libc.stdint cimport int64_t, uint32_t

from pybpe._cython.memory cimport address_of
from pybpe.capi cimport PYBPE_CUT_AFTER, PYBPE_CUT_BEFORE


cdef struct Rows:
    const uint32_t *ids
    const int64_t *bounds
    size_t count
    uint32_t cuts  # whether the first row's start and the last row's end lie inside a document


cdef inline Rows rows_of(batch, uint32_t cuts) except *:
    """Valid for as long as `batch`, which owns the arrays."""
    ids, bounds = memoryview(batch.ids), memoryview(batch.bounds)
    return Rows(<const uint32_t *>address_of(ids), <const int64_t *>address_of(bounds), len(batch), cuts)


cdef inline bint starts_document(const Rows *rows, size_t row) noexcept nogil:
    return row > 0 or not rows.cuts & PYBPE_CUT_BEFORE


cdef inline bint ends_document(const Rows *rows, size_t row) noexcept nogil:
    return row + 1 < rows.count or not rows.cuts & PYBPE_CUT_AFTER
