# One call to the encoder, from Python's options to Python's results.

from cpython.buffer cimport PyObject_CheckBuffer
from libc.float cimport DBL_MIN


cdef enum:
    SHORT_WORK = 2048  # code units; for less, handing the GIL over costs more than the work
    THREADED_WORK = 16384  # code units; for less, it is not worth asking how many cores there are
    SMALL_RESULT = 64 << 10  # bytes; a smaller result is copied out of its batch
    MOST_SLACK = 16  # so is one that fills less than this fraction of the batch

CUT_BEFORE, CUT_AFTER = <int>PYBPE_CUT_BEFORE, <int>PYBPE_CUT_AFTER
MAX_UNBROKEN = PYBPE_MAX_UNBROKEN

cdef str LONGEST_FIRST = "longest_first"
cdef tuple TRUNCATIONS = (LONGEST_FIRST, "only_first", "only_second")
cdef tuple NOTHING = ()

cdef struct Call:
    pybpe_encode_options options
    PyObject *tokenizer
    const pybpe_text *texts
    const pybpe_text *pairs
    size_t count
    size_t length  # of all the texts, in code units
    bint is_words

cdef Call NEW_CALL  # copied, because compilers clear a struct of this size with a slow instruction
NEW_CALL.options.struct_size = sizeof(pybpe_encode_options)


cdef inline object start_call(Call *call, Tokenizer tokenizer, allowed_special, bint add_special_tokens):
    """Sets the options that every call has. Returns what must be held until it ends."""
    call[0] = NEW_CALL
    call.tokenizer = <PyObject *>tokenizer
    if not add_special_tokens:
        call.options.flags = PYBPE_NO_TEMPLATE
    return None if allowed_special is NOTHING else allow_special(&call.options, tokenizer, allowed_special)


cdef dict added_ids(Tokenizer tokenizer):
    if tokenizer.added_ids is None:
        tokenizer.added_ids = {text: id for text, id, _ in write_added(tokenizer.plain)}
    return tokenizer.added_ids


cdef object allow_special(pybpe_encode_options *options, Tokenizer tokenizer, allowed):
    if isinstance(allowed, str):
        if allowed == "all":
            options.flags |= PYBPE_ALLOW_ALL_SPECIAL
            return None
        allowed = (allowed,)
    if allowed is None:
        return None
    try:
        spellings = list(allowed)
    except TypeError:
        raise ArgumentTypeError(f'allowed_special must be "all" or a set of str, not {allowed!r}') from None
    cdef Array ids = new_array(Array, ID, len(spellings), len(spellings) * sizeof(uint32_t))
    cdef dict known = added_ids(tokenizer)
    for index in range(len(spellings)):
        id = known.get(spellings[index]) if isinstance(spellings[index], str) else None
        if id is None:
            raise ArgumentError(f"allowed_special holds {spellings[index]!r}, which is not a special token")
        (<uint32_t *>ids.data)[index] = id
    options.allowed_special = <const uint32_t *>ids.data
    options.allowed_special_count = len(spellings)
    return ids


cdef inline void want_columns(Call *call, bint offsets, bint word_ids) noexcept:
    if offsets:
        call.options.flags |= PYBPE_WANT_OFFSETS
    if word_ids:
        call.options.flags |= PYBPE_WANT_WORD_IDS


cdef inline int set_truncation(Call *call, max_length, truncation, side) except -1:
    """The options are checked even if there is nothing to cut."""
    if max_length is None and side is None and truncation is LONGEST_FIRST:
        return 0
    call.options.truncation = choice(truncation, "truncation", TRUNCATIONS)
    if side is None:
        side = (<object>call.tokenizer).truncation_side
    cdef bint from_left = choice(side, "truncation_side", SIDES)
    if max_length is not None:
        call.options.max_length = whole_number(max_length, "max_length", 1)
        if from_left:
            call.options.flags |= PYBPE_TRUNCATE_LEFT
    return 0


cdef int set_overflow(Call *call, bint overflow, stride) except -1:
    call.options.stride = whole_number(stride, "stride", 0)
    if overflow or call.options.stride:
        if call.options.max_length == 0:
            raise ArgumentError("overflow and stride need max_length, which says where to cut")
        call.options.flags |= PYBPE_KEEP_OVERFLOW
    return 0


