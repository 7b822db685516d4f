/* BPE: a word becomes symbols, which merge.h merges. */
#include "model/model.h"

/* The symbol's string: the unit of text with the affixes that its place in the word calls for. */
static bool build_symbol_string(Context *context, const pybpe_spec *spec, const uint8_t *word,
                                size_t size, size_t start, size_t end, ByteArray *string) {
    bool has_suffix = end == size && !(spec->flags & PYBPE_END_OF_WORD_SYMBOL);
    string->count = 0;
    return (start == 0 || APPEND(context, *string, spec->prefix.data, spec->prefix.size)) &&
           APPEND(context, *string, word + start, end - start) &&
           (!has_suffix || APPEND(context, *string, spec->suffix.data, spec->suffix.size));
}

/* An unknown token waits for the next known symbol, so that a run can be fused. Without an unknown
 * token the text is dropped, as tokenizers drops it. */
static bool flush_unknown(Context *context, const Model *model, Tokens *symbols, Origin *unknown) {
    Origin place = *unknown;
    *unknown = (Origin){0, 0};
    return place.end == 0 || model->vocabulary.unknown == PYBPE_NO_ID ||
           tokens_push(context, symbols, model->vocabulary.unknown, place.start, place.end);
}

bool pb_bpe_symbols(Context *context, const Model *model, ModelScratch *scratch,
                    const uint8_t *word, size_t size, bool with_places) {
    const pybpe_spec *spec = model->spec;
    const Vocabulary *vocabulary = &model->vocabulary;
    const ByteArray *string = &scratch->string;
    Tokens *symbols = &scratch->symbols;
    tokens_clear(symbols);
    symbols->wants_places = with_places;
    Origin unknown = {0, 0};
    for (size_t start = 0, end; start < size; start = end) {
        Character unit = spec->flags & PYBPE_BYTE_LEVEL ? (Character){word[start], 1}
                                                        : utf8_read(word + start, size - start);
        end = start + unit.size;
        bool is_tabled = !model->bpe.has_affixes && unit.code < TABLED_CHARACTERS;
        uint32_t id = is_tabled ? model->symbol_ids[unit.code] : PYBPE_NO_ID;
        if (id == PYBPE_NO_ID) {
            TRY(build_symbol_string(context, spec, word, size, start, end, &scratch->string));
            if (!is_tabled && unit.code < STRAY_BYTE)
                id = vocabulary_find_usable(vocabulary, string->items, string->count);
        }
        if (id != PYBPE_NO_ID) {
            TRY(unknown.end == 0 || flush_unknown(context, model, symbols, &unknown));
            TRY(tokens_push(context, symbols, id, start, end));
        } else if (vocabulary_can_fall_back(vocabulary, string->items, string->count)) {
            for (size_t i = 0; i < string->count; i++)
                TRY(tokens_push(context, symbols, vocabulary->fallback_ids[string->items[i]], start,
                                end));
        } else {
            TRY(spec->flags & PYBPE_FUSE_UNKNOWN ||
                flush_unknown(context, model, symbols, &unknown));
            unknown = (Origin){unknown.end ? unknown.start : (uint32_t)start, (uint32_t)end};
        }
    }
    TRY(flush_unknown(context, model, symbols, &unknown));
    if (!(spec->flags & PYBPE_END_OF_WORD_SYMBOL)) return true;
    uint32_t id = vocabulary_find_usable(vocabulary, &(uint8_t){END_OF_WORD}, 1);
    return id == PYBPE_NO_ID || tokens_push(context, symbols, id, size, size);
}

bool pb_bpe_encode(Context *context, const Model *model, ModelScratch *scratch, const uint8_t *word,
                   size_t size, Tokens *tokens) {
    const MergeOptions *options = &scratch->merge_options;
    uint32_t whole = options->dropout > 0 ? PYBPE_NO_ID : bpe_shortcut(model, word, size);
    if (whole != PYBPE_NO_ID) return tokens_push(context, tokens, whole, 0, size);

    const Tokens *symbols = &scratch->symbols;
    bool needs_heap = tokens->wants_places || options->dropout > 0 || options->watch;
    LongWord plain = {word, size, model->symbol_ids};
    if (needs_heap || !model->bpe.plain_bytes) {
        TRY(pb_bpe_symbols(context, model, scratch, word, size, tokens->wants_places));
        plain = (LongWord){symbols->ids.items, symbols->ids.count, NULL};
    }
    if (!needs_heap)
        return pb_merge_long(context, &model->bpe.pairs, model->level, &scratch->merge, &plain,
                             &tokens->ids);

    size_t count = plain.count;
    SymbolList *list = &scratch->merge.list;
    TRY(pb_merge_heap(context, &model->bpe.pairs, list, symbols->ids.items, count, options));
    for (size_t place = 0, next; place < count; place = next) {
        next = list->symbols.items[place].next;
        size_t start = tokens->wants_places ? symbols->places.items[place].start : 0;
        size_t end = tokens->wants_places ? symbols->places.items[next - 1].end : 0;
        TRY(tokens_push(context, tokens, list->symbols.items[place].id, start, end));
    }
    return true;
}

