#include "text/regex.h"

#include "text/dialect.h"

#ifdef PYBPE_WITH_PCRE2
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Backtracking, in PCRE2's steps. An attempt that needs more than the free ones is charged to an
 * allowance for the whole search, so a runaway pattern ends in an error after linear time. */
enum { FREE_STEPS = 2048, BASE_ALLOWANCE = 200000000, ALLOWANCE_A_SYMBOL = 200 };
enum { FIRST_STACK = 1 << 20, LARGEST_STACK = 1 << 30 };

/* One match can take a pass over the whole text. */
enum { WORK_PER_MATCH = WORK_BETWEEN_CHECKS / 128 };

/* The place of symbol i in the text is bases[i / GROUP] + distances[i]. */
enum { GROUP = 64 };

/* PCRE2 keeps a pointer to its allocator, which must therefore outlive the caller's Context. */
typedef struct {
    Context context;
    pcre2_general_context *general;
} Memory;

struct Regex {
    Memory memory;
    SymbolMap map;
    Reach reach;
    SymbolSet whole_matches; /* the symbols that match on their own */
    pcre2_code *code;
    bool has_machine_code;
};

struct PatternScratch {
    Memory memory;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    size_t stack_size;

    /* The search that is under way. */
    const uint8_t *subject; /* the text itself if that is ASCII, or else `symbols` */
    size_t length, position;
    uint64_t allowance;
    ByteArray symbols, distances;
    ARRAY(size_t) bases;
};

static void *allocate_for_pcre2(size_t size, void *context) {
    return pb_allocate(context, size, 1);
}
static void free_for_pcre2(void *block, void *context) { pb_free(context, block); }

static bool open_memory(const Context *context, Memory *memory) {
    memory->context = pb_context(&context->allocator);
    memory->general =
        pcre2_general_context_create(allocate_for_pcre2, free_for_pcre2, &memory->context);
    return memory->general != NULL;
}

static bool out_of_memory(Context *context) {
    return pb_fail(context, PYBPE_OUT_OF_MEMORY, "out of memory for a regular expression");
}

static bool compile_translation(Context *context, Regex *regex, ByteArray translation) {
    pcre2_compile_context *settings = NULL;
    if (open_memory(context, &regex->memory))
        settings = pcre2_compile_context_create(regex->memory.general);
    if (!settings) return out_of_memory(context);
#if PCRE2_MAJOR > 10 || PCRE2_MINOR >= 43
    /* Older versions refuse a look-behind of varying length; newer ones misread $ and \b in it. */
    pcre2_set_max_varlookbehind(settings, 0);
#endif
    int fault;
    size_t place;
    regex->code = pcre2_compile(translation.items, translation.count, PCRE2_USE_OFFSET_LIMIT,
                                &fault, &place, settings);
    pcre2_compile_context_free(settings);
    /* Where the system allows no machine code to be made, PCRE2 interprets. */
    regex->has_machine_code =
        regex->code && pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
    if (regex->memory.context.error.status) return out_of_memory(context);
    if (regex->code) return true;
    uint8_t cause[128];
    pcre2_get_error_message(fault, cause, sizeof cause);
    return pb_fail(context, PYBPE_UNSUPPORTED, "this regular expression is not supported: %s",
                   (const char *)cause);
}

/* A symbol that takes too many steps only loses its seams. */
static bool try_single_symbols(Context *context, Regex *regex) {
    pcre2_match_data *match = pcre2_match_data_create(1, regex->memory.general);
    pcre2_match_context *limits = pcre2_match_context_create(regex->memory.general);
    if (limits) pcre2_set_match_limit(limits, FREE_STEPS);
    for (size_t symbol = 0; match && limits && symbol < SYMBOL_LIMIT; symbol++)
        if (pcre2_match(regex->code, &(uint8_t){(uint8_t)symbol}, 1, 0, 0, match, limits) >= 0)
            bits_add(regex->whole_matches.bits, symbol);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
    return !regex->memory.context.error.status || out_of_memory(context);
}

bool pb_regex_compile(Context *context, const pybpe_step *step, Regex **regex) {
    TRY(*regex = pb_allocate_zeroed(context, 1, sizeof **regex));
    ByteArray translation = {0};
    bool succeeded =
        pb_dialect_translate(context, step, &(*regex)->map, &(*regex)->reach, &translation) &&
        compile_translation(context, *regex, translation) &&
        ((*regex)->reach.forbids_cuts || try_single_symbols(context, *regex));
    RELEASE(context, translation);
    return succeeded;
}

