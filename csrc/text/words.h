/* A text and the words in it, in order. No word is empty; text between words is dropped. */
#pragma once

#include "text/view.h"

typedef struct {
    TextView text;
    const uint32_t *starts, *ends;
    size_t count;
    bool is_contiguous; /* each word ends where the next starts, and `ends` is `starts + 1` */
    bool is_ascii;      /* the words are known to be; only a hint for speed */
} Words;

/* Where a stage writes its list of words. Contiguous words need no list of ends: the stage writes
 * their starts alone, and then calls spans_end_contiguous. */
typedef struct {
    bool is_ascii;
    U32Array starts, ends;
    bool is_contiguous; /* `starts` has one item more than there are words: the last end */
} Spans;

static inline void spans_clear(Spans *spans) {
    spans->starts.count = spans->ends.count = 0;
    spans->is_contiguous = spans->is_ascii = false;
}

static inline void spans_free(Context *context, Spans *spans) {
    RELEASE(context, spans->starts);
    RELEASE(context, spans->ends);
}

/* An empty span is left out. */
ALWAYS_INLINE bool spans_push(Context *context, Spans *spans, size_t start, size_t end) {
    return start == end || (PUSH(context, spans->starts, (uint32_t)start) &&
                            PUSH(context, spans->ends, (uint32_t)end));
}

static inline bool spans_end_contiguous(Context *context, Spans *spans, uint32_t last_end) {
    ASSERT(spans->ends.count == 0 && !spans->is_contiguous);
    spans->is_contiguous = true;
    return PUSH(context, spans->starts, last_end);
}

static inline void words_point_at(Words *words, const Spans *spans) {
    ASSERT(spans->ends.count == (spans->is_contiguous ? 0 : spans->starts.count));
    words->is_contiguous = spans->is_contiguous;
    words->is_ascii = spans->is_ascii;
    words->starts = spans->starts.items;
    words->ends = spans->is_contiguous ? spans->starts.items + 1 : spans->ends.items;
    words->count = spans->starts.count - spans->is_contiguous;
}

static inline Words words_slice(const Words *words, size_t first, size_t count) {
    ASSERT(first + count <= words->count);
    return (Words){words->text, words->starts + first, words->ends + first,
                   count,       words->is_contiguous,  words->is_ascii};
}

/* For assertions: whether the words are as the top of this file says. */
static inline bool words_are_in_order(const Words *words) {
    uint32_t last_end = 0;
    for (size_t i = 0; i < words->count; i++) {
        if (words->starts[i] < last_end || words->starts[i] >= words->ends[i]) return false;
        last_end = words->ends[i];
    }
    return last_end <= words->text.size;
}

static inline TextView word_at(const Words *words, size_t index) {
    return view_slice(words->text, words->starts[index], words->ends[index]);
}
