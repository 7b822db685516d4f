"""The one parser of JSON Lines. It checks each line, and unescapes one field of it.

JSON libraries make Python objects, so only one thread could parse at a time. This makes none. Beyond
strict JSON it takes what Python writes: NaN, Infinity, and lone surrogates, which become U+FFFD as they
do in `encode`.

Every line ends with a line feed, and no loop passes one, so only reads of eight bytes check for the end.
"""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, strlen

from pybpe._cython.memory cimport address_of
from pybpe._cython.text_scans cimport line_ends_in, valid_utf8_prefix

cdef enum:
    MAX_DEPTH = 256
    KEYS_SHOWN = 10
    WORD = 8  # bytes that are copied at once, so a copy may write this far past its end

HEADROOM = WORD

cdef uint64_t LOW_BITS = 0x0101_0101_0101_0101
cdef uint64_t HIGH_BITS = 0x8080_8080_8080_8080

cdef enum Outcome:
    SOUND, BLANK, BROKEN, TOO_DEEP, NOT_AN_OBJECT, NO_FIELD, NOT_A_STRING, NOT_UTF8

cdef struct Span:
    const uint8_t *start
    const uint8_t *stop

cdef struct Parser:
    const uint8_t *at
    const uint8_t *end
    uint8_t *out  # where the next byte of text goes
    Span field  # the name that is looked for
    uint8_t *key  # room to unescape a key that could be that name
    # For the message about a bad line:
    const char *expected
    Span value
    Span keys[KEYS_SHOWN]
    size_t key_count


def parse_lines(list pieces not None, bytes field not None, bytearray text=None):
    """Parses buffers of whole lines. Returns the fields' texts end to end, their int64 bounds, the
    index of each bad line with what is wrong with it, and the number of lines.

    The texts go to the start of `text`, if it is given. One piece may lie in it, from HEADROOM on.
    """
    views = [memoryview(piece) for piece in pieces if len(piece)]
    cdef size_t size, total = 0, lines = 0, count = 0, line = 0
    cdef const uint8_t *data
    for view in views:
        data, size = <const uint8_t *>address_of(view), len(view)
        if data[size - 1] != c"\n":
            raise ValueError("a piece must end with a line feed")
        total += size
        with nogil:
            lines += line_ends_in(data, size)
    if text is None:
        text = PyByteArray_FromStringAndSize(NULL, total + WORD)
    elif <size_t>len(text) < total + WORD:
        raise ValueError("the texts may not fit")
    bounds = PyByteArray_FromStringAndSize(NULL, (lines + 1) * sizeof(int64_t))
    key = bytearray(longest_spelling(len(field)) + WORD)

    cdef int64_t *ends = <int64_t *>PyByteArray_AS_STRING(bounds)
    cdef uint8_t *first = <uint8_t *>PyByteArray_AS_STRING(text)
    cdef const uint8_t *line_start
    cdef Outcome outcome
    cdef Parser parser
    parser.field.start = field
    parser.field.stop = parser.field.start + len(field)
    parser.key = <uint8_t *>PyByteArray_AS_STRING(key)
    ends[0] = 0
    faults = []
    for view in views:
        parser.at = <const uint8_t *>address_of(view)
        parser.end = parser.at + len(view)
        with nogil:
            while parser.at < parser.end:
                line_start = parser.at
                parser.out = first + ends[count]
                outcome = parse_line(&parser)
                if outcome == SOUND:
                    count += 1
                    ends[count] = parser.out - first
                elif outcome != BLANK:
                    with gil:
                        faults.append((line, describe(&parser, outcome, line_start, field)))
                if parser.at[0] != c"\n":
                    parser.at = <const uint8_t *>memchr(parser.at, c"\n", parser.end - parser.at)
                parser.at += 1
                line += 1
    return memoryview(text)[:ends[count]], memoryview(bounds).cast("q")[:count + 1], faults, lines


cdef str describe(const Parser *parser, Outcome outcome, const uint8_t *line_start, bytes field):
    if outcome == BROKEN:
        return f"broken JSON: expected {parser.expected.decode()} at column {parser.at - line_start + 1}"
    if outcome == TOO_DEEP:
        return "the JSON is nested too deeply"
    if outcome == NOT_AN_OBJECT:
        return "the line is not a JSON object"
    if outcome == NOT_UTF8:
        return f"the text is not UTF-8 (byte 0x{parser.value.start[0]:02X})"
    if outcome == NOT_A_STRING:
        return f"the field {field.decode()!r} is {shown(parser.value)}, not a string"
    keys = [shown(parser.keys[index]) for index in range(parser.key_count)]
    return f"no field {field.decode()!r}; the record has {keys}"


cdef str shown(Span span):
    return span.start[:min(span.stop - span.start, 40)].decode("utf-8", "replace")


