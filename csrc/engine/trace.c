/* Showing the real merge loop at work, for the explorer and for learners. */
#include "engine/encoder.h"

typedef struct {
    Worker *worker;
    int (*watch)(void *user, const pybpe_word_state *state);
    void *user;
    pybpe_word_state state;
    bool skips_word;
    Tokens tokens;
    U32Array ids;
} Trace;

static bool show(Context *context, Trace *trace, const uint32_t *ids, size_t count) {
    trace->state.ids = ids;
    trace->state.count = count;
    int answer = trace->watch(trace->user, &trace->state);
    trace->skips_word = answer == PYBPE_SKIP_WORD;
    return answer == 0 || trace->skips_word ||
           pb_fail(context, PYBPE_INTERRUPTED, "the trace was stopped");
}

static void start_word(Trace *trace, TextView word) {
    trace->state =
        (pybpe_word_state){.word = {(const char *)word.bytes, word.size},
                           .span = {word.origins[0].start, word.origins[word.size - 1].end},
                           .merge = PYBPE_NO_ID};
}

static bool show_merge(Context *context, void *user, const SymbolList *list, uint32_t merge,
                       size_t merged_at) {
    Trace *trace = user;
    const Symbol *symbols = list->symbols.items;
    trace->ids.count = 0;
    for (size_t place = 0; place + 1 < list->symbols.count; place = symbols[place].next) {
        if (place == merged_at) trace->state.position = trace->ids.count;
        TRY(PUSH(context, trace->ids, symbols[place].id));
    }
    trace->state.merge = merge;
    return show(context, trace, trace->ids.items, trace->ids.count);
}

static bool show_words(Context *context, void *user, const Words *words) {
    Trace *trace = user;
    const Model *model = &trace->worker->tokenizer->model;
    ModelScratch *scratch = &trace->worker->model;
    for (size_t i = 0; i < words->count; i++) {
        TextView word = word_at(words, i);
        bool merges = model->spec->model == PYBPE_MODEL_BPE &&
                      (scratch->merge_options.dropout > 0 ||
                       bpe_shortcut(model, word.bytes, word.size) == PYBPE_NO_ID);
        start_word(trace, word);
        if (merges) {
            TRY(pb_bpe_symbols(context, model, scratch, word.bytes, word.size, false));
            TRY(show(context, trace, scratch->symbols.ids.items, scratch->symbols.ids.count));
            if (trace->skips_word) continue;
        }
        tokens_clear(&trace->tokens);
        TRY(pb_model_encode(context, model, scratch, word.bytes, word.size, &trace->tokens));
        if (!merges) TRY(show(context, trace, trace->tokens.ids.items, trace->tokens.ids.count));
    }
    return true;
}

static bool show_added(Context *context, void *user, uint32_t id, TextView text) {
    start_word(user, text);
    return show(context, user, &id, 1);
}

pybpe_status pybpe_trace(pybpe_encoder *encoder, const pybpe_text *text,
                         const pybpe_encode_options *options,
                         int (*watch)(void *user, const pybpe_word_state *state), void *user,
                         pybpe_error *error) {
    if (!encoder || !text || !watch) return pb_report_null("encoder, text and watch", error);
    Context *context = &encoder->context;
    Request request;
    if (!pb_encoder_start(encoder, text, NULL, 1, options, &request))
        return pb_report(context, false, error);

    if (request.options.alpha > 0) {
        pb_fail(context, PYBPE_UNSUPPORTED, "a trace cannot sample with alpha");
        return pb_report(context, false, error);
    }

    Worker *worker = encoder->worker;
    Trace trace = {.worker = worker, .watch = watch, .user = user};
    request.options.flags |= PYBPE_WANT_OFFSETS;
    worker->random = request.options.seed;
    worker->model.running_score = 0;
    worker->model.merge_options =
        (MergeOptions){request.options.dropout, &worker->random, show_merge, &trace};
    bool succeeded =
        pb_front_window(context, worker->front, text, 0, &request.options,
                        &(Sink){.user = &trace, .words = show_words, .added = show_added});
    tokens_free(context, &trace.tokens);
    RELEASE(context, trace.ids);
    return pb_report(context, succeeded, error);
}
