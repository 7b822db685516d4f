/* Where words start, for each family of patterns. Each function handles block `index` and returns
 * its starts; presets.c has the patterns in full.
 *
 * Blocks are handled in order, after all of them have been classified. So a rule may read any
 * block's class masks, and may set MASK_STARTS or MASK_GLUED anywhere up to the text's end. It must
 * never call a function that takes the Carries under a condition that differs between blocks. */
#pragma once

#include "split/masks.h"

/* ---- Parts that the families share ----------------------------------------------------------- */

/* The size of the contraction ('s, 't, 're, 've, 'm, 'll, 'd) at the apostrophe `at`, or 0. */
RARE_RULE size_t contraction_size(const Scan *scan, size_t at) {
    Contractions contractions = scan->rules.contractions;
    if (contractions == CONTRACTIONS_NONE || !goes_on_at(scan, at + 1)) return 0;
    unsigned first = scan->text[at + 1], second = goes_on_at(scan, at + 2) ? scan->text[at + 2] : 0;
    if (contractions == CONTRACTIONS_ALL_CASES && first == 0xC5 && second == 0xBF) return 3;
    if (contractions != CONTRACTIONS_LOWER_CASE) {
        first |= 0x20;
        second |= 0x20;
    }
    if (first == 's' || first == 't' || first == 'm' || first == 'd') return 2;
    if (first == 'r' || first == 'v') return second == 'e' ? 3 : 0;
    return first == 'l' && second == 'l' ? 3 : 0;
}

/* A contraction that starts a word is all of that word. */
INLINE_RULE void end_contractions(const Scan *scan, size_t index, Mask starts) {
    Mask apostrophes = starts & masks_of(scan, index)[MASK_APOSTROPHE];
    FOR_EACH_PLACE(at, apostrophes, index) {
        size_t size = contraction_size(scan, at);
        if (size == 0) continue;
        set_bit(scan, MASK_GLUED, at + 1);
        set_bit(scan, MASK_STARTS, at + size);
    }
}

/* Words start at the characters whose last bytes are given. */
INLINE_RULE Mask start_at_characters(const Scan *scan, size_t index, Mask last_bytes) {
    Mask inside = last_bytes & masks_of(scan, index)[MASK_CONTINUATION];
    FOR_EACH_PLACE(at, inside, index) set_bit(scan, MASK_STARTS, character_start(scan, at));
    return last_bytes & ~inside;
}

/* Overrules the count by bytes, for the run of numbers around `at`. Some of Kimi's Han are numbers:
 * one of those fills up a word of numbers, and is then Han no more, but never starts one. */
RARE_RULE void count_numbers_by_character(const Scan *scan, size_t at) {
    while (goes_on_at(scan, at) && has_bit(scan, CLASS_NUMBER, at - 1) &&
           !has_bit(scan, MASK_TRAIT, at - 1))
        at--;
    size_t digits = 0, most = scan->rules.digits == ANY_DIGITS ? SIZE_MAX : scan->rules.digits;
    do {
        bool is_first_byte = !has_bit(scan, MASK_CONTINUATION, at);
        bool starts = is_first_byte && digits % most == 0;
        if (starts && has_bit(scan, MASK_TRAIT, at)) return;
        digits += is_first_byte;
        clear_bit(scan, MASK_TRAIT, at);
        set_bit(scan, starts ? MASK_STARTS : MASK_GLUED, at);
        at++;
    } while (goes_on_at(scan, at) && has_bit(scan, CLASS_NUMBER, at));
}

