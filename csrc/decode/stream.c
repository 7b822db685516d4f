#include "decode/stream.h"

enum { SHORT_TOKEN = 16 };
_Static_assert((int)SHORT_TOKEN <= (int)TOKEN_BYTES_PADDING, "the last token is read past its end");

bool pb_stream_start(Context *context, DecodeStream *stream, DecodeTable *table, uint32_t flags) {
    stream->table = table;
    stream->flags = flags;
    stream->started = stream->dummy_is_next = false;
    stream->position = stream->withheld = 0;
    stream->text = stream->ending = (ByteArray){0};
    stream->scratch = (ChainScratch){0};
    stream->mending = (FilterState){0};
    /* Clearing the unused filters too would be a good part of a short call. */
    for (size_t i = 0; i < table->chain.filter_count; i++) stream->filters[i] = (FilterState){0};
    stream->middle = pb_middle_strings(context, table);
    return stream->middle != NULL;
}

void pb_stream_free(Context *context, DecodeStream *stream) {
    RELEASE(context, stream->text);
    RELEASE(context, stream->ending);
    pb_chain_scratch_free(context, &stream->scratch);
    pb_filter_state_free(context, &stream->mending);
    for (size_t i = 0; i < stream->table->chain.filter_count; i++)
        pb_filter_state_free(context, &stream->filters[i]);
}

/* The hot loop: SHORT_TOKEN bytes are copied whatever the size, so only odd ids cause a branch.
 * Returns how many ids came before the first odd one. */
ALWAYS_INLINE size_t copy_short_tokens(DecodeStream *stream, const uint32_t *ids, size_t count,
                                       bool skip_special) {
    const DecodeTable *table = stream->table;
    ByteArray *text = &stream->text;
    const uint8_t *bytes = stream->middle->bytes;
    const uint32_t *bounds = stream->middle->bounds;
    const bool *is_special = table->is_special;
    size_t token_count = table->token_count, i = 0;
    ASSERT(text->capacity - text->count >= count * SHORT_TOKEN);
    uint8_t *end = text->items + text->count;
    for (; i < count; i++) {
        size_t id = ids[i];
        if (UNLIKELY(id >= token_count || (skip_special && is_special[id]))) break;
        uint32_t start = bounds[id], size = bounds[id + 1] - start;
        if (UNLIKELY(size - 1 >= SHORT_TOKEN)) break; /* long or empty */
        memcpy(end, bytes + start, SHORT_TOKEN);
        end += size;
    }
    text->count = (size_t)(end - text->items);
    return i;
}

static bool is_decoded(const DecodeStream *stream, uint32_t id) {
    const DecodeTable *table = stream->table;
    return table_has(table, id) && !(table->token_flags[id] & PYBPE_TOKEN_SILENT) &&
           !(stream->flags & PYBPE_SKIP_SPECIAL && table->is_special[id]);
}

static bool token_text(Context *context, DecodeStream *stream, uint32_t id, unsigned place,
                       pybpe_bytes *text) {
    const DecodeTable *table = stream->table;
    *text = string_of(place == PLACE_MIDDLE ? stream->middle : &table->source, id);
    return place == PLACE_MIDDLE || pb_chain_apply(context, &table->chain, &stream->scratch,
                                                   table->token_flags[id], place, text);
}

/* SentencePiece looks past tokens that leave no text: under SQUEEZE, even past lone spaces. */
static bool starts_text(const DecodeStream *stream, uint32_t id, pybpe_bytes written) {
    const pybpe_step *step = stream->table->chain.sentencepiece;
    if (!step || written.size > 0) return true;
    return !(step->flags & PYBPE_STEP_SQUEEZE) && string_of(stream->middle, id).size > 0;
}

static unsigned next_place(const DecodeStream *stream) {
    return !stream->started && stream->table->chain.first_differs ? PLACE_FIRST : PLACE_MIDDLE;
}

bool pb_stream_check(Context *context, const DecodeStream *stream, const uint32_t *ids,
                     size_t count) {
    if (stream->flags & PYBPE_SKIP_UNKNOWN) return true;
    for (size_t i = 0; i < count; i++)
        if (UNLIKELY(!table_has(stream->table, ids[i])))
            return pb_fail(context, PYBPE_UNKNOWN_ID,
                           "the id %u at position %zu is not in the vocabulary", ids[i],
                           stream->position + i);
    return true;
}

