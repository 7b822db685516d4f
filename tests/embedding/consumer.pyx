from libc.stdint cimport uint32_t

from pybpe.capi cimport (PYBPE_OK, import_pybpe, pybpe_encode, pybpe_encoder, pybpe_encoder_free,
                         pybpe_encoder_new, pybpe_error, pybpe_load, pybpe_status, pybpe_tokenizer,
                         pybpe_tokenizer_free)

import_pybpe()


def encode(const char *path, bytes text):
    cdef const char *data = text
    cdef size_t size = len(text), count = 0
    cdef uint32_t ids[1024]
    cdef pybpe_tokenizer *tokenizer = NULL
    cdef pybpe_encoder *encoder = NULL
    cdef pybpe_error error
    cdef pybpe_status status
    with nogil:
        status = pybpe_load(path, NULL, &tokenizer, &error)
        if status == PYBPE_OK:
            status = pybpe_encoder_new(tokenizer, NULL, &encoder, &error)
        if status == PYBPE_OK:
            status = pybpe_encode(encoder, data, size, NULL, ids, 1024, &count, &error)
        pybpe_encoder_free(encoder)
        pybpe_tokenizer_free(tokenizer)
    if status != PYBPE_OK:
        raise ValueError(error.message.decode())
    return [id for id in ids[:count]]