/* Writes the symbols of a word whose characters are all in the table, and returns how many. For any
 * other word, or one that is too long, it returns 0. */
static size_t list_characters(const Model *model, const uint8_t *word, size_t size, uint32_t *ids) {
    size_t count = 0;
    for (size_t at = 0; at < size; count++) {
        Character next = utf8_read(word + at, size - at);
        if (count == LANE_SYMBOLS || next.code >= TABLED_CHARACTERS) return 0;
        ids[count] = model->symbol_ids[next.code];
        if (ids[count] == PYBPE_NO_ID) return 0;
        at += next.size;
    }
    return count;
}

/* Leaves the lane's count at 0 if the word is not for a lane. */
static bool load_lane(Context *context, const Model *model, ModelScratch *scratch,
                      const WordQuery *query, Lane *lane) {
    const Bpe *bpe = &model->bpe;
    const uint8_t *bytes = query->bytes;
    size_t size = query->size, count = 0;
    lane->count = 0;
    if (bpe_shortcut(model, bytes, size) != PYBPE_NO_ID) return true;
    if (bpe->plain_bytes && size <= LANE_SYMBOLS)
        count = pb_fold(bpe->folding, model->symbol_ids, bytes, size, lane->ids);
    else if (bpe->plain_characters) count = list_characters(model, bytes, size, lane->ids);
    if (count == 0) {
        U32Array *ids = &scratch->symbols.ids;
        if (bpe->folding) {
            TRY(RESET(context, *ids, size));
            ids->count = pb_fold(bpe->folding, model->symbol_ids, bytes, size, ids->items);
        } else {
            TRY(pb_bpe_symbols(context, model, scratch, bytes, size, false));
        }
        if (ids->count == 0 || ids->count > LANE_SYMBOLS) return true;
        count = ids->count;
        copy_few(lane->ids, ids->items, count * sizeof *ids->items);
    }
    lane->count = (uint32_t)count;
    lane->bytes = bpe->plain_bytes && count == size ? bytes : NULL;
    return true;
}

static bool run_lanes(Context *context, const Model *model, Lane *lanes, WordQuery **queries,
                      size_t count, U32Array *ids) {
    pb_merge_lanes(&model->bpe.pairs, model->level, lanes, count);
    TRY(RESERVE(context, *ids, count * LANE_SYMBOLS));
    for (size_t i = 0; i < count; i++) {
        size_t end = ids->count;
        queries[i]->first = (uint32_t)end;
        for (size_t place = 0; place < LANE_SYMBOLS; place = lanes[i].next[place])
            ids->items[end++] = lanes[i].ids[place];
        queries[i]->count = (uint32_t)(end - ids->count);
        ids->count = end;
    }
    return true;
}

bool pb_bpe_encode_many(Context *context, const Model *model, ModelScratch *scratch,
                        WordQuery *queries, size_t count, Tokens *tokens) {
    Lane *lanes = scratch->merge.lanes;
    WordQuery *loaded[LANE_COUNT];
    size_t used = 0;
    for (WordQuery *query = queries; query < queries + count; query++) {
        TRY(load_lane(context, model, scratch, query, &lanes[used]));
        query->count = NOT_CACHEABLE; /* until it has been merged */
        if (lanes[used].count > 0) loaded[used++] = query;
        if (used < LANE_COUNT && query + 1 < queries + count) continue;
        TRY(run_lanes(context, model, lanes, loaded, used, &tokens->ids));
        used = 0;
    }
    /* The long words come last, because they need the lanes for their windows. */
    for (WordQuery *query = queries; query < queries + count; query++) {
        if (query->count != NOT_CACHEABLE) continue;
        query->first = (uint32_t)tokens->ids.count;
        TRY(pb_bpe_encode(context, model, scratch, query->bytes, query->size, tokens));
        query->count = (uint32_t)tokens->ids.count - query->first;
    }
    return true;
}
