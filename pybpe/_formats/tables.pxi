# A file's tokens and merges, kept as UTF-8 end to end. A million str objects would take most of a load.

cdef extern from *:
    void __builtin_prefetch(const void *) noexcept

cdef enum:
    AT_ONCE = 32  # strings whose slots are prefetched together
    PLACE_MASK = (1 << 21) - 1  # a slot has a place in the table, under some bits of the hash
    WORD = 8  # bytes that are hashed at once; so many can be read past the end of any string


cdef int grow(void **block, size_t size) except -1:
    cdef void *grown = PyMem_Realloc(block[0], size)
    if grown == NULL:
        raise MemoryError
    block[0] = grown
    return 0


cdef class Strings:
    cdef char *bytes
    cdef uint32_t *bounds  # string i is bytes[bounds[i]:bounds[i + 1]]
    cdef size_t count, capacity, byte_capacity

    def __cinit__(self):
        grow(<void **>&self.bytes, WORD)
        grow(<void **>&self.bounds, sizeof(uint32_t))
        self.bounds[0] = 0

    def __dealloc__(self):
        PyMem_Free(self.bytes)
        PyMem_Free(self.bounds)

    @cython.final
    cdef inline int add(self, const char *text, size_t size) except -1:
        cdef size_t end = self.bounds[self.count] + size
        if end > self.byte_capacity:
            if end > UINT32_MAX // 2:
                raise LimitError("the tokens take more than 2 GiB")
            grow(<void **>&self.bytes, 2 * end + WORD)
            self.byte_capacity = 2 * end
        if self.count == self.capacity:
            grow(<void **>&self.bounds, (2 * self.count + 2) * sizeof(uint32_t))
            self.capacity = 2 * self.count + 1
        memcpy(self.bytes + end - size, text, size)
        self.count += 1
        self.bounds[self.count] = end
        return 0

    @cython.final
    cdef int add_text(self, str text) except -1:
        try:
            encoded = text.encode()
        except UnicodeEncodeError:
            raise DataError(f"{text[:80]!a} holds a lone surrogate") from None
        return self.add(encoded, len(encoded))

    @cython.final
    cdef inline pybpe_bytes string(self, size_t index) noexcept:
        return pybpe_bytes(self.bytes + self.bounds[index], self.bounds[index + 1] - self.bounds[index])

    @cython.final
    cdef str text(self, size_t index):
        return self.bytes[self.bounds[index]:self.bounds[index + 1]].decode("utf-8", "replace")


cdef inline uint32_t hash_string(uint64_t hash, pybpe_bytes text) noexcept:
    cdef uint64_t word
    cdef size_t at = 0
    hash += text.size
    while at < text.size:
        memcpy(&word, text.data + at, WORD)
        word <<= 8 * (WORD - min(text.size - at, <size_t>WORD))  # drops the bytes past the end
        hash = (hash ^ word ^ word >> 32) * 0x9E3779B97F4A7C15ULL
        hash ^= hash >> 32
        at += WORD
    return hash * 0x9E3779B97F4A7C15ULL >> 32


