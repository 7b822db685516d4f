# The loops over every byte or token that reading a corpus and writing shards need.

cdef enum:
    LINE_BLOCK = 240  # bytes; their line ends fit a byte-wide counter, which vectorizes well

cdef uint64_t HIGH_BITS = 0x8080_8080_8080_8080


def count_utf8_bytes(text):
    """How many of the first bytes of a byte buffer are whole UTF-8 characters."""
    cdef pybpe_text plain
    cdef size_t count
    _held = read_byte_buffer(text, &plain)
    with nogil:
        count = valid_utf8_prefix(<const uint8_t *>plain.data, plain.length)
    return count


def count_line_ends(text):
    """As `text.count(b"\\n")`, but vectorized."""
    cdef pybpe_text plain
    _held = read_byte_buffer(text, &plain)
    return line_ends_in(<const uint8_t *>plain.data, plain.length)


cdef size_t valid_utf8_prefix(const uint8_t *data, size_t size) noexcept nogil:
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
            if (words[0] | words[1]) & HIGH_BITS:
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


cdef size_t line_ends_in(const uint8_t *data, size_t size) noexcept nogil:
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


cdef struct Rows:
    const uint32_t *ids
    const int64_t *bounds
    size_t count
    uint32_t cuts  # of the first row's start and the last row's end


cdef Rows rows_of(TokenBatch batch, uint32_t cuts):
    return Rows(<const uint32_t *>batch.ids.data, <const int64_t *>batch.bounds.data, len(batch), cuts)


cdef inline bint starts_document(const Rows *rows, size_t row) noexcept nogil:
    return row > 0 or not rows.cuts & PYBPE_CUT_BEFORE


cdef inline bint ends_document(const Rows *rows, size_t row) noexcept nogil:
    return row + 1 < rows.count or not rows.cuts & PYBPE_CUT_AFTER


def pack_documents(TokenBatch batch not None, uint32_t cuts, uint32_t eos, bint eos_first, size_t width):
    """The ids, `width` (2 or 4) bytes each, with `eos` before or after each document; and the
    positions among them at which documents start. The caller has seen that the ids fit."""
    cdef Rows rows = rows_of(batch, cuts)
    cdef size_t row, count = 0
    if width != 2 and width != 4:
        raise ArgumentError(f"an id has 2 or 4 bytes, not {width}")
    starts = []
    for row in range(rows.count):
        if starts_document(&rows, row):
            starts.append(count)
        count += rows.bounds[row + 1] - rows.bounds[row]
        count += starts_document(&rows, row) if eos_first else ends_document(&rows, row)
    packed = PyBytes_FromStringAndSize(NULL, count * width)
    cdef char *out = PyBytes_AS_STRING(packed)
    with nogil:
        for row in range(rows.count):
            if eos_first and starts_document(&rows, row):
                out = put_ids(out, &eos, 1, width)
            out = put_ids(out, rows.ids + rows.bounds[row], rows.bounds[row + 1] - rows.bounds[row], width)
            if not eos_first and ends_document(&rows, row):
                out = put_ids(out, &eos, 1, width)
    return packed, starts


cdef inline char *put_ids(char *out, const uint32_t *ids, size_t count, size_t width) noexcept nogil:
    cdef size_t index
    if width == 2:
        for index in range(count):
            (<uint16_t *>out)[index] = <uint16_t>ids[index]
    elif count:
        memcpy(out, ids, count * width)
    return out + count * width
