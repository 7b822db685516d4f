# Rows of tokens laid out as the rectangular int64 arrays that models take: padded, or packed.

cdef tuple SIDES = ("right", "left")
cdef tuple TENSOR_KINDS = (None, "np", "pt")

cdef int64_t IGNORED_LABEL = -100  # the label that torch's losses pass over


@cython.final
@cython.internal
cdef class Layout:
    """Says where each row of a batch lies in an array of some shape."""

    cdef Tokens tokens
    cdef const int64_t *bounds
    cdef list starts  # for each row, its place in the flattened array
    cdef tuple shape

    cdef object spread(self, ItemKind kind, int64_t filler):
        """An array with one column of the tokens in the rows' places, and `filler` elsewhere."""
        import numpy

        array = numpy.full(self.shape, filler, "int64")
        view = memoryview(array)
        cdef int64_t *cells = <int64_t *>address_of(view)
        cdef const char *column = <const char *>self.tokens.columns.of[<int>kind]
        cdef Py_ssize_t row
        for row in range(len(self.starts) if column != NULL else 0):
            widen(cells + <Py_ssize_t>self.starts[row], column + self.bounds[row] * ITEM_BYTES[<int>kind],
                  kind, self.bounds[row + 1] - self.bounds[row])
        return array

    cdef object attention_mask(self):
        import numpy

        array = numpy.zeros(self.shape, "int64")
        view = memoryview(array)
        cdef int64_t *cells
        cdef Py_ssize_t row, index
        for row in range(len(self.starts)):
            cells = <int64_t *>address_of(view) + <Py_ssize_t>self.starts[row]
            for index in range(self.bounds[row + 1] - self.bounds[row]):
                cells[index] = 1
        return array

    cdef dict inputs(self, names, int64_t pad_id):
        """Those of `names` that a batch can give, and labels if it has an assistant mask."""
        import numpy

        arrays = {"input_ids": self.spread(ID, pad_id)}
        if "token_type_ids" in names:
            arrays["token_type_ids"] = self.spread(TYPE_ID, 0)
        if "attention_mask" in names:
            arrays["attention_mask"] = self.attention_mask()
        if self.tokens.columns.of[<int>ASSISTANT_MASK] != NULL:
            arrays["labels"] = numpy.where(self.spread(ASSISTANT_MASK, 0), arrays["input_ids"], IGNORED_LABEL)
        return arrays


cdef void widen(int64_t *cells, const void *items, ItemKind kind, Py_ssize_t count) noexcept:
    """Copies ids, or the items of a column of unsigned bytes."""
    cdef Py_ssize_t index
    if kind == ID:
        for index in range(count):
            cells[index] = (<const uint32_t *>items)[index]
    else:
        for index in range(count):
            cells[index] = (<const uint8_t *>items)[index]


cdef Layout new_layout(Tokens tokens, Array bounds, list starts, tuple shape):
    """`bounds` must outlive the layout, and each row must lie inside the shape."""
    cdef Layout layout = Layout.__new__(Layout)
    layout.tokens, layout.starts, layout.shape = tokens, starts, shape
    layout.bounds = <const int64_t *>bounds.data
    return layout


cdef list row_lengths(Array bounds):
    cdef const int64_t *ends = <const int64_t *>bounds.data
    cdef Py_ssize_t row
    return [ends[row + 1] - ends[row] for row in range(bounds.shape[0] - 1)]


cdef int check_width(list lengths, width) except -1:
    longest = max(lengths, default=0)
    if longest > width:
        raise ArgumentError(
            f"row {lengths.index(longest)} has {longest} tokens, more than length={width}; "
            "to cut rows, pass max_length= when you encode"
        )
    return 0


cdef dict pad_rows(Tokens tokens, Array bounds, length, bint on_left, multiple_of, names, int64_t pad_id):
    cdef list lengths = row_lengths(bounds)
    width = max(lengths, default=0) if length is None else whole_number(length, "length", 0)
    if multiple_of is not None:
        multiple = <object>whole_number(multiple_of, "multiple_of", 1)
        width += -width % multiple
    check_width(lengths, width)
    starts = [row * width + (width - count if on_left else 0) for row, count in enumerate(lengths)]
    return new_layout(tokens, bounds, starts, (len(lengths), width)).inputs(names, pad_id)


cdef tuple fit_best(list lengths, width):
    """Puts each row, the longest first, in the fullest line that has room for it.

    Gives each row's place in the flattened lines, and the place where each line's tokens end.
    """
    from bisect import bisect_left, insort

    starts, ends = [0] * len(lengths), []
    rooms = []  # the amounts of room that lines have, each once and in order
    lines_by_room = {}
    for row in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if lengths[row] == 0:
            break
        position = bisect_left(rooms, lengths[row])
        if position == len(rooms):
            line, room = len(ends), width
            ends.append(line * width)
        else:
            room = rooms[position]
            line = lines_by_room[room].pop()
            if not lines_by_room[room]:
                del lines_by_room[room], rooms[position]
        starts[row] = ends[line]
        ends[line] += lengths[row]
        room -= lengths[row]
        if room not in lines_by_room:
            insort(rooms, room)
        lines_by_room.setdefault(room, []).append(line)
    return starts, ends


cdef dict pack_rows(Tokens tokens, Array bounds, length, names, int64_t pad_id):
    import numpy

    cdef list lengths = row_lengths(bounds)
    width = <object>whole_number(length, "length", 1)
    check_width(lengths, width)
    starts, ends = fit_best(lengths, width)
    size = len(ends) * width
    if size >= 2**31:
        raise LimitError(f"a packed batch must hold under 2**31 tokens, but this one would hold {size:,}")
    # Given an attention mask, transformers would take a line for one sequence.
    names = set(names) - {"attention_mask"}
    arrays = new_layout(tokens, bounds, starts, (len(ends), width)).inputs(names, pad_id)

    # A line's padding counts as one more sequence.
    edges = numpy.array(sorted({0, size, *starts, *ends}), "int32")
    sizes = numpy.diff(edges)
    positions = numpy.arange(size, dtype="int64") - numpy.repeat(edges[:-1], sizes)
    arrays["position_ids"] = positions.reshape(len(ends), width)
    if "labels" in arrays:  # no sequence is to be predicted from the one before it
        arrays["labels"].reshape(-1)[edges[:-1]] = IGNORED_LABEL
    arrays["cu_seq_lens_q"] = arrays["cu_seq_lens_k"] = edges
    arrays["max_length_q"] = arrays["max_length_k"] = int(sizes.max(initial=0))
    return arrays


cdef dict as_tensors(dict arrays, tensors):
    if tensors != "pt":
        return arrays
    return {name: value if isinstance(value, int) else torch_tensor(value) for name, value in arrays.items()}