void pb_regex_free(Context *context, Regex *regex) {
    if (!regex) return;
    pcre2_code_free(regex->code);
    pcre2_general_context_free(regex->memory.general);
    pb_symbols_free(context, &regex->map);
    pb_free(context, regex);
}

PatternSeam pb_regex_seam(const Regex *regex, uint32_t left, uint32_t right) {
    const Reach *reach = &regex->reach;
    uint8_t before = symbol_of(&regex->map, left), after = symbol_of(&regex->map, right);
    if (reach->forbids_cuts || bits_have(reach->next[before].bits, after)) return MAY_CROSS;
    if (bits_have(regex->whole_matches.bits, before)) return MATCH_ENDS;
    return bits_have(reach->used.bits, before) || bits_have(reach->used.bits, after)
               ? MAY_CROSS
               : NEITHER_MATCHES;
}

void pb_pattern_scratch_free(Context *context, PatternScratch *scratch) {
    if (!scratch) return;
    pcre2_jit_stack_free(scratch->stack);
    pcre2_match_context_free(scratch->limits);
    pcre2_match_data_free(scratch->match);
    pcre2_general_context_free(scratch->memory.general);
    RELEASE(context, scratch->symbols);
    RELEASE(context, scratch->distances);
    RELEASE(context, scratch->bases);
    pb_free(context, scratch);
}

static bool new_scratch(Context *context, PatternScratch **result) {
    PatternScratch *scratch = pb_allocate_zeroed(context, 1, sizeof *scratch);
    TRY(scratch);
    if (!open_memory(context, &scratch->memory) ||
        !(scratch->match = pcre2_match_data_create(1, scratch->memory.general)) ||
        !(scratch->limits = pcre2_match_context_create(scratch->memory.general))) {
        pb_pattern_scratch_free(context, scratch);
        return out_of_memory(context);
    }
    pcre2_set_match_limit(scratch->limits, FREE_STEPS);
    *result = scratch;
    return true;
}

static bool is_ascii(const uint8_t *text, size_t size) {
    uint8_t bits = 0;
    for (size_t i = 0; i < size; i++) bits |= text[i];
    return bits < ASCII_END;
}

static bool write_symbols(Context *context, PatternScratch *scratch, SymbolMap map,
                          const uint8_t *text, size_t size) {
    TRY(RESET(context, scratch->symbols, size) && RESET(context, scratch->distances, size + 1) &&
        RESET(context, scratch->bases, size / GROUP + 1));
    uint8_t *symbols = scratch->symbols.items, *distances = scratch->distances.items;
    for (size_t count = 0, at = 0;;) {
        size_t base = at;
        scratch->bases.items[count / GROUP] = base;
        do {
            distances[count] = (uint8_t)(at - base);
            if (at == size) {
                scratch->subject = symbols;
                scratch->length = count;
                return true;
            }
            Character next = utf8_read(text + at, size - at);
            symbols[count++] = symbol_of(&map, next.code);
            at += next.size;
        } while (count % GROUP);
    }
}

static bool start_search(Context *context, const Regex *regex, PatternScratch *scratch,
                         const PatternSearch *search) {
    scratch->subject = search->text;
    scratch->length = search->size;
    scratch->position = 0;
    scratch->allowance = BASE_ALLOWANCE + (uint64_t)ALLOWANCE_A_SYMBOL * search->size;
    return is_ascii(search->text, search->size) ||
           write_symbols(context, scratch, regex->map, search->text, search->size);
}

static int attempt(const Regex *regex, PatternScratch *scratch, size_t from) {
    return (regex->has_machine_code ? pcre2_jit_match : pcre2_match)(
        regex->code, scratch->subject, scratch->length, from, 0, scratch->match, scratch->limits);
}

static bool ran_away(Context *context) {
    return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                   "the regular expression backtracks too much on this text");
}