/* \p{N}{1,n} or \p{N}+. */
INLINE_RULE Mask number_starts(const Scan *scan, size_t index, Carries *c) {
    const Mask *mask = masks_of(scan, index);
    unsigned digits = scan->rules.digits;
    Mask number = mask[CLASS_NUMBER] & ~mask[MASK_TRAIT], after_one = follows(c, number);
    Mask after_two = follows(c, number & after_one), after_three = follows(c, number & after_two);
    Mask goes_on = digits == 3 ? after_three : digits == 2 ? after_two : NO_BITS;
    Mask starts = strides(c, number & ~after_one, number & goes_on, MAX(digits, 2));
    Mask first_wide = heads(c, spread(c, mask[MASK_NON_ASCII], number));
    if (digits == 1) return number & ~mask[MASK_CONTINUATION];
    if (digits == ANY_DIGITS) return starts;
    FOR_EACH_PLACE(at, first_wide, index) count_numbers_by_character(scan, at);
    return starts;
}

/* \s*[\r\n]+|\s+(?!\S)|\s+ on the runs in `space`. A run is cut after its last newline, and before
 * its last character if a word comes next.
 *   text    a _ n _ n _ _ _ b      (n is a newline)
 *   starts  . 1 . . . 1 . 1 . */
INLINE_RULE Mask space_starts(const Scan *scan, size_t index, Carries *c, Mask space,
                              Mask before_word) {
    const Mask *mask = masks_of(scan, index);
    Mask newline = space & mask[MASK_NEWLINE], inline_space = space & ~newline;
    Mask indents = inline_space & follows(c, newline);
    Mask past_text = ~(mask[MASK_SOLID] | mask[CLASS_SPACE]) | mask[MASK_CUT];
    Mask glues = (newline & ~mask[MASK_CUT]) | (scan->rules.whole_last_space ? past_text : NO_BITS);
    Mask after_glued_indents = follows_across_cuts(c, spread(c, indents, inline_space)) & glues;
    FOR_EACH_PLACE(at, after_glued_indents, index) {
        /* An indent follows a newline, so this stops before the start of the text. */
        while (!has_bit(scan, MASK_NEWLINE, at - 1)) at--;
        set_bit(scan, MASK_GLUED, at);
    }
    return heads(c, space) | indents | start_at_characters(scan, index, inline_space & before_word);
}

INLINE_RULE Mask before_solid(const Scan *scan, size_t index) {
    return before(scan, index, MASK_SOLID);
}

/* [^\r\n\p{L}\p{N}]?letters|numbers| ?[^\s\p{L}\p{N}]+tail*|spaces, as cl100k and o200k have it.
 * A tail starts with a newline. A symbol is the prefix of letters only if it starts a word.
 *   text    a . b . . c _ . d _ e
 *   starts  1 1 . 1 . 1 1 . 1 1 . */
INLINE_RULE Mask prefixed_starts(const Scan *scan, size_t index, Carries *c, Mask letter,
                                 Mask symbol, Mask tail_bytes) {
    const Mask *mask = masks_of(scan, index);
    Mask tail = spread(c, follows(c, symbol) & mask[MASK_NEWLINE], tail_bytes);
    Mask symbol_starts = heads(c, symbol & ~tail);
    symbol_starts &= ~follows(c, mask[MASK_BLANK]);
    Mask prefix = symbol_starts | (mask[CLASS_SPACE] & ~mask[MASK_NEWLINE]);
    prefix |= spread(c, follows(c, symbol_starts), mask[MASK_CONTINUATION]);
    Mask starts = symbol_starts | (letter & ~follows(c, letter | prefix));
    starts |= number_starts(scan, index, c);
    return starts |
           space_starts(scan, index, c, mask[CLASS_SPACE] & ~tail, before_solid(scan, index));
}

/* ---- GPT-2 and cl100k ------------------------------------------------------------------------ */

/* A word is a run of one class, with the blank before it.
 *   text    a b 1 _ _ c , _ d
 *   starts  1 . 1 1 1 . 1 1 . */
