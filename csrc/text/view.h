/* Text on its way through the stages. When offsets are wanted, each byte carries its origin. */
#pragma once

#include "base/array.h"

/* The part of the caller's text that a byte came from. */
typedef struct {
    uint32_t start, end;
} Origin;

typedef struct {
    const uint8_t *bytes;
    size_t size;
    const Origin *origins; /* one a byte, or NULL */
} TextView;

/* Where a stage writes its version of a text. */
typedef struct {
    ByteArray bytes;
    ARRAY(Origin) origins;
} Draft;

static inline TextView view_slice(TextView view, size_t start, size_t end) {
    ASSERT(start <= end && end <= view.size);
    return (TextView){view.bytes + start, end - start, view.origins ? view.origins + start : NULL};
}

static inline void draft_clear(Draft *draft) { draft->bytes.count = draft->origins.count = 0; }

static inline void draft_free(Context *context, Draft *draft) {
    RELEASE(context, draft->bytes);
    RELEASE(context, draft->origins);
}

static inline TextView draft_view(const Draft *draft) {
    ASSERT(draft->origins.count == 0 || draft->origins.count == draft->bytes.count);
    return (TextView){draft->bytes.count ? draft->bytes.items : (const uint8_t *)"",
                      draft->bytes.count, draft->origins.count ? draft->origins.items : NULL};
}

/* Whether the stages' scratch memory for a text of this length is too large to keep. */
static inline bool is_huge_text(size_t length) {
    enum { SCRATCH_PER_UNIT = 16 };
    return length > KEPT_SCRATCH_BYTES / SCRATCH_PER_UNIT;
}