cdef Outcome parse_line(Parser *parser) noexcept nogil:
    """Writes the field's text. If a key comes twice the last counts, as in Python."""
    cdef uint8_t *text = parser.out
    cdef Outcome outcome, found = NO_FIELD
    cdef Span key
    take_word(parser, "\xef\xbb\xbf")  # a BOM, in files that were joined with cat
    if next_byte(parser) == c"\n":
        return BLANK
    if not take(parser, c"{"):
        return NOT_AN_OBJECT
    parser.key_count = 0
    cdef bint more = not take(parser, c"}")
    while more:
        if not read_key(parser, &key):
            return BROKEN
        if parser.key_count < KEYS_SHOWN:
            parser.keys[parser.key_count] = key
            parser.key_count += 1
        if not is_field(parser, key):
            outcome = skip_value(parser, 1)
        elif take(parser, c'"'):
            parser.out = text
            outcome = SOUND if read_string(parser, True) else BROKEN
            found = SOUND
        else:
            parser.value.start = parser.at
            outcome = skip_value(parser, 1)
            parser.value.stop = parser.at
            found = NOT_A_STRING
        if outcome != SOUND:
            return outcome
        more = take(parser, c",")
        if not more and not take(parser, c"}"):
            return broken(parser, "',' or '}'")
    if next_byte(parser) != c"\n":
        return broken(parser, "the end of the line")
    if found != SOUND:
        return found
    parser.value.start = text + valid_utf8_prefix(text, parser.out - text)
    return SOUND if parser.value.start == parser.out else NOT_UTF8


cdef inline Outcome broken(Parser *parser, const char *expected) noexcept nogil:
    parser.expected = expected
    return BROKEN


cdef inline uint8_t next_byte(Parser *parser) noexcept nogil:
    """Passes white space, and gives the byte after it."""
    while parser.at[0] in b" \t\r":
        parser.at += 1
    return parser.at[0]


cdef inline bint take(Parser *parser, uint8_t byte) noexcept nogil:
    if next_byte(parser) != byte:
        return False
    parser.at += 1
    return True


cdef inline bint take_word(Parser *parser, const char *word) noexcept nogil:
    cdef size_t length = strlen(word)
    if <size_t>(parser.end - parser.at) < length or memcmp(parser.at, word, length) != 0:
        return False
    parser.at += length
    return True


cdef inline bint take_digits(Parser *parser) noexcept nogil:
    cdef const uint8_t *start = parser.at
    while c"0" <= parser.at[0] <= c"9":
        parser.at += 1
    return parser.at > start


cdef bint read_key(Parser *parser, Span *key) noexcept nogil:
    """Passes a key and its colon. `key` is what stands between the quotes."""
    if not take(parser, c'"'):
        parser.expected = "a key in double quotes"
        return False
    key.start = parser.at
    if not read_string(parser, False):
        return False
    key.stop = parser.at - 1
    parser.expected = "':'"
    return take(parser, c":")


cdef inline size_t longest_spelling(size_t length) noexcept nogil:
    return 6 * length  # each byte as \u00XX


cdef bint is_field(const Parser *parser, Span key) noexcept nogil:
    cdef size_t length = parser.field.stop - parser.field.start, spelled = key.stop - key.start
    if not length <= spelled <= longest_spelling(length):
        return False
    cdef Parser unescaping
    unescaping.at, unescaping.end, unescaping.out = key.start, key.stop + 1, parser.key
    read_string(&unescaping, True)
    cdef size_t unescaped = unescaping.out - parser.key
    return unescaped == length and memcmp(parser.key, parser.field.start, length) == 0


cdef Outcome skip_value(Parser *parser, size_t depth) noexcept nogil:
    cdef uint8_t first = next_byte(parser)
    if first == c'"':
        parser.at += 1
        return SOUND if read_string(parser, False) else BROKEN
    if first not in b"[{":
        return SOUND if skip_scalar(parser) else broken(parser, "a value")
    if depth == MAX_DEPTH:
        return TOO_DEEP
    cdef uint8_t closing = c"]" if first == c"[" else c"}"
    cdef Outcome outcome
    cdef Span key
    parser.at += 1
    if take(parser, closing):
        return SOUND
    while True:
        if first == c"{" and not read_key(parser, &key):
            return BROKEN
        outcome = skip_value(parser, depth + 1)
        if outcome != SOUND or take(parser, closing):
            return outcome
        if not take(parser, c","):
            return broken(parser, "',' or a closing bracket")


