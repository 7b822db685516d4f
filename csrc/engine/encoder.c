/* The public calls that encode. */
#include "engine/encoder.h"

enum { DEFAULT_CACHE_BYTES = 128 << 20 };

typedef struct {
    pybpe_batch view; /* first, so that the caller's pointer is ours */
    pybpe_allocator allocator;
    Rows rows;
} OwnedBatch;

static bool join_group(Context *context, pybpe_encoder *encoder,
                       const pybpe_encoder_options *options) {
    const pybpe_encoder *other = options->share_cache_with;
    if (other && (other->tokenizer != encoder->tokenizer || options->cache_bytes))
        return pb_fail(
            context, PYBPE_INVALID_ARGUMENT,
            "share_cache_with needs an encoder of the same tokenizer, and no cache_bytes");
    TRY(encoder->group =
            other ? other->group : pb_allocate_zeroed(context, 1, sizeof(EncoderGroup)));
    if (!other)
        pb_cache_start(&encoder->group->cache,
                       options->cache_bytes ? options->cache_bytes : DEFAULT_CACHE_BYTES);
    atomic_fetch_add(&encoder->group->encoder_count, 1);
    return true;
}

pybpe_status pybpe_encoder_new(const pybpe_tokenizer *tokenizer, const pybpe_encoder_options *given,
                               pybpe_encoder **result, pybpe_error *error) {
    if (result) *result = NULL;
    if (!tokenizer || !result) return pb_report_null("tokenizer and encoder", error);
    Context context = pb_context(&tokenizer->allocator);
    pybpe_encoder_options options;
    pybpe_encoder *encoder;
    if (!pb_read_options(&context, given, &options, sizeof options) ||
        !(encoder = pb_allocate_zeroed(&context, 1, sizeof *encoder)))
        return pb_report(&context, false, error);
    encoder->tokenizer = tokenizer;
    encoder->context = context;
    bool succeeded = join_group(&context, encoder, &options);
    if (succeeded) *result = encoder;
    else pybpe_encoder_free(encoder);
    return pb_report(&context, succeeded, error);
}

void pybpe_clear_cache(const pybpe_encoder *encoder) {
    if (!encoder) return;
    Context context = pb_context(&encoder->context.allocator);
    for (size_t i = 0; i < MAX_THREADS; i++)
        pb_worker_free(&context, atomic_exchange(&encoder->group->spare_workers[i], NULL));
    pb_cache_clear(&context, &encoder->group->cache);
}

void pybpe_encoder_free(pybpe_encoder *encoder) {
    if (!encoder) return;
    Context context = encoder->context;
    pb_worker_free(&context, encoder->worker);
    if (encoder->group && atomic_fetch_sub(&encoder->group->encoder_count, 1) == 1) {
        pybpe_clear_cache(encoder);
        pb_free(&context, encoder->group);
    }
    pb_rows_free(&context, &encoder->rows);
    RELEASE(&context, encoder->tasks);
    pb_free(&context, encoder);
}

size_t pybpe_encode_bound(const pybpe_tokenizer *tokenizer, size_t size) {
    if (!tokenizer) return 0;
    Template template;
    pb_template_choose(&tokenizer->owned.spec, false, true, &template);
    if (size == 0) return template.token_count;
    double growth = pb_normalizer_growth(&tokenizer->normalizer) *
                    pb_splitter_growth(&tokenizer->splitter) *
                    (double)pb_model_growth(&tokenizer->model);
    size_t bound = 0;
    bool overflows = growth >= 0x1p53 || /* from here on, a double may have been rounded down */
                     __builtin_mul_overflow(size, (size_t)growth, &bound) ||
                     __builtin_add_overflow(bound, template.token_count, &bound);
    return overflows ? SIZE_MAX : bound;
}

static bool copy_ids(Context *context, const Rows *rows, uint32_t *ids, size_t capacity,
                     size_t *count) {
    *count = rows->bounds.items[1];
    if (rows->flags & PYBPE_COUNT_ONLY || *count == 0) return true;
    if (*count > capacity)
        return pb_fail(context, PYBPE_BUFFER_TOO_SMALL,
                       "the text has %zu ids, but the buffer holds %zu", *count, capacity);
    memcpy(ids, rows->ids.items, *count * sizeof *ids);
    return true;
}

