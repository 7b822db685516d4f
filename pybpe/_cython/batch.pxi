# TokenBatch: rows of tokens in flat arrays, and the padded form that models take.


@cython.final
cdef class TokenBatch:
    """The tokens of many texts. Row r is `ids[bounds[r]:bounds[r + 1]]`, or `batch[r]`."""

    cdef readonly Tokens ids
    cdef readonly Array bounds
    cdef Array overflow_sources
    cdef object pickled_pad_id  # stands in for the tokenizer's, since a pickle holds no tokenizer

    def __init__(self):
        raise ArgumentTypeError("TokenBatch objects are made by Tokenizer.encode_batch")

    @property
    def sources(self):
        """For each row, the index of its text. Only overflow makes it differ from the row's own."""
        if self.overflow_sources is not None:
            return self.overflow_sources
        cdef Py_ssize_t row, count = len(self)
        cdef Array sources = new_array(Array, POSITION, count, count * sizeof(int64_t))
        for row in range(count):
            (<int64_t *>sources.data)[row] = row
        return sources

    @property
    def offsets(self):
        """As `Tokens.offsets`, for all of `ids`."""
        return self.ids.offsets

    @property
    def word_ids(self):
        """As `Tokens.word_ids`, for all of `ids`."""
        return self.ids.word_ids

    @property
    def type_ids(self):
        """As `Tokens.type_ids`, for all of `ids`."""
        return self.ids.type_ids

    @property
    def sequence_ids(self):
        """As `Tokens.sequence_ids`, for all of `ids`."""
        return self.ids.sequence_ids

    def __len__(self):
        return 0 if self.bounds is None else self.bounds.shape[0] - 1

    def __getitem__(self, index):
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        cdef Py_ssize_t position = position_in(index, len(self))
        cdef const int64_t *bounds = <const int64_t *>self.bounds.data + position
        return copy_tokens(&self.ids.columns, bounds[0], 1, bounds[1] - bounds[0])

    def __iter__(self):
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other):
        if isinstance(other, TokenBatch):
            return self.bounds == other.bounds and self.ids == other.ids
        return list(self) == other if isinstance(other, list) else NotImplemented

    def __repr__(self):
        return f"<TokenBatch of {len(self):,} rows, {len(self.ids):,} tokens>"

    def __reduce__(self):
        return _restore_batch, (self.ids, self.bounds, self.overflow_sources, own_pad_id(self))

    def __arrow_c_array__(self, requested_schema=None):
        return self.to_arrow().__arrow_c_array__(requested_schema)

    def to_arrow(self):
        """Gives a pyarrow array of type `large_list<uint32>` that shares this batch's memory.

        Raises:
            MissingExtraError: The extra `arrow` is not installed.

        Example:
            >>> gpt2.encode_batch(["Hello", "Hi there"]).to_arrow().to_pylist()
            [[15496], [17250, 612]]
        """
        from pybpe._support import arrow

        return arrow.from_rows(self.bounds, self.ids)

    def tolist(self):
        """Gives a list of ids for each row.

        Example:
            >>> gpt2.encode_batch(["Hello", "Hi there"]).tolist()
            [[15496], [17250, 612]]
        """
        cdef Py_ssize_t row, count = len(self)
        cdef const int64_t *bounds = <const int64_t *>self.bounds.data
        cdef const uint32_t *ids = <const uint32_t *>self.ids.data
        return [list_ids(ids + bounds[row], bounds[row + 1] - bounds[row]) for row in range(count)]

    def padded(self, length=None, *, side="right", multiple_of=None, pad_id=None):
        """Gives a dict of int64 numpy arrays: `input_ids`, `attention_mask` and `token_type_ids`.

        Args:
            length: The width of the arrays; by default, that of the longest row. No row is ever cut.
            side: Where the padding goes, `"right"` or `"left"`.
            multiple_of: Rounds the width up to a multiple of this.
            pad_id: By default, the tokenizer's.

        Raises:
            ArgumentError: A row is longer than `length`, or there is no padding token.

        Example:
            >>> bert.encode_batch(["Hi", "Hi there"]).padded()["input_ids"].tolist()
            [[101, 7632, 102, 0], [101, 7632, 2045, 102]]
        """
        import numpy

        cdef Py_ssize_t row, rows = len(self), longest = 0, multiple
        cdef const int64_t *bounds = <const int64_t *>self.bounds.data
        cdef bint on_left = choice(side, "side", SIDES)
        for row in range(rows):
            longest = max(longest, bounds[row + 1] - bounds[row])
        width = longest if length is None else whole_number(length, "length", 0)
        if multiple_of is not None:
            multiple = whole_number(multiple_of, "multiple_of", 1)
            width += (multiple - width % multiple) % multiple
        if width < longest:
            raise ArgumentError(
                f"a row has {longest} tokens, more than length={length}; cut rows with max_length= first"
            )
        if pad_id is None:
            pad_id = own_pad_id(self)
        if pad_id is None:
            raise ArgumentError("this tokenizer has no padding token; pass pad_id=, such as its eos_id")
        cdef int64_t filler = pad_id

        ids, mask, types = [numpy.empty((rows, width), "int64") for _ in range(3)]
        views = memoryview(ids), memoryview(mask), memoryview(types)
        cdef Padded padded = Padded(
            <int64_t *>address_of(views[0]), <int64_t *>address_of(views[1]), <int64_t *>address_of(views[2]),
            width, filler, on_left,
        )
        with nogil:
            for row in range(rows):
                pad_row(&padded, row, &self.ids.columns, bounds[row], bounds[row + 1] - bounds[row])
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}


