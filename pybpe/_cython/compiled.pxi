# Compiled: a pybpe_tokenizer, and the questions about it that need no encoder.


@cython.final
cdef class Compiled:
    """Owns a pybpe_tokenizer, which is immutable. Any number of Tokenizers may share one."""

    cdef pybpe_tokenizer *tokenizer

    def __init__(self):
        raise ArgumentTypeError("Compiled objects are made by compile_fields and load_bytes")

    def __dealloc__(self):
        pybpe_tokenizer_free(self.tokenizer)

    cdef const pybpe_spec *spec(self) noexcept:
        return pybpe_tokenizer_spec(self.tokenizer)

    def fields(self):
        """A copy of each field of the spec, by its name, with records as tuples."""
        return write_spec(self.spec())

    @property
    def model(self):
        return self.spec().model

    @property
    def flags(self):
        return self.spec().flags

    @property
    def suffix(self):
        return write_bytes(self.spec().suffix)

    @property
    def metadata(self):
        return write_bytes(self.spec().metadata)

    @property
    def added(self):
        """(text, id, flags) for each added token."""
        return write_added(self.spec())

    def first_flagged(self, uint16_t flag):
        """The lowest id that has a TokenFlag, or None."""
        cdef const pybpe_spec *plain = self.spec()
        cdef size_t id
        for id in range(plain.token_count):
            if plain.token_flags[id] & flag:
                return id
        return None

    @property
    def marker_ids(self):
        """The ids of the tokens that are not special, but that only trusted text can give."""
        cdef uint32_t id
        return [id for id in range(self.spec().token_count) if pybpe_is_marker(self.tokenizer, id)]

    def find(self, bytes token not None):
        """The id of the token that the spec stores as these bytes, or None."""
        cdef uint32_t id = pybpe_token_to_id(self.tokenizer, token, len(token))
        return None if id == PYBPE_NO_ID else id

    def stored(self, id):
        """The bytes that the spec stores for a token, or None for an unknown id."""
        cdef uint32_t number = known_id(self.spec(), id)
        return None if number == PYBPE_NO_ID else stored_token(self.spec(), number)

    @property
    def carries_score(self):
        """Whether ids can depend on the score of all the text before them, as in SentencePiece's Unigram."""
        return pybpe_carries_score(self.tokenizer) != 0

    def find_seam(self, text, start=0, bint scored=False):
        """The first place from `start` on where `text` can be cut without changing its ids, or its length.

        With `scored`, the parts must go to `encode_cut_texts` in order, one a call, with the same `score`.
        """
        cdef pybpe_text plain
        _text = read_text(text, &plain)
        cdef size_t position = min(<size_t>whole_number(start, "start", 0), plain.length)
        if scored:
            return pybpe_find_scored_seam(self.tokenizer, &plain, position)
        return pybpe_find_seam(self.tokenizer, &plain, position)


def compile_fields(spec, bytes metadata not None):
    """Checks and compiles the fields of a Spec, whose metadata is JSON by now."""
    cdef Compiled compiled = Compiled.__new__(Compiled)
    cdef pybpe_spec plain
    cdef pybpe_error error
    cdef pybpe_status status
    keep = []
    try:
        read_spec(spec, &plain, keep)
    except (TypeError, OverflowError, UnicodeError) as cause:
        raise DataError(f"the spec holds a value of the wrong type or size: {cause}") from None
    plain.metadata = read_bytes(metadata, keep)
    with nogil:
        status = pybpe_tokenizer_new(&plain, NULL, &compiled.tokenizer, &error)
    check(status, &error)
    return compiled


def load_bytes(data):
    """Compiles the contents of a .pybpe file."""
    cdef Compiled compiled = Compiled.__new__(Compiled)
    cdef pybpe_text file
    cdef pybpe_error error
    cdef pybpe_status status
    if isinstance(data, str):
        raise ArgumentTypeError("from_bytes takes bytes, not str; for a path, use from_file")
    _held = read_byte_buffer(data, &file)
    if file.encoding == PYBPE_SHARED_UTF8:  # it must not change between being checked and being used
        _held = read_byte_buffer(bytes(_held), &file)
    with nogil:
        status = pybpe_load_bytes(file.data, file.length, NULL, &compiled.tokenizer, &error)
    check(status, &error)
    return compiled


cdef uint32_t known_id(const pybpe_spec *plain, id) except? 0xFFFFFFFFU:
    """`id`, or PYBPE_NO_ID if the vocabulary lacks it."""
    cdef uint32_t number = read_id(id, 0, PYBPE_SKIP_UNKNOWN)
    if number >= plain.token_count or plain.token_flags[number] & PYBPE_TOKEN_ABSENT:
        return PYBPE_NO_ID
    return number


def from_alphabet(str text not None):
    """The bytes that `text` stands for in GPT-2's printable alphabet, or None if it is outside it."""
    return read_alphabet(text)
