/* The encode loop, for every model: window -> words -> cache (-> model) -> ids.
 *
 * Usually the cache appends a round's ids to the rows, and that is all. Where more is needed, the
 * ids are taken back out, and write_in_detail writes the round again word by word. Between rounds,
 * each column that is wanted has one item for each id. */
#include "engine/worker.h"

enum { UNITS_PER_TOKEN = 6 }; /* a guess that sizes the windows when only some tokens are needed */

bool pb_worker_new(Context *context, const pybpe_tokenizer *tokenizer, Cache *cache,
                   Worker **result) {
    Worker *worker = pb_allocate_zeroed(context, 1, sizeof *worker);
    TRY(worker);
    worker->tokenizer = tokenizer;
    bool succeeded = pb_lookup_new(context, cache, tokenizer->model.level, &worker->lookup) &&
                     pb_front_new(context, tokenizer, &worker->front);
    if (succeeded) *result = worker;
    else pb_worker_free(context, worker);
    return succeeded;
}

void pb_worker_free(Context *context, Worker *worker) {
    if (!worker) return;
    pb_front_free(context, worker->front);
    pb_model_scratch_free(context, &worker->model);
    pb_sampler_free(context, &worker->sampler);
    tokens_free(context, &worker->word);
    RELEASE(context, worker->cached_ids);
    RELEASE(context, worker->cached_places);
    pb_rows_free(context, &worker->sides[0]);
    pb_rows_free(context, &worker->sides[1]);
    pb_trim_buffers(context, &worker->buffers, 0);
    pb_backlog_free(context, &worker->backlog);
    pb_lookup_free(context, worker->lookup);
    pb_free(context, worker);
}

static bool ask_model(Context *context, Worker *worker, TextView word, Tokens *tokens) {
    const Model *model = &worker->tokenizer->model;
    const pybpe_encode_options *options = worker->options;
    if (options->alpha == 0)
        return pb_model_encode_fragment(context, model, &worker->model, word.bytes, word.size,
                                        tokens);
    if (options->nbest_size)
        return pb_nbest_write(context, model, &worker->sampler, word.size, tokens);
    return pb_unigram_sample(context, model, &worker->sampler, options->alpha, &worker->random,
                             word, tokens);
}

/* Asks the model, which appends to the row's own list. */
static bool encode_uncached(Context *context, Worker *worker, TextView word, size_t *count) {
    Tokens *tokens = &worker->word;
    size_t first = worker->rows->ids.count;
    TRY(keep_going(context, word.size));
    tokens->ids = worker->rows->ids;
    tokens->places.count = 0;
    bool succeeded = ask_model(context, worker, word, tokens);
    worker->rows->ids = tokens->ids;
    tokens->ids = (U32Array){0};
    *count = worker->rows->ids.count - first;
    return succeeded &&
           (!tokens->wants_places ||
            pb_write_offsets(context, worker, word, tokens->places.items, *count, false));
}

/* Says that the next `count` ids are of `word`. */
ALWAYS_INLINE bool write_word_ids(Context *context, Rows *rows, size_t word, size_t count) {
    TRY(RESERVE(context, rows->word_ids, count));
    for (size_t i = 0; i < count; i++) rows->word_ids.items[rows->word_ids.count++] = (int32_t)word;
    return true;
}

/* Writes cached_ids[start .. end), with their offsets if those are wanted. */
static bool write_cached(Context *context, Worker *worker, TextView text, size_t start,
                         size_t end) {
    return APPEND(context, worker->rows->ids, worker->cached_ids.items + start, end - start) &&
           (!worker->word.wants_places ||
            pb_write_offsets(context, worker, text, worker->cached_places.items + start,
                             end - start, false));
}

/* Adds all that the cache leaves out: offsets, word ids, a running score, or the ids themselves.
 * `fragments` are some of those that `words` were cut into. They start in word `*word`. */