cdef bint skip_scalar(Parser *parser) noexcept nogil:
    if take_word(parser, "null") or take_word(parser, "true") or take_word(parser, "false"):
        return True
    if take_word(parser, "NaN"):
        return True
    take_word(parser, "-")
    if take_word(parser, "Infinity"):
        return True
    if not take_word(parser, "0") and not take_digits(parser):
        return False
    if take_word(parser, ".") and not take_digits(parser):
        return False
    if parser.at[0] not in b"eE":
        return True
    parser.at += 2 if parser.at[1] in b"+-" else 1
    return take_digits(parser)


cdef inline bint read_string(Parser *parser, bint keep) noexcept nogil:
    """Passes the rest of a string, after its opening quote. With `keep`, writes it out unescaped."""
    cdef const uint8_t *at = parser.at
    cdef const uint8_t *end = parser.end
    cdef uint8_t *out = parser.out
    cdef uint64_t word, stops
    cdef uint32_t point
    cdef size_t length
    while True:
        if end - at >= WORD:
            memcpy(&word, at, WORD)
            if keep:
                memcpy(out, &word, WORD)
            stops = bytes_under(word ^ (LOW_BITS * c'"'), 1) | bytes_under(word ^ (LOW_BITS * c"\\"), 1)
            stops |= bytes_under(word, 0x20)
            if not stops:
                at += WORD
                out += WORD * keep
                continue
            length = first_marked_byte(stops)
            at += length
            out += length * keep
        elif at[0] >= 0x20 and at[0] not in b'"\\':
            if keep:
                out[0] = at[0]
                out += 1
            at += 1
            continue
        while at[0] == c"\\":
            length = read_escape(at, &point)
            if not length:
                parser.at, parser.expected = at, "a valid escape"
                return False
            at += length
            if keep:
                out = put_utf8(out, point)
        if at[0] == c'"':
            parser.at, parser.out = at + 1, out
            return True
        if at[0] < 0x20:
            parser.at = at
            parser.expected = "a closing quote" if at[0] in b"\r\n" else "an escape for the control character"
            return False


cdef inline uint64_t bytes_under(uint64_t word, uint8_t limit) noexcept nogil:
    """Sets the high bit of the first byte that is less than `limit`. Later bytes may be marked wrongly."""
    return (word - LOW_BITS * limit) & ~word & HIGH_BITS


cdef inline size_t first_marked_byte(uint64_t marks) noexcept nogil:
    """With only the lowest mark left, the product has that byte's index in its top byte."""
    return (((marks & (~marks + 1)) >> 7) * 0x0001_0203_0405_0607ULL) >> 56


cdef uint8_t ESCAPED[256]  # by the letter after a backslash; 0 if that is not an escape of two bytes
cdef uint8_t HEX_VALUE[256]  # 16 if the byte is not a digit
for _byte in range(256):
    ESCAPED[_byte] = dict(zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t')).get(_byte, 0)
    HEX_VALUE[_byte] = int(chr(_byte), 16) if _byte in b"0123456789abcdefABCDEF" else 16


cdef inline size_t read_escape(const uint8_t *at, uint32_t *point) noexcept nogil:
    """Its length, or 0 if it is not valid. A surrogate pair counts as one escape."""
    cdef uint32_t low
    point[0] = ESCAPED[at[1]]
    if point[0]:
        return 2
    if not read_code_unit(at, point):
        return 0
    if not 0xD800 <= point[0] < 0xE000:
        return 6
    if point[0] < 0xDC00 and at[6] == c"\\" and read_code_unit(at + 6, &low) and 0xDC00 <= low < 0xE000:
        point[0] = 0x10000 + ((point[0] - 0xD800) << 10) + (low - 0xDC00)
        return 12
    point[0] = 0xFFFD
    return 6


cdef inline bint read_code_unit(const uint8_t *backslash, uint32_t *unit) noexcept nogil:
    cdef uint32_t value = 0
    cdef size_t place
    if backslash[1] != c"u":
        return False
    for place in range(2, 6):
        if HEX_VALUE[backslash[place]] == 16:
            return False
        value = value << 4 | HEX_VALUE[backslash[place]]
    unit[0] = value
    return True


cdef inline uint8_t *put_utf8(uint8_t *out, uint32_t point) noexcept nogil:
    if point < 0x80:
        out[0] = point
        return out + 1
    if point < 0x800:
        out[0] = 0xC0 | point >> 6
        out[1] = 0x80 | point & 0x3F
        return out + 2
    if point < 0x10000:
        out[0] = 0xE0 | point >> 12
        out[1] = 0x80 | point >> 6 & 0x3F
        out[2] = 0x80 | point & 0x3F
        return out + 3
    out[0] = 0xF0 | point >> 18
    out[1] = 0x80 | point >> 12 & 0x3F
    out[2] = 0x80 | point >> 6 & 0x3F
    out[3] = 0x80 | point & 0x3F
    return out + 4
