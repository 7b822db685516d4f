# Strings, byte buffers and Arrow arrays as pybpe_text. Nothing is copied or transcoded here.

from cpython.memoryview cimport PyMemoryView_GET_BUFFER


cdef extern from "Python.h":
    int PyUnicode_READY(object text) except -1
    bint PyUnicode_IS_ASCII(object text)
    int PyUnicode_KIND(object text)
    void *PyUnicode_DATA(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)


cdef inline object read_text(source, pybpe_text *text):
    """Points `text` at a str or a byte buffer. Returns what must be held while it is in use."""
    cdef int width
    text.cuts = 0
    if not isinstance(source, str):
        return read_byte_buffer(source, text)
    PyUnicode_READY(source)
    text.data = PyUnicode_DATA(source)
    text.length = PyUnicode_GET_LENGTH(source)
    if PyUnicode_IS_ASCII(source):
        text.encoding = PYBPE_UTF8
    else:
        width = PyUnicode_KIND(source)
        text.encoding = PYBPE_LATIN1 if width == 1 else PYBPE_UTF16 if width == 2 else PYBPE_UTF32
    return source


cdef object read_byte_buffer(source, pybpe_text *text):
    text.encoding = PYBPE_UTF8
    if isinstance(source, bytes):
        text.data = PyBytes_AS_STRING(source)
        text.length = PyBytes_GET_SIZE(source)
        return source
    try:
        view = memoryview(source)  # while it lives, a bytearray cannot be resized
    except (TypeError, ValueError):
        view = None
    if view is None or view.itemsize != 1:
        hint = "; for several texts, use a batch method" if isinstance(source, (list, tuple)) else ""
        raise ArgumentTypeError(f"a text must be str or bytes, not {type(source).__name__}{hint}")
    if not view.c_contiguous:
        return read_byte_buffer(view.tobytes(), text)
    text.encoding = PYBPE_SHARED_UTF8  # even a read-only view may be of memory that others can write
    text.data = PyMemoryView_GET_BUFFER(view).buf
    text.length = PyMemoryView_GET_BUFFER(view).len
    return view


@cython.final
@cython.internal
cdef class Texts:
    """An array of pybpe_text, with references that keep it valid while the GIL is released."""

    cdef pybpe_text *items
    cdef size_t count
    cdef size_t length  # of all the texts, in code units
    cdef list held

    def __dealloc__(self):
        PyMem_Free(self.items)


cdef Texts read_texts(sources, str name="texts", bint as_characters=False):
    """Reads an iterable of texts, or an Arrow array. With `as_characters`, positions in Arrow
    strings count characters, as in any other string."""
    cdef Texts texts = Texts.__new__(Texts)
    if type(sources) is not list:
        if hasattr(sources, "packed_chunks"):  # from the reader of corpora, which does not need pyarrow
            return read_arrow_chunks(texts, sources.packed_chunks)
        if isinstance(sources, (str, bytes, bytearray)) or not (
            hasattr(sources, "__iter__") or hasattr(sources, "__getitem__") or is_arrow(sources)
        ):
            raise ArgumentTypeError(f"{name} must be a list of texts, not one {type(sources).__name__}")
        if isinstance(sources, Mapping):
            raise ArgumentTypeError(f"{name} must be a list of texts, not a mapping; pass its column of text")
        if is_arrow(sources):
            from pybpe._support import arrow

            column = arrow.text_column(sources, name, as_characters)
            if column is not None:
                if not isinstance(column, list):
                    return read_arrow_chunks(texts, arrow.text_buffers(column))
                sources = column
    texts.held = list(sources)
    texts.count = len(texts.held)
    texts.items = <pybpe_text *>allocate(texts.count * sizeof(pybpe_text))
    cdef size_t index = 0
    try:
        for index in range(texts.count):
            source = texts.held[index]
            holder = read_text(source, &texts.items[index])
            if holder is not source:
                texts.held[index] = holder
            texts.length += texts.items[index].length
    except ArgumentTypeError:
        kind = type(texts.held[index]).__name__
        raise ArgumentTypeError(f"{name}[{index}] must be str or bytes, not {kind}") from None
    return texts


cdef bint is_arrow(sources) except -1:
    return hasattr(sources, "__arrow_c_array__") or hasattr(sources, "__arrow_c_stream__")


cdef Texts read_arrow_chunks(Texts texts, list chunks):
    """Each chunk is a view of int64 bounds and a view of the bytes that they index."""
    cdef const int64_t *bounds
    cdef const char *data
    cdef Py_ssize_t row, size
    cdef int64_t start, end
    texts.held = chunks
    texts.items = <pybpe_text *>allocate(sum([len(chunk[0]) for chunk in chunks]) * sizeof(pybpe_text))
    for bounds_view, data_view in chunks:
        bounds = <const int64_t *>address_of(bounds_view)
        data = <const char *>address_of(data_view)
        size = len(data_view)
        end = bounds[0] if len(bounds_view) else 0
        for row in range(len(bounds_view) - 1):
            start, end = end, bounds[row + 1]  # each is read once, in case it changes
            if not 0 <= start <= end <= size:
                raise DataError(f"the Arrow array is damaged at row {texts.count}")
            texts.items[texts.count] = pybpe_text(data + start, end - start, PYBPE_SHARED_UTF8, 0)
            texts.length += end - start
            texts.count += 1
    return texts
