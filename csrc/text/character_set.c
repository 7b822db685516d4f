#include "text/character_set.h"

#include "text/properties.h"

bool pb_set_has(const CharacterSet *set, uint32_t code) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->items[middle] <= code) low = middle + 1;
        else high = middle;
    }
    return low % 2;
}

static uint32_t bound_at(const uint32_t *bounds, size_t count, size_t index) {
    return index < count ? bounds[index] : UINT32_MAX;
}

bool pb_set_combine(Context *context, CharacterSet *set, SetOperation operation,
                    const uint32_t *bounds, size_t count) {
    CharacterSet result = {0};
    TRY(RESERVE(context, result, set->count + count));
    for (size_t a = 0, b = 0; a < set->count || b < count;) {
        uint32_t own = bound_at(set->items, set->count, a), other = bound_at(bounds, count, b);
        a += own <= other;
        b += other <= own;
        if ((operation >> (a % 2 * 2 + b % 2) & 1) != result.count % 2)
            result.items[result.count++] = MIN(own, other);
    }
    RELEASE(context, *set);
    *set = result;
    return true;
}

bool pb_set_add_other_cases(Context *context, CharacterSet *set) {
    for (const CasePair *pair = pb_case_pairs; pair->code; pair++)
        if (pb_set_has(set, pair->code) && !pb_set_has(set, pair->other))
            TRY(set_add(context, set, pair->other, pair->other));
    return true;
}

static uint32_t run_end(const SymbolMap *map, size_t run) {
    return run + 1 < map->runs.count ? map->runs.items[run + 1].start : CHARACTER_LIMIT;
}

/* Each old symbol becomes one new symbol inside the set and another outside it. */
static bool split_runs(Context *context, const SymbolMap *old, const CharacterSet *set,
                       SymbolMap *new) {
    uint8_t renamed[SYMBOL_LIMIT][2] = {{0}};
    size_t run = 0, bound = 0;
    for (uint32_t code = ASCII_END; code < CHARACTER_LIMIT;) {
        while (bound_at(set->items, set->count, bound) <= code) bound++;
        run += run_end(old, run) <= code;
        uint8_t *symbol = &renamed[old->runs.count ? old->runs.items[run].symbol : 0][bound % 2];
        if (!*symbol) {
            if (new->wide_count == COUNT_OF(new->examples))
                return pb_fail(context, PYBPE_UNSUPPORTED,
                               "a regular expression may tell apart at most %zu kinds of "
                               "characters beyond ASCII",
                               new->wide_count);
            new->examples[new->wide_count] = code;
            *symbol = (uint8_t)(ASCII_END + new->wide_count++);
        }
        TRY(PUSH(context, new->runs, (SymbolRun){code, *symbol}));
        code = MIN(run_end(old, run), bound_at(set->items, set->count, bound));
    }
    return true;
}

bool pb_symbols_tell_apart(Context *context, SymbolMap *map, const CharacterSet *set) {
    if (map->runs.count && set_is_ascii(set)) return true;
    SymbolMap new = {0};
    bool succeeded = split_runs(context, map, set, &new);
    pb_symbols_free(context, map);
    *map = new;
    return succeeded;
}

bool pb_symbols_finish(Context *context, SymbolMap *map) {
    TRY(pb_symbols_tell_apart(context, map, &(CharacterSet){0}));
    TRY(map->blocks = pb_allocate(context, CHARACTER_LIMIT / 64, sizeof *map->blocks));
    uint16_t uniform_blocks[SYMBOL_LIMIT] = {0};
    for (size_t block = 0, run = 0; block < CHARACTER_LIMIT / 64; block++) {
        uint32_t code = (uint32_t)block * 64;
        run += run_end(map, run) <= code;
        bool is_uniform = code >= ASCII_END && run_end(map, run) >= code + 64;
        uint16_t *shared = &uniform_blocks[map->runs.items[run].symbol];
        map->blocks[block] = is_uniform && *shared ? *shared : (uint16_t)(map->symbols.count / 64);
        if (is_uniform && *shared) continue;
        if (is_uniform) *shared = map->blocks[block];
        for (; code < (block + 1) * 64; code++) {
            run += run_end(map, run) <= code;
            TRY(PUSH(context, map->symbols,
                     code < ASCII_END ? (uint8_t)code : map->runs.items[run].symbol));
        }
    }
    return true;
}

void pb_symbols_free(Context *context, SymbolMap *map) {
    RELEASE(context, map->runs);
    RELEASE(context, map->symbols);
    pb_free(context, map->blocks);
    map->blocks = NULL;
}
