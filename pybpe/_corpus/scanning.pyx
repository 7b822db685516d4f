"""The loops over every byte of a corpus."""

from libc.stdint cimport int64_t, uint8_t

from pybpe._cython.memory cimport address_of
from pybpe._cython.text_scans cimport line_ends_in, valid_utf8_prefix


def count_utf8_bytes(text):
    """How many of the first bytes of a byte buffer are whole UTF-8 characters."""
    view = memoryview(text).cast("B")
    cdef const uint8_t *data = <const uint8_t *>address_of(view)
    cdef size_t count, size = len(view)
    with nogil:
        count = valid_utf8_prefix(data, size)
    return count


def count_line_ends(text):
    """As `text.count(b"\\n")`, but vectorized."""
    view = memoryview(text).cast("B")
    cdef const uint8_t *data = <const uint8_t *>address_of(view)
    cdef size_t count, size = len(view)
    with nogil:
        count = line_ends_in(data, size)
    return count


def unpack_texts(bounds, data):
    """A list of the `bytes` between each two of the int64 `bounds`."""
    cdef const int64_t *edges = <const int64_t *>address_of(memoryview(bounds))
    cdef const char *text = <const char *>address_of(memoryview(data))
    cdef Py_ssize_t row
    return [text[edges[row]:edges[row + 1]] for row in range(len(bounds) - 1)]
