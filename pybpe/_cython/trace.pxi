# Each word of a text after each of its merges.

# A word of n symbols has about n * n / 2 ids in its states. These allow one word of 4,000, or any
# amount of ordinary ones.
cdef enum:
    TRACED_IDS = 8 << 20
    TRACED_IDS_A_UNIT = 64


@cython.final
@cython.internal
cdef class Recording:
    cdef list states
    cdef object at
    cdef bytes word
    cdef size_t ids_left


def trace_words(Tokenizer tokenizer not None, text, at, allowed_special):
    """(word, start, end, ids, merge, position) for each state; with `at`, only of the word there."""
    cdef Call call
    cdef pybpe_text plain
    cdef pybpe_error error
    _allowed = start_call(&call, tokenizer, allowed_special, False)
    _text = read_text(text, &plain)
    cdef Recording recording = Recording.__new__(Recording)
    recording.states = []
    recording.at = None if at is None else whole_number(at, "at", 0)
    recording.ids_left = TRACED_IDS + TRACED_IDS_A_UNIT * plain.length
    cdef SpareEncoder *spare = take_encoder(tokenizer)
    cdef pybpe_status status = pybpe_trace(
        spare.encoder, &plain, &call.options, watch_word, <void *>recording, &error
    )
    return_encoder(tokenizer, spare)
    check(status, &error)
    return recording.states


cdef int record_word(void *user, const pybpe_word_state *state) except -1:
    cdef Recording recording = <Recording>user
    if recording.at is not None and not state.span.start <= recording.at < state.span.end:
        return run_signal_handlers() or PYBPE_SKIP_WORD
    if state.count > recording.ids_left:
        raise LimitError(
            f"the trace is too large: the word at {state.span.start:,} has {state.word.size:,} bytes, "
            "and is listed whole after each merge; trace a shorter text"
        )
    recording.ids_left -= state.count
    if state.merge == PYBPE_NO_ID:
        recording.word = write_bytes(state.word)
    recording.states.append((
        recording.word, state.span.start, state.span.end, list_ids(state.ids, state.count),
        None if state.merge == PYBPE_NO_ID else state.merge, state.position,
    ))
    return run_signal_handlers()


# Seen from C, an exception is an answer of -1; it stays pending until `check` finds it.
ctypedef int (*WordWatcher)(void *, const pybpe_word_state *) noexcept nogil
cdef WordWatcher watch_word = <WordWatcher><void *>record_word