static bool write_in_detail(Context *context, Worker *worker, const Words *fragments,
                            const Words *words, size_t *word) {
    const Model *model = &worker->tokenizer->model;
    Rows *rows = worker->rows;
    const U32Array *cached = &worker->cached_ids;
    const uint32_t *counts = is_random(worker->options) ? NULL : worker->lookup->counts;
    bool carries_score = !parts_are_independent(worker->tokenizer);
    double *score = &worker->model.running_score;
    TRY(RESET(context, worker->cached_places, cached->count));
    /* cached_ids[written .. used) are accepted, but not yet written. */
    size_t written = 0, used = 0;
    uint32_t *places = worker->lookup->round.places;
    for (size_t i = 0; i < fragments->count; i++) {
        size_t start = fragments->starts[i], end = fragments->ends[i];
        size_t count = counts ? counts[i] : NOT_CACHEABLE;
        const uint32_t *ids = cached->items + used;
        bool is_reused = count != NOT_CACHEABLE &&
                         (!carries_score || pb_unigram_can_reuse(model, *score, end - start));
        if (is_reused && worker->word.wants_places)
            is_reused = model_find_places(model, ids, count, start, end,
                                          worker->cached_places.items + used);
        if (LIKELY(is_reused)) {
            if (carries_score) *score = pb_unigram_score_after(model, *score, ids, count);
            used += count;
        } else {
            TRY(write_cached(context, worker, fragments->text, written, used));
            if (count != NOT_CACHEABLE) used += count;
            written = used;
            TRY(encode_uncached(context, worker, word_at(fragments, i), &count));
        }
        places[i + 1] = places[i] + (uint32_t)count; /* now with the words that were left out */
        if (!(rows->flags & PYBPE_WANT_WORD_IDS)) continue;
        *word += start >= words->ends[*word];
        ASSERT(*word < words->count && words->starts[*word] <= start && end <= words->ends[*word]);
        TRY(write_word_ids(context, rows, worker->next_word + *word, count));
    }
    ASSERT(used == cached->count);
    return write_cached(context, worker, fragments->text, written, used);
}

static bool write_round(Context *context, Worker *worker, const Words *fragments,
                        const Words *words, size_t *word) {
    U32Array *ids = &worker->rows->ids;
    size_t first = ids->count;
    if (!is_random(worker->options)) {
        bool needs_detail =
            !parts_are_independent(worker->tokenizer) || worker->rows->flags & DETAIL_COLUMNS;
        TRY(pb_look_up(context, worker->lookup, &worker->tokenizer->model, &worker->model,
                       fragments, needs_detail, ids));
        if (!needs_detail && !worker->lookup->has_uncached) return true;
    }
    TRY(RESET(context, worker->cached_ids, 0));
    TRY(APPEND(context, worker->cached_ids, ids->items + first, ids->count - first));
    ids->count = first;
    return write_in_detail(context, worker, fragments, words, word);
}

static bool encode_words(Context *context, void *user, const Words *words) {
    Worker *worker = user;
    const Words *fragments =
        pb_model_cut(context, &worker->tokenizer->model, &worker->model, words);
    TRY(fragments);
    worker->next_word -= worker->resumes_word;
    worker->resumes_word = false;
    for (size_t first = 0, word = 0; first < fragments->count; first += WORDS_PER_ROUND) {
        Words round = words_slice(fragments, first, MIN(fragments->count - first, WORDS_PER_ROUND));
        TRY(first == 0 || keep_going(context, WORK_BETWEEN_CHECKS));
        size_t first_id = worker->rows->ids.count;
        TRY(write_round(context, worker, &round, words, &word));
        if (worker->rows == &worker->backlog.encoded)
            pb_backlog_locate(&worker->backlog, &round, first_id, worker->lookup->round.places);
        ASSERT(rows_columns_agree(worker->rows));
        rows_forget_if_counting(worker->rows);
    }
    worker->next_word += words->count;
    if (is_huge_text(words->text.size)) pb_model_scratch_free(context, &worker->model);
    return true;
}

/* Splitters that rewrite the text would move the bounds of the pieces, so those are run first. */
static bool waits_unsplit(const Worker *worker) { return !worker->tokenizer->splitter.rewrites; }

static bool split_and_encode(Context *context, Worker *worker, Words words) {
    TRY(!waits_unsplit(worker) || pb_front_split(context, worker->front, &words));
    return words.count == 0 || encode_words(context, worker, &words);
}

