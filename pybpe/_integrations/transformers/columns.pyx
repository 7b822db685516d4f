"""The engine's tokens as transformers returns them: framed by the post-processor's, and padded."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.ref cimport Py_INCREF, PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE, PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t
from libc.string cimport memchr, memcpy

from pybpe._cython.memory cimport address_of


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void *container)
    PyObject **PySequence_Fast_ITEMS(object sequence)

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address)

cdef enum:
    IDS_AHEAD = 128

cdef enum Source:
    FRAME, IDS, WORD_IDS, OFFSETS  # where the values for a text's tokens come from

cdef dict SOURCES = {None: FRAME, "ids": IDS, "word_ids": WORD_IDS, "offsets": OFFSETS}


cdef struct Row:
    Py_ssize_t start, middle, end  # among the engine's tokens; the second text starts at `middle`
    Py_ssize_t left, right  # how much padding there is on each side
    Py_ssize_t length  # of it all


@cython.final
cdef class Rows:
    """A TokenBatch, each of whose rows gains `added_count` tokens and then the backend's `padding`.

    `numbers` is `tuple(range(n))`, whose ints the lists will share.
    """

    cdef readonly object batch
    cdef object bounds, sequence_ids  # memoryviews; only pairs have the second
    cdef Py_ssize_t count, added_count, padded_length
    cdef bint pads_left
    cdef tuple numbers

    def __cinit__(self, batch, Py_ssize_t added_count, dict padding, tuple numbers not None):
        self.batch, self.count, self.added_count, self.numbers = batch, len(batch), added_count, numbers
        self.bounds = memoryview(batch.bounds)
        if batch.sequence_ids is not None:
            self.sequence_ids = memoryview(batch.sequence_ids)
        if padding is None:
            return
        length, multiple = padding["length"], padding["pad_to_multiple_of"] or 1
        if length is None:
            length = max(self.lengths())
        self.padded_length = (length + multiple - 1) // multiple * multiple
        self.pads_left = padding["direction"] == "left"

    def __len__(self):
        return self.count

    cdef Row row(self, Py_ssize_t index) noexcept:
        cdef const int64_t *bounds = <const int64_t *>address_of(self.bounds)
        cdef const int8_t *sequence_ids
        cdef const int8_t *second
        cdef Row row
        row.start = bounds[index]
        row.end = row.middle = bounds[index + 1]
        if self.sequence_ids is not None and row.start < row.end:
            sequence_ids = <const int8_t *>address_of(self.sequence_ids)
            second = <const int8_t *>memchr(sequence_ids + row.start, 1, row.end - row.start)
            if second != NULL:
                row.middle = second - sequence_ids
        cdef Py_ssize_t filled = row.end - row.start + self.added_count
        row.length = max(filled, self.padded_length)
        row.left = row.length - filled if self.pads_left else 0
        row.right = row.length - filled - row.left
        return row

    def lengths(self):
        return [self.row(index).length for index in range(self.count)]

    def common_length(self):
        """The length that all rows have, or 0."""
        cdef Py_ssize_t index, length = self.row(0).length if self.count else 0
        for index in range(self.count):
            if self.row(index).length != length:
                return 0
        return length

    cdef const void *data_of(self, column, frame) except? NULL:
        """Valid for as long as the batch. Also checks the frame, on whose size the loops below rely."""
        if len(frame[0]) + len(frame[2]) + len(frame[4]) != self.added_count:
            raise ValueError("the frame is not that of these rows")
        if column is None:
            return NULL
        view = memoryview(getattr(self.batch, column))
        return address_of(view)

    def lists(self, column, frame, pad):
        """A list for each row. `column` names the engine's; without one, the frame has all the values."""
        cdef Source source = SOURCES[column]
        cdef const void *data = self.data_of(column, frame)
        cdef tuple before, between, after
        cdef list values, rows = []
        cdef Py_ssize_t index, at
        cdef Row row
        before, first, between, second, after = frame
        for index in range(self.count):
            row = self.row(index)
            values = new_row(row.length)
            at = list_repeated(values, 0, pad, row.left)
            at = list_each(values, at, before)
            at = list_text(values, at, source, data, row.start, row.middle, first, self.numbers)
            at = list_each(values, at, between)
            at = list_text(values, at, source, data, row.middle, row.end, second, self.numbers)
            at = list_each(values, at, after)
            list_repeated(values, at, pad, row.right)
            rows.append(values)
        return rows

    def fill(self, array, column, frame, pad):
        """As `lists`, into an int64 array. The rows must be of one length, and `column` not "word_ids"."""
        cdef Source source = SOURCES[column]
        cdef const void *data = self.data_of(column, frame)
        cdef Py_ssize_t index, width = 2 if source == OFFSETS else 1
        view = memoryview(array)
        if PyMemoryView_GET_BUFFER(view).len != sum(self.lengths()) * width * sizeof(int64_t):
            raise ValueError("the array is not of the rows' size")
        cdef int64_t *out = <int64_t *>address_of(view)
        cdef tuple before, between, after
        cdef Row row
        before, first, between, second, after = frame
        if source == OFFSETS:  # each that is not a text's is (0, 0)
            before, between, after = [(0, 0) * len(part) for part in (before, between, after)]
            first = second = pad = 0
        for index in range(self.count):
            row = self.row(index)
            out = put_repeated(out, pad, row.left * width)
            out = put_each(out, before)
            out = put_text(out, source, data, row.start, row.middle, first)
            out = put_each(out, between)
            out = put_text(out, source, data, row.middle, row.end, second)
            out = put_each(out, after)
            out = put_repeated(out, pad, row.right * width)