@cython.final
cdef class TokenTable(Strings):
    """{token: id}, from such a dict or from a Unigram's [[token, score], ...]. The last repeat counts."""

    cdef readonly object scores  # None, unless the table is a Unigram's
    cdef uint32_t *ids  # by place in the table
    cdef uint32_t *slots
    cdef size_t mask
    cdef uint64_t seed
    cdef bint has_repeats

    def __init__(self, entries):
        numbers = array("d")
        for entry in entries.items() if isinstance(entries, dict) else entries:
            try:
                text, number = entry
                self.add_text(<str?>text)
                is_id = type(number) is int and 0 <= number < PYBPE_MAX_TOKENS
                if isinstance(entries, dict) and not is_id:
                    raise bad_id(text)
                numbers.append(number)
            except DataError:
                raise
            except (TypeError, ValueError, OverflowError):
                raise DataError("model.vocab must be a list of [token, score]") from None
        self.finish(<const double *>address_of(memoryview(numbers)), not isinstance(entries, dict))

    def __dealloc__(self):
        PyMem_Free(self.ids)
        PyMem_Free(self.slots)

    def __len__(self):
        return self.count

    def get(self, str text not None):
        """The id of a token, or None."""
        padded = text.encode("utf-8", "surrogatepass") + bytes(<int>WORD)
        cdef pybpe_bytes key = pybpe_bytes(padded, len(padded) - <int>WORD)
        cdef uint32_t slot = self.slot_for(key, hash_string(self.seed, key))[0]
        return None if slot == UINT32_MAX else self.ids[slot & PLACE_MASK]

    def by_id(self, bint in_alphabet):
        """A spec's tokens and token_flags."""
        cdef list tokens = []
        cdef dict flags = {}
        cdef size_t place
        cdef pybpe_bytes text
        for place in range(self.count):
            text = self.string(place)
            raw = read_alphabet(text.data[:text.size].decode()) if in_alphabet else None
            place_token(tokens, self.ids[place], text.data[:text.size] if raw is None else raw)
            if in_alphabet and raw is None:
                flags[self.ids[place]] = PYBPE_TOKEN_HIDDEN
        return tokens, flag_gaps(tokens, flags)

    def merge_ids(self, MergeTable merges not None):
        """A spec's merges."""
        cdef list keep = []
        cdef uint32_t *parts = <uint32_t *>allocate_in(keep, merges.count * sizeof(uint32_t))
        cdef uint32_t[AT_ONCE] hashes
        cdef uint32_t slot, id_count = 0
        cdef size_t part
        for part in range(merges.count):
            if part % AT_ONCE == 0:
                self.prefetch_slots(merges, part, hashes)
            slot = self.slot_for(merges.string(part), hashes[part % AT_ONCE])[0]
            if slot == UINT32_MAX:
                missing = f"{merges.text(part)!r:.80}"
                raise DataError(f"merge {part // 2 + 1} names {missing}, which is not in the vocabulary")
            parts[part] = self.ids[slot & PLACE_MASK]
            id_count = max(id_count, parts[part] + 1)
        cdef size_t count = keep_last_of_equal_merges(<pybpe_merge *>parts, merges.count // 2, id_count)
        return array("I", (<char *>parts)[:count * sizeof(pybpe_merge)])

    cdef int finish(self, const double *numbers, bint are_scores) except -1:
        """Takes each string's id or score, and makes the index."""
        if self.count > PYBPE_MAX_TOKENS:
            raise LimitError(f"the vocabulary has more than {PYBPE_MAX_TOKENS:,} tokens")
        self.scores = score_array(numbers, self.count) if are_scores else None
        self.mask = (1 << (2 * len(self)).bit_length()) - 1
        self.seed = <int64_t>hash("differs in each process")
        grow(<void **>&self.ids, self.count * sizeof(uint32_t))
        grow(<void **>&self.slots, (self.mask + 1) * sizeof(uint32_t))
        memset(self.slots, 0xFF, (self.mask + 1) * sizeof(uint32_t))
        cdef uint32_t[AT_ONCE] hashes
        cdef uint32_t *slot
        cdef size_t place
        for place in range(self.count):
            if place % AT_ONCE == 0:
                self.prefetch_slots(self, place, hashes)
            self.ids[place] = place if are_scores else <uint32_t>numbers[place]
            slot = self.slot_for(self.string(place), hashes[place % AT_ONCE])
            self.has_repeats |= slot[0] != UINT32_MAX
            slot[0] = hashes[place % AT_ONCE] & ~<uint32_t>PLACE_MASK | place
        return 0

    cdef void prefetch_slots(self, Strings strings, size_t first, uint32_t *hashes) noexcept:
        cdef size_t i
        for i in range(min(<size_t>AT_ONCE, strings.count - first)):
            hashes[i] = hash_string(self.seed, strings.string(first + i))
            __builtin_prefetch(&self.slots[hashes[i] & self.mask])

    cdef inline uint32_t *slot_for(self, pybpe_bytes key, uint32_t hash) noexcept:
        """The slot that holds `key`, or the empty one where it belongs."""
        cdef size_t at = hash & self.mask
        cdef pybpe_bytes other
        while self.slots[at] != UINT32_MAX:
            if self.slots[at] ^ hash <= PLACE_MASK:
                other = self.string(self.slots[at] & PLACE_MASK)
                if other.size == key.size and memcmp(other.data, key.data, key.size) == 0:
                    break
            at = (at + 1) & self.mask
        return &self.slots[at]


@cython.final
cdef class MergeTable(Strings):
    """The left and right token of each merge, from ["left right", ...] or [["left", "right"], ...]."""

    def __init__(self, list merges not None):
        for number, merge in enumerate(merges, 1):
            pair = (<str>merge).split(" ", 1) if type(merge) is str else merge
            if type(pair) is not list or len(pair) != 2 or not type(pair[0]) is type(pair[1]) is str:
                raise DataError(f"merge {number} is not two tokens: {merge!r:.80}")
            self.add_text(pair[0])
            self.add_text(pair[1])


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
