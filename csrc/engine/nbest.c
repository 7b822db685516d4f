/* Unigram's n best segmentations are of a whole text, so all its words are read before any is
 * written. */
#include "engine/encoder.h"

/* What the front found: a word of `size` bytes or, if that is 0, an added token. */
typedef struct {
    uint32_t size, id;
} TextItem;

typedef struct {
    Worker *worker;
    ARRAY(TextItem) items;
} Reading;

static bool read_words(Context *context, void *user, const Words *words) {
    Reading *reading = user;
    Worker *worker = reading->worker;
    for (size_t i = 0; i < words->count; i++) {
        TextView word = word_at(words, i);
        TRY(pb_nbest_add_word(context, &worker->tokenizer->model, &worker->sampler, word));
        TRY(PUSH(context, reading->items, (TextItem){.size = (uint32_t)word.size}));
    }
    return true;
}

static bool read_added(Context *context, void *user, uint32_t id, TextView text) {
    (void)text;
    Reading *reading = user;
    return PUSH(context, reading->items, (TextItem){.id = id});
}

static bool search(Context *context, Reading *reading, const pybpe_text *text,
                   const pybpe_encode_options *options) {
    if (text->cuts)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                       "the n best segmentations need a whole text, not a part of one");
    Worker *worker = reading->worker;
    const Sink sink = {.user = reading,
                       .words = read_words,
                       .added = read_added,
                       .reach = BETWEEN_TOKENS,
                       .window_length = WINDOW_LENGTH};
    pb_nbest_start(&worker->sampler);
    return pb_front_run(context, worker->front, (TextPart){text, 0, text->length}, options,
                        &sink) &&
           pb_nbest_search(context, &worker->sampler, options->nbest_size);
}

bool pb_draw_from_nbest(Context *context, Worker *worker, const pybpe_text *text,
                        const pybpe_encode_options *options) {
    Reading reading = {.worker = worker};
    bool succeeded = search(context, &reading, text, options);
    RELEASE(context, reading.items);
    TRY(succeeded);
    UnigramSampler *sampler = &worker->sampler;
    pb_nbest_choose(sampler, pb_nbest_draw(sampler, options->alpha, &worker->random));
    return true;
}

static bool write_text(Context *context, const Reading *reading, Tokens *tokens) {
    Worker *worker = reading->worker;
    for (size_t i = 0; i < reading->items.count; i++) {
        TextItem item = reading->items.items[i];
        TRY(keep_going(context, item.size + 1));
        TRY(item.size ? pb_nbest_write(context, &worker->tokenizer->model, &worker->sampler,
                                       item.size, tokens)
                      : PUSH(context, tokens->ids, item.id));
    }
    return true;
}

static bool write_path(Context *context, const Reading *reading, size_t rank, bool with_template,
                       Tokens *tokens) {
    const pybpe_spec *spec = &reading->worker->tokenizer->owned.spec;
    pb_nbest_choose(&reading->worker->sampler, rank);
    tokens_clear(tokens);
    if (!with_template || !spec->single_template_count) return write_text(context, reading, tokens);
    for (size_t i = 0; i < spec->single_template_count; i++) {
        uint32_t id = spec->single_template[i].id;
        TRY(id == PYBPE_FIRST_TEXT ? write_text(context, reading, tokens)
                                   : PUSH(context, tokens->ids, id));
    }
    return true;
}

static bool check_listing(Context *context, const pybpe_encode_options *options) {
    if (!options->nbest_size)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "nbest_size must be at least 1");
    if (options->flags & ~(uint32_t)(PYBPE_NO_TEMPLATE | PYBPE_ALLOW_ALL_SPECIAL) ||
        options->max_length || options->alpha > 0 || options->score)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                       "the n best segmentations are listed whole, and as ids alone");
    return true;
}

pybpe_status pybpe_encode_nbest(pybpe_encoder *encoder, const pybpe_text *text,
                                const pybpe_encode_options *options,
                                int (*take)(void *user, const pybpe_segmentation *segmentation),
                                void *user, pybpe_error *error) {
    if (!encoder || !text || !take) return pb_report_null("encoder, text and take", error);
    Context *context = &encoder->context;
    Request request;
    if (!pb_encoder_start(encoder, text, NULL, 1, options, &request))
        return pb_report(context, false, error);
    Reading reading = {.worker = encoder->worker};
    UnigramSampler *sampler = &reading.worker->sampler;
    Tokens tokens = {0};
    bool ok = check_listing(context, &request.options) &&
              search(context, &reading, text, &request.options);
    for (size_t rank = 0; ok && rank < sampler->paths.count; rank++) {
        bool with_template = !(request.options.flags & PYBPE_NO_TEMPLATE);
        ok = write_path(context, &reading, rank, with_template, &tokens);
        pybpe_segmentation found = {tokens.ids.items, tokens.ids.count, nbest_score(sampler, rank)};
        if (ok && take(user, &found) != 0)
            ok = pb_fail(context, PYBPE_INTERRUPTED, "the list was stopped");
    }
    pb_sampler_trim(context, sampler);
    tokens_free(context, &tokens);
    RELEASE(context, reading.items);
    return pb_report(context, ok, error);
}