/* A stack is only reserved, and takes memory as it is used. */
static bool grow_stack(Context *context, PatternScratch *scratch) {
    if (scratch->stack_size >= LARGEST_STACK) return ran_away(context);
    size_t size = MAX(scratch->stack_size * 32, FIRST_STACK);
    pcre2_jit_stack *stack = pcre2_jit_stack_create(FIRST_STACK, size, scratch->memory.general);
    if (!stack) return out_of_memory(context);
    pcre2_jit_stack_assign(scratch->limits, NULL, stack);
    pcre2_jit_stack_free(scratch->stack);
    scratch->stack = stack;
    scratch->stack_size = size;
    return true;
}

/* Tries one start, with ever more steps. */
static bool try_start(Context *context, const Regex *regex, PatternScratch *scratch, size_t start,
                      int *outcome) {
    pcre2_set_offset_limit(scratch->limits, start);
    for (uint64_t steps = FREE_STEPS;;) {
        pcre2_set_match_limit(scratch->limits, (uint32_t)MIN(steps, UINT32_MAX));
        *outcome = attempt(regex, scratch, start);
        if (*outcome >= PCRE2_ERROR_NOMATCH) return true;
        if (*outcome == PCRE2_ERROR_NOMEMORY) return out_of_memory(context);
        if (*outcome == PCRE2_ERROR_JIT_STACKLIMIT) {
            TRY(grow_stack(context, scratch));
            continue;
        }
        steps *= 4;
        if (*outcome != PCRE2_ERROR_MATCHLIMIT || steps > scratch->allowance)
            return ran_away(context);
        scratch->allowance -= steps;
        TRY(keep_going(context, WORK_BETWEEN_CHECKS));
    }
}

/* PCRE2 counts steps afresh at each start, so the costly ones must be found one by one. */
NEVER_INLINE bool try_each_start(Context *context, const Regex *regex, PatternScratch *scratch,
                                 size_t from, int *outcome) {
    bool succeeded;
    do succeeded = try_start(context, regex, scratch, from, outcome);
    while (succeeded && *outcome == PCRE2_ERROR_NOMATCH && from++ < scratch->length);
    pcre2_set_offset_limit(scratch->limits, PCRE2_UNSET);
    pcre2_set_match_limit(scratch->limits, FREE_STEPS);
    return succeeded;
}

static size_t place_of(const PatternScratch *scratch, const PatternSearch *search, size_t symbol) {
    if (scratch->subject == search->text) return symbol;
    return scratch->bases.items[symbol / GROUP] + scratch->distances.items[symbol];
}

bool pb_regex_next(Context *context, const Regex *regex, PatternScratch **kept,
                   PatternSearch *search) {
    TRY(*kept || new_scratch(context, kept));
    PatternScratch *scratch = *kept;
    if (!search->found) TRY(start_search(context, regex, scratch, search));
    TRY(keep_going(context, WORK_PER_MATCH));
    for (size_t from = scratch->position; from <= scratch->length; from++) {
        int outcome = attempt(regex, scratch, from);
        if (UNLIKELY(outcome < PCRE2_ERROR_NOMATCH))
            TRY(try_each_start(context, regex, scratch, from, &outcome));
        if (outcome == PCRE2_ERROR_NOMATCH) break;
        const size_t *match = pcre2_get_ovector_pointer(scratch->match);
        /* Both libraries pass over an empty match where the last one ended. */
        if (search->found && match[1] == scratch->position) continue;
        scratch->position = match[1];
        search->start = place_of(scratch, search, match[0]);
        search->end = place_of(scratch, search, match[1]);
        search->found = true;
        return true;
    }
    search->found = false;
    return true;
}

#else

bool pb_regex_compile(Context *context, const pybpe_step *step, Regex **regex) {
    (void)regex;
    return pb_fail(context, PYBPE_UNSUPPORTED,
                   "this library was built without PCRE2, which the pattern '%.*s' needs",
                   (int)MIN(step->pattern.size, 160), step->pattern.data);
}

void pb_regex_free(Context *context, Regex *regex) { pb_free(context, regex); }

PatternSeam pb_regex_seam(const Regex *regex, uint32_t left, uint32_t right) {
    (void)regex, (void)left, (void)right;
    return MAY_CROSS;
}

void pb_pattern_scratch_free(Context *context, PatternScratch *scratch) {
    pb_free(context, scratch);
}

bool pb_regex_next(Context *context, const Regex *regex, PatternScratch **scratch,
                   PatternSearch *search) {
    (void)context, (void)regex, (void)scratch;
    search->found = false;
    return true;
}

#endif
