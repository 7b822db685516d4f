/* The encode loop, for every model: window -> words -> cache (-> model) -> ids. */
#include "engine/worker.h"

#include "text/transcode.h"

enum { UNITS_PER_TOKEN = 6, KEPT_WORD_SIZE = 1 << 20 };

bool pb_worker_new(Context *context, const pybpe_tokenizer *tokenizer, size_t cache_bytes,
                   Worker **result) {
    Worker *worker = pb_allocate(context, 1, sizeof *worker);
    TRY(worker);
    memset(worker, 0, offsetof(Worker, cache.counts)); /* the rest is large, and can stay unset */
    worker->tokenizer = tokenizer;
    pb_cache_start(&worker->cache, cache_bytes);
    bool succeeded = pb_front_new(context, tokenizer, &worker->front);
    if (succeeded) *result = worker;
    else pb_worker_free(context, worker);
    return succeeded;
}

void pb_worker_free(Context *context, Worker *worker) {
    if (!worker) return;
    pb_front_free(context, worker->front);
    pb_model_scratch_free(context, &worker->model);
    tokens_free(context, &worker->word);
    RELEASE(context, worker->cached_ids);
    RELEASE(context, worker->cached_places);
    pb_rows_free(context, &worker->sides[0]);
    pb_rows_free(context, &worker->sides[1]);
    pb_cache_free(context, &worker->cache);
    pb_free(context, worker);
}

/* Asks the model, which appends to the row's own list. */
static bool encode_afresh(Context *context, Worker *worker, TextView word, size_t *count) {
    Tokens *tokens = &worker->word;
    size_t first = worker->rows->ids.count;
    TRY(keep_going_after(context, word.size));
    tokens->ids = worker->rows->ids, tokens->places.count = 0;
    bool succeeded = pb_model_encode(context, &worker->tokenizer->model, &worker->model, word.bytes,
                                     word.size, tokens);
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

/* Whether a word's cached ids will do at this point of the text. If wanted, sets their places. */
ALWAYS_INLINE bool can_keep(Worker *worker, const Words *words, size_t index, const uint32_t *ids,
                            size_t count, Origin *places) {
    const Model *model = &worker->tokenizer->model;
    size_t start = words->starts[index], end = words->ends[index];
    return (!worker->word.wants_places || model_places(model, ids, count, start, end, places)) &&
           (parts_are_independent(worker->tokenizer) ||
            pb_unigram_follow(model, &worker->model, ids, count, end - start));
}

static bool write_kept(Context *context, Worker *worker, TextView text, size_t start, size_t end) {
    return APPEND(context, worker->rows->ids, worker->cached_ids.items + start, end - start) &&
           (!worker->word.wants_places ||
            pb_write_offsets(context, worker, text, worker->cached_places.items + start,
                             end - start, false));
}

/* Adds all that the cache leaves out: offsets, word ids, a running score, or the ids themselves.
 * `fragments` are some of those that `words` were cut into. They start in word `*word`. */
static bool write_in_detail(Context *context, Worker *worker, const Words *fragments,
                            const Words *words, size_t *word) {
    Rows *rows = worker->rows;
    const U32Array *cached = &worker->cached_ids;
    TRY(RESET(context, worker->cached_places, cached->count));
    size_t written = 0, used = 0;
    for (size_t i = 0; i < fragments->count; i++) {
        size_t count = worker->options->dropout > 0 ? NOT_CACHEABLE : worker->cache.counts[i];
        if (LIKELY(count != NOT_CACHEABLE && can_keep(worker, fragments, i, cached->items + used,
                                                      count, worker->cached_places.items + used))) {
            used += count;
        } else {
            TRY(write_kept(context, worker, fragments->text, written, used));
            written = used += count == NOT_CACHEABLE ? 0 : count;
            TRY(encode_afresh(context, worker, word_at(fragments, i), &count));
        }
        if (!(rows->flags & PYBPE_WANT_WORD_IDS)) continue;
        *word += fragments->starts[i] >= words->ends[*word];
        TRY(write_word_ids(context, rows, worker->next_word + *word, count));
    }
    return write_kept(context, worker, fragments->text, written, used);
}

static bool write_round(Context *context, Worker *worker, const Words *fragments,
                        const Words *words, size_t *word) {
    U32Array *ids = &worker->rows->ids;
    size_t first = ids->count;
    if (worker->options->dropout == 0) {
        TRY(pb_cache_encode(context, &worker->cache, &worker->tokenizer->model, &worker->model,
                            fragments, ids));
        if (!worker->cache.left_some_out && parts_are_independent(worker->tokenizer) &&
            !(worker->rows->flags & (PYBPE_WANT_OFFSETS | PYBPE_WANT_WORD_IDS)))
            return true;
    }
    TRY(RESET(context, worker->cached_ids, 0));
    TRY(APPEND(context, worker->cached_ids, ids->items + first, ids->count - first));
    ids->count = first;
    return write_in_detail(context, worker, fragments, words, word);
}

static bool take_words(Context *context, void *user, const Words *words) {
    Worker *worker = user;
    const Words *fragments =
        pb_model_cut(context, &worker->tokenizer->model, &worker->model, words);
    TRY(fragments);
    worker->next_word -= worker->resumes_word;
    worker->resumes_word = false;
    for (size_t first = 0, word = 0; first < fragments->count; first += WORDS_PER_ROUND) {
        const Words *round =
            fragments->count <= WORDS_PER_ROUND
                ? fragments
                : &(Words){fragments->text, fragments->starts + first, fragments->ends + first,
                           MIN(fragments->count - first, WORDS_PER_ROUND)};
        TRY(first == 0 || pb_keep_going(context));
        TRY(write_round(context, worker, round, words, &word));
        rows_forget_if_counting(worker->rows);
    }
    worker->next_word += words->count;
    if (words->text.size > KEPT_WORD_SIZE) pb_model_scratch_free(context, &worker->model);
    return true;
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

bool pb_encode_part(Context *context, Worker *worker, const pybpe_encode_options *options,
                    const TextPart *part, Rows *rows) {
    const pybpe_tokenizer *tokenizer = worker->tokenizer;
    const Sink sink = {worker, take_words, take_added};
    worker->options = options, worker->rows = rows;
    worker->first_token = part->start == 0 ? rows->ids.count : SIZE_MAX;
    worker->next_word = 0;
    worker->counts_bytes = part->text->encoding == PYBPE_UTF8;
    worker->word.wants_places = rows->flags & PYBPE_WANT_OFFSETS;
    worker->random = options->seed + hash_mix(part->number, GOLDEN_RATIO);
    worker->model.running_score = part->score;
    worker->model.merge_options =
        (MergeOptions){.dropout = options->dropout, .random = &worker->random};

    size_t length = MIN(part->enough, WINDOW_LENGTH / UNITS_PER_TOKEN) * UNITS_PER_TOKEN + 1;
    uint64_t first = rows_token_count(rows);
    for (size_t start = part->start, end;
         start < part->end && rows_token_count(rows) - first < part->enough; start = end) {
        worker->resumes_word = start > part->start && seams_lie_inside_words(&tokenizer->splitter);
        end = part->end - start <= length + length / 2
                  ? part->end
                  : pb_find_seam(tokenizer, part->text, start + length, BETWEEN_TOKENS);
        pybpe_text window = pb_text_slice(part->text, start, MIN(end, part->end));
        TRY(pb_front_window(context, worker->front, &window, worker->base = start, options, &sink));
    }
    return keep_going_after(context, 0); /* even empty texts add up */
}