INLINE_RULE Mask gpt2_starts(const Scan *scan, size_t index, Carries *c) {
    const Mask *mask = masks_of(scan, index);
    Mask letter = letters_of(mask), number = mask[CLASS_NUMBER], space = mask[CLASS_SPACE];
    Mask starts = heads(c, letter);
    starts |= heads(c, number);
    starts |= heads(c, mask[MASK_SOLID] & ~letter & ~number);
    starts &= ~follows(c, mask[MASK_BLANK]);
    starts |= heads(c, space) | start_at_characters(scan, index, space & before_solid(scan, index));
    end_contractions(scan, index, starts);
    return starts;
}

INLINE_RULE Mask cl100k_starts(const Scan *scan, size_t index, Carries *c) {
    const Mask *mask = masks_of(scan, index);
    Mask letter = letters_of(mask) | (scan->rules.marks_are_letters ? mask[CLASS_MARK] : NO_BITS);
    Mask symbol = mask[MASK_SOLID] & ~letter & ~mask[CLASS_NUMBER];
    Mask starts = prefixed_starts(scan, index, c, letter, symbol, mask[MASK_NEWLINE]);
    end_contractions(scan, index, starts);
    return starts;
}

/* ---- o200k ----------------------------------------------------------------------------------- *
 * Here a mark is a letter unless a run of symbols has taken it (then it loses its CLASS_MARK bit),
 * and a contraction after letters is GLUED to them and belongs to no class. Nor does Kimi's
 * Han, which has MASK_TRAIT, until a word of numbers or symbols takes it. */

RARE_RULE Mask o200k_letters(const Mask *mask) {
    return (letters_of(mask) | mask[CLASS_MARK]) & ~(mask[MASK_GLUED] | mask[MASK_TRAIT]);
}

RARE_RULE Mask o200k_symbols(const Mask *mask) {
    return mask[MASK_SOLID] &
           ~(o200k_letters(mask) | mask[CLASS_NUMBER] | mask[MASK_GLUED] | mask[MASK_TRAIT]);
}

RARE_RULE bool is_o200k_symbol(const Scan *scan, size_t at) {
    return is_in_mask(o200k_symbols(masks_of(scan, at / BLOCK_BYTES)), at);
}

RARE_RULE bool is_in_tail(const Scan *scan, size_t at) {
    for (; goes_on_at(scan, at); at--) {
        bool is_newline = has_bit(scan, MASK_NEWLINE, at);
        if (!is_newline && !has_bit(scan, MASK_SLASH, at)) break;
        if (is_newline && is_o200k_symbol(scan, at - 1)) return true;
    }
    return false;
}

/* Whether a word of symbols has begun before `at`, and so takes a symbol there. */
RARE_RULE bool continues_symbols(const Scan *scan, size_t at) {
    return goes_on_at(scan, at) && (scan->text[at - 1] == ' ' ||
                                    (is_o200k_symbol(scan, at - 1) && !is_in_tail(scan, at - 1)));
}

RARE_RULE void take_marks(const Scan *scan, size_t at) {
    for (; goes_on_at(scan, at) && has_bit(scan, CLASS_MARK, at); at++)
        clear_bit(scan, CLASS_MARK, at);
}

/* A symbol that starts a word is only the prefix of the marks after it. Any other takes them. */
RARE_RULE void settle_marks(const Scan *scan, size_t at) {
    ASSERT(at > 0 && has_bit(scan, MASK_SOLID, at - 1));
    size_t symbol = character_start(scan, at - 1);
    if (!is_in_tail(scan, symbol) && continues_symbols(scan, symbol)) take_marks(scan, at);
}

/* For the few of Kimi's Han that are numbers, symbols or marks, such as U+3007. */
RARE_RULE void settle_han(const Scan *scan, size_t at) {
    if (has_bit(scan, CLASS_NUMBER, at)) {
        count_numbers_by_character(scan, at);
    } else if (continues_symbols(scan, at)) {
        do {
            clear_bit(scan, MASK_TRAIT, at);
            clear_bit(scan, CLASS_MARK, at);
            at++;
        } while (has_bit(scan, MASK_CONTINUATION, at));
        take_marks(scan, at);
    }
}

