# Ids of any kind to text, at once or as a stream.

from cpython.buffer cimport PyObject_CheckBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.number cimport PyNumber_Index
from cpython.unicode cimport PyUnicode_DecodeUTF8

cdef enum:
    STACK_TEXT = 16384  # bytes
    LIKELY_BYTES_A_TOKEN = 8
    LONG_DECODE = 8192  # ids; from here on, the GIL is released

cdef tuple UNKNOWN_POLICIES = ("raise", "skip")
cdef str RAISE = "raise"

ctypedef fused Integer:
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    uint32_t
    int64_t
    uint64_t


cdef inline uint32_t decode_flags(bint skip_special_tokens, unknown) except? 0xFFFFFFFFU:
    cdef uint32_t flags = PYBPE_SKIP_SPECIAL if skip_special_tokens else 0
    if unknown is not RAISE and choice(unknown, "unknown", UNKNOWN_POLICIES):
        flags |= PYBPE_SKIP_UNKNOWN
    return flags


cdef inline Array read_ids(ids, uint32_t flags):
    if type(ids) is Tokens and (<Tokens>ids).data != NULL:
        return <Array>ids
    if type(ids) is list:
        return read_id_list(<list>ids, flags)
    return read_other_ids(ids, flags)


cdef Array read_other_ids(ids, uint32_t flags):
    cdef Array array
    if isinstance(ids, (str, bytes)) or not (hasattr(ids, "__iter__") or PyObject_CheckBuffer(ids)):
        raise ArgumentTypeError(f"ids must be a sequence of integers, not {type(ids).__name__}")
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


cdef object decode_ids(Tokenizer tokenizer, const uint32_t *ids, size_t count, uint32_t flags, str errors):
    """A str, or bytes if `errors` is None."""
    cdef char stack[STACK_TEXT]
    cdef char *text = stack
    cdef size_t size = count * LIKELY_BYTES_A_TOKEN, capacity = STACK_TEXT
    cdef pybpe_error error
    cdef pybpe_status status = PYBPE_BUFFER_TOO_SMALL
    try:
        while status == PYBPE_BUFFER_TOO_SMALL:
            if size > capacity:
                if text != stack:
                    PyMem_Free(text)
                    text = stack
                capacity = size
                text = <char *>allocate(capacity)
            if count < LONG_DECODE:
                status = pybpe_decode(tokenizer.compiled, ids, count, flags, text, capacity, &size, &error)
                continue
            with nogil:
                status = pybpe_decode(tokenizer.compiled, ids, count, flags, text, capacity, &size, &error)
        check(status, &error)
        if errors is None:
            return PyBytes_FromStringAndSize(text, size)
        try:
            return PyUnicode_DecodeUTF8(text, size, NULL)
        except UnicodeDecodeError:
            if errors != "replace" or flags & PYBPE_VALID_UTF8:
                return PyBytes_FromStringAndSize(text, size).decode("utf-8", errors)
    finally:
        if text != stack:
            PyMem_Free(text)
    # Only C knows how many U+FFFD this tokenizer's own library would write.
    return decode_ids(tokenizer, ids, count, flags | PYBPE_VALID_UTF8, errors)


cdef inline object decode_row(Tokenizer tokenizer, ids, uint32_t flags, str errors):
    cdef Array array = read_ids(ids, flags)
    return decode_ids(tokenizer, <const uint32_t *>array.data, array.shape[0], flags, errors)


cdef list decode_rows(Tokenizer tokenizer, rows, uint32_t flags, str errors):
    cdef list texts = []
    cdef const int64_t *bounds
    cdef const uint32_t *ids
    cdef Py_ssize_t row
    try:
        if type(rows) is TokenBatch:
            bounds = <const int64_t *>(<TokenBatch>rows).bounds.data
            ids = <const uint32_t *>(<TokenBatch>rows).ids.data
            for row in range(len(rows)):
                count = bounds[row + 1] - bounds[row]
                texts.append(decode_ids(tokenizer, ids + bounds[row], count, flags, errors))
                PyErr_CheckSignals()
        else:
            for item in rows.to_pylist() if hasattr(rows, "to_pylist") else rows:
                texts.append(decode_row(tokenizer, item, flags, errors))
                PyErr_CheckSignals()
    except (UnknownIdError, ArgumentTypeError) as cause:
        raise type(cause)(f"row {len(texts)}: {cause}") from None
    return texts


@cython.final
cdef class DecodeStream:
    """Decodes ids as they come. The pieces join to `decode(ids)`, and each is whole characters."""

    cdef Tokenizer tokenizer
    cdef pybpe_decoder *decoder
    cdef uint32_t flags
    cdef Py_ssize_t position

    def __cinit__(self, Tokenizer tokenizer not None, prompt=(), *, bint skip_special_tokens=False,
                  unknown="raise"):
        cdef pybpe_error error
        cdef pybpe_bytes piece
        self.tokenizer = tokenizer
        self.flags = decode_flags(skip_special_tokens, unknown) | PYBPE_VALID_UTF8
        check(pybpe_decoder_new(tokenizer.compiled, self.flags, &self.decoder, &error), &error)
        cdef Array ids = read_ids(prompt, self.flags)
        for id in (<const uint32_t *>ids.data)[:ids.shape[0]]:
            check(pybpe_decoder_step(self.decoder, id, &piece, &error), &error)
        self.position = ids.shape[0]

    def __dealloc__(self):
        pybpe_decoder_free(self.decoder)

    def step(self, id, /):
        """The text that `id` completes, which may be empty."""
        cdef pybpe_error error
        cdef pybpe_bytes piece
        cdef uint32_t number = read_id(id, self.position, self.flags)
        with cython.critical_section(self):
            check(pybpe_decoder_step(self.decoder, number, &piece, &error), &error)
            self.position += 1
            return PyUnicode_DecodeUTF8(piece.data, piece.size, "replace")

    def flush(self):
        """Whatever was held back, with U+FFFD for an unfinished character."""
        cdef pybpe_error error
        cdef pybpe_bytes piece
        with cython.critical_section(self):
            check(pybpe_decoder_flush(self.decoder, &piece, &error), &error)
            return PyUnicode_DecodeUTF8(piece.data, piece.size, "replace")
