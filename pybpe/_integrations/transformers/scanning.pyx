"""Quick checks of a call's texts and ids."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport UINT32_MAX, uint8_t, uint16_t, uint32_t

from numbers import Integral


cdef extern from "Python.h":
    int PyUnicode_READY(object text) except -1
    int PyUnicode_KIND(object text)
    void *PyUnicode_DATA(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)
    Py_UCS4 PyUnicode_READ(int width, const void *data, Py_ssize_t index)

cdef enum:
    CODE_POINTS = 0x110000
    IS_SPECIAL = 1
    IS_IRREGULAR = 2

cdef enum Membership:
    NOT_ASKED, OUTSIDE, INSIDE

ctypedef fused Unit:
    uint16_t
    uint32_t

SPECIAL, IRREGULAR = IS_SPECIAL, IS_IRREGULAR


cdef bint has_surrogate(const Unit *units, Py_ssize_t count) noexcept:
    cdef Py_ssize_t index
    cdef Unit found = 0
    for index in range(count):  # with no early exit, it is vectorized
        found |= <Unit>(units[index] - 0xD800) < 0x800
    return found


def are_texts(list items not None):
    """Whether all are str without a lone surrogate, which is what tokenizers accepts."""
    for item in items:
        if not isinstance(item, str):
            return False
        PyUnicode_READY(item)
        if PyUnicode_KIND(item) == 2:
            if has_surrogate(<const uint16_t *>PyUnicode_DATA(item), PyUnicode_GET_LENGTH(item)):
                return False
        elif PyUnicode_KIND(item) == 4:
            if has_surrogate(<const uint32_t *>PyUnicode_DATA(item), PyUnicode_GET_LENGTH(item)):
                return False
    return True


@cython.final
cdef class CharacterSet:
    """The characters for which a function is true. It is asked about each once, when that first occurs."""

    cdef object includes
    cdef uint8_t *memberships

    def __cinit__(self, includes):
        self.includes = includes
        self.memberships = <uint8_t *>PyMem_Calloc(CODE_POINTS, 1)
        if self.memberships == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.memberships)

    def occurs_in(self, list texts not None):
        cdef Py_ssize_t index
        cdef uint32_t code
        for text in texts:
            if not isinstance(text, str):
                raise TypeError("a text must be str")
            PyUnicode_READY(text)
            width, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
            for index in range(PyUnicode_GET_LENGTH(text)):
                code = PyUnicode_READ(width, data, index)
                if self.memberships[code] == OUTSIDE:
                    continue
                if self.memberships[code] == NOT_ASKED:
                    self.memberships[code] = INSIDE if self.includes(chr(code)) else OUTSIDE
                if self.memberships[code] == INSIDE:
                    return True
        return False


def ids_to_decode(ids, bytes kinds not None, bint skip_special):
    """The ids less those to skip. None unless they are a list of 32-bit integers with no irregular one."""
    if type(ids) is not list:
        return None
    cdef const uint8_t *kind_of = kinds
    cdef long long number, known = len(kinds)
    cdef int overflow
    cdef uint8_t found = 0
    for id in <list>ids:
        if type(id) is not int and not isinstance(id, Integral):
            return None
        number = PyLong_AsLongLongAndOverflow(id, &overflow)  # -1 if it overflows
        if not 0 <= number <= UINT32_MAX:
            return None
        if number < known:
            found |= kind_of[number]
    if found & IS_IRREGULAR:
        return None
    if not (skip_special and found & IS_SPECIAL):
        return ids
    cdef list kept = []
    for id in <list>ids:
        number = id
        if not (0 <= number < known and kind_of[number] & IS_SPECIAL):
            kept.append(id)
    return kept
