# Encoders and batches that wait to be used again: touched pages are worth keeping.
#
# A call takes one off its list and puts it back when done, so no lock is held during work. After a
# fork, the child simply lacks those that other threads were using.

cdef enum:
    MAX_SPARE_BATCHES = 8
    MAX_SPARE_BYTES = 256 << 20

cdef struct SpareEncoder:
    pybpe_encoder *encoder
    SpareEncoder *next

cdef pybpe_batch *spare_batches[MAX_SPARE_BATCHES]
cdef size_t spare_batch_count = 0
cdef size_t spare_bytes = 0
cdef object spare_batches_lock = object()


cdef inline SpareEncoder *take_encoder(Tokenizer tokenizer) except NULL:
    """The encoder that was used last, since its memory is the warmest."""
    cdef SpareEncoder *spare
    with cython.critical_section(tokenizer):
        spare = tokenizer.spare_encoders
        if spare != NULL:
            tokenizer.spare_encoders = spare.next
    return spare if spare != NULL else new_encoder(tokenizer)


cdef SpareEncoder *new_encoder(Tokenizer tokenizer) except NULL:
    cdef pybpe_error error
    cdef pybpe_encoder_options options = pybpe_encoder_options(sizeof(options), 0, tokenizer.cache_owner)
    cdef SpareEncoder *spare = <SpareEncoder *>allocate(sizeof(SpareEncoder))
    cdef pybpe_status status = pybpe_encoder_new(tokenizer.compiled, &options, &spare.encoder, &error)
    if status != PYBPE_OK:
        PyMem_Free(spare)
        raise_error(status, &error)
    return spare


cdef inline void return_encoder(Tokenizer tokenizer, SpareEncoder *spare) noexcept:
    with cython.critical_section(tokenizer):
        spare.next = tokenizer.spare_encoders
        tokenizer.spare_encoders = spare


cdef void free_encoders(Tokenizer tokenizer) noexcept:
    cdef SpareEncoder *spare
    with cython.critical_section(tokenizer):
        while tokenizer.spare_encoders != NULL:
            spare = tokenizer.spare_encoders
            tokenizer.spare_encoders = spare.next
            pybpe_encoder_free(spare.encoder)
            PyMem_Free(spare)


cdef void free_batches() noexcept:
    global spare_batch_count, spare_bytes
    with cython.critical_section(spare_batches_lock):
        while spare_batch_count:
            spare_batch_count -= 1
            pybpe_batch_free(spare_batches[spare_batch_count])
        spare_bytes = 0


cdef inline pybpe_batch *take_batch() except NULL:
    global spare_batch_count, spare_bytes
    cdef pybpe_batch *batch = NULL
    cdef pybpe_error error
    with cython.critical_section(spare_batches_lock):
        if spare_batch_count:
            spare_batch_count -= 1
            batch = spare_batches[spare_batch_count]
            spare_bytes -= batch.held_bytes
    if batch == NULL:
        check(pybpe_batch_new(NULL, &batch, &error), &error)
    return batch


cdef inline void return_batch(pybpe_batch *batch) noexcept:
    global spare_batch_count, spare_bytes
    with cython.critical_section(spare_batches_lock):
        if spare_batch_count < MAX_SPARE_BATCHES and spare_bytes + batch.held_bytes <= MAX_SPARE_BYTES:
            spare_batches[spare_batch_count] = batch
            spare_batch_count += 1
            spare_bytes += batch.held_bytes
        else:
            pybpe_batch_free(batch)


@cython.final
@cython.internal
cdef class BatchOwner:
    """Keeps a batch for as long as a result points into it."""

    cdef pybpe_batch *batch

    def __dealloc__(self):
        if self.batch != NULL:
            return_batch(self.batch)