static bool write_token(Context *context, DecodeStream *stream, uint32_t id) {
    TRY(pb_stream_check(context, stream, &id, 1));
    if (is_decoded(stream, id)) {
        pybpe_bytes text;
        TRY(token_text(context, stream, id, next_place(stream), &text));
        if (stream->dummy_is_next && bytes_start_with(text, LITERAL(" ")))
            text = bytes_from(text, 1);
        stream->dummy_is_next = stream->table->token_flags[id] & PYBPE_TOKEN_BEFORE_DUMMY;
        TRY(APPEND(context, stream->text, text.data, text.size));
        stream->started = stream->started || starts_text(stream, id, text);
    }
    stream->position++;
    return true;
}

/* How many ids the hot loop may take before one that a dummy space follows. Looking only a little
 * ahead keeps this linear, however often that loop stops. */
static size_t count_before_dummy(const DecodeTable *table, const uint32_t *ids, size_t count) {
    enum { LOOK_AHEAD = 32 };
    if (!table->drops_dummies) return count;
    size_t i = 0;
    while (i < MIN(count, LOOK_AHEAD) && table_has(table, ids[i]) &&
           !(table->token_flags[ids[i]] & PYBPE_TOKEN_BEFORE_DUMMY))
        i++;
    return i;
}

static bool write_tokens(Context *context, DecodeStream *stream, const uint32_t *ids, size_t from,
                         size_t to) {
    const DecodeTable *table = stream->table;
    for (size_t i = from; i < to; i++) {
        if (next_place(stream) == PLACE_MIDDLE && !stream->dummy_is_next) {
            size_t count = count_before_dummy(table, ids + i, to - i);
            TRY(RESERVE(context, stream->text, count * SHORT_TOKEN));
            size_t copied = stream->flags & PYBPE_SKIP_SPECIAL
                                ? copy_short_tokens(stream, ids + i, count, true)
                                : copy_short_tokens(stream, ids + i, count, false);
            stream->position += copied;
            i += copied;
            if (i == to) break;
        }
        TRY(write_token(context, stream, ids[i]));
    }
    return true;
}

/* Writes a token, and withholds the part that it would not have as the last one. */
static bool write_latest_token(Context *context, DecodeStream *stream, uint32_t id) {
    size_t start = stream->text.count, same = 0;
    unsigned place = next_place(stream);
    pybpe_bytes as_last;
    TRY(write_token(context, stream, id) &&
        token_text(context, stream, id, place | PLACE_LAST, &as_last));
    pybpe_bytes written = bytes_from(bytes_of(&stream->text), start);
    while (same < MIN(written.size, as_last.size) && written.data[same] == as_last.data[same])
        same++;
    stream->withheld = written.size - same;
    stream->ending.count = 0;
    return APPEND(context, stream->ending, as_last.data + same, as_last.size - same);
}

static bool write_all(Context *context, DecodeStream *stream, const uint32_t *ids, size_t count) {
    size_t after_latest = stream->table->chain.last_differs ? count : 0;
    while (after_latest > 0 && !is_decoded(stream, ids[after_latest - 1])) after_latest--;
    if (after_latest > 0)
        TRY(write_tokens(context, stream, ids, 0, after_latest - 1) &&
            write_latest_token(context, stream, ids[after_latest - 1]));
    return write_tokens(context, stream, ids, after_latest, count);
}

static bool run_filters(Context *context, DecodeStream *stream, bool is_last, pybpe_bytes *output) {
    const Chain *chain = &stream->table->chain;
    if (stream->flags & PYBPE_VALID_UTF8) {
        Filter mend = {.kind = chain->has_byte_tokens ? FILTER_MEND_BYTES : FILTER_MEND_SEQUENCES};
        TRY(pb_filter_run(context, &mend, &stream->mending, is_last, output));
    }
    for (size_t i = 0; i < chain->filter_count; i++)
        TRY(pb_filter_run(context, &chain->filters[i], &stream->filters[i], is_last, output));
    return true;
}

bool pb_stream_feed(Context *context, DecodeStream *stream, const uint32_t *ids, size_t count,
                    bool is_last, pybpe_bytes *output) {
    ByteArray *text = &stream->text;
    ASSERT(stream->withheld <= text->count);
    if (stream->withheld > 0)
        memmove(text->items, text->items + text->count - stream->withheld, stream->withheld);
    text->count = stream->withheld;
    TRY(write_all(context, stream, ids, count));
    if (is_last) {
        text->count -= stream->withheld;
        stream->withheld = stream->position = 0;
        stream->started = stream->dummy_is_next = false;
        TRY(APPEND(context, *text, stream->ending.items, stream->ending.count));
        stream->ending.count = 0;
    }
    *output = bytes_of(text);
    output->size -= stream->withheld;
    return run_filters(context, stream, is_last, output);
}
