# Memory that Python owns, for every extension module.

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_GET_BUFFER


cdef inline void *allocate_in(list keep, size_t size) except NULL:
    """Memory that lives as long as `keep`."""
    block = PyBytes_FromStringAndSize(NULL, size + 1)  # never the shared empty string
    keep.append(block)
    return PyBytes_AS_STRING(block)


cdef inline const void *address_of(view) noexcept:
    """The data of a memoryview."""
    return PyMemoryView_GET_BUFFER(view).buf
