#include "train/letters.h"

/* However rare, it needs a token: written in fallback bytes, it would not decode to a space. */
enum { SPACE_MARK = 0x2581 };

bool pb_letter_string(Context *context, const pybpe_spec *spec, uint32_t code, unsigned form,
                      ByteArray *string) {
    uint8_t letter[4];
    size_t size = utf8_write(letter, spec->flags & PYBPE_BYTE_LEVEL ? STRAY_BYTE + code : code);
    string->count = 0;
    return (!(form & CONTINUES) ||
            APPEND(context, *string, spec->prefix.data, spec->prefix.size)) &&
           APPEND(context, *string, letter, size) &&
           (!(form & ENDS) || APPEND(context, *string, spec->suffix.data, spec->suffix.size));
}

/* All 256 bytes; or, for an alphabet that is fitted, the commonest of those that it lacks. */
static bool missing_bytes(Context *context, const Lexicon *lexicon, const pybpe_word_counts *words,
                          Alphabet *alphabet) {
    uint64_t counts[256] = {0};
    for (size_t i = 0; lexicon->fits_alphabet && i < words->word_count; i++) {
        pybpe_bytes word = counted_word(words, i);
        for (size_t at = 0; at < word.size; at++)
            counts[(uint8_t)word.data[at]] += words->counts[i];
        TRY(keep_going(context, word.size));
    }
    for (uint32_t byte = 0; byte < 256; byte++) {
        bool is_known =
            pb_lexicon_find(lexicon, (pybpe_bytes){&(char){(char)byte}, 1}) != PYBPE_NO_ID;
        if (!lexicon->fits_alphabet || (counts[byte] && !is_known))
            TRY(PUSH(context, *alphabet, (Letter){byte, counts[byte]}));
    }
    return true;
}

static bool missing_characters(Context *context, const Lexicon *lexicon,
                               const pybpe_word_counts *words, double coverage,
                               Alphabet *alphabet) {
    TRY(pb_count_letters(context, words, alphabet));
    pb_trim_alphabet(alphabet, coverage, SIZE_MAX, SPACE_MARK);
    size_t kept = 0;
    for (size_t i = 0; i < alphabet->count; i++) {
        char letter[4];
        size_t size = utf8_write((uint8_t *)letter, alphabet->items[i].code);
        if (pb_lexicon_admits(lexicon, (pybpe_bytes){letter, size}))
            alphabet->items[kept++] = alphabet->items[i];
    }
    alphabet->count = kept;
    return true;
}

bool pb_missing_letters(Context *context, const Lexicon *lexicon, const pybpe_word_counts *words,
                        double coverage, Alphabet *alphabet) {
    const pybpe_spec *spec = lexicon->pipeline;
    bool is_bytes = spec->flags & PYBPE_BYTE_LEVEL;
    TRY(is_bytes ? missing_bytes(context, lexicon, words, alphabet)
                 : missing_characters(context, lexicon, words, coverage, alphabet));
    if (lexicon->fits_alphabet) {
        size_t ids_a_letter = (size_t)1 << __builtin_popcount(forms_of(spec));
        size_t room = room_left(lexicon) / ids_a_letter;
        pb_trim_alphabet(alphabet, 1, room, SPACE_MARK);
        alphabet->count = MIN(alphabet->count, room); /* with no room, even the mark stays out */
    } else if (!is_bytes && spec->flags & (PYBPE_BYTE_FALLBACK | PYBPE_CHARACTERS_ONLY)) {
        pb_trim_alphabet(alphabet, 1, MAX(room_left(lexicon), 1), SPACE_MARK);
    }
    return true;
}

/* Marks the letters that follow another somewhere. Most Chinese ones, say, never do in BERT. */
static bool mark_continuing(Context *context, const pybpe_spec *spec,
                            const pybpe_word_counts *words, bool *continues) {
    for (size_t i = 0; i < words->word_count; i++) {
        pybpe_bytes word = counted_word(words, i);
        for (size_t at = read_letter(spec, word, 0).size; at < word.size;) {
            TRY(keep_going(context, 1));
            Character letter = read_letter(spec, word, at);
            continues[letter.code] = true;
            at += letter.size;
        }
    }
    return true;
}

static bool add_forms(Context *context, Lexicon *lexicon, const Alphabet *alphabet,
                      const bool *continues, ByteArray *string) {
    const pybpe_spec *spec = lexicon->pipeline;
    for (unsigned form = 0; form < FORM_COUNT; form++)
        for (size_t i = 0; !(form & ~forms_of(spec)) && i < alphabet->count; i++) {
            uint32_t code = alphabet->items[i].code;
            if (form & CONTINUES && continues && !continues[code]) continue;
            TRY(pb_letter_string(context, spec, code, form, string));
            if (pb_lexicon_find(lexicon, bytes_of(*string)) == PYBPE_NO_ID)
                TRY(pb_lexicon_add(context, lexicon, bytes_of(*string)));
        }
    if (spec->flags & PYBPE_END_OF_WORD_SYMBOL &&
        pb_lexicon_find(lexicon, END_OF_WORD) == PYBPE_NO_ID)
        TRY(pb_lexicon_add(context, lexicon, END_OF_WORD));
    return pb_lexicon_check_room(context, lexicon, 0);
}

bool pb_add_alphabet(Context *context, Lexicon *lexicon, const pybpe_word_counts *words,
                     double coverage) {
    const pybpe_spec *spec = lexicon->pipeline;
    Alphabet alphabet = {0};
    ByteArray string = {0};
    bool *continues = NULL;
    bool ok = pb_missing_letters(context, lexicon, words, coverage, &alphabet);
    if (ok && forms_of(spec) & CONTINUES && !(spec->flags & PYBPE_BYTE_LEVEL))
        ok = (continues = pb_allocate_zeroed(context, CHARACTER_LIMIT, sizeof *continues)) &&
             mark_continuing(context, spec, words, continues);
    ok = ok && add_forms(context, lexicon, &alphabet, continues, &string);
    pb_free(context, continues);
    RELEASE(context, string);
    RELEASE(context, alphabet);
    return ok;
}
