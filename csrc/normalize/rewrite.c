#include "normalize/rewrite.h"

bool pb_rewrite_trace(Rewrite *rewrite, size_t start, size_t end) {
    const Origin *origins = rewrite->text.origins;
    Origin origin = {origins[0].start, origins[0].start};
    if (end > 0) {
        if (start == end) start -= utf8_read_last(rewrite->text.bytes, end).size;
        origin = (Origin){origins[start].start, origins[end - 1].end};
    }
    Draft *draft = rewrite->draft;
    TRY(RESERVE(rewrite->context, draft->origins, draft->bytes.count - draft->origins.count));
    while (draft->origins.count < draft->bytes.count)
        draft->origins.items[draft->origins.count++] = origin;
    return true;
}

bool pb_rewrite_put(Rewrite *rewrite, size_t start, size_t end, pybpe_bytes bytes, size_t source,
                    size_t source_end) {
    uint8_t *out = rewrite_open(rewrite, start, end, bytes.size);
    TRY(out);
    if (bytes.size) memcpy(out, bytes.data, bytes.size);
    return rewrite_accept(rewrite, bytes.size, source, source_end);
}

void pb_rewrite_cover(Rewrite *rewrite, size_t end) {
    /* Enough for all that one character can become, and a bound on the work. */
    enum { MOST_BYTES = 64 };
    Origin *origins = rewrite->draft->origins.items;
    size_t count = rewrite->draft->origins.count;
    if (!count) return;
    uint32_t base = origins[count - 1].start;
    for (size_t i = count; i > 0 && count - i < MOST_BYTES && origins[i - 1].start == base; i--)
        origins[i - 1].end = MAX(origins[i - 1].end, rewrite->text.origins[end - 1].end);
}

void pb_rewrite_discard(Rewrite *rewrite) {
    draft_clear(rewrite->draft);
    rewrite->done = 0;
    rewrite->edited = false;
}

static void swap_drafts(Rewrite *rewrite) {
    Draft *drafts = rewrite->scratch->drafts;
    rewrite->holder = rewrite->draft;
    rewrite->draft = &drafts[rewrite->holder == drafts];
    pb_rewrite_discard(rewrite);
}

bool pb_rewrite_commit(Rewrite *rewrite) {
    if (!rewrite->edited) return true;
    TRY(rewrite_open(rewrite, rewrite->text.size, rewrite->text.size, 0));
    rewrite->text = draft_view(rewrite->draft);
    swap_drafts(rewrite);
    return true;
}

uint8_t *pb_rewrite_in_place(Rewrite *rewrite) {
    if (!rewrite->holder) {
        ByteArray *copy = &rewrite->draft->bytes;
        if (!APPEND(rewrite->context, *copy, rewrite->text.bytes, rewrite->text.size)) return NULL;
        rewrite->text.bytes = copy->items;
        swap_drafts(rewrite);
    }
    uint8_t *held = rewrite->holder->bytes.items;
    return held + (rewrite->text.bytes - held);
}
