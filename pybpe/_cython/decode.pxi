# Ids to text, at once or as a stream.

from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_DecodeUTF8

cdef enum:
    STACK_TEXT = 16384  # bytes
    LIKELY_BYTES_A_TOKEN = 8
    LONG_DECODE = 8192  # ids; from here on, the GIL is released

cdef tuple UNKNOWN_POLICIES = ("raise", "skip")
cdef str RAISE = "raise"


cdef inline uint32_t decode_flags(bint skip_special_tokens, unknown) except? 0xFFFFFFFFU:
    cdef uint32_t flags = PYBPE_SKIP_SPECIAL if skip_special_tokens else 0
    if unknown is not RAISE and choice(unknown, "unknown", UNKNOWN_POLICIES):
        flags |= PYBPE_SKIP_UNKNOWN
    return flags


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
                if isinstance(item, int):
                    raise ArgumentTypeError("a row must hold ids, not a bare id; for one row, use decode")
                texts.append(decode_row(tokenizer, item, flags, errors))
                PyErr_CheckSignals()
    except (UnknownIdError, ArgumentTypeError) as cause:
        raise type(cause)(f"row {len(texts)}: {cause}") from None
    return texts


@cython.final
@cython.internal
cdef class StopFilter:
    """Passes text on up to the first stop string, and holds back an end that may begin one."""

    cdef tuple stops
    cdef str openers  # the stops' first characters
    cdef Py_ssize_t longest
    cdef str held

    def __cinit__(self, stop):
        from pybpe._support.arguments import spellings

        self.stops = tuple(spellings(stop, "a stop string"))
        self.openers = "".join({text[0] for text in self.stops})
        self.longest = max(map(len, self.stops), default=0)
        self.held = ""

    cdef str feed(self, str piece, bint *stopped):
        """The text that is now certain to come before any stop string."""
        cdef str stop, text = self.held + piece
        cdef Py_ssize_t start, found, length = len(text), end = length
        for stop in self.stops:
            found = text.find(stop)
            if 0 <= found < end:
                end = found
        if end < length:
            stopped[0] = True
            self.held = ""
            return text[:end]
        for start in range(max(length - self.longest + 1, 0), length):
            if text[start] in self.openers and self.begins_a_stop(text[start:]):
                end = start
                break
        self.held = text[end:]
        return text[:end]

    cdef bint begins_a_stop(self, str text) except -1:
        cdef str stop
        for stop in self.stops:
            if stop.startswith(text):
                return True
        return False

    cdef str release(self):
        text, self.held = self.held, ""
        return text


