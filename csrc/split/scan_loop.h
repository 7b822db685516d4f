/* The scanner, compiled once for each instruction set. The including file defines
 *   SCANNER, TARGET      the function's name, and its target attribute
 *   Mask, LANE_NUMBERS   one or more 64-bit lanes, and the mask that holds 0, 1, 2 ...
 *   lanes_before, lanes_after    each lane's neighbour, given the neighbouring block's mask too
 *   lanes_with_bits      a bit for each lane that is not zero
 *   LaneBytes, load_bytes    64 bytes of text
 *   bits_in_range        a bit for each of those bytes whose `bits` lie in low .. high
 *   load_part            only with LOADS_PARTS: fewer than 64 bytes, and then zeros
 *   list_bits            only with LISTS_BITS: a quicker form of the one below
 *   look_up_common       only with LOOKS_UP_COMMON: does most of look_up_singly's work */
#include "split/rules.h"

enum { LOOKAHEAD = 3 }; /* a character may reach this far into the next lane */

TARGET ALWAYS_INLINE uint64_t in_range(LaneBytes bytes, uint8_t low, uint8_t high) {
    return bits_in_range(bytes, 0xFF, low, high);
}

TARGET ALWAYS_INLINE uint64_t equal_to(LaneBytes bytes, uint8_t value) {
    return in_range(bytes, value, value);
}

TARGET ALWAYS_INLINE uint64_t in_class(LaneBytes bytes, const RunClass *class) {
    uint64_t found = 0;
    for (size_t i = 0; i < class->range_count; i++)
        found |= in_range(bytes, class->lows[i], class->highs[i]);
    return found;
}

/* Sets one lane of a block's masks, which are zero. */
TARGET ALWAYS_INLINE void classify_ascii(Family family, const Scan *scan, LaneBytes bytes,
                                         uint64_t in_text, Mask *mask, size_t lane) {
    uint64_t (*bits)[LANES] = (uint64_t (*)[LANES])mask;
    bits[MASK_NON_ASCII][lane] = in_range(bytes, 0x80, 0xFF);
    if (family == FAMILY_RUNS) {
        bits[CLASS_NUMBER][lane] = in_class(bytes, &scan->rules.runs->member) & in_text;
        bits[CLASS_SPACE][lane] = in_class(bytes, &scan->rules.runs->prefix) & in_text;
        return;
    }
    /* Masks that the family's rules never read are not worked out. */
    bool has_cases = family == FAMILY_O200K;
    uint64_t upper = bits_in_range(bytes, has_cases ? 0xFF : (uint8_t)~0x20, 'A', 'Z');
    uint64_t digit = in_range(bytes, '0', '9'), blank = equal_to(bytes, ' ');
    uint64_t space = blank | in_range(bytes, '\t', '\r');
    bits[CLASS_UPPER][lane] = upper;
    bits[CLASS_NUMBER][lane] = digit;
    bits[CLASS_SPACE][lane] = space;
    bits[MASK_SOLID][lane] = ~space & in_text;
    bits[MASK_BLANK][lane] = blank;
    if (has_cases) bits[CLASS_LOWER][lane] = in_range(bytes, 'a', 'z');
    if (family == FAMILY_DEEPSEEK || family == FAMILY_BERT)
        bits[CLASS_SYMBOL][lane] = in_range(bytes, '!', '~') & ~(upper | digit);
    if (family >= FAMILY_CL100K && family <= FAMILY_DEEPSEEK)
        bits[MASK_NEWLINE][lane] = equal_to(bytes, '\n') | equal_to(bytes, '\r');
    if (family <= FAMILY_O200K) bits[MASK_APOSTROPHE][lane] = equal_to(bytes, '\'');
    if (family == FAMILY_O200K && scan->rules.slash_in_tail)
        bits[MASK_SLASH][lane] = equal_to(bytes, '/');
}

TARGET ALWAYS_INLINE Leads find_leads(const uint8_t *text) {
    LaneBytes first = load_bytes(text), second = load_bytes(text + 1);
    uint64_t low_second = in_range(second, 0x80, 0x9F), high_second = in_range(second, 0xA0, 0xBF);
    uint64_t two = in_range(first, 0xC2, 0xDF) & (low_second | high_second);
    uint64_t three =
        in_range(first, 0xE0, 0xEF) & in_range(load_bytes(text + 2), 0x80, 0xBF) &
        ((low_second & ~equal_to(first, 0xE0)) | (high_second & ~equal_to(first, 0xED)));
    uint64_t four = in_range(first, 0xF0, 0xF4);
    FOR_EACH_BIT(at, four, 0) four ^= (uint64_t)(utf8_read(text + at, 4).size != 4) << at;
    return (Leads){two, three, four};
}

