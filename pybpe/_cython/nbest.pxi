# The best Unigram segmentations of a text.


def list_nbest(Tokenizer tokenizer not None, text, n, bint add_special_tokens, allowed_special):
    """(Tokens, score) for each of the `n` best segmentations."""
    cdef Call call
    cdef pybpe_text plain
    cdef pybpe_error error
    cdef SignalWatch watch
    _allowed = start_call(&call, tokenizer, allowed_special, add_special_tokens)
    _text = read_text(text, &plain)
    call.options.nbest_size = whole_number(n, "n", 1)
    call.options.interrupt = watch_signals(&watch, 1)
    found = []
    taker = (found, tokenizer)
    cdef SpareEncoder *spare = take_encoder(tokenizer)
    cdef pybpe_status status = pybpe_encode_nbest(
        spare.encoder, &plain, &call.options, take_segmentation, <void *>taker, &error
    )
    return_encoder(tokenizer, spare)
    check(status, &error)
    return found


cdef int record_segmentation(void *taker, const pybpe_segmentation *segmentation) except -1:
    found, tokenizer = <tuple>taker
    tokens = copy_ids(segmentation.ids, segmentation.count, <PyObject *>tokenizer)
    found.append((tokens, segmentation.score))
    return 0


# Seen from C, an exception is an answer of -1; it stays pending until `check` finds it.
ctypedef int (*SegmentationTaker)(void *, const pybpe_segmentation *) noexcept nogil
cdef SegmentationTaker take_segmentation = <SegmentationTaker><void *>record_segmentation
