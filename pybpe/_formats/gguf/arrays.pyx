"""The loops that run once for each token or merge of a GGUF file.

An array of strings is, for each string, its size in 8 little-endian bytes and then its UTF-8.
"""

from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from libc.stdint cimport UINT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

from pybpe._cython.alphabet cimport alphabet_byte
from pybpe._cython.memory cimport address_of, allocate_in
from pybpe.capi cimport pybpe_merge

from array import array

from pybpe.errors import DataError

cdef enum:
    WORD_BYTES = 8
    NORMAL = 1  # token types
    UNUSED = 5


ctypedef struct Text:
    const uint8_t *data
    size_t size


cdef inline uint64_t little_endian(const uint8_t *data) noexcept:
    cdef uint64_t number = 0
    cdef size_t at
    for at in range(WORD_BYTES):
        number |= <uint64_t>data[at] << 8 * at
    return number


cdef inline Text text_of(bytes token) noexcept:
    return Text(<const uint8_t *>PyBytes_AS_STRING(token), PyBytes_GET_SIZE(token))


# ---- Strings ----

cdef Text rest_of(bytearray data, size_t start) except *:
    if start > <size_t>len(data):
        raise IndexError(start)
    return Text(<const uint8_t *>PyByteArray_AS_STRING(data) + start, len(data) - start)


cdef inline bint take_string(Text *rest, Text *string) noexcept:
    """Moves the first string of `rest` to `string`, unless `rest` does not hold all of it."""
    if rest.size < WORD_BYTES:
        return False
    cdef uint64_t size = little_endian(rest.data)
    if size > rest.size - WORD_BYTES:
        return False
    string[0] = Text(rest.data + WORD_BYTES, size)
    rest[0] = Text(string.data + size, rest.size - WORD_BYTES - size)
    return True


def skip_strings(bytearray data not None, size_t start, size_t count):
    """Passes those of `count` strings that `data` holds whole. Returns their end, and how many remain."""
    cdef Text rest = rest_of(data, start), string
    while count > 0 and take_string(&rest, &string):
        count -= 1
    return len(data) - rest.size, count


def read_strings(bytearray data not None, size_t start, size_t count):
    cdef Text rest = rest_of(data, start), string
    cdef list strings = []
    while <size_t>len(strings) < count and take_string(&rest, &string):
        strings.append(string.data[:string.size])
    return strings


# ---- Merges ----

ctypedef struct Slot:  # most tokens fit in `first_bytes`, so that a look-up reads nothing else
    uint64_t first_bytes
    uint32_t size
    uint32_t id  # UINT32_MAX in an empty slot


ctypedef struct TokenIndex:  # finds half of a merge, for which a dict would need a new object
    Slot *slots
    size_t mask
    uint64_t seed