pybpe_status pybpe_encode(pybpe_encoder *encoder, const char *text, size_t size,
                          const pybpe_encode_options *options, uint32_t *ids, size_t capacity,
                          size_t *count, pybpe_error *error) {
    if (!encoder || (!ids && capacity) || !count)
        return pb_report_null("encoder, ids and count", error);
    Context *context = &encoder->context;
    pybpe_text whole = {text, size, PYBPE_UTF8, 0};
    Request request;
    *count = 0;
    bool succeeded = pb_encoder_start(encoder, &whole, NULL, 1, options, &request) &&
                     pb_encode_request(encoder, &request, &encoder->rows) &&
                     copy_ids(context, &encoder->rows, ids, capacity, count);
    if (pb_rows_held_bytes(&encoder->rows) > KEPT_SCRATCH_BYTES)
        pb_rows_free(context, &encoder->rows);
    return pb_report(context, succeeded, error);
}

pybpe_status pybpe_batch_new(const pybpe_allocator *allocator, pybpe_batch **batch,
                             pybpe_error *error) {
    if (!batch) return pb_report_null("batch", error);
    Context context = pb_context(allocator);
    OwnedBatch *owned = pb_allocate_zeroed(&context, 1, sizeof *owned);
    if (owned) owned->allocator = context.allocator;
    *batch = (pybpe_batch *)owned;
    return pb_report(&context, owned, error);
}

void pybpe_batch_free(pybpe_batch *batch) {
    if (!batch) return;
    OwnedBatch *owned = (OwnedBatch *)batch;
    Context context = pb_context(&owned->allocator);
    pb_rows_free(&context, &owned->rows);
    pb_free(&context, owned);
}

/* A wanted column is never NULL, even when it is empty. */
static const void *column(const Rows *rows, uint32_t flag, const void *items) {
    return !(rows->flags & flag) ? NULL : items ? items : rows->bounds.items;
}

static pybpe_batch view_of(const Rows *rows) {
    return (pybpe_batch){.row_count = rows->bounds.count - 1,
                         .bounds = rows->bounds.items,
                         .sources = column(rows, PYBPE_KEEP_OVERFLOW, rows->sources.items),
                         .ids = rows->flags & PYBPE_COUNT_ONLY ? NULL : rows->ids.items,
                         .offsets = column(rows, PYBPE_WANT_OFFSETS, rows->offsets.items),
                         .word_ids = column(rows, PYBPE_WANT_WORD_IDS, rows->word_ids.items),
                         .type_ids = column(rows, WANT_TYPE_IDS, rows->type_ids.items),
                         .sequence_ids = column(rows, WANT_TYPE_IDS, rows->sequence_ids.items)};
}

static bool encode_word_list(pybpe_encoder *encoder, const Request *request, Rows *rows) {
    Context *context = &encoder->context;
    return pb_rows_start(context, rows, request->columns) &&
           RESERVE(context, rows->ids, request->count) &&
           pb_encode_word_list(context, encoder->worker, request, rows);
}

static pybpe_status fill_batch(pybpe_encoder *encoder, const pybpe_text *texts,
                               const pybpe_text *pairs, size_t count,
                               const pybpe_encode_options *options,
                               bool encode(pybpe_encoder *, const Request *, Rows *),
                               pybpe_batch *batch, pybpe_error *error) {
    if (!encoder || (!texts && count) || !batch)
        return pb_report_null("encoder, texts and batch", error);
    Request request;
    OwnedBatch *owned = (OwnedBatch *)batch;
    Context *context = &encoder->context;
    bool succeeded =
        memcmp(&owned->allocator, &context->allocator, sizeof owned->allocator) == 0 ||
        pb_fail(context, PYBPE_INVALID_ARGUMENT, "a batch must have its tokenizer's allocator");
    succeeded = succeeded && pb_encoder_start(encoder, texts, pairs, count, options, &request) &&
                encode(encoder, &request, &owned->rows);
    *batch = succeeded ? view_of(&owned->rows) : (pybpe_batch){0};
    batch->held_bytes = pb_rows_held_bytes(&owned->rows);
    return pb_report(context, succeeded, error);
}

pybpe_status pybpe_encode_batch(pybpe_encoder *encoder, const pybpe_text *texts,
                                const pybpe_text *pairs, size_t count,
                                const pybpe_encode_options *options, pybpe_batch *batch,
                                pybpe_error *error) {
    return fill_batch(encoder, texts, pairs, count, options, pb_encode_request, batch, error);
}

pybpe_status pybpe_encode_words(pybpe_encoder *encoder, const pybpe_text *words, size_t count,
                                const pybpe_encode_options *options, pybpe_batch *batch,
                                pybpe_error *error) {
    return fill_batch(encoder, words, NULL, count, options, encode_word_list, batch, error);
}
