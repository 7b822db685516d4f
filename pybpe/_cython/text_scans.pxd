# Loops over every byte of a text, for the modules that read corpora.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    LINE_BLOCK = 240  # bytes; their line ends fit a byte-wide counter, which vectorizes well


cdef inline size_t valid_utf8_prefix(const uint8_t *data, size_t size) noexcept nogil:
    cdef size_t at = 0, length
    cdef uint64_t words[2]
    while at < size:
        if data[at] >= 0x80:
            length = character_length(data + at, size - at)
            if length == 0:
                break
            at += length
            continue
        at += 1
        while size - at >= sizeof(words):
            memcpy(words, data + at, sizeof(words))
            if (words[0] | words[1]) & 0x8080_8080_8080_8080ULL:
                break
            at += sizeof(words)
        while at < size and data[at] < 0x80:
            at += 1
    return at


cdef inline size_t character_length(const uint8_t *data, size_t left) noexcept nogil:
    """Of a character that is not ASCII; 0 if it is cut short, overlong, a surrogate or too high."""
    cdef uint8_t lead = data[0]
    if lead < 0xC2 or left < 2 or data[1] & 0xC0 != 0x80:
        return 0
    if lead < 0xE0:
        return 2
    if left < 3 or data[2] & 0xC0 != 0x80:
        return 0
    cdef uint32_t start = <uint32_t>lead << 8 | data[1]
    if lead < 0xF0:
        return 0 if start < 0xE0A0 or 0xEDA0 <= start < 0xEE00 else 3
    return 4 if left >= 4 and data[3] & 0xC0 == 0x80 and 0xF090 <= start < 0xF490 else 0


cdef inline size_t line_ends_in(const uint8_t *data, size_t size) noexcept nogil:
    cdef size_t total = 0, start = 0, at
    cdef uint8_t in_block
    while size - start >= LINE_BLOCK:
        in_block = 0
        for at in range(LINE_BLOCK):
            in_block += data[start + at] == c"\n"
        total += in_block
        start += LINE_BLOCK
    for at in range(start, size):
        total += data[at] == c"\n"
    return total
