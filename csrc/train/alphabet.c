#include "train/alphabet.h"

#include <stdlib.h>

#include "text/utf8.h"

static int by_code(const void *first, const void *second) {
    const Letter *a = first, *b = second;
    return (a->code > b->code) - (a->code < b->code);
}

static int by_falling_count(const void *first, const void *second) {
    const Letter *a = first, *b = second;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : by_code(a, b);
}

static bool count_characters(Context *context, const pybpe_word_counts *words, U64Array *counts) {
    for (size_t i = 0; i < words->word_count; i++) {
        pybpe_bytes word = counted_word(words, i);
        for (size_t at = 0; at < word.size;) {
            TRY(keep_going(context, 1));
            Character character = utf8_read((const uint8_t *)word.data + at, word.size - at);
            at += character.size;
            if (character.code >= STRAY_BYTE) continue;
            while (counts->count <= character.code) TRY(PUSH(context, *counts, 0));
            counts->items[character.code] += words->counts[i];
        }
    }
    return true;
}

bool pb_count_letters(Context *context, const pybpe_word_counts *words, Alphabet *alphabet) {
    U64Array counts = {0};
    bool ok = count_characters(context, words, &counts);
    for (uint32_t code = 0; ok && code < counts.count; code++)
        if (counts.items[code]) ok = PUSH(context, *alphabet, (Letter){code, counts.items[code]});
    RELEASE(context, counts);
    return ok;
}

void pb_trim_alphabet(Alphabet *alphabet, double coverage, size_t limit, uint32_t needed) {
    if (!alphabet->count) return;
    Letter *letters = alphabet->items;
    uint64_t total = 0, lost = 0;
    size_t safe = 0;
    for (size_t i = 0; i < alphabet->count; i++) {
        Letter letter = letters[i];
        total += letter.count;
        if (letter.code != needed) continue;
        letters[i] = letters[safe];
        letters[safe++] = letter;
    }
    qsort(letters + safe, alphabet->count - safe, sizeof(Letter), by_falling_count);
    for (; alphabet->count > safe; alphabet->count--) {
        lost += letters[alphabet->count - 1].count;
        if (alphabet->count <= limit && (double)lost > (1 - coverage) * (double)total) break;
    }
    qsort(letters, alphabet->count, sizeof(Letter), by_code);
}
