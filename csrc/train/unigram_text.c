/* Turns counted words into runs of symbols, and symbols back into text. */
#include "text/utf8.h"
#include "train/unigram_lattice.h"

static bool end_run(Context *context, Runs *runs, uint64_t count) {
    size_t length = runs->symbols.count - runs->starts.items[runs->counts.count];
    if (length == 0) return true;
    if (runs->symbols.count >= UINT32_MAX)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the distinct words have too many characters for Unigram training");
    runs->character_count += (double)count * (double)length;
    return PUSH(context, runs->symbols, END_OF_RUN) && PUSH(context, runs->counts, (double)count) &&
           PUSH(context, runs->starts, (uint32_t)runs->symbols.count);
}

static bool cut_words(Context *context, const pybpe_word_counts *words,
                      const uint32_t *symbol_of_code, Runs *runs) {
    TRY(PUSH(context, runs->starts, 0));
    for (size_t index = 0, steps = 0; index < words->word_count; index++) {
        pybpe_bytes word = counted_word(words, index);
        uint64_t count = words->counts[index];
        for (size_t at = 0, length = 0; count > 0 && at < word.size;) {
            TRY(keep_going_at(context, steps++));
            Character next = utf8_read((const uint8_t *)word.data + at, word.size - at);
            uint32_t symbol = symbol_of_code[next.code];
            at += next.size;
            if (symbol == END_OF_RUN || length == MAX_RUN_CHARS) {
                TRY(end_run(context, runs, count));
                length = 0;
            }
            if (symbol == END_OF_RUN) continue;
            TRY(PUSH(context, runs->symbols, symbol));
            length++;
        }
        TRY(end_run(context, runs, count));
    }
    return true;
}

bool pb_cut_runs(Context *context, const UnigramTask *task, Runs *runs) {
    uint32_t *symbol_of_code = pb_allocate_zeroed(context, CHARACTER_LIMIT, sizeof(uint32_t));
    TRY(symbol_of_code);
    for (uint32_t letter = 0; letter < task->alphabet->count; letter++)
        symbol_of_code[task->alphabet->items[letter].code] = letter + 1;
    bool done = cut_words(context, task->words, symbol_of_code, runs);
    pb_free(context, symbol_of_code);
    return done;
}

size_t pb_spell_symbols(const Alphabet *alphabet, const uint32_t *symbols, size_t length,
                        uint8_t *bytes) {
    size_t size = 0;
    for (size_t i = 0; i < length; i++)
        size += utf8_write(bytes + size, alphabet->items[symbols[i] - 1].code);
    return size;
}
