# A Spec's fields to and from pybpe_spec.


cdef int read_spec(spec, pybpe_spec *plain, list keep) except -1:
    """Fills in `plain`, which is valid as long as `keep` lives."""
    memset(plain, 0, sizeof(pybpe_spec))
    plain.struct_size = sizeof(pybpe_spec)
    plain.model = spec.model
    plain.flags = spec.flags
    plain.max_word_chars = spec.max_word_chars
    plain.prefix = read_bytes(spec.prefix, keep)
    plain.suffix = read_bytes(spec.suffix, keep)
    read_tokens(list(spec.tokens), spec.token_flags, plain, keep)
    if len(spec.scores) not in (0, plain.token_count):
        raise DataError(f"the spec has {len(spec.scores)} scores for {plain.token_count} tokens")
    if len(spec.merges) % 2:
        raise DataError("the spec's last merge has no right token")
    plain.scores = <const double *>read_numbers(spec.scores, "d", keep)
    plain.merges = <const pybpe_merge *>read_numbers(spec.merges, "I", keep)
    plain.merge_count = len(spec.merges) // 2
    plain.added = read_added(list(spec.added), &plain.added_count, keep)
    plain.normalizers = read_steps(list(spec.normalizers), &plain.normalizer_count, keep)
    plain.splitters = read_steps(list(spec.splitters), &plain.splitter_count, keep)
    plain.decoders = read_steps(list(spec.decoders), &plain.decoder_count, keep)
    plain.single_template = read_template(list(spec.single_template), &plain.single_template_count, keep)
    plain.pair_template = read_template(list(spec.pair_template), &plain.pair_template_count, keep)
    return 0


cdef pybpe_bytes read_bytes(bytes value, list keep) except *:
    keep.append(value)
    return pybpe_bytes(<const char *>value, len(value))


cdef const void *read_numbers(values, str code, list keep) except? NULL:
    if not len(values):
        return NULL
    if getattr(values, "typecode", None) != code:
        from array import array

        values = array(code, values)
    view = memoryview(values)
    keep.append(view)
    return address_of(view)


cdef int read_tokens(list tokens, flags_by_id, pybpe_spec *plain, list keep) except -1:
    cdef size_t id, count = len(tokens), size = 0
    cdef uint32_t *bounds = <uint32_t *>allocate_in(keep, (count + 1) * sizeof(uint32_t))
    for id in range(count):
        bounds[id] = size
        size += len(<bytes?>tokens[id])
    if size > UINT32_MAX:
        raise LimitError("the vocabulary's tokens take more than 4 GiB in all")
    bounds[count] = size
    cdef char *spellings = <char *>allocate_in(keep, size)
    for id in range(count):
        memcpy(spellings + bounds[id], PyBytes_AS_STRING(tokens[id]), bounds[id + 1] - bounds[id])
    cdef uint16_t *flags = <uint16_t *>allocate_in(keep, count * sizeof(uint16_t))
    memset(flags, 0, count * sizeof(uint16_t))
    for id, value in flags_by_id.items():
        if id >= count:
            raise DataError(f"the spec has flags for id {id}, but only {count} tokens")
        flags[id] = value
    plain.token_count, plain.token_bytes = count, spellings
    plain.token_bounds, plain.token_flags = bounds, flags
    return 0


cdef pybpe_added_token *read_added(list tokens, size_t *count, list keep) except NULL:
    count[0] = len(tokens)
    cdef pybpe_added_token *added = <pybpe_added_token *>allocate_in(keep, count[0] * sizeof(added[0]))
    for index in range(count[0]):
        token = tokens[index]
        added[index].text = read_bytes(token.text.encode(), keep)
        added[index].id, added[index].flags = token.id, token.flags
    return added


cdef pybpe_step *read_steps(list steps, size_t *count, list keep) except NULL:
    count[0] = len(steps)
    cdef pybpe_step *plain = <pybpe_step *>allocate_in(keep, count[0] * sizeof(pybpe_step))
    for index in range(count[0]):
        step = steps[index]
        plain[index].kind, plain[index].flags = step.kind, step.flags
        plain[index].pattern = read_bytes(step.pattern, keep)
        plain[index].text = read_bytes(step.text, keep)
    return plain


cdef pybpe_template_item *read_template(list items, size_t *count, list keep) except NULL:
    count[0] = len(items)
    cdef pybpe_template_item *plain = <pybpe_template_item *>allocate_in(keep, count[0] * sizeof(plain[0]))
    for index in range(count[0]):
        plain[index].id, plain[index].type_id = items[index]
    return plain


cdef dict write_spec(const pybpe_spec *plain):
    from array import array

    cdef size_t id, count = plain.token_count
    cdef size_t score_bytes = 0 if plain.scores == NULL else count * sizeof(double)
    cdef size_t merge_bytes = plain.merge_count * sizeof(pybpe_merge)
    return {
        "model": plain.model,
        "flags": plain.flags,
        "tokens": [stored_token(plain, id) for id in range(count)],
        "token_flags": {id: plain.token_flags[id] for id in range(count) if plain.token_flags[id]},
        "scores": array("d", write_bytes(pybpe_bytes(<const char *>plain.scores, score_bytes))),
        "merges": array("I", write_bytes(pybpe_bytes(<const char *>plain.merges, merge_bytes))),
        "prefix": write_bytes(plain.prefix),
        "suffix": write_bytes(plain.suffix),
        "max_word_chars": plain.max_word_chars,
        "added": write_added(plain),
        "normalizers": write_steps(plain.normalizers, plain.normalizer_count),
        "splitters": write_steps(plain.splitters, plain.splitter_count),
        "decoders": write_steps(plain.decoders, plain.decoder_count),
        "single_template": write_template(plain.single_template, plain.single_template_count),
        "pair_template": write_template(plain.pair_template, plain.pair_template_count),
    }


cdef inline bytes write_bytes(pybpe_bytes value):
    return PyBytes_FromStringAndSize(value.data, value.size)


cdef inline bytes stored_token(const pybpe_spec *plain, size_t id):
    return plain.token_bytes[plain.token_bounds[id]:plain.token_bounds[id + 1]]


cdef list write_added(const pybpe_spec *plain):
    return [
        (write_bytes(token.text).decode("utf-8", "replace"), token.id, token.flags)
        for token in plain.added[:plain.added_count]
    ]


cdef list write_steps(const pybpe_step *steps, size_t count):
    return [
        (step.kind, step.flags, write_bytes(step.pattern), write_bytes(step.text))
        for step in steps[:count]
    ]


cdef list write_template(const pybpe_template_item *items, size_t count):
    return [(item.id, item.type_id) for item in items[:count]]


def split_preset(str name not None):
    """The pre-tokenizer steps, as tuples, of a published pattern, such as "gpt2"; None for any other name."""
    cdef size_t count = 0
    cdef const pybpe_step *steps = NULL
    if name.isascii() and "\0" not in name:
        spelled = name.encode()
        steps = pybpe_split_preset(spelled, &count)
    return None if steps == NULL else write_steps(steps, count)