RARE_RULE void settle_contraction(const Scan *scan, size_t at) {
    if (!is_in_mask(o200k_letters(masks_of(scan, (at - 1) / BLOCK_BYTES)), at - 1)) return;
    for (size_t size = contraction_size(scan, at); size > 0; size--)
        set_bit(scan, MASK_GLUED, at + size - 1);
}

/* A capital starts a word once a small letter has come. So do capitals that end a run of letters
 * after a caseless one (x), because the pattern backtracks to that.
 *   text    A B c x D e _ x A b _ x A B
 *   starts  1 . . . 1 . 1 . . . 1 . 1 . */
INLINE_RULE Mask o200k_starts(const Scan *scan, size_t index, Carries *c) {
    const Mask *mask = masks_of(scan, index);
    Mask any_letter = letters_of(mask) | mask[CLASS_MARK];
    Mask unsettled = mask[MASK_APOSTROPHE] & follows(c, any_letter);
    unsettled |= mask[CLASS_MARK] & ~mask[MASK_TRAIT] & follows(c, o200k_symbols(mask));
    unsettled |= mask[MASK_TRAIT] & ~(letters_of(mask) | mask[MASK_CONTINUATION]);
    FOR_EACH_PLACE(at, unsettled, index) {
        if (scan->text[at] == '\'') settle_contraction(scan, at);
        else if (has_bit(scan, MASK_TRAIT, at)) settle_han(scan, at);
        else if (has_bit(scan, CLASS_MARK, at)) settle_marks(scan, at);
    }

    Mask letter = o200k_letters(mask), upper = letter & mask[CLASS_UPPER];
    Mask lower = letter & mask[CLASS_LOWER], caseless = letter & ~upper & ~lower;
    Mask after_capitals = follows_across_cuts(c, spread(c, follows(c, caseless), upper));
    Mask after_last_capitals = after_capitals & (~letter | mask[MASK_CUT]);
    FOR_EACH_PLACE(at, after_last_capitals, index) {
        /* These capitals follow a caseless letter, so this stops there. */
        while (has_bit(scan, CLASS_UPPER, at - 1)) at--;
        set_bit(scan, MASK_STARTS, at);
    }
    Mask starts = upper & follows(c, spread(c, lower, lower | caseless));
    starts |= heads(c, mask[MASK_TRAIT]);
    return starts | prefixed_starts(scan, index, c, letter, o200k_symbols(mask),
                                    mask[MASK_NEWLINE] | mask[MASK_SLASH]);
}

/* ---- DeepSeek -------------------------------------------------------------------------------- *
 * Its first two patterns cut out numbers, and Han with kana; no later rule looks across those
 * edges. An ASCII symbol that starts a word takes the ASCII letters after it, as in ".json".     */

INLINE_RULE Mask deepseek_starts(const Scan *scan, size_t index, Carries *c) {
    const Mask *mask = masks_of(scan, index), *next = next_masks(scan, index);
    Mask han = mask[MASK_TRAIT], ascii = ~mask[MASK_NON_ASCII], symbol = mask[CLASS_SYMBOL];
    Mask letter = letters_of(mask) | mask[CLASS_MARK];
    Mask other = mask[MASK_SOLID] & ~(letter | symbol | mask[CLASS_NUMBER]);
    Mask no_edge = ~(han ^ follows(c, han));
    Mask no_edge_next = ~(han ^ precedes(han, next[MASK_TRAIT]));
    no_edge_next &= ~precedes(mask[MASK_CUT], next[MASK_CUT]);

    Mask starts = symbol & ~(follows(c, symbol | mask[MASK_BLANK]) & no_edge);
    Mask free_letter = letter & ~spread(c, follows(c, starts & ascii), letter & ascii);
    Mask prefix = other | (mask[CLASS_SPACE] & ~mask[MASK_NEWLINE]);
    starts |= free_letter & ~(follows(c, free_letter | prefix) & no_edge);

    Mask before_letter = precedes(letter, letters_of(next) | next[CLASS_MARK]);
    starts |= other & ~(follows(c, other) & no_edge);
    starts |= start_at_characters(scan, index, other & before_letter & no_edge_next);
    starts |= number_starts(scan, index, c);

    Mask tail = spread(c, follows(c, symbol) & no_edge, mask[MASK_NEWLINE]);
    Mask before_word = before_solid(scan, index) & no_edge_next &
                       ~precedes(mask[CLASS_NUMBER], next[CLASS_NUMBER]);
    return starts | space_starts(scan, index, c, mask[CLASS_SPACE] & ~tail, before_word);
}

