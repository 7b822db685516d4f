# Reads a tokenizer.json's vocabulary and merges straight into tables. It only accepts: whatever it does
# not expect, a fault included, it leaves to the json module.
#
# A cursor points into a bytes object, whose closing NUL stops every scan.

ctypedef const uint8_t *Cursor


cdef inline bint take(Cursor *cursor, uint8_t expected) noexcept:
    """Skips white space, and then `expected` if that comes next."""
    cdef Cursor at = cursor[0]
    while at[0] == b" " or at[0] == b"\n" or at[0] == b"\r" or at[0] == b"\t":
        at += 1
    cursor[0] = at + (at[0] == expected)
    return at[0] == expected


cdef inline int take_string(Cursor *cursor, Strings strings) except -1:
    if not take(cursor, b'"'):
        return False
    cdef Cursor start = cursor[0], at = start
    cdef bint has_escapes = False
    while at[0] != b'"':
        if at[0] == b"\\":
            has_escapes = True
            at += 1
        if at[0] < b" ":
            return False
        at += 1
    cursor[0] = at + 1
    if not has_escapes:
        strings.add(<const char *>start, at - start)
        return start[0] & 0xC0 != 0x80  # so if all strings together are UTF-8, each is
    from json.decoder import scanstring  # not at the top, as other formats need no json

    try:
        strings.add_text(scanstring(start[:at + 1 - start].decode(), 0)[0])
    except (ValueError, DataError):
        return False
    return True


cdef inline bint is_digit(uint8_t byte) noexcept:
    return b"0" <= byte <= b"9"


cdef inline bint take_digits(Cursor *cursor, uint64_t *value, int *taken, int *dropped) noexcept:
    """Appends digits to `value` until it is full, and counts those that it took and those that it dropped."""
    cdef Cursor start = cursor[0]
    cdef uint64_t digit
    while is_digit(cursor[0][0]):
        digit = cursor[0][0] - 48
        if dropped[0] or value[0] > (UINT64_MAX - digit) // 10:
            dropped[0] += 1
        else:
            value[0] = value[0] * 10 + digit
            taken[0] += 1
        cursor[0] += 1
    return cursor[0] > start


cdef bint take_number(Cursor *cursor, double *number) noexcept:
    """Rounds as tokenizers does: the digits to a double, and again on scaling them.

    A quarter of T5's scores then differ from float(number) in the last bit, which decides ties.
    """
    cdef bint is_negative = take(cursor, b"-"), is_small = False
    cdef uint64_t digits = 0, exponent = 0
    cdef int unused = 0, dropped = 0, decimals = 0, exponent_dropped = 0
    if cursor[0][0] == b"0" and is_digit(cursor[0][1]) or not take_digits(cursor, &digits, &unused, &dropped):
        return False
    cdef int power = dropped
    if cursor[0][0] == b".":
        cursor[0] += 1
        if not take_digits(cursor, &digits, &decimals, &dropped):
            return False
    if cursor[0][0] in b"eE":
        is_small = cursor[0][1] == b"-"
        cursor[0] += 2 if cursor[0][1] in b"+-" else 1
        if not take_digits(cursor, &exponent, &unused, &exponent_dropped):
            return False
    power += <int>min(exponent, 999) * (-1 if is_small else 1) - decimals
    cdef double size = <double>digits / pow(10, -power) if power < 0 else <double>digits * pow(10, power)
    number[0] = -size if is_negative else size
    return True


def parse_score(str number not None):
    """A JSON number, rounded as tokenizers rounds it."""
    encoded = number.encode()
    cdef Cursor cursor = encoded
    cdef double score
    return score if take_number(&cursor, &score) else float(number)


cdef inline bint take_id(Cursor *cursor, double *id) noexcept:
    cdef uint64_t value = 0
    cdef int unused = 0, dropped = 0
    if not take(cursor, b"0") and not take_digits(cursor, &value, &unused, &dropped):
        return False
    id[0] = value
    return value < PYBPE_MAX_TOKENS


def read_token_table(bytes data not None, size_t start):
    """The TokenTable of the {token: id} or [[token, score], ...] at `start`, and its end; or None."""
    cdef Cursor first = data, cursor = first + min(start, <size_t>len(data))
    cdef TokenTable table = TokenTable.__new__(TokenTable)
    cdef list keep = []
    cdef size_t most = min(len(data) // 4, <Py_ssize_t>PYBPE_MAX_TOKENS)
    cdef double *numbers = <double *>allocate_in(keep, most * sizeof(double))
    cdef double *number
    cdef bint is_entry, has_scores = take(&cursor, b"[")
    if not has_scores and not take(&cursor, b"{"):
        return None
    while table.count == 0 or take(&cursor, b","):
        number = &numbers[table.count]
        if table.count == most:
            return None
        if has_scores:
            is_entry = take(&cursor, b"[") and take_string(&cursor, table) and take(&cursor, b",")
            is_entry = is_entry and take_number(&cursor, number) and take(&cursor, b"]")
        else:
            is_entry = take_string(&cursor, table) and take(&cursor, b":") and take_id(&cursor, number)
        if not is_entry:
            return None
    if not (take(&cursor, b"]") if has_scores else take(&cursor, b"}")):
        return None
    try:
        table.bytes[:table.bounds[table.count]].decode()
    except UnicodeDecodeError:
        return None
    table.finish(numbers, has_scores)
    return None if table.has_repeats and not has_scores else (table, cursor - first)


cdef inline int take_merge(Cursor *cursor, MergeTable table) except -1:
    if take(cursor, b"["):
        if not (take_string(cursor, table) and take(cursor, b",")):
            return False
        return take_string(cursor, table) and take(cursor, b"]")
    if not take_string(cursor, table):
        return False
    # "left right" becomes two strings.
    cdef pybpe_bytes both = table.string(table.count - 1)
    cdef char *space = <char *>memchr(both.data, 32, both.size)
    if space == NULL:
        return False
    memmove(space, space + 1, both.data + both.size - space - 1)
    cdef uint32_t middle = space - table.bytes
    table.bounds[table.count] -= 1
    table.add(b"", 0)
    table.bounds[table.count - 1] = middle
    return True


def read_merge_table(bytes data not None, size_t start):
    """The MergeTable of the list at `start`, and its end; or None. Only tokens of the vocabulary will be
    accepted in it, so its UTF-8 needs no check."""
    cdef Cursor first = data, cursor = first + min(start, <size_t>len(data))
    cdef MergeTable table = MergeTable.__new__(MergeTable)
    if not take(&cursor, b"["):
        return None
    while table.count == 0 or take(&cursor, b","):
        if not take_merge(&cursor, table):
            return None
    return (table, cursor - first) if take(&cursor, b"]") else None
