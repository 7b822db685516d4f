# Read-only arrays of integers: the form of every result.

from cpython.buffer cimport PyBUF_FORMAT, PyBUF_ND, PyBUF_STRIDES, PyBUF_WRITABLE
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.slice cimport PySlice_GetIndicesEx


cdef extern from "Python.h":
    void *PyObject_Malloc(size_t size)
    PyObject *PyObject_Init(PyObject *memory, PyTypeObject *kind)

cdef enum ItemKind:
    ID, POSITION, SPAN, WORD_ID, TYPE_ID, SEQUENCE_ID, ASSISTANT_MASK  # pickles hold these numbers

cdef Py_ssize_t[7] ITEM_BYTES = [4, 8, 16, 4, 1, 1, 1]
cdef const char *ITEM_FORMATS[7]
ITEM_FORMATS[:] = [b"I", b"q", b"q", b"i", b"B", b"b", b"B"]
cdef Py_ssize_t[2] SPAN_STRIDES = [16, 8]

cdef enum:
    SHOWN_ITEMS = 20
    SHARED_INTS = 1 << 18

# One int object for each id that has been listed: making ints is most of what tolist would cost.
cdef PyObject *shared_ints[SHARED_INTS]
cdef object shared_ints_lock = object()


@cython.no_gc
cdef class Array:
    """A read-only sequence of integers, or of (start, end) pairs.

    numpy, Arrow and DLPack consumers read it without a copy.
    """

    cdef const char *data
    cdef Py_ssize_t shape[2]
    cdef ItemKind kind
    cdef PyObject *owner  # of the data; NULL if that follows this object in the same allocation

    def __init__(self):
        raise ArgumentTypeError(f"{type(self).__name__} objects are made by a Tokenizer")

    def __dealloc__(self):
        Py_XDECREF(self.owner)

    def __getbuffer__(self, Py_buffer *view, int flags):
        if flags & PyBUF_WRITABLE:
            raise BufferError("the array is read-only")
        view.obj = self
        view.buf = <void *>self.data
        view.len = self.shape[0] * ITEM_BYTES[<int>self.kind]
        view.readonly = True
        view.ndim = 2 if self.kind == SPAN and flags & PyBUF_ND else 1
        view.itemsize = 8 if self.kind == SPAN else ITEM_BYTES[<int>self.kind]
        view.format = <char *>ITEM_FORMATS[<int>self.kind] if flags & PyBUF_FORMAT else NULL
        view.shape = &self.shape[0] if flags & PyBUF_ND else NULL
        view.strides = NULL
        if flags & PyBUF_STRIDES == PyBUF_STRIDES:
            view.strides = &SPAN_STRIDES[0] if self.kind == SPAN else &ITEM_BYTES[<int>self.kind]
        view.suboffsets = NULL
        view.internal = NULL

    def __len__(self):
        return self.shape[0]

    def __getitem__(self, index):
        if isinstance(index, slice):
            return slice_array(self, index)
        return array_item(self, position_in(index, self.shape[0]))

    def __iter__(self):
        cdef ArrayIterator iterator = ArrayIterator.__new__(ArrayIterator)
        iterator.array = self
        return iterator

    def __eq__(self, other):
        if isinstance(other, Array) and (<Array>other).kind == self.kind:
            size = self.shape[0] * ITEM_BYTES[<int>self.kind]
            return len(other) == self.shape[0] and memcmp(self.data, (<Array>other).data, size) == 0
        if isinstance(other, (list, tuple, Array)):
            return len(other) == self.shape[0] and self.tolist() == list(other)
        return NotImplemented

    def __repr__(self):
        if self.shape[0] <= SHOWN_ITEMS:
            return f"{type(self).__name__}({self.tolist()})"
        first, last = self[:SHOWN_ITEMS // 2].tolist(), self[-3:].tolist()
        return f"{type(self).__name__}({str(first)[:-1]}, ..., {str(last)[1:]}, length={self.shape[0]})"

    def __reduce__(self):
        return _restore_array, (self.kind, bytes(self))

    def tolist(self):
        """Gives the items as a list.

        Example:
            >>> gpt2.encode("Hello, world!").tolist()
            [15496, 11, 995, 0]
        """
        if self.kind == ID:
            return list_ids(<const uint32_t *>self.data, self.shape[0])
        return [array_item(self, index) for index in range(self.shape[0])]

    def to_numpy(self):
        """Gives a copy as an int64 numpy array, which can hold a label of -100.

        `numpy.asarray` shares the memory instead, so it gives ids as read-only uint32.

        Example:
            >>> gpt2.encode("Hello, world!").to_numpy() - 100
            array([15396,   -89,   895,  -100])
        """
        import numpy

        return numpy.array(self, "int64")

    def to_torch(self):
        """Gives a copy as an int64 torch tensor, which is what embeddings and losses take.

        Raises:
            MissingExtraError: torch is not installed.

        Example:
            >>> gpt2.encode("Hello, world!").to_torch()  # doctest: +SKIP
            tensor([15496,    11,   995,     0])
            >>> gpt2.encode("Hello, world!").to_numpy().dtype  # the same, without torch
            dtype('int64')
        """
        return torch_tensor(self.to_numpy())

    def __arrow_c_array__(self, requested_schema=None):
        from pybpe._support import arrow

        return arrow.from_array(self).__arrow_c_array__(requested_schema)

    def __dlpack__(self, **options):
        import numpy

        # Before version 1, DLPack could not say "read-only", so those consumers get a copy.
        shares = (options.get("max_version") or (0,))[0] >= 1
        return (numpy.asarray(self) if shares else numpy.array(self)).__dlpack__(**options)

    def __dlpack_device__(self):
        return 1, 0  # the CPU


@cython.final
@cython.internal
cdef class ArrayIterator:
    cdef Array array
    cdef Py_ssize_t position

    def __iter__(self):
        return self

    def __next__(self):
        cdef Py_ssize_t position = self.position
        if self.array is None or position >= self.array.shape[0]:
            raise StopIteration
        self.position = position + 1
        return array_item(self.array, position)


cdef object torch_tensor(array):
    from pybpe._support.tensors import from_numpy

    return from_numpy(array)


cdef inline Array new_array(type cls, ItemKind kind, size_t count, size_t trailing_bytes):
    """An array whose data are `trailing_bytes` that follow it in one allocation."""
    cdef size_t header = (<PyTypeObject *>cls).tp_basicsize
    cdef char *memory = <char *>PyObject_Malloc(header + trailing_bytes)
    if memory == NULL:
        raise OutOfMemoryError(f"cannot allocate {trailing_bytes} bytes")
    cdef Array array = <Array>PyObject_Init(<PyObject *>memory, <PyTypeObject *>cls)
    Py_XDECREF(<PyObject *>memory)  # the cast took a second reference
    array.data = memory + header
    array.shape[0] = count
    array.shape[1] = 2
    array.kind = kind
    array.owner = NULL
    return array


cdef Array copy_array(ItemKind kind, const void *data, size_t count):
    cdef Array array = new_array(Array, kind, count, count * ITEM_BYTES[<int>kind])
    if count:
        memcpy(<void *>array.data, data, count * ITEM_BYTES[<int>kind])
    return array


cdef inline void borrow(Array array, const void *data, owner) noexcept:
    Py_INCREF(owner)
    array.owner = <PyObject *>owner
    array.data = <const char *>data


def _restore_array(int kind, bytes data not None):
    if not ID <= kind <= ASSISTANT_MASK:
        raise DataError("a pickled array is damaged")
    return copy_array(<ItemKind>kind, <const char *>data, len(data) // ITEM_BYTES[kind])


cdef Py_ssize_t position_in(Py_ssize_t index, Py_ssize_t count) except -1:
    if not -count <= index < count:
        raise IndexError(f"index {index} is out of range for length {count}")
    return index + count if index < 0 else index


cdef object array_item(Array array, Py_ssize_t index):
    if array.kind == ID:
        return (<const uint32_t *>array.data)[index]
    if array.kind == POSITION:
        return (<const int64_t *>array.data)[index]
    if array.kind == SPAN:
        return (<const int64_t *>array.data)[2 * index], (<const int64_t *>array.data)[2 * index + 1]
    if array.kind == WORD_ID:
        return (<const int32_t *>array.data)[index]
    if array.kind in (TYPE_ID, ASSISTANT_MASK):
        return (<const uint8_t *>array.data)[index]
    return (<const int8_t *>array.data)[index]


cdef void gather(const void *target, const void *source, ItemKind kind, Py_ssize_t start, Py_ssize_t step,
                 Py_ssize_t count) noexcept:
    """Copies `count` items, which are `step` apart in `source`."""
    cdef Py_ssize_t index, size = ITEM_BYTES[<int>kind]
    if step == 1 and count:
        memcpy(<char *>target, <const char *>source + start * size, count * size)
        return
    for index in range(count):
        memcpy(<char *>target + index * size, <const char *>source + (start + index * step) * size, size)


cdef object slice_array(Array array, slice part):
    cdef Py_ssize_t start, stop, step, count
    PySlice_GetIndicesEx(part, array.shape[0], &start, &stop, &step, &count)
    if isinstance(array, Tokens):
        return copy_tokens(&(<Tokens>array).columns, start, step, count)
    cdef Array result = new_array(Array, array.kind, count, count * ITEM_BYTES[<int>array.kind])
    gather(result.data, array.data, array.kind, start, step, count)
    return result


cdef list list_ids(const uint32_t *ids, Py_ssize_t count):
    cdef list result = PyList_New(count)
    cdef Py_ssize_t index
    cdef uint32_t id
    with cython.critical_section(shared_ints_lock):
        for index in range(count):
            id = ids[index]
            if id < SHARED_INTS and shared_ints[id] != NULL:
                number = <object>shared_ints[id]
            else:
                number = id
                if id < SHARED_INTS:
                    Py_INCREF(number)
                    shared_ints[id] = <PyObject *>number
            Py_INCREF(number)
            PyList_SET_ITEM(result, index, number)
    return result
