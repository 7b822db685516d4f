/* The front half of encoding, which training shares: text to added tokens and words. */
#pragma once

#include "engine/seam.h"
#include "text/words.h"

enum { WINDOW_LENGTH = 12 << 10 }; /* its masks, words and cache slots fit the nearest caches */

/* Gets a text's words, some thousands at a time, and the added tokens between them. */
typedef struct {
    void *user;
    bool (*words)(Context *context, void *user, const Words *words);
    bool (*added)(Context *context, void *user, uint32_t id, TextView text); /* may be NULL */
    /* `words` gets the text between added tokens as one word, and calls pb_front_split itself. Not
     * with trusted spans, or splitters that rewrite the text. */
    bool splits_for_itself;

    /* These three are for pb_front_run. */
    SeamReach reach;
    size_t window_length;
    /* Optional: learns where the next window starts, and returns false if it wants no more. */
    bool (*start_window)(void *user, size_t start);
} Sink;

typedef struct Front Front; /* scratch memory; one a thread */

bool pb_front_new(Context *context, const pybpe_tokenizer *tokenizer, Front **front);
void pb_front_free(Context *context, Front *front);

/* Feeds the sink a text in one go. Origins are relative to the window, which starts at `base` in
 * its text. Of `options` it heeds those on special tokens and offsets. */
bool pb_front_window(Context *context, Front *front, const pybpe_text *window, size_t base,
                     const pybpe_encode_options *options, const Sink *sink);

/* Splits each of `words`, which may be of different texts. No splitter may rewrite them. */
bool pb_front_split(Context *context, Front *front, Words *words);

/* Feeds the sink a part of any length, a window at a time. */
bool pb_front_run(Context *context, Front *front, TextPart part,
                  const pybpe_encode_options *options, const Sink *sink);