def id_row(tokens, frame, tuple numbers not None):
    """As `Rows.lists`, for the ids of one text that has no padding."""
    cdef tuple before = frame[0], after = frame[4]
    cdef Py_buffer view
    PyObject_GetBuffer(tokens, &view, PyBUF_SIMPLE)
    cdef Py_ssize_t at, count = view.len // sizeof(uint32_t)
    try:
        values = new_row(len(before) + count + len(after))
        at = list_each(values, 0, before)
        at = list_ids(values, at, <const uint32_t *>view.buf, count, numbers)
        list_each(values, at, after)
    finally:
        PyBuffer_Release(&view)
    return values


cdef list new_row(Py_ssize_t length):
    """A list that the cycle collector leaves alone: looking at each id would be a third of a batch's time.

    Reference counting frees it as ever, unless someone puts into it an object that refers back to it.
    """
    cdef list values = PyList_New(length)
    PyObject_GC_UnTrack(<void *>values)
    return values


# ---- Into a new list. Each function returns the place after the last that it wrote.


cdef inline void set_item(list values, Py_ssize_t at, value) noexcept:
    Py_INCREF(value)
    PyList_SET_ITEM(values, at, value)


cdef inline object number_of(tuple numbers, int64_t number):
    return <object>PyTuple_GET_ITEM(numbers, number) if 0 <= number < PyTuple_GET_SIZE(numbers) else number


cdef Py_ssize_t list_repeated(list values, Py_ssize_t at, value, Py_ssize_t count) noexcept:
    cdef Py_ssize_t index
    for index in range(at, at + count):
        PyList_SET_ITEM(values, index, value)
    for _ in range(count):  # apart from the stores, so that the compiler can add them all at once
        Py_INCREF(value)
    return at + count


cdef Py_ssize_t list_each(list values, Py_ssize_t at, tuple items) except -1:
    for item in items:
        set_item(values, at, item)
        at += 1
    return at


cdef Py_ssize_t list_ids(list values, Py_ssize_t at, const uint32_t *ids, Py_ssize_t count,
                         tuple numbers) except -1:
    """A long text misses the CPU's cache twice for each new id, in `numbers` and at the int itself."""
    cdef PyObject **shared = PySequence_Fast_ITEMS(numbers)
    cdef size_t known = len(numbers)
    cdef Py_ssize_t index
    for index in range(count):
        if index + 2 * IDS_AHEAD < count:
            prefetch(shared + min(ids[index + 2 * IDS_AHEAD], known - 1))
            prefetch(shared[min(ids[index + IDS_AHEAD], known - 1)])
        set_item(values, at + index, number_of(numbers, ids[index]))
    return at + count


cdef Py_ssize_t list_text(list values, Py_ssize_t at, Source source, const void *data, Py_ssize_t start,
                          Py_ssize_t end, value, tuple numbers) except -1:
    cdef Py_ssize_t index, shift = at - start
    if source == FRAME:
        return list_repeated(values, at, value, end - start)
    if source == IDS:
        return list_ids(values, at, <const uint32_t *>data + start, end - start, numbers)
    if source == WORD_IDS:
        for index in range(start, end):
            set_item(values, index + shift, number_of(numbers, (<const int32_t *>data)[index]))
    else:
        for index in range(start, end):
            set_item(values, index + shift, span_of(numbers, <const int64_t *>data + 2 * index))
    return end + shift


cdef inline tuple span_of(tuple numbers, const int64_t *span):
    start, end = number_of(numbers, span[0]), number_of(numbers, span[1])
    cdef tuple pair = PyTuple_New(2)
    Py_INCREF(start)
    PyTuple_SET_ITEM(pair, 0, start)
    Py_INCREF(end)
    PyTuple_SET_ITEM(pair, 1, end)
    PyObject_GC_UnTrack(<void *>pair)  # as the collector would, once it had walked through them all
    return pair


# ---- Into an array. Each function returns the place after the last that it wrote.


cdef int64_t *put_repeated(int64_t *out, int64_t value, Py_ssize_t count) noexcept:
    cdef Py_ssize_t index
    for index in range(count):
        out[index] = value
    return out + count


cdef int64_t *put_each(int64_t *out, tuple items) except NULL:
    for item in items:
        out[0] = item
        out += 1
    return out


cdef int64_t *put_text(int64_t *out, Source source, const void *data, Py_ssize_t start, Py_ssize_t end,
                       int64_t value) noexcept:
    cdef Py_ssize_t index, count = end - start
    if source == FRAME:
        return put_repeated(out, value, count)
    if source == OFFSETS:
        memcpy(out, <const int64_t *>data + 2 * start, 2 * count * sizeof(int64_t))
        return out + 2 * count
    for index in range(count):
        out[index] = (<const uint32_t *>data)[start + index]
    return out + count
