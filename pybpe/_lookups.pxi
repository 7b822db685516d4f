# Making a Tokenizer, and the facts about it that are worked out once and kept.


cdef Tokenizer adopt_tokenizer(pybpe_tokenizer *tokenizer):
    """A Tokenizer that owns `tokenizer`."""
    cdef Compiled compiled = Compiled.__new__(Compiled)
    compiled.tokenizer = tokenizer
    return Tokenizer(compiled)


cdef Tokenizer limit_cache(Tokenizer fresh, cache_bytes):
    if cache_bytes is not None:
        fresh.cache_limit = whole_number(cache_bytes, "cache_bytes", 1)
        free_encoders(fresh)
    return fresh


def _restore_tokenizer(data, cache_bytes):
    return Tokenizer.from_bytes(data, cache_bytes=cache_bytes)


cdef dict given(dict options):
    return {name: value for name, value in options.items() if value is not None}


cdef dict added_ids(Tokenizer tokenizer):
    if "added" not in tokenizer.derived:
        tokenizer.derived["added"] = {token.text: token.id for token in write_added(tokenizer.plain)}
    return tokenizer.derived["added"]


cdef dict metadata_of(Tokenizer tokenizer):
    if "metadata" not in tokenizer.derived:
        tokenizer.derived["metadata"] = write_metadata(tokenizer.plain)
    return tokenizer.derived["metadata"]


cdef object id_with_role(Tokenizer tokenizer, int flag):
    cdef const uint16_t *flags = tokenizer.plain.token_flags
    cdef size_t id = 0
    if flag not in tokenizer.derived:
        while id < tokenizer.plain.token_count and not flags[id] & flag:
            id += 1
        tokenizer.derived[flag] = id if id < tokenizer.plain.token_count else None
    return tokenizer.derived[flag]


cdef uint32_t padding_id(Tokenizer tokenizer) except? 0xFFFFFFFFU:
    id = id_with_role(tokenizer, PYBPE_TOKEN_PAD)
    return PYBPE_NO_ID if id is None else id


cdef uint32_t known_id(Tokenizer tokenizer, id) except? 0xFFFFFFFFU:
    """`id`, or PYBPE_NO_ID if the vocabulary lacks it."""
    cdef uint32_t number = read_id(id, 0, PYBPE_SKIP_UNKNOWN)
    if number >= tokenizer.plain.token_count or tokenizer.plain.token_flags[number] & PYBPE_TOKEN_ABSENT:
        return PYBPE_NO_ID
    return number


cdef object find_token(Tokenizer tokenizer, bytes spelling):
    cdef uint32_t id = pybpe_token_to_id(tokenizer.compiled, spelling, len(spelling))
    return None if id == PYBPE_NO_ID else id


cdef object spelling_rules(Tokenizer tokenizer):
    if "spelling" not in tokenizer.derived:
        tokenizer.derived["spelling"] = module("pybpe.vocabulary").Spelling(
            tokenizer.plain.flags, write_bytes(tokenizer.plain.suffix), added_ids(tokenizer)
        )
    return tokenizer.derived["spelling"]
