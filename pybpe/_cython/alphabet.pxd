# GPT-2's printable alphabet, in which byte-level vocabularies write their tokens.

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t, uint32_t


cdef inline int alphabet_byte(uint32_t letter) noexcept:
    """GPT-2 writes a byte that prints as itself, and the 68 others, in order, from U+0100 on."""
    if letter < 0x100:
        return <int>letter if 0x20 < letter < 0x7F or (letter > 0xA0 and letter != 0xAD) else -1
    if letter <= 0x120:
        return letter - 0x100
    if letter <= 0x142:
        return letter - 0x121 + 0x7F
    return 0xAD if letter == 0x143 else -1


cdef inline bytes read_alphabet(str text):
    """The bytes that `text` stands for, or None if it is outside the alphabet."""
    cdef bytes raw = PyBytes_FromStringAndSize(NULL, len(text))
    cdef char *out = PyBytes_AS_STRING(raw)
    cdef Py_UCS4 letter
    cdef int byte
    for letter in text:
        byte = alphabet_byte(letter)
        if byte < 0:
            return None
        out[0] = <uint8_t>byte
        out += 1
    return raw