/* ---- Runs ------------------------------------------------------------------------------------ *
 * The members are classed as numbers, and the prefixes as white space. The text between two matches
 * is a word too. */

/* Of member{n}: a group that is not full belongs to the text after it. */
RARE_RULE void cut_out_if_full(const Scan *scan, size_t start) {
    size_t end = start + scan->rules.digits;
    for (size_t at = start + 1; at < end; at++)
        if (!goes_on_at(scan, at) || !has_bit(scan, CLASS_NUMBER, at)) return;
    set_bit(scan, MASK_STARTS, start);
    set_bit(scan, MASK_STARTS, end);
}

/*   text    . _ a b , , _ _ c      (with \s?\p{L}+)
 *   starts  1 1 . . 1 . . 1 . */
INLINE_RULE Mask run_starts(const Scan *scan, size_t index, Carries *c) {
    const Mask *mask = masks_of(scan, index);
    Mask member = mask[CLASS_NUMBER], prefix = mask[CLASS_SPACE];
    Mask given = mask[MASK_CUT] | (Mask){index == 0}, matches = number_starts(scan, index, c);
    matches &= ~follows(c, prefix);
    Mask after_runs = follows(c, member) & ~member;
    if (scan->rules.runs->is_exact) {
        FOR_EACH_PLACE(at, matches, index) cut_out_if_full(scan, at);
        return given;
    }
    matches |= start_at_characters(scan, index, prefix & before(scan, index, CLASS_NUMBER));
    return given | matches | after_runs;
}

/* ---- White space, and BERT ------------------------------------------------------------------- */

/* White space is dropped, and each character of `alone` is a word.
 *   text    a b , _ c _
 *   starts  1 . 1 . 1 .
 *   ends    . . 1 1 . 1 */
INLINE_RULE Mask spaced_starts(const Scan *scan, size_t index, Carries *c, Mask alone) {
    Mask *mask = masks_of(scan, index);
    Mask run = mask[MASK_SOLID] & ~alone, after_run = follows_across_cuts(c, run);
    Mask goes_on = run & after_run & ~mask[MASK_CUT];
    mask[MASK_ENDS] =
        (after_run & ~goes_on) | (follows_across_cuts(c, alone) & ~mask[MASK_CONTINUATION]);
    return (run & ~goes_on) | (alone & ~mask[MASK_CONTINUATION]);
}

INLINE_RULE Mask starts_of(Family family, const Scan *scan, size_t index, Carries *c) {
    const Mask *mask = masks_of(scan, index);
    Mask punctuation = mask[MASK_TRAIT] | (mask[CLASS_SYMBOL] & ~mask[MASK_NON_ASCII]);
    carries_start_block(c);
    c->cuts = mask[MASK_CUT];
    switch (family) {
    case FAMILY_GPT2: return gpt2_starts(scan, index, c);
    case FAMILY_CL100K: return cl100k_starts(scan, index, c);
    case FAMILY_O200K: return o200k_starts(scan, index, c);
    case FAMILY_DEEPSEEK: return deepseek_starts(scan, index, c);
    case FAMILY_RUNS: return run_starts(scan, index, c);
    case FAMILY_BERT: return spaced_starts(scan, index, c, punctuation);
    default: return spaced_starts(scan, index, c, NO_BITS);
    }
}