TARGET ALWAYS_INLINE void look_up_singly(const uint8_t *text, TraitTable table, Leads leads,
                                         TraitSearch *search) {
    uint8_t traits[LANE_BYTES] = {CLASS_OTHER};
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

/* The first bytes of a block's characters beyond ASCII: by size, and by the traits sought. */
typedef struct {
    Mask two, three, four;
    Mask found[SOUGHT_TRAITS];
} BlockLeads;

TARGET ALWAYS_INLINE TraitSearch traits_to_seek(Family family, const ScanRules *rules) {
    if (family == FAMILY_RUNS)
        return (TraitSearch){.bits = {rules->runs->member.bit, rules->runs->prefix.bit}};
    uint8_t trait = family == FAMILY_BERT                        ? TRAIT_PUNCTUATION
                    : family == FAMILY_DEEPSEEK                  ? TRAIT_HAN_OR_KANA
                    : family == FAMILY_O200K && rules->han_apart ? TRAIT_HAN
                                                                 : 0;
    return (TraitSearch){.bits = {1, 2, 4, trait}};
}

TARGET ALWAYS_INLINE void look_up_lane(Family family, const Scan *scan, size_t index, size_t lane,
                                       BlockLeads *block) {
    size_t at = index * BLOCK_BYTES + lane * LANE_BYTES;
    const uint8_t *text = scan->text + at;
    uint8_t padded[LANE_BYTES + LOOKAHEAD];
    if (UNLIKELY(scan->size - at < sizeof padded))
        text = copy_padded(padded, sizeof padded, text, scan->size - at);
    Leads leads = find_leads(text);
    lanes_of(&block->two)[lane] = leads.two;
    lanes_of(&block->three)[lane] = leads.three;
    lanes_of(&block->four)[lane] = leads.four;
    TraitSearch search = traits_to_seek(family, &scan->rules);
#ifdef LOOKS_UP_COMMON
    if (family != FAMILY_RUNS) look_up_common(scan->tables, text, &leads, &search);
#endif
    if (leads.two | leads.three | leads.four)
        look_up_singly(text, family == FAMILY_RUNS ? scan->rules.runs->table : UNICODE_TRAITS,
                       leads, &search);
    for (size_t i = 0; i < SOUGHT_TRAITS; i++) lanes_of(&block->found[i])[lane] = search.found[i];
}

/* A cut inside a character leaves stray bytes. */
TARGET ALWAYS_INLINE void drop_cut_characters(Mask cuts, Mask next_cuts, BlockLeads *leads) {
    Mask whole = ~precedes(cuts, next_cuts);
    leads->two &= whole;
    whole &= ~precedes_by(cuts, next_cuts, 2);
    leads->three &= whole;
    leads->four &= whole & ~precedes_by(cuts, next_cuts, 3);
    for (size_t i = 0; i < SOUGHT_TRAITS; i++)
        leads->found[i] &= leads->two | leads->three | leads->four;
}

/* All bytes of the characters whose first bytes are given. */
TARGET ALWAYS_INLINE Mask whole_characters(Carries *c, Mask first_bytes, Mask continuation) {
    return first_bytes | spread(c, follows(c, first_bytes), continuation);
}

/* Blocks of ASCII need not call this, since no character reaches across them. */
TARGET ALWAYS_INLINE void classify_others(Family family, const Scan *scan, size_t index,
                                          Carries *c) {
    Mask *mask = masks_of(scan, index);
    BlockLeads leads;
    leads.two = leads.three = leads.four = NO_BITS;
    for (size_t i = 0; i < SOUGHT_TRAITS; i++) leads.found[i] = NO_BITS;
    for (uint64_t left = lanes_with_bits(mask[MASK_NON_ASCII]); left; left &= left - 1)
        look_up_lane(family, scan, index, (size_t)__builtin_ctzll(left), &leads);
    if (scan->has_cuts)
        drop_cut_characters(mask[MASK_CUT], next_masks(scan, index)[MASK_CUT], &leads);

    carries_start_block(c);
    Mask continuation = follows(c, leads.four);
    continuation = follows(c, leads.three | leads.four | continuation);
    continuation = follows(c, leads.two | leads.three | leads.four | continuation);
    mask[MASK_CONTINUATION] = continuation;
    Mask ones = whole_characters(c, leads.found[0], continuation);
    Mask twos = whole_characters(c, leads.found[1], continuation);
    if (family == FAMILY_RUNS) {
        mask[CLASS_NUMBER] |= scan->rules.runs->is_inverted ? mask[MASK_NON_ASCII] & ~ones : ones;
        mask[CLASS_SPACE] |= twos;
        return;
    }
    Mask fours = whole_characters(c, leads.found[2], continuation);
#pragma GCC unroll 8
    for (unsigned kind = CLASS_SYMBOL; kind < CLASS_COUNT; kind++)
        mask[kind] |=
            (kind & 1 ? ones : ~ones) & (kind & 2 ? twos : ~twos) & (kind & 4 ? fours : ~fours);
    mask[MASK_SOLID] &= ~mask[CLASS_SPACE];
    if (family >= FAMILY_O200K)
        mask[MASK_TRAIT] = whole_characters(c, leads.found[3], continuation);
}

#ifndef LOADS_PARTS
TARGET ALWAYS_INLINE LaneBytes load_part(const uint8_t *text, size_t size, uint8_t *room) {
    return load_bytes(copy_padded(room, LANE_BYTES, text, size));
}
#endif

TARGET ALWAYS_INLINE void classify_block(Family family, const Scan *scan, size_t index) {
    Mask *mask = masks_of(scan, index), zero = NO_BITS;
#pragma GCC unroll 32
    for (size_t which = 0; which < MASK_COUNT; which++) mask[which] = zero;
    if (scan->has_cuts) mask[MASK_CUT] = ((const Mask *)scan->cuts)[index];
    const uint8_t *text = scan->text + index * BLOCK_BYTES;
    size_t size = scan->size - index * BLOCK_BYTES, lanes = MIN(size / LANE_BYTES, LANES);
#pragma GCC unroll 1
    for (size_t lane = 0; lane < lanes; lane++, text += LANE_BYTES)
        classify_ascii(family, scan, load_bytes(text), UINT64_MAX, mask, lane);
    if (lanes == LANES) return;
    uint8_t room[LANE_BYTES];
    classify_ascii(family, scan, load_part(text, size % LANE_BYTES, room),
                   (UINT64_C(1) << size % LANE_BYTES) - 1, mask, lanes);
}

/* In two loops, so that the first keeps its constants in registers. True if all is ASCII. */
TARGET ALWAYS_INLINE bool classify(Family family, const Scan *scan) {
    for (size_t index = 0; index < block_count(scan); index++) classify_block(family, scan, index);
    const RunTables *runs = scan->rules.runs;
    bool has_others = family != FAMILY_RUNS || runs->member.bit | runs->prefix.bit, is_ascii = true;
    Carries carries = {.used = 0};
    for (size_t index = 0; index < block_count(scan); index++) {
        if (!lanes_with_bits(masks_of(scan, index)[MASK_NON_ASCII])) continue;
        is_ascii = false;
        if (has_others) classify_others(family, scan, index, &carries);
    }
    return is_ascii;
}

TARGET ALWAYS_INLINE void scan_blocks(Family family, const Scan *scan, Spans *spans) {
    bool is_ascii = classify(family, scan);
    if (spans) spans->is_ascii = is_ascii;
    Carries carries = {.used = 0};
    for (size_t index = 0; index < block_count(scan); index++) {
        Mask starts = starts_of(family, scan, index, &carries);
        masks_of(scan, index)[MASK_STARTS] |= starts;
    }
}

#ifndef LISTS_BITS
/* For each eight bits, writes eight positions from a table and steps on by the true number. */
TARGET ALWAYS_INLINE void list_bits(const ScanTables *tables, uint64_t bits, uint32_t first,
                                    uint32_t *out) {
    typedef uint32_t EightPlaces __attribute__((vector_size(8 * sizeof(uint32_t))));
    EightPlaces offset = (EightPlaces){0} + first, places;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++, bits >>= 8, offset += 8) {
        memcpy(&places, tables->bit_places[bits & 0xFF], sizeof places);
        places += offset;
        memcpy(out, &places, sizeof places);
        out += __builtin_popcountll(bits & 0xFF);
    }
}
#endif

