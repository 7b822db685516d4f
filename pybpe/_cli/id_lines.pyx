"""Ids as the command line prints and reads them: a line of numbers for each document."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from libc.stdint cimport UINT32_MAX, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from pybpe._cython.memory cimport allocate_in
from pybpe._cython.rows cimport Rows, ends_document, rows_of, starts_document

from pybpe.errors import DataError

cdef uint64_t HIGH_BITS = 0x8080_8080_8080_8080


cdef struct Numeral:
    char text[8]  # a separator and up to 7 digits, which PYBPE_MAX_TOKENS leaves room for


@cython.final
cdef class IdPrinter:
    """Prints ids with spaces between them or, with `json`, as an array on each line."""

    cdef Numeral *numerals
    cdef list held
    cdef size_t vocab_size
    cdef bint json

    def __cinit__(self, size_t vocab_size, bint json):
        self.vocab_size = vocab_size
        self.json = json
        self.held = []
        self.numerals = <Numeral *>allocate_in(self.held, self.vocab_size * sizeof(Numeral))
        memset(self.numerals, 0, self.vocab_size * sizeof(Numeral))
        cdef size_t id, place, rest
        for id in range(self.vocab_size):
            self.numerals[id].text[0] = c"," if json else c" "
            rest = id
            for place in range(digit_count(id), 0, -1):
                self.numerals[id].text[place] = c"0" + rest % 10
                rest //= 10

    def lines(self, batch, uint32_t cuts):
        """A row that goes on from an earlier batch starts with a separator."""
        cdef Rows rows = rows_of(batch, cuts)
        text = bytearray()
        PyByteArray_Resize(text, (len(batch.ids) + rows.count + 1) * sizeof(Numeral))
        cdef char *start = PyByteArray_AS_STRING(text)
        cdef char *end = start
        cdef size_t row
        with nogil:
            for row in range(rows.count):
                end = self.print_row(&rows, row, end)
        return memoryview(text)[:end - start]

    cdef char *print_row(self, const Rows *rows, size_t row, char *out) noexcept nogil:
        cdef const uint32_t *id = rows.ids + rows.bounds[row]
        cdef const uint32_t *end = rows.ids + rows.bounds[row + 1]
        cdef const Numeral *numerals = self.numerals
        cdef size_t known = self.vocab_size
        if starts_document(rows, row):
            out[0] = c"["
            out += self.json
            if id < end and id[0] < known:
                memcpy(out, numerals[id[0]].text + 1, sizeof(Numeral) - 1)
                out += digit_count(id[0])
                id += 1
        while id < end and id[0] < known:
            memcpy(out, numerals[id[0]].text, sizeof(Numeral))
            out += 1 + digit_count(id[0])
            id += 1
        if ends_document(rows, row):
            out[0] = c"]"
            out += self.json
            out[0] = c"\n"
            out += 1
        return out


cdef inline size_t digit_count(uint32_t id) noexcept nogil:
    return 1 + (id > 9) + (id > 99) + (id > 999) + (id > 9_999) + (id > 99_999) + (id > 999_999)


def parse_id_lines(bytes block not None, size_t first_line):
    """The ids in `block` as packed uint32, and how many of them precede each line end.

    Spaces, commas and brackets separate the ids. The block may not end inside a number.
    """
    cdef const char *at = block
    cdef const char *end = at + len(block)
    cdef list keep = [], line_ends = []
    cdef uint32_t *ids = <uint32_t *>allocate_in(keep, (len(block) // 2 + 1) * sizeof(uint32_t))
    cdef size_t count = 0
    while True:
        try:
            count += parse_id_line(&at, end, ids + count)
        except DataError as error:
            raise DataError(f"line {first_line + len(line_ends)}: {error}") from None
        if at == end:
            return (<const char *>ids)[:count * sizeof(uint32_t)], line_ends
        line_ends.append(count)
        at += 1


cdef Py_ssize_t parse_id_line(const char **cursor, const char *end, uint32_t *ids) except -1:
    """Reads up to a line end, or to `end`, where a bytes object has its NUL."""
    cdef const char *at = cursor[0]
    cdef const char *word
    cdef Py_ssize_t count = 0
    cdef uint64_t id
    cdef size_t length
    while at < end and at[0] != c"\n":
        length = parse_short_id(at, &ids[count]) if end - at >= 8 else 0
        if length:
            at, count = at + length + 1, count + 1
            continue
        word, id = at, 0
        while c"0" <= at[0] <= c"9" and id < UINT32_MAX:
            id = id * 10 + (at[0] - c"0")
            at += 1
        if id >= UINT32_MAX or (at < end and at[0] not in b" \n,[]\t\r"):
            shown = word[:min(end - word, 30)].split()
            raise DataError(f"{(shown[0] if shown else word[:1]).decode('utf-8', 'replace')!r} is not an id")
        if at > word:
            ids[count] = <uint32_t>id
            count += 1
        at += at < end and at[0] != c"\n"
    cursor[0] = at
    return count


cdef extern from *:
    int __builtin_ctzll(unsigned long long bits) nogil


cdef inline size_t parse_short_id(const char *at, uint32_t *id) noexcept nogil:
    """The length of up to 7 digits that a space or comma follows, else 0. It reads 8 bytes at once,
    because a loop would mispredict at the end of every number."""
    cdef uint64_t digits
    memcpy(&digits, at, 8)
    digits ^= 0x3030_3030_3030_3030ULL  # "0" to "9" become 0 to 9
    cdef uint64_t others = ((digits + 0x7676_7676_7676_7676ULL) | digits) & HIGH_BITS  # bytes over 9
    cdef size_t length = __builtin_ctzll(others | 1ULL << 63) >> 3
    if length == 0 or at[length] not in b" ,":
        return 0
    # "1234 ..." is now 0 0 0 0 1 2 3 4, then 00 00 12 34, then 0000 1234, then 1234.
    digits <<= 64 - 8 * length
    digits = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FFULL
    digits = (digits * 100 + (digits >> 16)) & 0x0000_FFFF_0000_FFFFULL
    id[0] = <uint32_t>(digits * 10_000 + (digits >> 32))
    return length