cdef inline uint64_t word_at(Text text, size_t at) noexcept:
    """Up to 8 bytes from `at` on, as a number that no other bytes of the same count give."""
    cdef const uint8_t *data = text.data + at
    cdef size_t size = min(text.size - at, <size_t>WORD_BYTES)
    cdef uint32_t first, last
    if size < 4:
        return data[0] | data[size // 2] << 8 | data[size - 1] << 16 if size > 0 else 0
    memcpy(&first, data, 4)
    memcpy(&last, data + size - 4, 4)  # the two may overlap, which is quicker than a loop
    return <uint64_t>last << 32 | first


cdef inline Slot *slot_for(const TokenIndex *index, list tokens, Text text) noexcept:
    """The slot that holds `text`, or else the empty one where it belongs."""
    cdef uint64_t first_bytes = word_at(text, 0)
    cdef uint64_t hash = mix(index.seed + text.size, first_bytes)
    cdef size_t at = WORD_BYTES
    while at < text.size:
        hash = mix(hash, word_at(text, at))
        at += WORD_BYTES
    cdef Slot *slot
    while True:
        slot = &index.slots[hash & index.mask]
        if slot.id == UINT32_MAX:
            return slot
        if slot.first_bytes == first_bytes and slot.size == text.size:
            if text.size <= WORD_BYTES:
                return slot
            if memcmp(text_of(<bytes>tokens[slot.id]).data, text.data, text.size) == 0:
                return slot
        hash += 1


cdef inline uint64_t mix(uint64_t hash, uint64_t word) noexcept:
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15ULL
    return hash ^ hash >> 32


cdef int index_tokens(list tokens, TokenIndex *index, list keep) except -1:
    cdef size_t id, slot_count = 1 << (len(tokens) * 3 // 2).bit_length()  # so some slot stays empty
    cdef Text text
    index.mask, index.seed = slot_count - 1, hash("differs in each process")
    index.slots = <Slot *>allocate_in(keep, slot_count * sizeof(Slot))
    memset(index.slots, 0xFF, slot_count * sizeof(Slot))
    for id in range(len(tokens)):
        text = text_of(<bytes?>tokens[id])
        slot_for(index, tokens, text)[0] = Slot(word_at(text, 0), text.size, id)
    return 0


cdef inline uint32_t merge_half(const TokenIndex *index, list tokens, Text half, size_t number) except? 0:
    cdef uint32_t id = slot_for(index, tokens, half).id
    if id == UINT32_MAX:
        raise DataError(f"merge {number + 1} names {shown(half)}, which is not in the vocabulary")
    return id


cdef str shown(Text text):
    return repr(text.data[:min(text.size, 80)].decode("utf-8", "replace"))


def read_merges(bytearray data not None, size_t start, size_t count, list tokens not None):
    """A spec's merges, from strings that each hold two of `tokens` with a space between them."""
    cdef Text rest = rest_of(data, start), merge
    cdef list keep = []
    cdef pybpe_merge *pairs = <pybpe_merge *>allocate_in(keep, count * sizeof(pybpe_merge))
    cdef TokenIndex index
    cdef const uint8_t *space
    cdef size_t left_size, number = 0
    index_tokens(tokens, &index, keep)
    while number < count and take_string(&rest, &merge):
        space = NULL
        if merge.size > 0:  # the search starts at the second byte, since the left token may be a space
            space = <const uint8_t *>memchr(merge.data + 1, ord(" "), merge.size - 1)
        if space == NULL:
            raise DataError(f"merge {number + 1} is not two tokens: {shown(merge)}")
        left_size = space - merge.data
        pairs[number].left = merge_half(&index, tokens, Text(merge.data, left_size), number)
        pairs[number].right = merge_half(&index, tokens, Text(space + 1, merge.size - left_size - 1), number)
        number += 1
    return array("I", (<char *>pairs)[:number * sizeof(pybpe_merge)])


# ---- Tokens ----

def unusual_types(list tokens not None, types):
    """{id: type} of the tokens that are not normal. An empty token is unused, whatever its type."""
    view = memoryview(types)
    if view.format != "i" or len(view) < len(tokens):
        raise ValueError("each token needs a type")
    cdef const int32_t *numbers = <const int32_t *>address_of(view)
    cdef dict unusual = {}
    cdef Py_ssize_t id
    for id in range(len(tokens)):
        if len(<bytes?>tokens[id]) == 0:
            unusual[id] = UNUSED
        elif numbers[id] != NORMAL:
            unusual[id] = numbers[id]
    return unusual


def as_doubles(scores):
    """An array of float32 as one of float64."""
    view = memoryview(scores)
    if view.format != "f":
        raise ValueError("the scores must be float32")
    cdef const float *floats = <const float *>address_of(view)
    cdef size_t id, count = len(view)
    cdef list keep = []
    cdef double *doubles = <double *>allocate_in(keep, count * sizeof(double))
    for id in range(count):
        doubles[id] = floats[id]
    return array("d", (<char *>doubles)[:count * sizeof(double)])


cdef inline Py_ssize_t write_alphabet_bytes(Text text, uint8_t *out) noexcept:
    """Returns how many bytes `text` stands for, or -1 if it is not UTF-8 in GPT-2's alphabet."""
    cdef size_t at = 0, size = 0
    cdef uint32_t letter
    cdef int byte
    while at < text.size:
        letter = text.data[at]
        at += 1
        if letter >= 0x80:  # no letter of the alphabet takes more than two bytes
            if not (0xC2 <= letter <= 0xDF and at < text.size and text.data[at] & 0xC0 == 0x80):
                return -1
            letter = (letter & 0x1F) << 6 | text.data[at] & 0x3F
            at += 1
        byte = alphabet_byte(letter)
        if byte < 0:
            return -1
        out[size] = byte
        size += 1
    return size


def leave_alphabet(list tokens not None):
    """Replaces each token by the bytes that it stands for. Returns the ids of those outside the alphabet."""
    cdef bytearray scratch = bytearray()
    cdef list outside = []
    cdef Py_ssize_t id, size
    cdef Text text
    for id in range(len(tokens)):
        text = text_of(<bytes?>tokens[id])
        if <size_t>len(scratch) < text.size:
            scratch = bytearray(text.size)
        size = write_alphabet_bytes(text, <uint8_t *>PyByteArray_AS_STRING(scratch))
        if size < 0:
            outside.append(id)
        elif <size_t>size < text.size:  # otherwise it is ASCII, which stands for itself
            tokens[id] = PyByteArray_AS_STRING(scratch)[:size]
    return outside