cdef object own_pad_id(TokenBatch batch):
    cdef PyObject *tokenizer = batch.ids.columns.tokenizer
    return batch.pickled_pad_id if tokenizer == NULL else (<object>tokenizer).pad_id


cdef tuple SIDES = ("right", "left")

cdef struct Padded:
    int64_t *ids
    int64_t *mask
    int64_t *types
    Py_ssize_t width
    int64_t filler
    bint on_left


cdef void pad_row(const Padded *padded, Py_ssize_t row, const Columns *columns, Py_ssize_t start,
                  Py_ssize_t count) noexcept nogil:
    cdef const uint32_t *ids = <const uint32_t *>columns.of[<int>ID] + start
    cdef const uint8_t *types = <const uint8_t *>columns.of[<int>TYPE_ID]
    cdef Py_ssize_t index, width = padded.width, gap = width - count, first = row * width
    cdef Py_ssize_t tokens_at = first + (gap if padded.on_left else 0)
    cdef Py_ssize_t gap_at = first + (0 if padded.on_left else count)
    cdef int64_t filler = padded.filler
    for index in range(count):
        padded.ids[tokens_at + index] = ids[index]
        padded.mask[tokens_at + index] = 1
    for index in range(gap):
        padded.ids[gap_at + index] = filler
        padded.mask[gap_at + index] = 0
    memset(padded.types + first, 0, width * sizeof(int64_t))
    if types != NULL:
        for index in range(count):
            padded.types[tokens_at + index] = types[start + index]


cdef TokenBatch new_batch(Tokens ids, Array bounds, Array sources, pad_id):
    cdef TokenBatch batch = TokenBatch.__new__(TokenBatch)
    batch.ids, batch.bounds, batch.overflow_sources, batch.pickled_pad_id = ids, bounds, sources, pad_id
    return batch


def _restore_batch(Tokens ids not None, Array bounds not None, Array sources, pad_id):
    ends = bounds.tolist()
    if bounds.kind != POSITION or ends[:1] != [0] or ends[-1] != len(ids) or ends != sorted(ends):
        raise DataError("a pickled batch is damaged")
    return new_batch(ids, bounds, sources, None if pad_id == PYBPE_NO_ID else pad_id)
