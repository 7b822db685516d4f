#include "text/transcode.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { BLOCK = 16, SLACK = 4 * WIDE_BLOCK };
enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATE_RANGE = 0x400 };

bool pb_text_check(Context *context, const pybpe_text *text) {
    if (!text->data && text->length > 0)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "a text is NULL but not empty");
    if (text->encoding > PYBPE_SHARED_UTF8)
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
    if (text->encoding == PYBPE_SHARED_UTF8) {
        uint8_t steady[4];
        size_t size = MIN(text->length - at, sizeof steady);
        return utf8_read(copy_few(steady, (const uint8_t *)text->data + at, size), size);
    }
    uint32_t unit = unit_at(text->data, unit_size(text), at);
    if (unit < 0x110000 && unit - HIGH_SURROGATE >= 2 * SURROGATE_RANGE)
        return (Character){unit, 1};
    uint32_t next = at + 1 < text->length ? unit_at(text->data, unit_size(text), at + 1) : 0;
    uint32_t high = unit - HIGH_SURROGATE, low = next - LOW_SURROGATE;
    if (high < SURROGATE_RANGE && low < SURROGATE_RANGE)
        return (Character){0x10000 + high * SURROGATE_RANGE + low, 2};
    return (Character){REPLACEMENT_CHARACTER, 1};
}

/* Characters below U+10000, each written in the first bytes of four. */
typedef struct {
    uint16_t bytes[BLOCK][2], sizes[BLOCK];
} Utf8Block;

typedef size_t Packer(const Transcoder *transcoder, const Utf8Block *block, uint8_t *out);

ALWAYS_INLINE size_t pack_singly(const Transcoder *transcoder, const Utf8Block *block,
                                 uint8_t *out) {
    (void)transcoder;
    size_t size = 0;
    for (size_t i = 0; i < BLOCK; size += block->sizes[i++])
        memcpy(out + size, block->bytes[i], sizeof block->bytes[i]);
    return size;
}

#ifdef __x86_64__
/* One shuffle packs four characters. A bit for each byte that is not the first chooses it. */
TARGET_AVX2 ALWAYS_INLINE size_t pack_in_fours(const Transcoder *transcoder, const Utf8Block *block,
                                               uint8_t *out) {
    __m256i sizes = _mm256_loadu_si256((const void *)block->sizes);
    sizes = _mm256_mullo_epi16(sizes, _mm256_set1_epi16(0x0101));
    uint32_t more =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(sizes, _mm256_set1_epi16(0x0201)));
    size_t size = 0;
    for (size_t i = 0; i < BLOCK; i += 4, more >>= 8) {
        __m128i four = _mm_loadu_si128((const void *)block->bytes[i]);
        __m128i shuffle = _mm_loadu_si128((const void *)transcoder->shuffles[more & 0xFF]);
        _mm_storeu_si128((void *)(out + size), _mm_shuffle_epi8(four, shuffle));
        size += 4 + (size_t)__builtin_popcount(more & 0xFF);
    }
    return size;
}
#elif defined(__aarch64__)
/* The same shuffles. NEON cannot gather a bit from each lane, so it shifts and adds them: a size of
 * 1, 2 or 3 stands for the bits 00, 01 or 11, and two pairwise sums join four characters. */
ALWAYS_INLINE size_t pack_in_fours(const Transcoder *transcoder, const Utf8Block *block,
                                   uint8_t *out) {
    const uint8x16_t bits_of_size = {0, 0, 1, 3};
    const int8x16_t places = {0, 2, 4, 6, 0, 2, 4, 6, 0, 2, 4, 6, 0, 2, 4, 6};
    uint8x16_t sizes =
        vmovn_high_u16(vmovn_u16(vld1q_u16(block->sizes)), vld1q_u16(block->sizes + 8));
    uint8x16_t pairs = vpaddq_u8(vshlq_u8(vqtbl1q_u8(bits_of_size, sizes), places), sizes);
    /* One byte for each four characters: first their bits, then their sizes. */
    uint64_t sums = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(pairs, pairs)), 0);
    size_t size = 0;
    for (size_t i = 0; i < BLOCK; i += 4, sums >>= 8) {
        uint8x16_t four = vld1q_u8((const uint8_t *)block->bytes + i * sizeof block->bytes[0]);
        vst1q_u8(out + size, vqtbl1q_u8(four, vld1q_u8(transcoder->shuffles[sums & 0xFF])));
        size += sums >> 32 & 0xFF;
    }
    return size;
}
#endif

