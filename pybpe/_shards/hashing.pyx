"""The hashes behind the validation set and the order of windows. Users rely on both to stay the same."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from pybpe._cython.memory cimport address_of

cdef enum:
    SHUFFLE_ROUNDS = 8


cdef inline uint64_t mix(uint64_t value) noexcept nogil:
    """The last step of SplitMix64, in which each bit of the result depends on each bit of `value`."""
    value = (value ^ value >> 30) * 0xBF58_476D_1CE4_E5B9ULL
    value = (value ^ value >> 27) * 0x94D0_49BB_1331_11EBULL
    return value ^ value >> 31


def hashes_under(bounds, data, size_t prefix, uint64_t limit):
    """A byte for each text between the int64 `bounds`: 1 if its first `prefix` bytes hash under `limit`."""
    cdef const int64_t *edges = <const int64_t *>address_of(memoryview(bounds))
    cdef const char *text = <const char *>address_of(memoryview(data))
    cdef size_t row, count = len(bounds) - 1
    result = PyBytes_FromStringAndSize(NULL, count)
    cdef char *out = PyBytes_AS_STRING(result)
    with nogil:
        for row in range(count):
            out[row] = hash_of(text + edges[row], min(<size_t>(edges[row + 1] - edges[row]), prefix)) < limit
    return result


cdef uint64_t hash_of(const char *text, size_t size) noexcept nogil:
    cdef uint64_t word, state = mix(size + 1)
    cdef size_t at = 0
    while size - at >= sizeof(word):
        memcpy(&word, text + at, sizeof(word))
        state = (state ^ word) * 0x9E37_79B9_7F4A_7C15ULL
        state ^= state >> 32
        at += sizeof(word)
    word = 0
    if at < size:
        memcpy(&word, text + at, size - at)
    return mix(state ^ word)


def shuffled(uint64_t index, uint64_t count, uint64_t seed):
    """Where a shuffle of range(count) sends `index`. No table is made, as a corpus may have 10**9 windows.

    A Feistel network shuffles the numbers of 2 * `half` bits. Applied again and again, it must lead back
    to `index`, so it meets a number under `count`, and no two indices meet the same one first.
    """
    if index >= count:
        raise IndexError(index)
    cdef uint64_t left, right, step, half = 1
    while half < 32 and count > 1ULL << 2 * half:
        half += 1
    cdef uint64_t mask = (1ULL << half) - 1, key = mix(seed + 1)
    while True:
        left, right = index >> half, index & mask
        for step in range(SHUFFLE_ROUNDS):
            left, right = right, left ^ (mix(key + (step << 32 | right)) & mask)
        index = left << half | right
        if index < count:
            return index
