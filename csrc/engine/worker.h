/* What one thread needs to encode, and the encode loop. */
#pragma once

#include "engine/backlog.h"
#include "engine/front.h"
#include "engine/gather.h"
#include "engine/lookup.h"
#include "engine/tokenizer.h"
#include "model/unigram_sampling.h"
#include "template/template.h"

enum { LONGEST_WAITING = WINDOW_LENGTH / 2 }; /* a longer piece is encoded where it lies */

/* A part of a text, and what encoding it needs to know of the rest of the call. */
typedef struct {
    TextPart part;
    size_t enough;          /* encoding may stop after this many tokens */
    size_t number;          /* tells the texts of one call apart, for dropout */
    double score;           /* of the text before it */
    const pybpe_text *next; /* optional: the text that is likely to follow */
    bool may_wait;          /* in the backlog, until pb_encode_backlog */
} PartRequest;

typedef struct {
    const pybpe_tokenizer *tokenizer;
    Front *front;
    Lookup *lookup;
    ModelScratch model;
    UnigramSampler sampler;
    Tokens word;         /* of one word that bypasses the cache; its `ids` are lent by `rows` */
    U32Array cached_ids; /* a round's, while details are added */
    ARRAY(Origin) cached_places;
    Rows sides[2]; /* a row's texts, before they are cut to fit */
    TaskBuffers buffers;
    Backlog backlog;

    /* For the part in hand. */
    const PartRequest *request;
    uint64_t tokens_before; /* in `rows`, when the part began */
    const pybpe_encode_options *options;
    Rows *rows;
    uint64_t random;
    size_t base;        /* the window's place in the text */
    size_t first_token; /* where the text's first token is in `rows`, or SIZE_MAX */
    size_t next_word;   /* the word id that comes next */
    bool resumes_word;  /* the window starts inside the last word that was counted */
    bool counts_bytes;  /* offsets are in bytes, not characters */
} Worker;

bool pb_worker_new(Context *context, const pybpe_tokenizer *tokenizer, Cache *cache,
                   Worker **worker);
void pb_worker_free(Context *context, Worker *worker);

/* Appends the part's tokens to `rows`, with no template. */
bool pb_encode_part(Context *context, Worker *worker, const pybpe_encode_options *options,
                    const PartRequest *request, Rows *rows);

/* Completes the rows of the parts that were allowed to wait. All of them must have had the same
 * `rows` and options. After a failure, the backlog must be cleared before it is used again. */
bool pb_encode_backlog(Context *context, Worker *worker);

/* Whether ids are drawn by chance. Words then bypass the cache, and a text is not shared out. */
static inline bool is_random(const pybpe_encode_options *options) {
    return options->dropout > 0 || options->alpha > 0;
}

/* Leaves the sampler with one of the text's options->nbest_size best paths in hand (nbest.c). */
bool pb_draw_from_nbest(Context *context, Worker *worker, const pybpe_text *text,
                        const pybpe_encode_options *options);

/* Writes the offsets of `count` more ids, which cover these bytes of `text` (offsets.c). */
bool pb_write_offsets(Context *context, Worker *worker, TextView text, const Origin *places,
                      size_t count, bool is_added);

/* Ordinary text has fewer. This guesses how much of a text max_length needs. */
enum { MOST_UNITS_PER_TOKEN = 8 };

/* After about this many units of a text, encoding stops. */
static inline size_t most_read(const pybpe_encode_options *options) {
    bool stops_early = options->max_length &&
                       options->max_length < SIZE_MAX / MOST_UNITS_PER_TOKEN &&
                       !(options->flags & PYBPE_KEEP_OVERFLOW);
    return stops_early ? options->max_length * MOST_UNITS_PER_TOKEN : SIZE_MAX;
}

/* One call's texts and options (request.c). */
typedef struct {
    const pybpe_text *texts, *pairs;
    size_t count;
    pybpe_encode_options options;
    Template template;
    uint32_t columns;
    double first_score;      /* a copy, since the last text may be done before the first is begun */
    bool can_start_anywhere; /* at any seam of a text, with no need of what lies before it */
    bool is_plain; /* no pairs, truncation or type ids, so tokens go straight to their row */
    bool can_wait; /* ids are all that is wanted, and none depends on the text before its word */
} Request;

bool pb_request_start(Context *context, const pybpe_tokenizer *tokenizer, const pybpe_text *texts,
                      const pybpe_text *pairs, size_t count, const pybpe_encode_options *options,
                      Request *request);

/* Writes the rows of a task; only a plain request may have parts of texts in it. */
bool pb_encode_task(Context *context, Worker *worker, const Request *request, const Cursor task[2],
                    Rows *rows);

/* Writes the rows of a request's only text. */
bool pb_encode_alone(Context *context, Worker *worker, const Request *request, Rows *rows);

/* Writes one row from all the request's texts, which are its words. */
bool pb_encode_word_list(Context *context, Worker *worker, const Request *request, Rows *rows);
