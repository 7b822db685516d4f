/* Groups the suffixes by their first symbol, each group by its second, and so on. No symbols are
 * compared, so no text makes this slower than its length times the longest piece. */
#include "train/unigram_substrings.h"

#include "base/parallel.h"

typedef ARRAY(Substring) SubstringArray;

typedef struct {
    uint32_t *sizes; /* by symbol; all 0 between uses */
    U32Array groups; /* a stack: the symbols of the groups that wait, then their ends */
    ARRAY(Suffix) spare;
} GroupScratch;

typedef struct {
    const uint32_t *symbols;
    size_t max_length, all_up_to, symbol_count;
    Suffix *suffixes;
    uint32_t *letter_ends;           /* where the suffixes that start with each symbol end */
    SubstringArray *found_by_letter; /* so that the order does not depend on the threads */
    GroupScratch *scratch;           /* by thread */
} SubstringSearch;

/* Groups `suffixes` by their symbol at `depth`, and pushes where each group ends. */
static bool regroup(Context *context, const SubstringSearch *search, GroupScratch *scratch,
                    Suffix *suffixes, size_t size, size_t depth) {
    const uint32_t *symbols = search->symbols + depth;
    uint32_t *sizes = scratch->sizes;
    TRY(RESERVE(context, scratch->groups, MIN(size, search->symbol_count)));
    uint32_t *groups = scratch->groups.items + scratch->groups.count;
    size_t group_count = 0;
    for (size_t i = 0; i < size; i++) {
        TRY(keep_going(context, 1));
        uint32_t symbol = symbols[suffixes[i].position];
        groups[group_count] = symbol;
        group_count += sizes[symbol]++ == 0;
    }
    if (group_count > 1) {
        for (uint32_t group = 0, start = 0; group < group_count; group++) {
            uint32_t group_size = sizes[groups[group]];
            sizes[groups[group]] = start;
            start += group_size;
        }
        TRY(RESET(context, scratch->spare, size));
        for (size_t i = 0; i < size; i++) {
            TRY(keep_going(context, 1));
            scratch->spare.items[sizes[symbols[suffixes[i].position]]++] = suffixes[i];
        }
        memcpy(suffixes, scratch->spare.items, size * sizeof *suffixes);
    }
    for (size_t group = 0; group < group_count; group++) {
        uint32_t symbol = groups[group];
        groups[group] = sizes[symbol];
        sizes[symbol] = 0;
    }
    scratch->groups.count += group_count;
    return true;
}

static uint32_t symbol_before(const SubstringSearch *search, Suffix suffix) {
    return suffix.position > 0 ? search->symbols[suffix.position - 1] : END_OF_RUN;
}

static bool always_follows_one_letter(const SubstringSearch *search, const Suffix *suffixes,
                                      size_t size) {
    uint32_t before = symbol_before(search, suffixes[0]);
    for (size_t i = 1; i < size && before != END_OF_RUN; i++)
        if (symbol_before(search, suffixes[i]) != before) return false;
    return before != END_OF_RUN;
}

/* Looks at `substring`, whose count it works out, and at all that start with it. */
static bool explore(Context *context, const SubstringSearch *search, GroupScratch *scratch,
                    Substring substring, SubstringArray *found) {
    Suffix *suffixes = search->suffixes + substring.first;
    double count = 0;
    for (size_t i = 0; i < substring.size; i++) count += suffixes[i].count;
    substring.count = (float)count;
    bool wanted = substring.length <= search->all_up_to;
    /* Then whatever starts with it is as rare, or follows that letter too. */
    if (!wanted && (count < 2 || always_follows_one_letter(search, suffixes, substring.size)))
        return true;

    size_t base = scratch->groups.count;
    if (substring.length < search->max_length)
        TRY(regroup(context, search, scratch, suffixes, substring.size, substring.length));
    size_t top = scratch->groups.count;
    const uint32_t *next_symbols = search->symbols + substring.length;
    bool always_goes_on = top - base == 1 && next_symbols[suffixes[0].position] != END_OF_RUN;
    if (substring.length > 1 && (wanted || !always_goes_on)) TRY(PUSH(context, *found, substring));

    for (uint32_t start = 0, end; base < top; start = end) {
        end = scratch->groups.items[base++];
        Substring longer = {substring.first + start, end - start, substring.length + 1, 0};
        if (next_symbols[suffixes[start].position] == END_OF_RUN) continue;
        TRY(explore(context, search, scratch, longer, found));
        scratch->groups.count = top;
    }
    return true;
}

