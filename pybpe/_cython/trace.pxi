# Each word of a text after each of its merges.


def trace_words(Tokenizer tokenizer not None, text, at, allowed_special):
    """(word, start, end, ids, merge, position) for each state; with `at`, only of the word there."""
    cdef Call call
    cdef pybpe_text plain
    cdef pybpe_error error
    _allowed = start_call(&call, tokenizer, allowed_special, False)
    _text = read_text(text, &plain)
    states = []
    watcher = (states, None if at is None else whole_number(at, "at", 0))
    cdef SpareEncoder *spare = take_encoder(tokenizer)
    cdef pybpe_status status = pybpe_trace(
        spare.encoder, &plain, &call.options, watch_word, <void *>watcher, &error
    )
    return_encoder(tokenizer, spare)
    check(status, &error)
    return states


cdef int record_word(void *watcher, const pybpe_word_state *state) except -1:
    states, at = <tuple>watcher
    if at is None or state.span.start <= at < state.span.end:
        states.append((
            write_bytes(state.word), state.span.start, state.span.end, list_ids(state.ids, state.count),
            None if state.merge == PYBPE_NO_ID else state.merge, state.position,
        ))
    return run_signal_handlers()


# Seen from C, an exception is an answer of -1; it stays pending until `check` finds it.
ctypedef int (*WordWatcher)(void *, const pybpe_word_state *) noexcept nogil
cdef WordWatcher watch_word = <WordWatcher><void *>record_word
