# As much of the protocol buffer encoding as a SentencePiece model needs.

cdef enum:
    WIRE_VARINT = 0
    WIRE_FIXED64 = 1
    WIRE_BYTES = 2
    WIRE_FIXED32 = 5

ctypedef struct WireReader:
    const uint8_t *at
    const uint8_t *end

ctypedef struct WireField:
    uint64_t number, kind
    uint64_t value  # a varint, or the size of `data`
    const uint8_t *data


cdef inline bint read_varint(WireReader *reader, uint64_t *value) noexcept:
    cdef int shift = 0
    value[0] = 0
    while reader.at < reader.end and shift < 64:
        value[0] |= <uint64_t>(reader.at[0] & 0x7F) << shift
        reader.at += 1
        shift += 7
        if reader.at[-1] < 0x80:
            return True
    return False


cdef int next_field(WireReader *reader, WireField *field) except -1:
    cdef uint64_t tag
    if reader.at == reader.end:
        return False
    if read_varint(reader, &tag):
        field.number, field.kind = tag >> 3, tag & 7
        field.value = 8 if field.kind == WIRE_FIXED64 else 4
        if field.kind == WIRE_VARINT and read_varint(reader, &field.value):
            return True
        if (
            field.kind in (WIRE_FIXED32, WIRE_FIXED64)
            or (field.kind == WIRE_BYTES and read_varint(reader, &field.value))
        ) and field.value <= <uint64_t>(reader.end - reader.at):
            field.data = reader.at
            reader.at += field.value
            return True
    raise DataError("the SentencePiece model is damaged or cut short")


def wire_fields(bytes message not None, uint64_t skip=0):
    """{field number: its last value}, less the field `skip`."""
    cdef WireReader reader = WireReader(message, <const uint8_t *>message + len(message))
    cdef WireField field
    fields = {}
    while next_field(&reader, &field):
        if field.number != skip:
            fields[field.number] = field.value if field.kind == WIRE_VARINT else field.data[:field.value]
    return fields


def sentence_pieces(bytes model not None):
    """A SentencePiece model's tokens and scores, and {id: type} for the pieces that are not normal."""
    cdef WireReader piece, reader = WireReader(model, <const uint8_t *>model + len(model))
    cdef WireField field
    cdef float single
    cdef double score
    cdef list keep = [], tokens = []
    cdef double *scores = <double *>allocate_in(keep, min(len(model) // 2, PYBPE_MAX_TOKENS) * sizeof(double))
    types = {}
    while next_field(&reader, &field):
        if field.number != 1 or field.kind != WIRE_BYTES:
            continue
        piece, token, score = WireReader(field.data, field.data + field.value), b"", 0
        while next_field(&piece, &field):
            if field.number == 1 and field.kind == WIRE_BYTES:
                token = field.data[:field.value]
            elif field.number == 2 and field.kind == WIRE_FIXED32:
                memcpy(&single, field.data, sizeof(single))
                score = single
            elif field.number == 3 and field.kind == WIRE_VARINT and field.value != 1:
                types[len(tokens)] = field.value
        if not token:
            raise DataError(f"piece {len(tokens)} is empty")
        place_token(tokens, len(tokens), token)
        scores[len(tokens) - 1] = score
    return tokens, score_array(scores, len(tokens)), types
