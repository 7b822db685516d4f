#include "decode/table.h"

enum { UNSPOKEN = PYBPE_TOKEN_ABSENT | PYBPE_TOKEN_SILENT };

static bool start_spellings(Context *context, const pybpe_spec *spec, Spellings *spellings) {
    size_t likely_size = spec->token_bounds[spec->token_count] + spec->token_count;
    return RESERVE(context, spellings->own_bytes, likely_size + TOKEN_BYTES_PADDING) &&
           RESERVE(context, spellings->own_bounds, spec->token_count + 1) &&
           PUSH(context, spellings->own_bounds, 0);
}

static bool add_spelling(Context *context, Spellings *spellings, pybpe_bytes text) {
    if (spellings->own_bytes.count + text.size > MAX_FILE_BYTES)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the tokens decode to more than %d bytes in all", MAX_FILE_BYTES);
    return APPEND(context, spellings->own_bytes, text.data, text.size) &&
           PUSH(context, spellings->own_bounds, (uint32_t)spellings->own_bytes.count);
}

static bool finish_spellings(Context *context, Spellings *spellings) {
    const uint8_t padding[TOKEN_BYTES_PADDING] = {0};
    TRY(APPEND(context, spellings->own_bytes, padding, sizeof padding));
    spellings->bytes = spellings->own_bytes.items;
    spellings->bounds = spellings->own_bounds.items;
    return true;
}

static bool list_sources(Context *context, const pybpe_spec *spec,
                         const pybpe_added_token *respelled, size_t count, Spellings *source) {
    *source =
        (Spellings){.bytes = (const uint8_t *)spec->token_bytes, .bounds = spec->token_bounds};
    if (count == 0) return true;
    const pybpe_bytes **by_id = pb_allocate_zeroed(context, spec->token_count, sizeof *by_id);
    bool listed = by_id && start_spellings(context, spec, source);
    for (size_t i = 0; listed && i < count; i++) by_id[respelled[i].id] = &respelled[i].text;
    for (size_t id = 0; listed && id < spec->token_count; id++)
        listed = add_spelling(context, source, by_id[id] ? *by_id[id] : spec_token(spec, id));
    pb_free(context, by_id);
    return listed && finish_spellings(context, source);
}

static bool decodes_as_spelled(const DecodeTable *table) {
    if (table->chain.rule_count > 0) return false;
    for (size_t id = 0; id < table->token_count; id++)
        if (table->token_flags[id] & UNSPOKEN && spelling_of(&table->source, id).size > 0)
            return false;
    return true;
}

static bool list_middles(Context *context, const pybpe_spec *spec, DecodeTable *table) {
    if (decodes_as_spelled(table)) {
        table->middle = (Spellings){.bytes = table->source.bytes, .bounds = table->source.bounds};
        return true;
    }
    ChainScratch scratch = {0};
    bool listed = start_spellings(context, spec, &table->middle);
    for (size_t id = 0; listed && id < table->token_count; id++) {
        uint32_t flags = table->token_flags[id];
        pybpe_bytes text = spelling_of(&table->source, id);
        if (flags & UNSPOKEN) text.size = 0;
        else listed = pb_chain_spell(context, &table->chain, &scratch, flags, PLACE_MIDDLE, &text);
        listed = listed && add_spelling(context, &table->middle, text);
    }
    pb_chain_scratch_free(context, &scratch);
    return listed && finish_spellings(context, &table->middle);
}

static bool mark_special(Context *context, const pybpe_spec *spec, DecodeTable *table) {
    TRY(table->is_special = pb_allocate_zeroed(context, spec->token_count, sizeof(bool)));
    for (size_t i = 0; i < spec->added_count; i++)
        table->is_special[spec->added[i].id] = spec->added[i].flags & PYBPE_ADDED_SPECIAL;
    return true;
}

bool pb_decode_table_compile(Context *context, const pybpe_spec *spec,
                             const pybpe_added_token *respelled, size_t respelled_count,
                             DecodeTable **result) {
    DecodeTable *table = *result = pb_allocate_zeroed(context, 1, sizeof *table);
    TRY(table);
    table->token_count = spec->token_count;
    table->token_flags = spec->token_flags;
    if (pb_chain_compile(context, spec, &table->chain) && mark_special(context, spec, table) &&
        list_sources(context, spec, respelled, respelled_count, &table->source) &&
        list_middles(context, spec, table))
        return true;
    pb_decode_table_free(context, table);
    *result = NULL;
    return false;
}

static void free_spellings(Context *context, Spellings *spellings) {
    RELEASE(context, spellings->own_bytes);
    RELEASE(context, spellings->own_bounds);
}

void pb_decode_table_free(Context *context, DecodeTable *table) {
    if (!table) return;
    free_spellings(context, &table->source);
    free_spellings(context, &table->middle);
    pb_free(context, table->is_special);
    pb_free(context, table);
}
