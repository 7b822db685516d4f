/* The scanner, compiled once for each instruction set. The including file defines
 *   SCANNER, TARGET      the function's name, and its target attribute
 *   Bytes, load_bytes    64 bytes of text
 *   in_range             the mask of those bytes that lie in low .. high
 *   lowest_bit           the place of a mask's lowest bit; anything, if it has none */
#include "split/rules.h"

TARGET ALWAYS_INLINE uint64_t equal_to(Bytes bytes, uint8_t value) {
    return in_range(bytes, value, value);
}

/* Returns the bytes that may start a longer character. */
TARGET ALWAYS_INLINE uint64_t classify_ascii(Bytes bytes, uint64_t in_text, uint64_t *mask) {
    uint64_t upper = in_range(bytes, 'A', 'Z'), lower = in_range(bytes, 'a', 'z');
    uint64_t digit = in_range(bytes, '0', '9'), blank = equal_to(bytes, ' ');
    uint64_t space = blank | in_range(bytes, '\t', '\r'), non_ascii = in_range(bytes, 0x80, 0xFF);
    mask[CLASS_UPPER] = upper;
    mask[CLASS_LOWER] = lower;
    mask[CLASS_NUMBER] = digit;
    mask[CLASS_SPACE] = space;
    mask[CLASS_SYMBOL] = in_range(bytes, '!', '~') & ~(upper | lower | digit);
    mask[MASK_SOLID] = in_text & ~space;
    mask[MASK_BLANK] = blank;
    mask[MASK_NEWLINE] = equal_to(bytes, '\n') | equal_to(bytes, '\r');
    mask[MASK_APOSTROPHE] = equal_to(bytes, '\'');
    mask[MASK_SLASH] = equal_to(bytes, '/');
    mask[MASK_NON_ASCII] = non_ascii;
    mask[CLASS_OTHER] = mask[CLASS_MARK] = mask[CLASS_CASELESS] = 0;
    mask[MASK_CONTINUATION] = mask[MASK_TRAIT] = mask[MASK_STARTS] = mask[MASK_GLUED] = 0;
    return non_ascii ? in_range(bytes, 0xC2, 0xF4) : 0;
}

/* Adds the characters that start at `leads`. The last may reach into the next block. */
TARGET ALWAYS_INLINE void classify_others(const Scan *scan, size_t index, uint64_t leads) {
    uint64_t *mask = scan->blocks[index].mask, *next = scan->blocks[index + 1].mask;
    unsigned trait = scan->rules.family == FAMILY_BERT ? TRAIT_PUNCTUATION : TRAIT_HAN_OR_KANA;
    const uint8_t *text = scan->text + index * BLOCK_BYTES;
    size_t size = scan->size - index * BLOCK_BYTES;
    uint64_t covered = 0, with_trait = 0;
    for (uint64_t left = leads; left; left &= left - 1) {
        unsigned at = (unsigned)__builtin_ctzll(left);
        Character character = utf8_read(text + at, size - at);
        unsigned traits = traits_of(character.code);
        uint64_t ones = (UINT64_C(1) << character.size) - 1, bits = ones << at;
        mask[traits % CLASS_COUNT] |= bits;
        covered |= bits;
        with_trait |= traits & trait ? bits : 0;
        if (at + character.size > BLOCK_BYTES) {
            bits = ones >> (BLOCK_BYTES - at);
            next[traits % CLASS_COUNT] |= bits;
            next[MASK_CONTINUATION] |= bits;
            next[MASK_TRAIT] |= traits & trait ? bits : 0;
            next[MASK_SOLID] &= ~next[CLASS_SPACE];
        }
    }
    mask[MASK_CONTINUATION] |= covered & ~leads;
    mask[MASK_TRAIT] |= with_trait;
    mask[MASK_SOLID] &= ~mask[CLASS_SPACE];
}

/* Backwards, so that a block is ready before a character reaches into it. */
TARGET ALWAYS_INLINE void classify(const Scan *scan) {
    size_t last = scan->size / BLOCK_BYTES, rest = scan->size % BLOCK_BYTES;
    uint8_t padded[BLOCK_BYTES] = {0};
    memcpy(padded, scan->text + last * BLOCK_BYTES, rest);
    scan->blocks[last + 1] = (Block){{0}};
    for (size_t index = last + 1; index-- > 0;) {
        Bytes bytes = load_bytes(index == last ? padded : scan->text + index * BLOCK_BYTES);
        uint64_t in_text = index == last ? (UINT64_C(1) << rest) - 1 : UINT64_MAX;
        uint64_t leads = classify_ascii(bytes, in_text, scan->blocks[index].mask);
        if (leads) classify_others(scan, index, leads);
    }
}

TARGET ALWAYS_INLINE void find_starts(Family family, const Scan *scan) {
    Carries carries = {{0}, 0};
    for (size_t index = 0; index <= scan->size / BLOCK_BYTES; index++) {
        uint64_t starts = starts_of(family, scan, index, &carries);
        scan->blocks[index].mask[MASK_STARTS] |= starts;
    }
}

/* Writes a block's usual number of positions whatever it has: a wrong guess at where the loop
 * ends would cost more than the spare ones. */
TARGET ALWAYS_INLINE void list_positions(U32Array *list, uint64_t bits, uint32_t base) {
    enum { USUAL = 20, MORE = 8 };
    uint32_t *out = list->items + list->count;
    list->count += (size_t)__builtin_popcountll(bits);
    for (int i = 0; i < USUAL; i++, bits &= bits - 1) *out++ = base + lowest_bit(bits);
    while (bits)
        for (int i = 0; i < MORE; i++, bits &= bits - 1) *out++ = base + lowest_bit(bits);
}

TARGET bool SCANNER(Context *context, const Scan *given, uint32_t offset, Spans *spans) {
    const Scan copy = *given, *scan = &copy; /* local, so that no store to a mask can alias it */
    classify(scan);
    switch (scan->rules.family) { /* a loop of its own for each */
    case FAMILY_GPT2: find_starts(FAMILY_GPT2, scan); break;
    case FAMILY_CL100K: find_starts(FAMILY_CL100K, scan); break;
    case FAMILY_O200K: find_starts(FAMILY_O200K, scan); break;
    case FAMILY_DEEPSEEK: find_starts(FAMILY_DEEPSEEK, scan); break;
    case FAMILY_BERT: find_starts(FAMILY_BERT, scan); break;
    default: find_starts(FAMILY_WHITESPACE, scan);
    }

    bool drops_space = scan->rules.family >= FAMILY_WHITESPACE;
    size_t first = spans->starts.count;
    set_bit(scan, MASK_GLUED, scan->size);
    for (size_t index = 0; index <= scan->size / BLOCK_BYTES; index++) {
        const uint64_t *mask = scan->blocks[index].mask;
        uint32_t base = offset + (uint32_t)index * BLOCK_BYTES;
        TRY(spans_reserve(context, spans, 2 * BLOCK_BYTES));
        list_positions(&spans->starts, mask[MASK_STARTS] & ~mask[MASK_GLUED], base);
        if (drops_space) list_positions(&spans->ends, mask[MASK_ENDS], base);
    }
    if (drops_space) return true;
    TRY(APPEND(context, spans->ends, spans->starts.items + first + 1,
               spans->starts.count - first - 1));
    return PUSH(context, spans->ends, offset + (uint32_t)scan->size);
}
