/* The classes of a step that cuts out runs of characters, such as Digits or \s?\p{L}+. */
#include "split/scan.h"

enum { MEMBER_BIT = 1, PREFIX_BIT = 2 };

static void add_ascii(RunClass *class, uint8_t code) {
    size_t count = class->range_count;
    if (count == 0 || class->highs[count - 1] + 1 != code) class->lows[class->range_count++] = code;
    class->highs[class->range_count - 1] = code;
}

static bool start_runs(Context *context, ScanRules *rules) {
    rules->family = FAMILY_RUNS;
    rules->runs = pb_allocate_zeroed(context, 1, sizeof *rules->runs);
    return rules->runs != NULL;
}

bool pb_runs_of_trait(Context *context, uint8_t trait, ScanRules *rules) {
    TRY(start_runs(context, rules));
    rules->runs->table = UNICODE_TRAITS;
    rules->runs->member.bit = trait;
    for (uint8_t code = 0; code < ASCII_END; code++)
        if (traits_of(code) & trait) add_ascii(&rules->runs->member, code);
    return true;
}

static void describe(const CharacterSet *set, uint8_t bit, RunClass *class) {
    for (uint8_t code = 0; code < ASCII_END; code++)
        if (pb_set_has(set, code)) add_ascii(class, code);
    class->bit = set_is_ascii(set) ? 0 : bit;
}

/* The table is a SymbolMap that tells the two sets apart, with bits in place of its symbols. */
bool pb_runs_of_set(Context *context, const CharacterSet *members, const CharacterSet *prefixes,
                    ScanRules *rules) {
    TRY(start_runs(context, rules));
    RunTables *runs = rules->runs;
    describe(members, MEMBER_BIT, &runs->member);
    describe(prefixes, PREFIX_BIT, &runs->prefix);
    runs->is_inverted = pb_set_has(members, STRAY_BYTE);
    SymbolMap *map = &runs->own_table;
    TRY(pb_symbols_tell_apart(context, map, members) &&
        pb_symbols_tell_apart(context, map, prefixes) && pb_symbols_finish(context, map));
    uint8_t bits[SYMBOL_LIMIT] = {0};
    for (size_t i = 0; i < map->wide_count; i++) {
        if (pb_set_has(members, map->examples[i]) != runs->is_inverted)
            bits[ASCII_END + i] |= MEMBER_BIT;
        if (pb_set_has(prefixes, map->examples[i])) bits[ASCII_END + i] |= PREFIX_BIT;
    }
    for (size_t i = 0; i < map->symbols.count; i++)
        map->symbols.items[i] = bits[map->symbols.items[i]];
    runs->table = (TraitTable){map->blocks, (const uint8_t (*)[64])map->symbols.items};
    return true;
}

void pb_runs_free(Context *context, RunTables *runs) {
    if (runs) pb_symbols_free(context, &runs->own_table);
    pb_free(context, runs);
}

static bool class_has(const RunTables *runs, const RunClass *class, uint32_t code) {
    if (code >= ASCII_END) {
        bool has_bit = traits_in(runs->table, code) & class->bit;
        return has_bit != (runs->is_inverted && class == &runs->member);
    }
    for (size_t i = 0; i < class->range_count; i++)
        if (class->lows[i] <= code && code <= class->highs[i]) return true;
    return false;
}

RunSeam pb_runs_seam(const ScanRules *rules, uint32_t left, uint32_t right) {
    const RunTables *runs = rules->runs;
    bool left_is_member = class_has(runs, &runs->member, left);
    bool right_is_member = class_has(runs, &runs->member, right);
    if (left_is_member && right_is_member) return rules->digits == 1 ? RUN_CUTS : RUN_MAY_CROSS;
    if (right_is_member && class_has(runs, &runs->prefix, left)) return RUN_MAY_CROSS;
    return left_is_member != right_is_member && !runs->is_exact ? RUN_CUTS : RUN_STAYS_AWAY;
}
