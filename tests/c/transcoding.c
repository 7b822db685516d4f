/* Latin-1, UTF-16 and UTF-32 become the right UTF-8 at every CPU level. */
#include "text/transcode.h"
#undef COUNT_OF
#include "support.h"

/* Vector code takes sixteen characters at a time, and packs each four by their sizes. */
enum { LENGTH = 16 * 5 + 5, TEXTS = 2000 };

/* The first and the last character of each size, and one between them. */
static const uint32_t CODES[] = {0,     'a',    0x7F,   0x80,   0xE9,    0xFF,    0x100,   0x7FF,
                                 0x800, 0x4E2D, 0xD7FF, 0xFFFF, 0x10000, 0x1F600, 0x10FFFF};
enum { LATIN1_CODES = 6, PLAIN_CODES = 12 };

static void check(const Transcoder *transcoder, pybpe_text text, pybpe_bytes expected) {
    uint8_t out[4 * LENGTH + 4 * WIDE_BLOCK];
    size_t size = transcoder->write(transcoder, &text, out);
    CHECK(same_bytes((pybpe_bytes){(const char *)out, size}, expected));
}

static void check_random_text(const Transcoder *transcoder, uint64_t seed, size_t code_count) {
    uint8_t latin1[LENGTH], utf8[4 * LENGTH];
    uint16_t utf16[2 * LENGTH];
    uint32_t utf32[LENGTH];
    size_t units = 0, size = 0;
    for (size_t i = 0; i < LENGTH; i++) {
        seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        uint32_t code = CODES[(seed >> 33) % code_count];
        latin1[i] = (uint8_t)code;
        utf32[i] = code;
        if (code >= 0x10000) utf16[units++] = (uint16_t)(0xD800 + (code - 0x10000) / 0x400);
        utf16[units++] = (uint16_t)(code >= 0x10000 ? 0xDC00 + code % 0x400 : code);
        size += utf8_write(utf8 + size, code);
    }
    pybpe_bytes expected = {(const char *)utf8, size};
    check(transcoder, (pybpe_text){utf32, LENGTH, PYBPE_UTF32, 0}, expected);
    check(transcoder, (pybpe_text){utf16, units, PYBPE_UTF16, 0}, expected);
    if (code_count <= LATIN1_CODES)
        check(transcoder, (pybpe_text){latin1, LENGTH, PYBPE_LATIN1, 0}, expected);
}

int main(void) {
    for (size_t level = 0; level < COUNT_OF(CPU_LEVELS); level++) {
        choose_cpu_level(subject = CPU_LEVELS[level]);
        Transcoder transcoder;
        pb_transcoder_start(&transcoder, pb_cpu_level());
        for (uint64_t seed = 0; seed < TEXTS; seed++) {
            check_random_text(&transcoder, seed, LATIN1_CODES);
            check_random_text(&transcoder, seed, PLAIN_CODES);
            check_random_text(&transcoder, seed, COUNT_OF(CODES));
        }
    }
}