cdef int set_dropout(Call *call, double dropout, seed) except -1:
    if not 0 <= dropout <= 1:
        raise ArgumentError(f"dropout must be from 0 to 1, not {dropout}")
    if seed is None:
        seed = int.from_bytes(os.urandom(8), "little")
    elif not hasattr(seed, "__index__"):
        raise ArgumentTypeError(f"seed must be an integer, not {type(seed).__name__}")
    call.options.dropout = dropout
    call.options.seed = int(seed) & 0xFFFF_FFFF_FFFF_FFFF
    return 0


cdef int set_sampling(Call *call, alpha, nbest_size, seed) except -1:
    if alpha is None:
        raise ArgumentError("nbest_size needs alpha; to list the best segmentations, use encode_nbest")
    if not hasattr(alpha, "__float__"):
        raise ArgumentTypeError(f"alpha must be a number, not {type(alpha).__name__}")
    set_dropout(call, call.options.dropout, seed)
    call.options.alpha = alpha or DBL_MIN  # to C, 0 means no sampling
    if nbest_size is not None and nbest_size != -1:  # SentencePiece's way to say "all"
        call.options.nbest_size = whole_number(nbest_size, "nbest_size", 1)
    return 0


cdef object set_score(Call *call, score):
    """Returns what must be held until the call ends."""
    view = memoryview(score) if PyObject_CheckBuffer(score) else None
    if view is None or view.readonly or view.format != "d" or view.shape != (1,):
        raise ArgumentTypeError('score must be an array of one float, such as array("d", [0])')
    call.options.score = <double *>address_of(view)
    return view


cdef inline void set_text(Call *call, const pybpe_text *text) noexcept:
    call.texts, call.count, call.length = text, 1, text.length


cdef tuple set_texts(Call *call, texts, pairs):
    """Returns what must be held until the call ends."""
    cdef bint as_characters = call.options.flags & PYBPE_WANT_OFFSETS
    cdef Texts first = read_texts(texts, "texts", as_characters), second = None
    call.texts, call.count, call.length = first.items, first.count, first.length
    if pairs is not None:
        second = read_texts(pairs, "pairs", as_characters)
        if second.count != first.count:
            raise ArgumentError(f"there are {first.count} texts but {second.count} pairs")
        call.pairs = second.items
        call.length += second.length
    return first, second


cdef inline pybpe_status fill_batch(const Call *call, pybpe_encoder *encoder, pybpe_batch *batch,
                                    pybpe_error *error) noexcept nogil:
    if call.is_words:
        return pybpe_encode_words(encoder, call.texts, call.count, &call.options, batch, error)
    return pybpe_encode_batch(encoder, call.texts, call.pairs, call.count, &call.options, batch, error)


cdef inline pybpe_batch *run_call(Call *call, Tokenizer tokenizer, threads) except NULL:
    """The caller must return the batch, or hand it to `take_tokens`."""
    cdef pybpe_error error
    cdef pybpe_status status
    cdef SignalWatch watch
    cdef size_t work = call.length + call.count
    if threads is not None:
        call.options.threads = min(whole_number(threads, "threads", 1), 1 << 16)
    elif work >= THREADED_WORK:
        call.options.threads = usable_cores()
    if work >= SHORT_WORK:
        call.options.interrupt = watch_signals(&watch, call.options.threads)
    cdef pybpe_batch *batch = take_batch()
    cdef SpareEncoder *spare
    try:
        spare = take_encoder(tokenizer)
        if work < SHORT_WORK:
            status = fill_batch(call, spare.encoder, batch, &error)
        else:
            with nogil:
                status = fill_batch(call, spare.encoder, batch, &error)
        return_encoder(tokenizer, spare)
        check(status, &error)
    except BaseException:
        return_batch(batch)
        raise
    return batch


cdef inline Tokens take_tokens(const Call *call, pybpe_batch *batch):
    """All of a batch's tokens. A large result keeps the batch; a small one must not pin it."""
    cdef size_t count = batch.bounds[batch.row_count]
    if batch.offsets or batch.word_ids or batch.type_ids or count * sizeof(uint32_t) >= SMALL_RESULT:
        return take_columns(call, batch)
    try:
        return copy_ids(batch.ids, count, call.tokenizer)
    finally:
        return_batch(batch)


