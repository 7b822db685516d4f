/* The scanner, compiled once for each instruction set. The including file defines
 *   SCANNER, TARGET      the function's name, and its target attribute
 *   BlockBytes, load_bytes    64 bytes of text
 *   bits_in_range        the mask of those bytes whose `bits` lie in low .. high
 *   load_part            only with LOADS_PARTS: fewer than 64 bytes, and then zeros
 *   look_up_common       only with LOOKS_UP_COMMON: does most of look_up_singly's work */
#include "split/rules.h"

enum { LOOKAHEAD = 3 }; /* a character may reach this far into the next block */

TARGET ALWAYS_INLINE uint64_t in_range(BlockBytes bytes, uint8_t low, uint8_t high) {
    return bits_in_range(bytes, 0xFF, low, high);
}

TARGET ALWAYS_INLINE uint64_t equal_to(BlockBytes bytes, uint8_t value) {
    return in_range(bytes, value, value);
}

TARGET ALWAYS_INLINE uint64_t in_class(BlockBytes bytes, const RunClass *class) {
    uint64_t found = 0;
    for (size_t i = 0; i < class->range_count; i++)
        found |= in_range(bytes, class->lows[i], class->highs[i]);
    return found;
}

TARGET ALWAYS_INLINE void classify_ascii(Family family, const Scan *scan, BlockBytes bytes,
                                         uint64_t *mask) {
    mask[MASK_NON_ASCII] = in_range(bytes, 0x80, 0xFF);
    mask[MASK_CONTINUATION] = mask[MASK_TRAIT] = mask[MASK_STARTS] = mask[MASK_GLUED] = 0;
    if (!scan->has_cuts) mask[MASK_CUT] = 0;
    if (family == FAMILY_RUNS) {
        mask[CLASS_NUMBER] = in_class(bytes, &scan->rules.runs->member);
        mask[CLASS_SPACE] = in_class(bytes, &scan->rules.runs->prefix);
        return;
    }
    /* Masks that the family's rules never read are not worked out. */
    bool has_symbols = family == FAMILY_DEEPSEEK || family == FAMILY_BERT;
    bool has_newlines = family >= FAMILY_CL100K && family <= FAMILY_DEEPSEEK;
    bool has_cases = family == FAMILY_O200K;
    uint64_t upper = bits_in_range(bytes, has_cases ? 0xFF : (uint8_t)~0x20, 'A', 'Z');
    uint64_t lower = has_cases ? in_range(bytes, 'a', 'z') : 0;
    uint64_t digit = in_range(bytes, '0', '9'), blank = equal_to(bytes, ' ');
    uint64_t space = blank | in_range(bytes, '\t', '\r');
    mask[CLASS_UPPER] = upper;
    mask[CLASS_LOWER] = lower;
    mask[CLASS_NUMBER] = digit;
    mask[CLASS_SPACE] = space;
    mask[CLASS_SYMBOL] = has_symbols ? in_range(bytes, '!', '~') & ~(upper | lower | digit) : 0;
    mask[MASK_SOLID] = ~space;
    mask[MASK_BLANK] = blank;
    mask[MASK_NEWLINE] = has_newlines ? equal_to(bytes, '\n') | equal_to(bytes, '\r') : 0;
    mask[MASK_APOSTROPHE] = family <= FAMILY_O200K ? equal_to(bytes, '\'') : 0;
    mask[MASK_SLASH] =
        family == FAMILY_O200K && scan->rules.slash_in_tail ? equal_to(bytes, '/') : 0;
    mask[CLASS_MARK] = mask[CLASS_CASELESS] = 0;
}

/* The places of block `index` that have a cut `distance` bytes later. */
ALWAYS_INLINE uint64_t before_cut(const Scan *scan, size_t index, unsigned distance) {
    uint64_t later = next_masks(scan, index)[MASK_CUT] << (BLOCK_BYTES - distance);
    return scan->blocks[index].mask[MASK_CUT] >> distance | later;
}

/* A cut inside a character leaves stray bytes. */
TARGET ALWAYS_INLINE Leads find_leads(const Scan *scan, size_t index, const uint8_t *text) {
    BlockBytes first = load_bytes(text), second = load_bytes(text + 1);
    uint64_t low_second = in_range(second, 0x80, 0x9F), high_second = in_range(second, 0xA0, 0xBF);
    uint64_t two = in_range(first, 0xC2, 0xDF) & (low_second | high_second);
    uint64_t three =
        in_range(first, 0xE0, 0xEF) & in_range(load_bytes(text + 2), 0x80, 0xBF) &
        ((low_second & ~equal_to(first, 0xE0)) | (high_second & ~equal_to(first, 0xED)));
    uint64_t four = in_range(first, 0xF0, 0xF4);
    if (scan->has_cuts) {
        two &= ~before_cut(scan, index, 1);
        three &= ~(before_cut(scan, index, 1) | before_cut(scan, index, 2));
        four &=
            ~(before_cut(scan, index, 1) | before_cut(scan, index, 2) | before_cut(scan, index, 3));
    }
    FOR_EACH_BIT(at, four, 0) four ^= (uint64_t)(utf8_read(text + at, 4).size != 4) << at;
    return (Leads){two, three, four};
}

