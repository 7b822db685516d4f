# Tokens: ids, and whichever columns were asked for beside them.

cdef enum:
    COLUMN_COUNT = 6

# Widest first, so that columns laid end to end are aligned.
cdef ItemKind[COLUMN_COUNT] COLUMN_KINDS = [SPAN, ID, WORD_ID, TYPE_ID, SEQUENCE_ID, ASSISTANT_MASK]

cdef struct Columns:
    const void *of[ASSISTANT_MASK + 1]  # by ItemKind; NULL for a column that is not there
    PyObject *tokenizer  # that made them, so that a notebook can draw them; NULL after unpickling


@cython.final
@cython.no_gc
cdef class Tokens(Array):
    """The ids of one text: a sequence of ints, and a read-only buffer of uint32."""

    cdef Columns columns

    def __dealloc__(self):
        Py_XDECREF(self.columns.tokenizer)

    @property
    def offsets(self):
        """Each token's (start, end) in the text, or `None` without `offsets=True`."""
        return column_of(self, SPAN)

    @property
    def word_ids(self):
        """Each token's word number (-1 if the post-processor added it), or `None` without `word_ids=True`."""
        return column_of(self, WORD_ID)

    @property
    def type_ids(self):
        """Each token's type id, or `None` if there is no pair and the post-processor sets no types."""
        return column_of(self, TYPE_ID)

    @property
    def sequence_ids(self):
        """Each token's text: 0, 1, or -1 if the post-processor added it. It is `None` if `type_ids` is."""
        return column_of(self, SEQUENCE_ID)

    @property
    def assistant_mask(self):
        """1 for each token that the assistant says and 0 for the rest, or `None` if it was not asked for."""
        return column_of(self, ASSISTANT_MASK)

    def __add__(self, other):
        return self.tolist() + list(other) if isinstance(other, (list, Tokens)) else NotImplemented

    def __radd__(self, other):
        return other + self.tolist() if isinstance(other, list) else NotImplemented

    def __reduce__(self):
        return _restore_tokens, tuple([column_of(self, kind) for kind in COLUMN_KINDS])

    def _repr_html_(self):
        if self.columns.tokenizer == NULL:
            return None
        return (<object>self.columns.tokenizer)._draw(self)

    def index(self, id):
        """Gives the position of the first token that has an id.

        Args:
            id: The id to look for.

        Raises:
            ValueError: No token has that id.

        Example:
            >>> gpt2.encode("Hello, world!").index(995)
            2
        """
        return self.tolist().index(id)

    def count(self, id):
        """Gives the number of tokens that have an id.

        Args:
            id: The id to count.

        Example:
            >>> gpt2.encode("one, two, three").count(11)
            2
        """
        return self.tolist().count(id)


def _restore_tokens(*arrays):
    cdef Columns columns
    cdef Array array
    memset(&columns, 0, sizeof(columns))
    lengths = set()
    for array in arrays:
        if array is not None:
            columns.of[<int>array.kind] = array.data
            lengths.add(len(array))
    if len(lengths) != 1 or columns.of[<int>ID] == NULL:
        raise DataError("the pickled tokens are damaged")
    return copy_tokens(&columns, 0, 1, lengths.pop())


cdef object column_of(Tokens tokens, ItemKind kind):
    if tokens.columns.of[<int>kind] == NULL:
        return None
    cdef Array array = new_array(Array, kind, tokens.shape[0], 0)
    borrow(array, tokens.columns.of[<int>kind], tokens)
    return array


cdef inline size_t bytes_a_token(const Columns *columns) noexcept:
    cdef size_t size = 0
    for kind in COLUMN_KINDS:
        if columns.of[<int>kind] != NULL:
            size += ITEM_BYTES[<int>kind]
    return size


cdef inline void hold_tokenizer(Tokens tokens, PyObject *tokenizer) noexcept:
    Py_XINCREF(tokenizer)
    tokens.columns.tokenizer = tokenizer


cdef inline Tokens copy_ids(const uint32_t *ids, size_t count, PyObject *tokenizer):
    """The short way for the usual case, which has no other column."""
    cdef Tokens tokens = <Tokens>new_array(Tokens, ID, count, count * sizeof(uint32_t))
    memset(&tokens.columns, 0, sizeof(Columns))
    hold_tokenizer(tokens, tokenizer)
    tokens.columns.of[<int>ID] = tokens.data
    if count:
        memcpy(<void *>tokens.data, ids, count * sizeof(uint32_t))
    return tokens


cdef Tokens blank_tokens(const Columns *columns, Py_ssize_t count):
    """Tokens that have the same columns and tokenizer, for the caller to fill."""
    cdef Tokens tokens = <Tokens>new_array(Tokens, ID, count, count * bytes_a_token(columns))
    cdef const char *free_space = tokens.data
    memset(&tokens.columns, 0, sizeof(Columns))
    hold_tokenizer(tokens, columns.tokenizer)
    for kind in COLUMN_KINDS:
        if columns.of[<int>kind] != NULL:
            tokens.columns.of[<int>kind] = free_space
            free_space += count * ITEM_BYTES[<int>kind]
    tokens.data = <const char *>tokens.columns.of[<int>ID]
    return tokens


cdef Tokens copy_tokens(const Columns *columns, Py_ssize_t start, Py_ssize_t step, Py_ssize_t count):
    cdef Tokens tokens = blank_tokens(columns, count)
    for kind in COLUMN_KINDS:
        if columns.of[<int>kind] != NULL:
            gather(tokens.columns.of[<int>kind], columns.of[<int>kind], kind, start, step, count)
    return tokens


def mark_spans(Tokens tokens not None, list spans not None, bint keep_offsets):
    """A copy whose assistant mask is 1 on each token that overlaps a span. The spans are in order."""
    cdef Columns columns = tokens.columns
    cdef const pybpe_span *offsets = <const pybpe_span *>columns.of[<int>SPAN]
    if offsets == NULL:
        raise ArgumentError("only tokens that have offsets can be marked")
    cdef Py_ssize_t index = 0, count = tokens.shape[0]
    cdef uint64_t start, end
    held = []
    cdef uint8_t *mask = <uint8_t *>allocate_in(held, count)
    memset(mask, 0, count)
    for start, end in spans:
        while index < count and offsets[index].start < end:
            mask[index] = offsets[index].end > start
            index += 1
    columns.of[<int>ASSISTANT_MASK] = mask
    if not keep_offsets:
        columns.of[<int>SPAN] = NULL
    return copy_tokens(&columns, 0, 1, count)


cdef Tokens borrow_tokens(const Columns *columns, size_t count, owner):
    cdef Tokens tokens = <Tokens>new_array(Tokens, ID, count, 0)
    tokens.columns = columns[0]
    hold_tokenizer(tokens, columns.tokenizer)
    borrow(tokens, columns.of[<int>ID], owner)
    return tokens