bool pb_encode_backlog(Context *context, Worker *worker) {
    Backlog *backlog = &worker->backlog;
    if (backlog->pieces.count == 0) return true;
    Rows *rows = worker->rows;
    worker->rows = &backlog->encoded;
    bool succeeded = split_and_encode(context, worker, pb_backlog_words(backlog));
    worker->rows = rows;
    return succeeded && pb_backlog_deliver(context, backlog, rows);
}

static bool encode_or_wait(Context *context, void *user, const Words *words) {
    Worker *worker = user;
    if (words->text.size > LONGEST_WAITING)
        return pb_encode_backlog(context, worker) && split_and_encode(context, worker, *words);
    /* A stray byte must not complete a character that the piece before has left open. */
    TRY(!utf8_is_continuation(*words->text.bytes) || pb_encode_backlog(context, worker));
    TRY(pb_backlog_add(context, &worker->backlog, words, worker->rows));
    return worker->backlog.text.count < WINDOW_LENGTH || pb_encode_backlog(context, worker);
}

static bool take_added(Context *context, void *user, uint32_t id, TextView text) {
    Worker *worker = user;
    worker->resumes_word = false;
    TRY(PUSH(context, worker->rows->ids, id));
    if (worker->rows->flags & PYBPE_WANT_OFFSETS)
        TRY(pb_write_offsets(context, worker, text, &(Origin){0, (uint32_t)text.size}, 1, true));
    return !(worker->rows->flags & PYBPE_WANT_WORD_IDS) ||
           write_word_ids(context, worker->rows, worker->next_word++, 1);
}

/* Tells the cache what will follow the window at `start`. */
static void note_upcoming_text(Worker *worker, size_t start) {
    const pybpe_text *text = worker->request->part.text;
    size_t from = start + WINDOW_LENGTH;
    if (from >= text->length) {
        text = worker->request->next;
        from = 0;
    }
    if (!text) return;
    size_t width = unit_size(text), to = MIN(text->length, from + WINDOW_LENGTH);
    worker->lookup->upcoming = (uintptr_t)text->data + from * width;
    worker->lookup->upcoming_end = (uintptr_t)text->data + to * width;
}

static bool start_window(void *user, size_t start) {
    Worker *worker = user;
    worker->base = start;
    note_upcoming_text(worker, start);
    worker->resumes_word =
        start > worker->request->part.start && seams_lie_inside_words(&worker->tokenizer->splitter);
    return rows_token_count(worker->rows) - worker->tokens_before < worker->request->enough;
}

bool pb_encode_part(Context *context, Worker *worker, const pybpe_encode_options *options,
                    const PartRequest *request, Rows *rows) {
    worker->request = request;
    worker->options = options;
    worker->rows = rows;
    worker->tokens_before = rows_token_count(rows);
    worker->first_token = request->part.start == 0 ? rows->ids.count : SIZE_MAX;
    worker->next_word = 0;
    worker->counts_bytes = is_in_bytes(request->part.text);
    worker->word.wants_places = rows->flags & PYBPE_WANT_OFFSETS;
    worker->random = options->seed + hash_mix(request->number, GOLDEN_RATIO);
    worker->model.running_score = request->score;
    worker->model.merge_options =
        (MergeOptions){.dropout = options->dropout, .random = &worker->random};

    size_t tokens_a_window = MIN(request->enough, WINDOW_LENGTH / UNITS_PER_TOKEN);
    const Sink sink = {.user = worker,
                       .words = request->may_wait ? encode_or_wait : encode_words,
                       .added = take_added,
                       .splits_for_itself = request->may_wait && waits_unsplit(worker),
                       .reach = BETWEEN_TOKENS,
                       .window_length = tokens_a_window * UNITS_PER_TOKEN + 1,
                       .start_window = start_window};
    if (UNLIKELY(options->alpha > 0 && options->nbest_size))
        TRY(pb_draw_from_nbest(context, worker, request->part.text, options));
    bool succeeded = pb_front_run(context, worker->front, request->part, options, &sink);
    if (UNLIKELY(options->alpha > 0)) pb_sampler_trim(context, &worker->sampler);
    return succeeded;
}