TARGET ALWAYS_INLINE void look_up_singly(const uint8_t *text, TraitTable table, Leads leads,
                                         TraitSearch *search) {
    uint8_t traits[BLOCK_BYTES] = {CLASS_OTHER};
    FOR_EACH_BIT(at, leads.two, 0)
    traits[at] = table.traits[table.blocks[text[at] - 0xC0]][text[at + 1] - 0x80];
    FOR_EACH_BIT(at, leads.three, 0) {
        size_t block = (text[at] - (size_t)0xE0) * 64 + text[at + 1] - 0x80;
        traits[at] = table.traits[table.blocks[block]][text[at + 2] - 0x80];
    }
    FOR_EACH_BIT(at, leads.four, 0) traits[at] = traits_in(table, utf8_read(text + at, 4).code);
#pragma GCC unroll 4
    for (size_t i = 0; i < SOUGHT_TRAITS; i++)
        if (search->bits[i])
            search->found[i] |= bits_in_range(load_bytes(traits), search->bits[i], 1, 0xFF);
}

/* All bytes of the characters whose first bytes are given. */
ALWAYS_INLINE uint64_t whole_characters(Carries *c, uint64_t first_bytes, uint64_t continuation) {
    return first_bytes | spread(c, follows(c, first_bytes), continuation);
}

/* Blocks of ASCII need not call this, since no character reaches across them. */
TARGET ALWAYS_INLINE void classify_others(Family family, const Scan *scan, size_t index,
                                          const uint8_t *text, Carries *c) {
    uint64_t *mask = scan->blocks[index].mask;
    const RunTables *runs = scan->rules.runs;
    carries_start_block(c);
    Leads leads = find_leads(scan, index, text);
    uint64_t continuation = follows(c, leads.four);
    continuation = follows(c, leads.three | leads.four | continuation);
    continuation = follows(c, leads.two | leads.three | leads.four | continuation);
    mask[MASK_CONTINUATION] = continuation;
    if (family == FAMILY_RUNS) {
        TraitSearch search = {.bits = {runs->member.bit, runs->prefix.bit}};
        look_up_singly(text, runs->table, leads, &search);
        uint64_t member = whole_characters(c, search.found[0], continuation);
        mask[CLASS_NUMBER] |= runs->is_inverted ? mask[MASK_NON_ASCII] & ~member : member;
        mask[CLASS_SPACE] |= whole_characters(c, search.found[1], continuation);
        return;
    }
    uint8_t trait = family == FAMILY_BERT                             ? TRAIT_PUNCTUATION
                    : family == FAMILY_DEEPSEEK                       ? TRAIT_HAN_OR_KANA
                    : family == FAMILY_O200K && scan->rules.han_apart ? TRAIT_HAN
                                                                      : 0;
    TraitSearch search = {.bits = {1, 2, 4, trait}};
#ifdef LOOKS_UP_COMMON
    look_up_common(scan->tables, text, &leads, &search);
#endif
    if (leads.two | leads.three | leads.four) look_up_singly(text, UNICODE_TRAITS, leads, &search);
    uint64_t ones = whole_characters(c, search.found[0], continuation);
    uint64_t twos = whole_characters(c, search.found[1], continuation);
    uint64_t fours = whole_characters(c, search.found[2], continuation);
#pragma GCC unroll 8
    for (unsigned kind = CLASS_SYMBOL; kind < CLASS_COUNT; kind++)
        mask[kind] |=
            (kind & 1 ? ones : ~ones) & (kind & 2 ? twos : ~twos) & (kind & 4 ? fours : ~fours);
    mask[MASK_SOLID] &= ~mask[CLASS_SPACE];
    if (family >= FAMILY_O200K)
        mask[MASK_TRAIT] = whole_characters(c, search.found[3], continuation);
}

#ifndef LOADS_PARTS
TARGET ALWAYS_INLINE BlockBytes load_part(const uint8_t *text, size_t size, uint8_t *room) {
    return load_bytes(copy_padded(room, BLOCK_BYTES, text, size));
}
#endif

/* The last block or two are too near the end to be read in place. */
TARGET ALWAYS_INLINE void classify_all_others(Family family, const Scan *scan) {
    size_t in_place = (MAX(scan->size, LOOKAHEAD) - LOOKAHEAD) / BLOCK_BYTES * BLOCK_BYTES;
    uint8_t padded[2 * BLOCK_BYTES + LOOKAHEAD];
    copy_padded(padded, sizeof padded, scan->text + in_place, scan->size - in_place);
    Carries carries = {.used = 0};
    for (size_t index = 0, at = 0; at <= scan->size; index++, at += BLOCK_BYTES) {
        const uint8_t *text = at < in_place ? scan->text + at : padded + (at - in_place);
        if (scan->blocks[index].mask[MASK_NON_ASCII])
            classify_others(family, scan, index, text, &carries);
    }
}

