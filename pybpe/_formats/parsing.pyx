"""The readers' loops that run once for each token of a file. One module, since each import takes time."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongAndOverflow
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.math cimport pow
from libc.stdint cimport UINT32_MAX, int8_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from pybpe._cython.alphabet cimport read_alphabet
from pybpe._cython.memory cimport allocate_in
from pybpe.capi cimport PYBPE_MAX_TOKENS, PYBPE_TOKEN_ABSENT, PYBPE_TOKEN_HIDDEN, pybpe_merge

from array import array

from pybpe.errors import DataError

include "protobuf.pxi"


# ---- Vocabularies ----

cdef int place_token(list tokens, id, bytes token) except -1:
    cdef int overflow
    cdef long index = PyLong_AsLongAndOverflow(id, &overflow) if type(id) is int else -1
    if index < 0 or <size_t>index >= PYBPE_MAX_TOKENS:
        raise DataError(f"the id of {token[:80]!r} is not an integer from 0 to {PYBPE_MAX_TOKENS - 1:,}")
    if index == len(tokens):
        tokens.append(token)
        return 0
    while len(tokens) <= index:
        tokens.append(None)
    if tokens[index] is not None:
        raise DataError(f"the id {id} is given to both {tokens[index][:80]!r} and {token[:80]!r}")
    tokens[index] = token
    return 0


cdef dict flag_gaps(list tokens, dict flags):
    cdef Py_ssize_t id
    for id in range(len(tokens)):
        if tokens[id] is None:
            tokens[id], flags[id] = b"", PYBPE_TOKEN_ABSENT
    return flags


def tokens_by_id(dict ids not None, bint in_alphabet):
    """A spec's tokens and token_flags, from {spelling: id}."""
    cdef list tokens = []
    cdef dict flags = {}
    cdef str text
    for text, id in ids.items():
        raw = read_alphabet(text) if in_alphabet else None
        place_token(tokens, id, text.encode() if raw is None else raw)
        if in_alphabet and raw is None:
            flags[id] = PYBPE_TOKEN_HIDDEN
    return tokens, flag_gaps(tokens, flags)


def scored_tokens(list entries not None, set wanted not None):
    """A spec's tokens and scores from [[spelling, score], ...], and the ids of the `wanted` spellings."""
    cdef list keep = [], tokens = []
    cdef double *scores = <double *>allocate_in(keep, len(entries) * sizeof(double))
    cdef str text
    ids = {}
    for text, score in entries:
        if text in wanted:
            ids[text] = len(tokens)
        scores[len(tokens)] = score
        tokens.append(text.encode())
    return tokens, score_array(scores, len(tokens)), ids


cdef object score_array(const double *scores, size_t count):
    return array("d", (<const char *>scores)[:count * sizeof(double)])


def parse_score(str number not None):
    """Rounds a JSON number as tokenizers does: its digits to a double, and again on scaling them.

    A quarter of T5's scores then differ from float(number) in the last bit, which decides ties.
    """
    cdef uint64_t digits = 0
    cdef int power = 0
    cdef bint in_fraction = False, full = False
    cdef Py_UCS4 letter
    for letter in number:
        if letter in "eE":
            power += max(-999, min(999, int(number.lower().partition("e")[2])))
            break
        if letter == ".":
            in_fraction = True
        elif letter != "-":
            full = full or digits > (<uint64_t>-1 - (<uint32_t>letter - 48)) // 10
            if not full:
                digits = digits * 10 + (<uint32_t>letter - 48)
            power += full - in_fraction
    cdef double value = <double>digits / pow(10, -power) if power < 0 else <double>digits * pow(10, power)
    return -value if number.startswith("-") else value


# ---- Merges ----

ctypedef struct SpellingIndex:  # finds part of a str, for which a dict would need a new str
    PyObject **texts  # by id
    uint32_t *slots
    size_t mask
    uint64_t seed


