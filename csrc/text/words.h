/* A text and the words in it, in order. No word is empty; text between words is dropped. */
#pragma once

#include "text/view.h"

typedef struct {
    TextView text;
    const uint32_t *starts, *ends;
    size_t count;
} Words;

/* Where a stage writes its list of words. If each word ends where the next one starts, `ends` may
 * be left empty, with the last end written just past the starts. */
typedef struct {
    U32Array starts, ends;
} Spans;

static inline void spans_clear(Spans *spans) { spans->starts.count = spans->ends.count = 0; }

static inline void spans_free(Context *context, Spans *spans) {
    RELEASE(context, spans->starts);
    RELEASE(context, spans->ends);
}

static inline bool spans_reserve(Context *context, Spans *spans, size_t extra) {
    return RESERVE(context, spans->starts, extra) && RESERVE(context, spans->ends, extra);
}

/* An empty span is left out. */
ALWAYS_INLINE bool spans_push(Context *context, Spans *spans, size_t start, size_t end) {
    return start == end || (PUSH(context, spans->starts, (uint32_t)start) &&
                            PUSH(context, spans->ends, (uint32_t)end));
}

static inline void words_point_at(Words *words, const Spans *spans) {
    words->starts = spans->starts.items, words->count = spans->starts.count;
    words->ends = spans->ends.count < words->count ? words->starts + 1 : spans->ends.items;
}

static inline bool words_are_tiled(const Words *words) { return words->ends == words->starts + 1; }

static inline TextView word_at(const Words *words, size_t index) {
    return view_slice(words->text, words->starts[index], words->ends[index]);
}