/* In two loops, so that the first keeps its constants in registers. True if all is ASCII. */
TARGET ALWAYS_INLINE bool classify(Family family, const Scan *scan) {
    size_t count = scan->size / BLOCK_BYTES + 1;
    uint64_t non_ascii = 0;
    uint8_t room[BLOCK_BYTES]; /* out here, since BlockBytes may be a pointer into it */
    for (size_t index = 0; index < count; index++) {
        uint64_t *mask = scan->blocks[index].mask;
        const uint8_t *text = scan->text + index * BLOCK_BYTES;
        BlockBytes bytes =
            index + 1 < count ? load_bytes(text) : load_part(text, scan->size % BLOCK_BYTES, room);
        classify_ascii(family, scan, bytes, mask);
        non_ascii |= mask[MASK_NON_ASCII];
    }
    uint64_t *last = scan->blocks[count - 1].mask,
             in_text = (UINT64_C(1) << scan->size % BLOCK_BYTES) - 1;
    if (family == FAMILY_RUNS) {
        last[CLASS_NUMBER] &= in_text;
        last[CLASS_SPACE] &= in_text;
        if (!(scan->rules.runs->member.bit | scan->rules.runs->prefix.bit)) return !non_ascii;
    } else {
        last[MASK_SOLID] &= in_text;
    }
    if (non_ascii) classify_all_others(family, scan);
    return !non_ascii;
}

TARGET ALWAYS_INLINE void scan_blocks(Family family, const Scan *scan, Spans *spans) {
    bool is_ascii = classify(family, scan);
    if (spans) spans->is_ascii = is_ascii;
    Carries carries = {.used = 0};
    for (size_t index = 0; index <= scan->size / BLOCK_BYTES; index++) {
        uint64_t starts = starts_of(family, scan, index, &carries);
        scan->blocks[index].mask[MASK_STARTS] |= starts;
    }
}

typedef uint32_t EightPlaces __attribute__((vector_size(8 * sizeof(uint32_t))));

/* For each eight bits, writes eight positions from a table and steps on by the true number. */
TARGET ALWAYS_INLINE void list_positions(const Scan *scan, size_t which, uint32_t first,
                                         U32Array *list) {
    uint32_t *out = list->items + list->count;
    EightPlaces offset = (EightPlaces){0} + first, places;
    for (size_t index = 0; index <= scan->size / BLOCK_BYTES; index++) {
        const uint64_t *mask = scan->blocks[index].mask;
        uint64_t bits = which == MASK_STARTS ? mask[which] & ~mask[MASK_GLUED] : mask[which];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++, bits >>= 8, offset += 8) {
            memcpy(&places, scan->tables->bit_places[bits & 0xFF], sizeof places);
            places += offset;
            memcpy(out, &places, sizeof places);
            out += __builtin_popcountll(bits & 0xFF);
        }
    }
    list->count = (size_t)(out - list->items);
    ASSERT(list->count + 8 <= list->capacity);
}

TARGET bool SCANNER(Context *context, const Scan *given, uint32_t offset, Spans *spans) {
    const Scan copy = *given, *scan = &copy; /* local, so that no store to a mask can alias it */
    switch (scan->rules.family) {            /* a loop of its own for each */
    case FAMILY_GPT2: scan_blocks(FAMILY_GPT2, scan, spans); break;
    case FAMILY_CL100K: scan_blocks(FAMILY_CL100K, scan, spans); break;
    case FAMILY_O200K: scan_blocks(FAMILY_O200K, scan, spans); break;
    case FAMILY_DEEPSEEK: scan_blocks(FAMILY_DEEPSEEK, scan, spans); break;
    case FAMILY_RUNS: scan_blocks(FAMILY_RUNS, scan, spans); break;
    case FAMILY_BERT: scan_blocks(FAMILY_BERT, scan, spans); break;
    default: scan_blocks(FAMILY_WHITESPACE, scan, spans);
    }

    set_bit(scan, MASK_GLUED, scan->size);
    for (size_t index = 0; !spans && index <= scan->size / BLOCK_BYTES; index++) {
        uint64_t *mask = scan->blocks[index].mask;
        mask[MASK_CUT] = mask[MASK_STARTS] & ~mask[MASK_GLUED];
    }
    if (!spans) return true;
    TRY(RESERVE(context, spans->starts, scan->size + BLOCK_BYTES));
    list_positions(scan, MASK_STARTS, offset, &spans->starts);
    if (!drops_space(scan->rules.family)) return true;
    TRY(RESERVE(context, spans->ends, scan->size + BLOCK_BYTES));
    list_positions(scan, MASK_ENDS, offset, &spans->ends);
    return true;
}