static bool explore_letter(Context *context, void *user, size_t thread, size_t letter) {
    const SubstringSearch *search = user;
    GroupScratch scratch = search->scratch[thread]; /* a copy, to share no cache line */
    uint32_t first = search->letter_ends[letter], size = search->letter_ends[letter + 1] - first;
    if (size == 0) return true;
    if (!scratch.sizes)
        TRY(scratch.sizes = pb_allocate_zeroed(context, search->symbol_count, sizeof(uint32_t)));
    scratch.groups.count = 0;
    SubstringArray found = {0};
    bool done = explore(context, search, &scratch, (Substring){first, size, 1, 0}, &found);
    search->found_by_letter[letter] = found;
    search->scratch[thread] = scratch;
    return done;
}

static bool group_by_letter(Context *context, const Runs *runs, SubstringSearch *search) {
    uint32_t *ends = search->letter_ends;
    for (size_t position = 0; position < runs->symbols.count; position++) {
        TRY(keep_going(context, 1));
        ends[search->symbols[position]]++;
    }
    ends[END_OF_RUN] = 0;
    for (uint32_t symbol = 1, start = 0; symbol < search->symbol_count; symbol++) {
        uint32_t size = ends[symbol];
        ends[symbol] = start;
        start += size;
    }
    for (uint32_t position = 0, run = 0; position < runs->symbols.count; position++) {
        TRY(keep_going(context, 1));
        uint32_t symbol = search->symbols[position];
        if (symbol == END_OF_RUN) run++;
        else
            search->suffixes[ends[symbol]++] = (Suffix){position, {(float)runs->counts.items[run]}};
    }
    return true;
}

static bool gather(Context *context, SubstringSearch *search, Substrings *substrings) {
    substrings->found.count = 0;
    for (size_t letter = 0; letter + 1 < search->symbol_count; letter++) {
        SubstringArray *found = &search->found_by_letter[letter];
        TRY(keep_going(context, found->count));
        TRY(APPEND(context, substrings->found, found->items, found->count));
        RELEASE(context, *found);
    }
    return true;
}

bool pb_find_substrings(Context *context, const Lattice *lattice, size_t all_up_to,
                        Substrings *substrings) {
    const Runs *runs = &lattice->runs;
    TRY(RESET(context, substrings->suffixes, runs->symbols.count - runs->counts.count));
    SubstringSearch search = {.symbols = runs->symbols.items,
                              .max_length = lattice->settings->max_piece_chars,
                              .all_up_to = all_up_to,
                              .symbol_count = lattice->first_seed,
                              .suffixes = substrings->suffixes.items};
    Job job = {.task_count = search.symbol_count - 1,
               .thread_count = lattice->settings->thread_count,
               .user = &search,
               .run = explore_letter};
    bool done =
        (search.letter_ends = pb_allocate_zeroed(context, search.symbol_count, sizeof(uint32_t))) &&
        (search.found_by_letter =
             pb_allocate_zeroed(context, search.symbol_count, sizeof(SubstringArray))) &&
        (search.scratch = pb_allocate_zeroed(context, job.thread_count, sizeof(GroupScratch))) &&
        group_by_letter(context, runs, &search) && pb_run_job(context, &job) &&
        gather(context, &search, substrings);

    for (size_t thread = 0; search.scratch && thread < job.thread_count; thread++) {
        pb_free(context, search.scratch[thread].sizes);
        RELEASE(context, search.scratch[thread].groups);
        RELEASE(context, search.scratch[thread].spare);
    }
    for (size_t letter = 0; search.found_by_letter && letter < job.task_count; letter++)
        RELEASE(context, search.found_by_letter[letter]);
    pb_free(context, search.scratch);
    pb_free(context, search.found_by_letter);
    pb_free(context, search.letter_ends);
    return done;
}
