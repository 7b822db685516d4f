# Lists, arrays and tensors of ids, as uint32.

from cpython.buffer cimport PyObject_CheckBuffer
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.number cimport PyNumber_Index

ctypedef fused Integer:
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    uint32_t
    int64_t
    uint64_t


cdef inline Array read_ids(ids, uint32_t flags):
    if type(ids) is Tokens and (<Tokens>ids).data != NULL:
        return <Array>ids
    if type(ids) is list:
        return read_id_list(<list>ids, flags)
    return read_other_ids(ids, flags)


cdef Array read_other_ids(ids, uint32_t flags):
    cdef Array array
    if isinstance(ids, int):
        return read_id_list([ids], flags)
    if isinstance(ids, (str, bytes)) or not (hasattr(ids, "__iter__") or PyObject_CheckBuffer(ids)):
        raise ArgumentTypeError(f"ids must be an integer or a sequence of integers, not {type(ids).__name__}")
    if PyObject_CheckBuffer(ids):
        array = read_id_buffer(memoryview(ids), flags)
        if array is not None:
            return array
    if hasattr(ids, "to_pylist"):  # Arrow
        ids = ids.to_pylist()
    elif hasattr(ids, "tolist"):  # a tensor, whose items are slow to take one by one
        ids = ids.tolist()
    return read_id_list(list(ids) if hasattr(ids, "__iter__") else [ids], flags)


cdef Array read_id_list(list ids, uint32_t flags):
    cdef Py_ssize_t position, count = len(ids)
    cdef Array array = new_array(Array, ID, count, count * sizeof(uint32_t))
    cdef uint32_t *target = <uint32_t *>array.data
    for position in range(count):
        target[position] = read_id(ids[position], position, flags)
    return array


cdef inline uint32_t read_id(id, Py_ssize_t position, uint32_t flags) except? 0xFFFFFFFFU:
    cdef int overflow
    if type(id) is not int:
        id = as_integer(id, position)
    cdef long long number = PyLong_AsLongLongAndOverflow(id, &overflow)  # -1 if it overflows
    return <uint32_t>number if 0 <= number < UINT32_MAX else impossible_id(id, position, flags)


cdef object as_integer(id, Py_ssize_t position):
    try:
        return PyNumber_Index(id)
    except TypeError:
        is_row = hasattr(id, "__len__") and not isinstance(id, (str, bytes))
        hint = "; for several rows, use decode_batch" if is_row else ""
        raise ArgumentTypeError(
            f"the id at position {position} must be an integer, not {type(id).__name__}{hint}"
        ) from None


cdef uint32_t impossible_id(id, Py_ssize_t position, uint32_t flags) except 0:
    """For an id that does not fit in 32 bits, such as the -100 of ignored labels."""
    if flags & PYBPE_SKIP_UNKNOWN:
        return PYBPE_NO_ID
    raise UnknownIdError(f"id {id} at position {position} is not in the vocabulary")


cdef Array read_id_buffer(view, uint32_t flags):
    """None unless `view` is one row of native integers."""
    cdef const Py_buffer *source = PyMemoryView_GET_BUFFER(view)
    cdef const char *code = source.format + (source.format[0] in b"@=")
    if source.ndim != 1 or source.suboffsets != NULL or code[0] not in b"bhilqBHILQ" or code[1]:
        return None
    cdef Array array = new_array(Array, ID, source.shape[0], source.shape[0] * sizeof(uint32_t))
    cdef uint32_t *ids = <uint32_t *>array.data
    cdef Py_ssize_t width = -source.itemsize if code[0] in b"bhilq" else source.itemsize  # signed if < 0
    if width == -1:
        narrow[int8_t](source, ids, flags, 0)
    elif width == 1:
        narrow[uint8_t](source, ids, flags, 0)
    elif width == -2:
        narrow[int16_t](source, ids, flags, 0)
    elif width == 2:
        narrow[uint16_t](source, ids, flags, 0)
    elif width == -4:
        narrow[int32_t](source, ids, flags, 0)
    elif width == 4:
        narrow[uint32_t](source, ids, flags, 0)
    elif width == -8:
        narrow[int64_t](source, ids, flags, 0)
    else:
        narrow[uint64_t](source, ids, flags, 0)
    return array


cdef int narrow(const Py_buffer *source, uint32_t *ids, uint32_t flags, Integer id) except -1:
    cdef Py_ssize_t position, stride = source.strides[0]
    for position in range(source.shape[0]):
        memcpy(&id, <const char *>source.buf + position * stride, sizeof(id))
        ids[position] = <uint32_t>id if <uint64_t>id < UINT32_MAX else impossible_id(id, position, flags)
    return 0
