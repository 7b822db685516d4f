"""The readers' loops that run once for each token of a file. One module, since each import takes time."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.math cimport pow
from libc.stdint cimport UINT32_MAX, UINT64_MAX, int8_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memmove, memset

from pybpe._cython.alphabet cimport read_alphabet
from pybpe._cython.memory cimport address_of, allocate_in
from pybpe.capi cimport PYBPE_MAX_TOKENS, PYBPE_TOKEN_ABSENT, PYBPE_TOKEN_HIDDEN, pybpe_bytes, pybpe_merge

from array import array

from pybpe.errors import DataError, LimitError

include "tables.pxi"
include "json_tables.pxi"
include "protobuf.pxi"


# ---- Vocabularies ----

cdef object bad_id(token):
    return DataError(f"the id of {token[:80]!r} is not an integer from 0 to {PYBPE_MAX_TOKENS - 1:,}")


cdef int place_token(list tokens, Py_ssize_t index, bytes token) except -1:
    if <size_t>index >= PYBPE_MAX_TOKENS:
        raise bad_id(token)
    if index == len(tokens):
        tokens.append(token)
        return 0
    while len(tokens) <= index:
        tokens.append(None)
    if tokens[index] is not None:
        raise DataError(f"the id {index} is given to both {tokens[index][:80]!r} and {token[:80]!r}")
    tokens[index] = token
    return 0


cdef dict flag_gaps(list tokens, dict flags):
    cdef Py_ssize_t id
    for id in range(len(tokens)):
        if tokens[id] is None:
            tokens[id], flags[id] = b"", PYBPE_TOKEN_ABSENT
    return flags


cdef object score_array(const double *scores, size_t count):
    return array("d", (<const char *>scores)[:count * sizeof(double)])


# ---- Rank files ----

cdef bytes from_base64(const uint8_t *start, const uint8_t *end, const int8_t *values):
    cdef uint32_t bits = 0
    cdef int held = 0
    if (end - start) % 4 and not (end - start == 1 and start[0] == b"="):  # Whisper's empty token
        return None
    while end > start and end[-1] == b"=":
        end -= 1
    cdef bytes raw = PyBytes_FromStringAndSize(NULL, (end - start) * 6 // 8)
    cdef char *out = PyBytes_AS_STRING(raw)
    while start < end:
        if values[start[0]] < 0:
            return None
        bits, held = bits << 6 | values[start[0]], held + 6
        start += 1
        if held >= 8:
            held -= 8
            out[0] = <char>(bits >> held)
            out += 1
    return raw


cdef inline const uint8_t *skip_blanks(const uint8_t *at) noexcept:
    while at[0] in b" \t\r":
        at += 1
    return at


def ranked_tokens(bytes data not None):
    """A spec's tokens and token_flags, from lines of a token in base64 and its rank."""
    cdef const uint8_t *digits = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    cdef int8_t[256] values
    cdef int value
    memset(values, -1, sizeof(values))
    for value in range(64):
        values[digits[value]] = value
    cdef list tokens = []
    cdef const uint8_t *at = data  # the NUL that closes every bytes object stops each scan
    cdef const uint8_t *end = at + len(data)
    cdef const uint8_t *start
    cdef Py_ssize_t rank, line = 0
    while at < end:
        line += 1
        start = at = skip_blanks(at)
        while at[0] > 32:
            at += 1
        token = from_base64(start, at, values)
        is_blank, at, rank = at == start, skip_blanks(at), -1
        while 48 <= at[0] <= 57:
            rank = min(max(rank, 0) * 10 + at[0] - 48, PYBPE_MAX_TOKENS)
            at += 1
        at = skip_blanks(at)
        if token is None or (rank < 0 and not is_blank) or (at < end and at[0] != b"\n"):
            raise DataError(f"line {line} is not a token in base64 and its rank")
        if not is_blank:
            place_token(tokens, rank, token)
        at += at < end
    return tokens, flag_gaps(tokens, {})