/* Writes a block without branches, since scripts mix sizes unpredictably. Returns the size, or 0 if
 * the block has characters from U+10000 on. */
ALWAYS_INLINE size_t write_plain_block(const Transcoder *transcoder, Packer *pack,
                                       const void *units, size_t width, size_t at, uint8_t *out) {
    Utf8Block block;
    uint16_t others = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < BLOCK; i++) {
        uint32_t unit = unit_at(units, width, at + i);
        uint16_t code = (uint16_t)unit, last = 0x80 | (code & 0x3F);
        uint16_t of_two = (uint16_t)(0xC0 | code >> 6 | last << 8);
        uint16_t of_three = 0x80E0 | code >> 12 | (code << 2 & 0x3F00);
        block.bytes[i][0] = code < 0x80 ? code : code < 0x800 ? of_two : of_three;
        block.bytes[i][1] = last;
        block.sizes[i] = 1 + (code >= 0x80) + (code >= 0x800);
        others |= (uint16_t)(unit >> 16) | ((code & 0xF800) == HIGH_SURROGATE);
    }
    return others ? 0 : pack(transcoder, &block, out);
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

/* Moves `*at` on to `end`, or past it if a surrogate pair lies across. */
ALWAYS_INLINE size_t write_singly(const pybpe_text *text, size_t width, size_t *at, size_t end,
                                  uint8_t *out) {
    const void *units = text->data;
    size_t size = 0;
    while (*at < end) {
        uint32_t unit = unit_at(units, width, *at);
        Character next =
            LIKELY(unit < HIGH_SURROGATE) ? (Character){unit, 1} : pb_text_read(text, *at);
        *at += next.size;
        size += utf8_write(out + size, next.code);
    }
    return size;
}

ALWAYS_INLINE size_t write_units(const Transcoder *transcoder, Packer *pack, const pybpe_text *text,
                                 size_t width, uint8_t *start) {
    const void *units = text->data;
    uint8_t *out = start;
    for (size_t at = 0, length = text->length; at < length;) {
        size_t size = length - at < BLOCK ? 0
                      : narrow_block(units, width, at, out)
                          ? BLOCK
                          : write_plain_block(transcoder, pack, units, width, at, out);
        if (size > 0) {
            at += BLOCK;
            out += size;
            continue;
        }
        out += write_singly(text, width, &at, MIN(at + BLOCK, length), out);
    }
    return (size_t)(out - start);
}

ALWAYS_INLINE size_t write_utf8(const Transcoder *transcoder, Packer *pack, const pybpe_text *text,
                                uint8_t *out) {
    size_t width = unit_size(text);
    return width == 1   ? write_units(transcoder, pack, text, 1, out)
           : width == 2 ? write_units(transcoder, pack, text, 2, out)
                        : write_units(transcoder, pack, text, 4, out);
}

static size_t write_portably(const Transcoder *transcoder, const pybpe_text *text, uint8_t *out) {
    return write_utf8(transcoder, pack_singly, text, out);
}

#if defined(__x86_64__) || defined(__aarch64__)
TARGET_AVX2 static size_t write_with_shuffles(const Transcoder *transcoder, const pybpe_text *text,
                                              uint8_t *out) {
    return write_utf8(transcoder, pack_in_fours, text, out);
}
#endif

#ifdef __x86_64__
static size_t write_avx512(const Transcoder *transcoder, const pybpe_text *text, uint8_t *out) {
    (void)transcoder;
    size_t size = 0;
    for (size_t at = 0; at < text->length;) {
        size += pb_write_plain_avx512(text, &at, out + size);
        size += write_singly(text, unit_size(text), &at, MIN(at + BLOCK, text->length), out + size);
    }
    return size;
}
#endif

