# Texts that are already split into words.

cdef tuple SPACE_TOKENS = (b" ", "▁".encode(), "Ġ".encode())


cdef bint words_need_a_space(Tokenizer tokenizer) except -1:
    """Whether only the space before a word shows where it starts, as with GPT-2 and Gemma."""
    cdef const pybpe_spec *spec = tokenizer.plain
    cdef size_t index
    cdef pybpe_step step
    if spec.model in (PYBPE_MODEL_WORDPIECE, PYBPE_MODEL_WORD_LEVEL) or spec.prefix.size or spec.suffix.size:
        return False
    for index in range(spec.normalizer_count):
        step = spec.normalizers[index]
        if step.kind == PYBPE_NORMALIZE_PREPEND:
            return False
        if step.kind == PYBPE_NORMALIZE_SENTENCEPIECE and step.flags & (PYBPE_STEP_LEFT | PYBPE_STEP_RIGHT):
            return False
    for index in range(spec.splitter_count):
        step = spec.splitters[index]
        if step.kind == PYBPE_SPLIT_PREFIX_SPACE:
            return False
        if step.kind == PYBPE_SPLIT_METASPACE:
            return not step.flags & PYBPE_STEP_LEFT
    return any([has_token(tokenizer, space) for space in SPACE_TOKENS])


cdef inline bint has_token(Tokenizer tokenizer, bytes token) noexcept:
    return pybpe_token_to_id(tokenizer.compiled, token, len(token)) != PYBPE_NO_ID


cdef inline size_t unit_bytes(const pybpe_text *text) noexcept:
    return 4 if text.encoding == PYBPE_UTF32 else 2 if text.encoding == PYBPE_UTF16 else 1


cdef inline size_t room_with_space(const pybpe_text *word) noexcept:
    """In whole uint32s, so that the next word is aligned."""
    return (word.length * unit_bytes(word)) // 4 + 2


cdef int put_spaces_before(Texts words) except -1:
    """Points each word that lacks a space at a copy with one, and marks it with PYBPE_CUT_BEFORE.

    The mark also keeps a normalizer from stripping the space, as it would at the start of a text.
    """
    cdef uint8_t narrow_space = 32
    cdef uint16_t wide_space = 32
    cdef uint32_t widest_space = 32
    cdef const void *space
    cdef pybpe_text *word
    cdef size_t index, unit, room = 0
    for index in range(words.count):
        room += room_with_space(&words.items[index])
    cdef uint32_t *copy = <uint32_t *>allocate_in(words.held, room * sizeof(uint32_t))
    for index in range(words.count):
        word = &words.items[index]
        unit = unit_bytes(word)
        space = &narrow_space
        if unit > 1:
            space = <void *>&wide_space if unit == 2 else <void *>&widest_space
        if word.length == 0 or memcmp(word.data, space, unit) == 0:
            continue
        memcpy(copy, space, unit)
        memcpy(<char *>copy + unit, word.data, word.length * unit)
        word.data = copy
        copy += room_with_space(word)
        word.length += 1
        word.cuts = PYBPE_CUT_BEFORE
    return 0


cdef void take_spaces_from_offsets(Tokens tokens, Texts words) noexcept:
    """A token that is only the added space counts as the word's first character, as in tokenizers."""
    cdef pybpe_span *spans = <pybpe_span *>tokens.columns.of[<int>SPAN]
    cdef const int32_t *word_ids = <const int32_t *>tokens.columns.of[<int>WORD_ID]
    cdef Py_ssize_t index
    for index in range(tokens.shape[0] if spans != NULL else 0):
        if word_ids[index] < 0 or not words.items[word_ids[index]].cuts:
            continue
        if spans[index].start > 0:
            spans[index].start -= 1
            spans[index].end -= 1
        elif spans[index].end > 1:
            spans[index].end -= 1


cdef TokenBatch encode_word_list(Call *call, Tokenizer tokenizer, words, str name, bint add_spaces):
    """One row, or more with overflow."""
    cdef Texts texts = read_texts(words, name, call.options.flags & PYBPE_WANT_OFFSETS)
    if add_spaces:
        put_spaces_before(texts)
    call.texts, call.count, call.length, call.is_words = texts.items, texts.count, texts.length, True
    cdef TokenBatch rows = take_rows(call, run_call(call, tokenizer, None))
    if add_spaces:
        take_spaces_from_offsets(rows.ids, texts)
    return rows


cdef TokenBatch encode_word_lists(Call *call, Tokenizer tokenizer, word_lists, bint as_given=False):
    if hasattr(word_lists, "to_pylist"):  # Arrow
        word_lists = word_lists.to_pylist()
    if isinstance(word_lists, (str, bytes, Mapping)) or not hasattr(word_lists, "__iter__"):
        raise ArgumentTypeError(f"texts must be a list of lists of words, not {type(word_lists).__name__}")
    cdef bint add_spaces = not as_given and words_need_a_space(tokenizer)
    batches = [
        encode_word_list(call, tokenizer, words, f"texts[{index}]", add_spaces)
        for index, words in enumerate(word_lists)
    ]
    return join_rows(batches, encode_word_list(call, tokenizer, (), "texts", False).ids)


def encode_words_as_given(Tokenizer tokenizer not None, word_lists, *, bint offsets=False, max_length=None,
                          truncation=LONGEST_FIRST, truncation_side=None, stride=0, bint overflow=False):
    """As `encode_words_batch`, but no word gets a space, which is how tokenizers takes them."""
    cdef Call call
    start_call(&call, tokenizer, NOTHING, True)
    want_columns(&call, offsets, True)
    set_truncation(&call, max_length, truncation, truncation_side)
    set_overflow(&call, overflow, stride)
    return encode_word_lists(&call, tokenizer, word_lists, True)
