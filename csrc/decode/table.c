#include "decode/table.h"

enum { UNSPOKEN = PYBPE_TOKEN_ABSENT | PYBPE_TOKEN_SILENT };

static bool start_strings(Context *context, const TokenStrings *like, size_t count,
                          TokenStrings *strings) {
    return RESERVE(context, strings->own_bytes,
                   like->bounds[count] + count + TOKEN_BYTES_PADDING) &&
           RESERVE(context, strings->own_bounds, count + 1) &&
           PUSH(context, strings->own_bounds, 0);
}

static void free_strings(Context *context, TokenStrings *strings) {
    RELEASE(context, strings->own_bytes);
    RELEASE(context, strings->own_bounds);
}

static bool add_string(Context *context, TokenStrings *strings, pybpe_bytes text) {
    if (strings->own_bytes.count + text.size > MAX_FILE_BYTES)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the tokens decode to more than %d bytes in all", MAX_FILE_BYTES);
    return APPEND(context, strings->own_bytes, text.data, text.size) &&
           PUSH(context, strings->own_bounds, (uint32_t)strings->own_bytes.count);
}

static bool finish_strings(Context *context, TokenStrings *strings) {
    const uint8_t padding[TOKEN_BYTES_PADDING] = {0};
    TRY(APPEND(context, strings->own_bytes, padding, sizeof padding));
    strings->bytes = strings->own_bytes.items;
    strings->bounds = strings->own_bounds.items;
    return true;
}

static bool list_sources(Context *context, const pybpe_spec *spec,
                         const pybpe_added_token *rewritten, size_t count, TokenStrings *source) {
    *source =
        (TokenStrings){.bytes = (const uint8_t *)spec->token_bytes, .bounds = spec->token_bounds};
    if (count == 0) return true;
    const pybpe_bytes **by_id = pb_allocate_zeroed(context, spec->token_count, sizeof *by_id);
    bool listed = by_id && start_strings(context, source, spec->token_count, source);
    for (size_t i = 0; listed && i < count; i++) by_id[rewritten[i].id] = &rewritten[i].text;
    for (size_t id = 0; listed && id < spec->token_count; id++)
        listed = add_string(context, source, by_id[id] ? *by_id[id] : spec_token(spec, id));
    pb_free(context, by_id);
    return listed && finish_strings(context, source);
}

static bool decodes_unchanged(const DecodeTable *table) {
    if (table->chain.rule_count > 0) return false;
    for (size_t id = 0; id < table->token_count; id++)
        if (table->token_flags[id] & UNSPOKEN && string_of(&table->source, id).size > 0)
            return false;
    return true;
}

static bool list_middles(Context *context, const DecodeTable *table, TokenStrings *middle) {
    if (decodes_unchanged(table)) {
        *middle = (TokenStrings){.bytes = table->source.bytes, .bounds = table->source.bounds};
        return true;
    }
    ChainScratch scratch = {0};
    bool listed = start_strings(context, &table->source, table->token_count, middle);
    for (size_t id = 0; listed && id < table->token_count; id++) {
        uint32_t flags = table->token_flags[id];
        pybpe_bytes text = string_of(&table->source, id);
        if (flags & UNSPOKEN) text.size = 0;
        else listed = pb_chain_apply(context, &table->chain, &scratch, flags, PLACE_MIDDLE, &text);
        listed = listed && add_string(context, middle, text);
    }
    pb_chain_scratch_free(context, &scratch);
    return listed && finish_strings(context, middle);
}

static void free_middles(Context *context, TokenStrings *middle) {
    if (middle) free_strings(context, middle);
    pb_free(context, middle);
}

/* Threads that come together each make a list, and the first to finish wins. So none waits, and a
 * fork can come at any moment. */
const TokenStrings *pb_middle_strings(Context *context, DecodeTable *table) {
    TokenStrings *listed = atomic_load_explicit(&table->middle, memory_order_acquire);
    if (LIKELY(listed)) return listed;
    TokenStrings *mine = pb_allocate_zeroed(context, 1, sizeof *mine);
    if (mine && list_middles(context, table, mine) &&
        atomic_compare_exchange_strong(&table->middle, &listed, mine))
        return mine;
    free_middles(context, mine);
    return listed;
}

static bool mark_special(Context *context, const pybpe_spec *spec, DecodeTable *table) {
    TRY(table->is_special = pb_allocate_zeroed(context, spec->token_count, sizeof(bool)));
    for (size_t i = 0; i < spec->added_count; i++) {
        uint32_t id = spec->added[i].id;
        table->is_special[id] = spec->added[i].flags & PYBPE_ADDED_SPECIAL;
    }
    uint32_t all_flags = 0;
    for (size_t id = 0; id < spec->token_count; id++) all_flags |= spec->token_flags[id];
    table->drops_dummies = all_flags & PYBPE_TOKEN_BEFORE_DUMMY;
    return true;
}

bool pb_decode_table_compile(Context *context, const pybpe_spec *spec,
                             const pybpe_added_token *rewritten, size_t rewritten_count,
                             DecodeTable **result) {
    TRY(*result = pb_allocate_zeroed(context, 1, sizeof **result));
    DecodeTable *table = *result;
    table->token_count = spec->token_count;
    table->token_flags = spec->token_flags;
    /* Strings that may be too many bytes are listed now, so that such a spec is refused. */
    if (pb_chain_compile(context, spec, &table->chain) && mark_special(context, spec, table) &&
        list_sources(context, spec, rewritten, rewritten_count, &table->source) &&
        (!table->chain.can_multiply || pb_middle_strings(context, table)))
        return true;
    pb_decode_table_free(context, table);
    *result = NULL;
    return false;
}

void pb_decode_table_free(Context *context, DecodeTable *table) {
    if (!table) return;
    free_strings(context, &table->source);
    free_middles(context, atomic_load(&table->middle));
    pb_free(context, table->is_special);
    pb_free(context, table);
}