TARGET ALWAYS_INLINE void list_positions(const Scan *scan, size_t which, uint32_t first,
                                         U32Array *list) {
    uint32_t *out = list->items + list->count;
    for (size_t at = 0; at <= scan->size; at += LANE_BYTES) {
        uint64_t bits = *lane_at(scan, which, at);
        if (which == MASK_STARTS) bits &= ~*lane_at(scan, MASK_GLUED, at);
        ASSERT(out + LANE_BYTES <= list->items + list->capacity);
        list_bits(scan->tables, bits, first + (uint32_t)at, out);
        out += __builtin_popcountll(bits);
    }
    list->count = (size_t)(out - list->items);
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
    for (size_t index = 0; !spans && index < block_count(scan); index++) {
        const Mask *mask = masks_of(scan, index);
        ((Mask *)scan->cuts)[index] = mask[MASK_STARTS] & ~mask[MASK_GLUED];
    }
    if (!spans) return true;
    TRY(RESERVE(context, spans->starts, scan->size + LANE_BYTES));
    list_positions(scan, MASK_STARTS, offset, &spans->starts);
    if (!drops_space(scan->rules.family)) return true;
    TRY(RESERVE(context, spans->ends, scan->size + LANE_BYTES));
    list_positions(scan, MASK_ENDS, offset, &spans->ends);
    return true;
}