cdef Tokens take_columns(const Call *call, pybpe_batch *batch):
    cdef BatchOwner owner
    try:
        owner = BatchOwner.__new__(BatchOwner)
    except BaseException:
        return_batch(batch)
        raise
    owner.batch = batch
    cdef size_t count = batch.bounds[batch.row_count]
    cdef Columns columns
    memset(&columns, 0, sizeof(columns))
    columns.tokenizer = call.tokenizer
    columns.of[<int>ID] = <const void *>batch.ids if count else <const void *>batch.bounds  # never NULL
    columns.of[<int>SPAN] = batch.offsets
    columns.of[<int>WORD_ID] = batch.word_ids
    columns.of[<int>TYPE_ID] = batch.type_ids
    columns.of[<int>SEQUENCE_ID] = batch.sequence_ids
    cdef size_t size = count * bytes_a_token(&columns)
    if size < SMALL_RESULT or size < batch.held_bytes // MOST_SLACK:
        return copy_tokens(&columns, 0, 1, count)
    return borrow_tokens(&columns, count, owner)


cdef TokenBatch take_rows(const Call *call, pybpe_batch *batch):
    cdef Array bounds, sources = None
    try:
        bounds = copy_array(POSITION, batch.bounds, batch.row_count + 1)
        if call.options.flags & PYBPE_KEEP_OVERFLOW:
            sources = copy_array(POSITION, batch.sources, batch.row_count)
    except BaseException:
        return_batch(batch)
        raise
    return new_batch(take_tokens(call, batch), bounds, sources, None)


cdef list take_counts(pybpe_batch *batch):
    cdef size_t row
    try:
        return [batch.bounds[row + 1] - batch.bounds[row] for row in range(batch.row_count)]
    finally:
        return_batch(batch)


def encode_cut_texts(Tokenizer tokenizer not None, texts, cuts=None, score=None, *, bint count_only=False,
                     bint add_special_tokens=True, allowed_special=(), double dropout=0.0, seed=None,
                     alpha=None, nbest_size=None, threads=None):
    """As `encode_batch` or `count_batch`, for pieces of documents, cut where no id depends on the cut.

    `cuts` holds each part's CUT_BEFORE | CUT_AFTER. `score` takes a running score from call to call.
    """
    cdef Call call
    _allowed = start_call(&call, tokenizer, allowed_special, add_special_tokens)
    if count_only:
        call.options.flags |= PYBPE_COUNT_ONLY
    if dropout:
        set_dropout(&call, dropout, seed)
    if alpha is not None or nbest_size is not None:
        set_sampling(&call, alpha, nbest_size, seed)
    cdef Texts parts = set_texts(&call, texts, None)[0]
    if cuts is not None:
        if <size_t>len(cuts) != parts.count:
            raise ArgumentError(f"there are {parts.count} texts but {len(cuts)} cuts")
        for index in range(parts.count):
            parts.items[index].cuts = choice(cuts[index], "a cut", (0, 1, 2, 3))
    _score = None if score is None else set_score(&call, score)
    cdef pybpe_batch *batch = run_call(&call, tokenizer, threads)
    return take_counts(batch) if count_only else take_rows(&call, batch)


def encode_trusted(Tokenizer tokenizer not None, text, list spans not None, bint add_special_tokens,
                   bint offsets, max_length=None, truncation_side=None):
    """Encodes `text`, finding special tokens and markers only inside the (start, end) spans."""
    cdef Call call
    cdef pybpe_text plain
    start_call(&call, tokenizer, NOTHING, add_special_tokens)
    want_columns(&call, offsets, False)
    set_truncation(&call, max_length, LONGEST_FIRST, truncation_side)
    held = [read_text(text, &plain)]
    set_text(&call, &plain)
    cdef pybpe_span *trusted = <pybpe_span *>allocate_in(held, len(spans) * sizeof(pybpe_span))
    call.options.trusted, call.options.trusted_count = trusted, len(spans)
    for index in range(call.options.trusted_count):
        trusted[index].start, trusted[index].end = spans[index]
    return take_tokens(&call, run_call(&call, tokenizer, None))