cdef inline uint32_t *spelling_slot(SpellingIndex *index, str text, size_t start, size_t end) noexcept:
    cdef int kind = PyUnicode_KIND(text)
    cdef void *letters = PyUnicode_DATA(text)
    cdef uint64_t hash = index.seed
    cdef size_t at, slot
    cdef PyObject *other
    for at in range(start, end):
        hash = (hash ^ <uint32_t>PyUnicode_READ(kind, letters, at)) * 0x9E3779B97F4A7C15ULL
        hash ^= hash >> 32
    slot = hash & index.mask
    while index.slots[slot] != UINT32_MAX:
        other, at = index.texts[index.slots[slot]], start
        if <size_t>len(<str>other) == end - start:
            while at < end and PyUnicode_READ(kind, letters, at) == letter_at(<str>other, at - start):
                at += 1
            if at == end:
                break
        slot = (slot + 1) & index.mask
    return &index.slots[slot]


cdef inline Py_UCS4 letter_at(str text, size_t at) noexcept:
    return PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), at)


cdef int index_spellings(dict ids, size_t id_count, SpellingIndex *index, list keep) except -1:
    cdef size_t id
    index.mask, index.seed = (1 << (2 * len(ids)).bit_length()) - 1, hash("differs in each process")
    index.texts = <PyObject **>allocate_in(keep, id_count * sizeof(PyObject *))
    index.slots = <uint32_t *>allocate_in(keep, (index.mask + 1) * sizeof(uint32_t))
    memset(index.slots, 0xFF, (index.mask + 1) * sizeof(uint32_t))
    for text, id in ids.items():
        if id >= id_count:
            raise DataError(f"the id {id} is not in the vocabulary")
        index.texts[id] = <PyObject *>text
        spelling_slot(index, <str?>text, 0, len(text))[0] = id
    return 0


cdef uint32_t merge_part(SpellingIndex *index, str text, size_t start, size_t end, size_t number) except? 0:
    cdef uint32_t id = spelling_slot(index, text, start, end)[0]
    if id == UINT32_MAX:
        raise DataError(f"merge {number + 1} names {text[start:end]!r:.80}, which is not in the vocabulary")
    return id


def merge_ids(dict ids not None, list merges not None, size_t id_count):
    """A spec's merges, from ["left right", ...] or [["left", "right"], ...]."""
    cdef size_t number, space, size, count = len(merges)
    cdef list keep = []
    cdef pybpe_merge *pairs = <pybpe_merge *>allocate_in(keep, count * sizeof(pybpe_merge))
    cdef SpellingIndex index
    index_spellings(ids, id_count, &index, keep)
    for number in range(count):
        merge = merges[number]
        space, size = 0, len(<str>merge) if type(merge) is str else 0
        while space < size and letter_at(<str>merge, space) != " ":
            space += 1
        if space < size:
            pairs[number].left = merge_part(&index, merge, 0, space, number)
            pairs[number].right = merge_part(&index, merge, space + 1, size, number)
        elif type(merge) is list and len(<list>merge) == 2 and type(merge[0]) is type(merge[1]) is str:
            pairs[number].left = merge_part(&index, merge[0], 0, len(merge[0]), number)
            pairs[number].right = merge_part(&index, merge[1], 0, len(merge[1]), number)
        else:
            raise DataError(f"merge {number + 1} is not two tokens: {merge!r:.80}")
    count = keep_last_of_equal_merges(pairs, count, id_count)
    return array("I", (<char *>pairs)[:count * sizeof(pybpe_merge)])


cdef Py_ssize_t keep_last_of_equal_merges(pybpe_merge *pairs, Py_ssize_t count, size_t id_count) except -1:
    """tokenizers ranks a repeated merge by its last place. Chains merges by their left token to find them."""
    cdef list keep = []
    cdef uint32_t *earlier = <uint32_t *>allocate_in(keep, count * sizeof(uint32_t))
    cdef uint32_t *latest = <uint32_t *>allocate_in(keep, 2 * id_count * sizeof(uint32_t))
    cdef uint32_t *seen_after = latest + id_count
    cdef uint32_t index, left
    cdef Py_ssize_t kept = 0
    memset(latest, 0xFF, 2 * id_count * sizeof(uint32_t))
    for index in range(count):
        earlier[index], latest[pairs[index].left] = latest[pairs[index].left], index
    for left in range(id_count):
        index = latest[left]
        while index != UINT32_MAX:
            if seen_after[pairs[index].right] == left:
                pairs[index].left = UINT32_MAX
            seen_after[pairs[index].right] = left
            index = earlier[index]
    for index in range(count):
        pairs[kept] = pairs[index]
        kept += pairs[index].left != UINT32_MAX
    return kept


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
