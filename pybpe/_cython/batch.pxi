# TokenBatch: rows of tokens in flat arrays.


@cython.final
cdef class TokenBatch:
    """The tokens of many texts. Row r is `ids[bounds[r]:bounds[r + 1]]`, or `batch[r]`."""

    cdef readonly Tokens ids
    cdef readonly Array bounds
    cdef Array overflow_sources
    cdef tuple pickled_settings  # what `settings_of` gave, since a pickle holds no tokenizer

    def __init__(self):
        raise ArgumentTypeError("TokenBatch objects are made by Tokenizer.encode_batch")

    @property
    def sources(self):
        """For each row, the index of its text. Only overflow makes it differ from the row's own."""
        if self.overflow_sources is not None:
            return self.overflow_sources
        return position_array(list(range(len(self))))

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

    @property
    def assistant_mask(self):
        """As `Tokens.assistant_mask`, for all of `ids`."""
        return self.ids.assistant_mask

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
        return _restore_batch, (self.ids, self.bounds, self.overflow_sources, *settings_of(self))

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

    def padded(self, length=None, *, side=None, multiple_of=None, pad_id=None, tensors=None):
        """Gives the model's inputs as a dict of int64 arrays, with each row padded to one width.

        The keys are those of the tokenizer's `model_input_names`. With an assistant mask there are also
        `labels`, which are -100 wherever the model has nothing to learn.

        Args:
            length: The width of the arrays. By default it is that of the longest row. No row is ever cut.
            side: Where the padding goes, `"right"` or `"left"`. By default, the tokenizer's `padding_side`.
            multiple_of: Rounds the width up to a multiple of this.
            pad_id: The id to pad with. By default, the tokenizer's.
            tensors: `"pt"` gives torch tensors. `"np"` and `None` give numpy arrays.

        Raises:
            ArgumentError: A row is longer than `length`, or there is no padding token.

        Example:
            >>> bert.encode_batch(["Hi", "Hi there"]).padded()["input_ids"].tolist()
            [[101, 7632, 102, 0], [101, 7632, 2045, 102]]
        """
        choice(tensors, "tensors", TENSOR_KINDS)
        own_pad_id, names, own_side = settings_of(self)
        cdef bint on_left = choice(own_side if side is None else side, "side", SIDES)
        filler = chosen_pad_id(pad_id, own_pad_id)
        arrays = pad_rows(self.ids, self.bounds, length, on_left, multiple_of, names, filler)
        return as_tensors(arrays, tensors)

    def packed(self, length, *, pad_id=None, tensors=None):
        """Gives the model's inputs with several whole sequences in each row, so that little is padding.

        Each row of this batch is one sequence. The longest are placed first, each where it fits best. The
        dict has `input_ids`, `position_ids` that start from 0 in each sequence, and `labels` if there is an
        assistant mask. The sequences' bounds in the flattened arrays are under transformers' keys,
        `cu_seq_lens_q` and `cu_seq_lens_k` (int32), and the longest one's length is under `max_length_q` and
        `max_length_k`. A row's padding counts as one more sequence.

        Call a transformers model with `use_cache=False`, or the sequences of a row attend to each other.

        Args:
            length: The width of the arrays. No sequence is ever cut.
            pad_id: As in `padded`.
            tensors: As in `padded`.

        Raises:
            ArgumentError: A row is longer than `length`, or there is no padding token.

        Example:
            >>> smol.encode_batch(["One", "One two three", "One two"]).packed(4)["position_ids"].tolist()
            [[0, 1, 2, 0], [0, 1, 0, 1]]
        """
        choice(tensors, "tensors", TENSOR_KINDS)
        own_pad_id, names, _ = settings_of(self)
        filler = chosen_pad_id(pad_id, own_pad_id)
        return as_tensors(pack_rows(self.ids, self.bounds, length, names, filler), tensors)


cdef tuple settings_of(TokenBatch batch):
    """The model's padding id, input names and padding side."""
    if batch.ids is None:
        raise ArgumentTypeError("TokenBatch objects are made by Tokenizer.encode_batch")
    if batch.ids.columns.tokenizer == NULL:
        return batch.pickled_settings
    tokenizer = <object>batch.ids.columns.tokenizer
    return tokenizer.pad_id, tokenizer.model_input_names, tokenizer.padding_side


cdef object chosen_pad_id(given, own):
    if given is None and own is None:
        raise ArgumentError("this tokenizer has no padding token; pass pad_id=, such as its eos_id")
    return own if given is None else whole_number(given, "pad_id", -(2**31))


cdef TokenBatch new_batch(Tokens ids, Array bounds, Array sources, tuple pickled_settings):
    cdef TokenBatch batch = TokenBatch.__new__(TokenBatch)
    batch.ids, batch.bounds, batch.overflow_sources = ids, bounds, sources
    batch.pickled_settings = pickled_settings
    return batch


cpdef TokenBatch join_rows(list parts, Tokens model):
    """One batch from the Tokens or the TokenBatch of each text. All have the columns that `model` has."""
    cdef list ends = [0], sources = []
    cdef Py_ssize_t done = 0
    cdef Tokens tokens
    if parts is None or model is None or model.columns.tokenizer == NULL:
        raise ArgumentTypeError("join_rows takes a list, and Tokens that have a tokenizer")
    for source, part in enumerate(parts):
        for length in row_lengths((<TokenBatch>part).bounds) if type(part) is TokenBatch else (len(part),):
            ends.append(ends[-1] + length)
            sources.append(source)
    cdef Tokens joined = blank_tokens(&model.columns, ends[-1])
    for part in parts:
        tokens = (<TokenBatch>part).ids if type(part) is TokenBatch else part
        for kind in COLUMN_KINDS:
            if (tokens.columns.of[<int>kind] == NULL) != (joined.columns.of[<int>kind] == NULL):
                raise ArgumentError("the rows of a batch must all have the same columns")
            if tokens.columns.of[<int>kind] != NULL:
                gather(<const char *>joined.columns.of[<int>kind] + done * ITEM_BYTES[<int>kind],
                       tokens.columns.of[<int>kind], kind, 0, 1, tokens.shape[0])
        done += tokens.shape[0]
    return new_batch(joined, position_array(ends), position_array(sources), None)


cdef Array position_array(list positions):
    cdef Py_ssize_t index, count = len(positions)
    cdef Array array = new_array(Array, POSITION, count, count * sizeof(int64_t))
    for index in range(count):
        (<int64_t *>array.data)[index] = positions[index]
    return array


def _restore_batch(Tokens ids not None, Array bounds not None, Array sources, pad_id,
                   input_names=("input_ids", "token_type_ids", "attention_mask"), padding_side="right"):
    """The defaults are for the pickles of version 0.1, which pad as they did then."""
    ends = bounds.tolist()
    if bounds.kind != POSITION or ends[:1] != [0] or ends[-1] != len(ids) or ends != sorted(ends):
        raise DataError("a pickled batch is damaged")
    settings = None if pad_id == PYBPE_NO_ID else pad_id, input_names, padding_side
    return new_batch(ids, bounds, sources, settings)
