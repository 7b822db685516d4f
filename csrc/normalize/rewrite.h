/* A text being normalized. A pass makes its edits from left to right and then commits them; until
 * its first edit, nothing is copied. */
#pragma once

#include "normalize/normalize.h"
#include "normalize/sieve.h"

typedef struct {
    Context *context;
    NormalizeScratch *scratch;
    TextView text;
    unsigned cuts;
    CpuLevel level;
    Draft *draft;  /* takes the edits */
    Draft *holder; /* has the text's bytes, or NULL while they are the caller's */
    size_t done;   /* the draft stands for text[0 .. done) */
    bool edited;
} Rewrite;

enum { SHORT_COPY = 32 };

static inline SieveSearch rewrite_search(const Rewrite *rewrite, const Sieve *sieve) {
    return (SieveSearch){sieve, rewrite->text.bytes, rewrite->text.size, .level = rewrite->level};
}

ALWAYS_INLINE Character character_at(TextView text, size_t at) {
    return utf8_read(text.bytes + at, text.size - at);
}

/* Keeps the text up to `start`, and leaves out text[start .. end). Returns where up to `room` new
 * bytes may be written, for rewrite_accept, or NULL on failure. */
ALWAYS_INLINE uint8_t *rewrite_open(Rewrite *rewrite, size_t start, size_t end, size_t room) {
    Draft *draft = rewrite->draft;
    TextView text = rewrite->text;
    ASSERT(rewrite->done <= start && start <= end && end <= text.size);
    size_t done = rewrite->done, kept = start - done;
    if (!RESERVE(rewrite->context, draft->bytes, kept + room + SHORT_COPY)) return NULL;
    if (UNLIKELY(text.origins) &&
        !APPEND(rewrite->context, draft->origins, text.origins + done, kept))
        return NULL;
    uint8_t *out = draft->bytes.items + draft->bytes.count;
    draft->bytes.count += kept;
    rewrite->done = end;
    rewrite->edited = true;
    if (LIKELY(kept <= SHORT_COPY && text.size - done >= SHORT_COPY))
        memcpy(out, text.bytes + done, SHORT_COPY);
    else memcpy(out, text.bytes + done, kept);
    return out + kept;
}

/* Gives the draft's newest bytes the origin of text[start .. end). If that is empty, it is the
 * origin of the character before. */
bool pb_rewrite_trace(Rewrite *rewrite, size_t start, size_t end);

/* Takes in the next `size` written bytes, which stand for text[start .. end). */
ALWAYS_INLINE bool rewrite_accept(Rewrite *rewrite, size_t size, size_t start, size_t end) {
    rewrite->draft->bytes.count += size;
    ASSERT(rewrite->draft->bytes.count <= rewrite->draft->bytes.capacity);
    return LIKELY(!rewrite->text.origins) || pb_rewrite_trace(rewrite, start, end);
}

/* Writes `bytes` in place of text[start .. end). They stand for text[source .. source_end). */
bool pb_rewrite_put(Rewrite *rewrite, size_t start, size_t end, pybpe_bytes bytes, size_t source,
                    size_t source_end);

/* Stretches the origin of what was written last over the text up to `end`. */
void pb_rewrite_cover(Rewrite *rewrite, size_t end);

bool pb_rewrite_commit(Rewrite *rewrite);
void pb_rewrite_discard(Rewrite *rewrite);

/* The text's bytes, made writable, or NULL on failure. */
uint8_t *pb_rewrite_in_place(Rewrite *rewrite);