@cython.final
cdef class DecodeStream:
    """Decodes ids as they come. The pieces join to `decode(ids)`, and each is whole characters.

    With stop strings, the pieces join to the text before the first of them.
    """

    cdef Tokenizer tokenizer
    cdef pybpe_decoder *decoder
    cdef uint32_t flags
    cdef Py_ssize_t position
    cdef StopFilter filter  # None without stop strings
    cdef set stop_ids  # of the stop strings that are special tokens, whose text may be skipped
    cdef bint has_stopped, is_flushed

    def __cinit__(self, Tokenizer tokenizer not None, prompt=(), stop=(), *, bint skip_special_tokens=False,
                  unknown="raise"):
        cdef pybpe_error error
        cdef pybpe_bytes piece
        self.tokenizer = tokenizer
        self.flags = decode_flags(skip_special_tokens, unknown) | PYBPE_VALID_UTF8
        if stop is not None and stop is not NOTHING:
            self.filter = StopFilter(stop)
            specials = tokenizer.special_tokens
            self.stop_ids = {specials[text] for text in self.filter.stops if text in specials}
        check(pybpe_decoder_new(tokenizer.compiled, self.flags, &self.decoder, &error), &error)
        cdef Array ids = read_ids(prompt, self.flags)
        for id in (<const uint32_t *>ids.data)[:ids.shape[0]]:
            check(pybpe_decoder_step(self.decoder, id, &piece, &error), &error)
        self.position = ids.shape[0]

    def __dealloc__(self):
        pybpe_decoder_free(self.decoder)

    @property
    def stopped(self):
        """Whether a stop string has come. Further steps then give no text, until `flush` ends this one."""
        return self.has_stopped

    def step(self, id, /):
        """Gives the text that one more id completes, which may be empty.

        Args:
            id: The next id.

        Raises:
            UnknownIdError: The id is not in the vocabulary. The stream stays as it was.

        Example:
            >>> stream = gpt2.decode_stream()
            >>> [stream.step(id) for id in gpt2.encode("Sun 🌞")]
            ['Sun', ' ', '', '🌞']
        """
        cdef pybpe_error error
        cdef pybpe_bytes piece
        cdef uint32_t number = read_id(id, self.position, self.flags)
        with cython.critical_section(self):
            check(pybpe_decoder_step(self.decoder, number, &piece, &error), &error)
            self.position += 1
            text = PyUnicode_DecodeUTF8(piece.data, piece.size, "replace")
            return text if self.filter is None else self.filter_step(text, number)

    cdef str filter_step(self, str text, uint32_t id):
        if self.is_flushed:
            self.is_flushed = self.has_stopped = False
        if self.has_stopped:
            return ""
        text = self.filter.feed(text, &self.has_stopped)
        if not self.has_stopped and self.stop_ids and id in self.stop_ids:
            text += self.end_text()
            self.has_stopped = True
        return text

    def flush(self):
        """Ends the text, and gives whatever was held back, with U+FFFD for an unfinished character.

        Example:
            >>> stream = gpt2.decode_stream()
            >>> stream.step(gpt2.encode("🌞")[0]), stream.flush()
            ('', '�')
        """
        with cython.critical_section(self):
            self.is_flushed = True
            return self.end_text()

    cdef str end_text(self):
        cdef pybpe_error error
        cdef pybpe_bytes piece
        check(pybpe_decoder_flush(self.decoder, &piece, &error), &error)
        text = PyUnicode_DecodeUTF8(piece.data, piece.size, "replace")
        if self.filter is None:
            return text
        if self.has_stopped:
            return ""
        text = self.filter.feed(text, &self.has_stopped)
        return text + self.filter.release()


@cython.final
cdef class RowDecoder:
    """Decodes rows of ids that come a block at a time. The last row of a block goes on in the next."""

    cdef Tokenizer tokenizer
    cdef uint32_t flags
    cdef pybpe_decoder *decoder  # of the open row, if it has had any ids
    cdef readonly size_t rows_done

    def __cinit__(self, Tokenizer tokenizer not None, bint skip_special_tokens, bint valid_utf8):
        self.tokenizer = tokenizer
        self.flags = decode_flags(skip_special_tokens, RAISE) | (PYBPE_VALID_UTF8 if valid_utf8 else 0)

    def __dealloc__(self):
        pybpe_decoder_free(self.decoder)

    def feed(self, bytes packed_ids not None, list row_ends not None):
        """The bytes of each row that ends among these uint32 ids, and then what is known of the open row."""
        cdef const uint32_t *ids = <const uint32_t *>PyBytes_AS_STRING(packed_ids)
        cdef size_t end, start = 0, count = len(packed_ids) // sizeof(uint32_t)
        texts = []
        for end in row_ends:
            if not start <= end <= count:
                raise ArgumentError("the ends of rows must be in order, and among the ids")
            if self.decoder == NULL:
                texts.append(decode_ids(self.tokenizer, ids + start, end - start, self.flags, None))
            else:
                texts.append(self.decode_part(ids + start, end - start) + self.end_parts())
            start = end
            self.rows_done += 1
        texts.append(self.decode_part(ids + start, count - start))
        return texts

    cdef bytes decode_part(self, const uint32_t *ids, size_t count):
        cdef pybpe_error error
        cdef pybpe_bytes piece
        if count == 0:
            return b""
        if self.decoder == NULL:
            check(pybpe_decoder_new(self.tokenizer.compiled, self.flags, &self.decoder, &error), &error)
        check(pybpe_decoder_steps(self.decoder, ids, count, &piece, &error), &error)
        return write_bytes(piece)

    cdef bytes end_parts(self):
        cdef pybpe_error error
        cdef pybpe_bytes piece
        check(pybpe_decoder_flush(self.decoder, &piece, &error), &error)
        text = write_bytes(piece)
        pybpe_decoder_free(self.decoder)
        self.decoder = NULL
        return text