void pb_transcoder_start(Transcoder *transcoder, CpuLevel level) {
    *transcoder = (Transcoder){.write = write_portably};
    bool shuffles = level == CPU_AVX2 || level == CPU_NEON;
#if defined(__x86_64__) || defined(__aarch64__)
    if (shuffles) transcoder->write = write_with_shuffles;
#endif
#ifdef __x86_64__
    if (level == CPU_AVX512) transcoder->write = write_avx512;
#endif
    for (unsigned more = 0; shuffles && more < 256; more++)
        for (unsigned i = 0, size = 0; i < 4; i++)
            for (unsigned byte = 0; byte < 3; byte++)
                if (byte == 0 || more >> (2 * i + byte - 1) & 1)
                    transcoder->shuffles[more][size++] = (uint8_t)(4 * i + byte);
}

static bool is_ascii_block(const uint8_t *bytes) {
    uint64_t halves[BLOCK / sizeof(uint64_t)];
    memcpy(halves, bytes, sizeof halves);
    return ((halves[0] | halves[1]) & 0x8080808080808080) == 0;
}

static void write_origins(const pybpe_text *text, TextView utf8, Origin *origins) {
    if (utf8.size == text->length) {
        for (uint32_t at = 0; at < utf8.size; at++) origins[at] = (Origin){at, at + 1};
        return;
    }
    Origin origin = {0, 0};
    for (size_t at = 0; at < utf8.size;) {
        size_t end = MIN(at + BLOCK, utf8.size);
        if (end - at == BLOCK && is_ascii_block(utf8.bytes + at)) {
            for (uint32_t i = 0; i < BLOCK; i++)
                origins[at + i] = (Origin){origin.end + i, origin.end + i + 1};
            origin.end += BLOCK;
            at = end;
        }
        for (; at < end; at++) {
            bool is_head = !utf8_is_continuation(utf8.bytes[at]);
            origin.start = is_head ? origin.end : origin.start;
            origin.end +=
                UNLIKELY(utf8.bytes[at] >= 0xF0) ? pb_text_read(text, origin.end).size : is_head;
            origins[at] = origin;
        }
    }
}

size_t pb_unit_at(UnitCursor *cursor, TextView utf8, size_t byte) {
    ASSERT(cursor->byte <= byte && byte <= utf8.size);
    if (utf8.size == cursor->text->length) return byte;
    enum { STRETCH = 128 }; /* so that a count fits in a byte */
    for (size_t end; cursor->byte < byte; cursor->byte = end) {
        end = MIN(cursor->byte + STRETCH, byte);
        uint8_t heads = 0, highest = 0;
        for (size_t at = cursor->byte; at < end; at++) {
            heads += !utf8_is_continuation(utf8.bytes[at]);
            highest = MAX(highest, utf8.bytes[at]);
        }
        if (highest < 0xF0) cursor->unit += heads;
        else /* a character may have been a pair of surrogates */
            for (; heads > 0; heads--)
                cursor->unit += pb_text_read(cursor->text, cursor->unit).size;
    }
    return cursor->unit;
}

bool pb_transcode(Context *context, const Transcoder *transcoder, const pybpe_text *text,
                  bool with_origins, Draft *draft, TextView *view) {
    *view = (TextView){text->data, text->length, NULL};
    if (text->encoding == PYBPE_SHARED_UTF8) {
        TRY(RESET(context, draft->bytes, text->length));
        view->bytes = text->length ? memcpy(draft->bytes.items, text->data, text->length)
                                   : draft->bytes.items;
    } else if (text->encoding != PYBPE_UTF8) {
        TRY(RESET(context, draft->bytes, text->length * MIN(unit_size(text) + 1, 4) + SLACK));
        view->bytes = draft->bytes.items;
        view->size = transcoder->write(transcoder, text, draft->bytes.items);
        ASSERT(view->size + SLACK <= draft->bytes.count);
    }
    if (with_origins) {
        TRY(RESET(context, draft->origins, view->size));
        write_origins(text, *view, draft->origins.items);
        view->origins = draft->origins.items;
    }
    return true;
}
