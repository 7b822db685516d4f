/* A caller's text, in any of its encodings, as UTF-8. */
#pragma once

#include "base/cpu.h"
#include "text/utf8.h"
#include "text/view.h"

static inline size_t unit_size(const pybpe_text *text) {
    return text->encoding == PYBPE_UTF32 ? 4 : text->encoding == PYBPE_UTF16 ? 2 : 1;
}

static inline bool is_in_bytes(const pybpe_text *text) {
    return text->encoding == PYBPE_UTF8 || text->encoding == PYBPE_SHARED_UTF8;
}

bool pb_text_check(Context *context, const pybpe_text *text);

/* text[start .. end), whose inner ends count as cuts. */
pybpe_text pb_text_slice(const pybpe_text *text, size_t start, size_t end);

/* The character at `at`, with its size in code units. */
Character pb_text_read(const pybpe_text *text, size_t at);

/* The way to write UTF-8 that suits a CPU. */
typedef struct Transcoder {
    size_t (*write)(const struct Transcoder *transcoder, const pybpe_text *text, uint8_t *out);
    uint8_t shuffles[256][16]; /* by the sizes of four characters: what packs their bytes */
} Transcoder;

void pb_transcoder_start(Transcoder *transcoder, CpuLevel level);

/* PYBPE_UTF8 is used in place; anything else is written to `draft`. */
bool pb_transcode(Context *context, const Transcoder *transcoder, const pybpe_text *text,
                  bool with_origins, Draft *draft, TextView *view);

/* Finds where bytes of a text's UTF-8 came from, for a caller that needs too few to pay for
 * origins. Set `text`, and zero the rest. */
typedef struct {
    const pybpe_text *text;
    size_t byte, unit; /* the latest answer */
} UnitCursor;

/* The code unit at which utf8[byte] starts. `byte` must not be less than in the call before. */
size_t pb_unit_at(UnitCursor *cursor, TextView utf8, size_t byte);

/* For transcode.c. Writes the units from `*at` on, until a block of WIDE_BLOCK has a surrogate or a
 * character from U+10000 on. Returns the size, past which it may write 4 * WIDE_BLOCK bytes. */
enum { WIDE_BLOCK = 32 };
size_t pb_write_plain_avx512(const pybpe_text *text, size_t *at, uint8_t *out);
