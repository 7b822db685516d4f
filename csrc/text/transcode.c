#include "text/transcode.h"

enum { BLOCK = 16, HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATE_RANGE = 0x400 };

static size_t unit_size(const pybpe_text *text) {
    return text->encoding == PYBPE_UTF32 ? 4 : text->encoding == PYBPE_UTF16 ? 2 : 1;
}

bool pb_text_check(Context *context, const pybpe_text *text) {
    if (!text->data && text->length > 0)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "a text is NULL but not empty");
    if (text->encoding > PYBPE_UTF32)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "%u is not a pybpe_encoding",
                       (unsigned)text->encoding);
    return true;
}

pybpe_text pb_text_slice(const pybpe_text *text, size_t start, size_t end) {
    const char *data = text->data ? (const char *)text->data + start * unit_size(text) : "";
    uint32_t cuts = (start > 0 ? PYBPE_CUT_BEFORE : 0) | (end < text->length ? PYBPE_CUT_AFTER : 0);
    return (pybpe_text){data, end - start, text->encoding, text->cuts | cuts};
}

ALWAYS_INLINE uint32_t unit_at(const void *units, size_t width, size_t at) {
    if (width == 1) return ((const uint8_t *)units)[at];
    return width == 2 ? ((const uint16_t *)units)[at] : ((const uint32_t *)units)[at];
}

Character pb_text_read(const pybpe_text *text, size_t at) {
    if (text->encoding == PYBPE_UTF8)
        return utf8_read((const uint8_t *)text->data + at, text->length - at);
    uint32_t unit = unit_at(text->data, unit_size(text), at);
    if (unit < 0x110000 && unit - HIGH_SURROGATE >= 2 * SURROGATE_RANGE)
        return (Character){unit, 1};
    uint32_t next = at + 1 < text->length ? unit_at(text->data, unit_size(text), at + 1) : 0;
    uint32_t high = unit - HIGH_SURROGATE, low = next - LOW_SURROGATE;
    if (high < SURROGATE_RANGE && low < SURROGATE_RANGE)
        return (Character){0x10000 + high * SURROGATE_RANGE + low, 2};
    return (Character){REPLACEMENT_CHARACTER, 1};
}

/* Writes a block of characters below U+10000 without branches, since scripts mix sizes
 * unpredictably: vector code spells them all, and each is then stored as four bytes. Returns the
 * size, or 0 if the block has other characters. */
ALWAYS_INLINE size_t write_plain_block(const void *units, size_t width, size_t at, uint8_t *out) {
    uint16_t spellings[BLOCK][2], sizes[BLOCK], others = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < BLOCK; i++) {
        uint32_t unit = unit_at(units, width, at + i);
        uint16_t code = (uint16_t)unit, last = 0x80 | (code & 0x3F);
        uint16_t of_two = (uint16_t)(0xC0 | code >> 6 | last << 8);
        uint16_t of_three = 0x80E0 | code >> 12 | (code << 2 & 0x3F00);
        spellings[i][0] = code < 0x80 ? code : code < 0x800 ? of_two : of_three;
        spellings[i][1] = last;
        sizes[i] = 1 + (code >= 0x80) + (code >= 0x800);
        others |= (uint16_t)(unit >> 16) | ((code & 0xF800) == HIGH_SURROGATE);
    }
    if (others) return 0;
    size_t size = 0;
    for (size_t i = 0; i < BLOCK; size += sizes[i++])
        memcpy(out + size, spellings[i], sizeof spellings[i]);
    return size;
}

/* Copies a block as if it were ASCII, and says whether it was. */
ALWAYS_INLINE bool narrow_block(const void *restrict units, size_t width, size_t at,
                                uint8_t *restrict out) {
    uint64_t words[BLOCK * sizeof(uint32_t) / sizeof(uint64_t)], all = 0;
    memcpy(words, (const char *)units + at * width, BLOCK * width);
    for (size_t i = 0; i < BLOCK * width / sizeof all; i++) all |= words[i];
#pragma GCC unroll 1 /* unrolled first, it would not become vector code */
    for (size_t i = 0; i < BLOCK; i++) out[i] = (uint8_t)unit_at(units, width, at + i);
    uint64_t each_unit = UINT64_MAX / ((UINT64_C(1) << 8 * width) - 1);
    return (all & ~(each_unit * 0x7F)) == 0;
}

ALWAYS_INLINE size_t write_utf8(const pybpe_text *text, size_t width, uint8_t *start) {
    const void *units = text->data;
    uint8_t *out = start;
    for (size_t at = 0, length = text->length; at < length;) {
        size_t size = length - at < BLOCK ? 0
                      : narrow_block(units, width, at, out)
                          ? BLOCK
                          : write_plain_block(units, width, at, out);
        if (size > 0) {
            at += BLOCK, out += size;
            continue;
        }
        for (size_t end = MIN(at + BLOCK, length); at < end;) {
            uint32_t unit = unit_at(units, width, at);
            Character next =
                LIKELY(unit < HIGH_SURROGATE) ? (Character){unit, 1} : pb_text_read(text, at);
            at += next.size, out += utf8_write(out, next.code);
        }
    }
    return (size_t)(out - start);
}

static void write_origins(const pybpe_text *text, Passage utf8, Origin *origins) {
    if (utf8.size == text->length) {
        for (uint32_t at = 0; at < utf8.size; at++) origins[at] = (Origin){at, at + 1};
        return;
    }
    Origin origin = {0, 0};
    for (size_t at = 0; at < utf8.size; at++) {
        bool is_head = !utf8_is_continuation(utf8.bytes[at]);
        origin.start = is_head ? origin.end : origin.start;
        origin.end +=
            UNLIKELY(utf8.bytes[at] >= 0xF0) ? pb_text_read(text, origin.end).size : is_head;
        origins[at] = origin;
    }
}

bool pb_transcode(Context *context, const pybpe_text *text, bool with_origins, Draft *draft,
                  Passage *passage) {
    *passage = (Passage){text->data, text->length, NULL};
    if (text->encoding != PYBPE_UTF8) {
        size_t width = unit_size(text);
        TRY(RESET(context, draft->bytes, text->length * MIN(width + 1, 4) + BLOCK));
        uint8_t *out = draft->bytes.items;
        passage->bytes = out;
        passage->size = width == 1   ? write_utf8(text, 1, out)
                        : width == 2 ? write_utf8(text, 2, out)
                                     : write_utf8(text, 4, out);
    }
    if (with_origins) {
        TRY(RESET(context, draft->origins, passage->size));
        write_origins(text, *passage, draft->origins.items);
        passage->origins = draft->origins.items;
    }
    return true;
}
