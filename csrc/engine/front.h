/* The front half of encoding, which training shares: text to added tokens and words. */
#pragma once

#include "text/words.h"

/* Gets a text's words, some thousands at a time, and the added tokens between them. */
typedef struct {
    void *user;
    bool (*words)(Context *context, void *user, const Words *words);
    bool (*added)(Context *context, void *user, uint32_t id, TextView text); /* may be NULL */
} Sink;

typedef struct Front Front; /* scratch memory; one a thread */

bool pb_front_new(Context *context, const pybpe_tokenizer *tokenizer, Front **front);
void pb_front_free(Context *context, Front *front);

enum { WINDOW_LENGTH = 12 << 10 }; /* its masks, words and cache slots fit the nearest caches */

/* Feeds the sink a text in one go. Origins are relative to the window, which starts at `base` in
 * its text. Of `options` it heeds those on special tokens and offsets. */
bool pb_front_window(Context *context, Front *front, const pybpe_text *window, size_t base,
                     const pybpe_encode_options *options, const Sink *sink);

/* Feeds the sink a text of any length, a window at a time. `options` may be NULL. */
bool pb_front_run(Context *context, Front *front, const pybpe_text *text,
                  const pybpe_encode_options *options, const Sink *sink);

/* The part of `text` from `start` to a seam between words at least `length` units on, or to its
 * end. */
pybpe_text pb_text_part(const pybpe_tokenizer *tokenizer, const pybpe_text *text, size_t start,
                        size_t length);
