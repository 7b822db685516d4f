/* Turns counted words into runs of symbols, and symbols back into text. */
#include "base/hash.h"
#include "text/utf8.h"
#include "train/unigram_lattice.h"

/* Distinct words beyond this many bytes are sampled, which bounds time and memory. */
enum { MOST_BYTES = 16 << 20, MOST_BYTES_PER_PIECE = 500 };

/* A run that came fewer times than `least_count` is kept with the chance count / least_count, and
 * then counts as least_count. On average, each piece is used as often as in the whole corpus. */
typedef struct {
    double least_count;
    uint64_t random; /* always starts from 0 */
} Sampler;

static bool choose_sampler(Context *context, const UnigramSettings *settings, Sampler *sampler) {
    const pybpe_word_counts *words = settings->words;
    double most = MAX(MOST_BYTES, MOST_BYTES_PER_PIECE * (double)settings->piece_count);
    for (*sampler = (Sampler){.least_count = 1};;) {
        double size = 0, chance = 1 / sampler->least_count;
        for (size_t i = 0; i < words->word_count; i++) {
            TRY(keep_going(context, 1));
            size += (double)counted_word(words, i).size * MIN((double)words->counts[i] * chance, 1);
        }
        if (size <= most) return true;
        sampler->least_count *= MAX(size / most, 1.125);
    }
}

static bool end_run(Context *context, Sampler *sampler, Runs *runs, double count) {
    size_t start = runs->starts.items[runs->counts.count], length = runs->symbols.count - start;
    if (length == 0) return true;
    if (count < sampler->least_count) {
        if ((double)next_random(&sampler->random) * 0x1p-64 * sampler->least_count >= count) {
            runs->symbols.count = start;
            return true;
        }
        count = sampler->least_count;
    }
    runs->character_count += count * (double)length;
    return PUSH(context, runs->symbols, END_OF_RUN) && PUSH(context, runs->counts, count) &&
           PUSH(context, runs->starts, (uint32_t)runs->symbols.count);
}

static bool cut_words(Context *context, const UnigramSettings *settings,
                      const uint32_t *symbol_of_code, Runs *runs) {
    const pybpe_word_counts *words = settings->words;
    Sampler sampler;
    TRY(choose_sampler(context, settings, &sampler) && PUSH(context, runs->starts, 0));
    for (size_t index = 0; index < words->word_count; index++) {
        pybpe_bytes word = counted_word(words, index);
        double count = (double)words->counts[index];
        for (size_t at = 0, length = 0; at < word.size;) {
            TRY(keep_going(context, 1));
            Character next = utf8_read((const uint8_t *)word.data + at, word.size - at);
            uint32_t symbol = symbol_of_code[next.code];
            at += next.size;
            if (symbol == END_OF_RUN || length == MAX_RUN_CHARS) {
                TRY(end_run(context, &sampler, runs, count));
                length = 0;
            }
            if (symbol == END_OF_RUN) continue;
            TRY(PUSH(context, runs->symbols, symbol));
            length++;
        }
        TRY(end_run(context, &sampler, runs, count));
    }
    return true;
}

bool pb_cut_runs(Context *context, const UnigramSettings *settings, Runs *runs) {
    uint32_t *symbol_of_code = pb_allocate_zeroed(context, CHARACTER_LIMIT, sizeof(uint32_t));
    TRY(symbol_of_code);
    for (uint32_t letter = 0; letter < settings->alphabet->count; letter++)
        symbol_of_code[settings->alphabet->items[letter].code] = letter + 1;
    bool done = cut_words(context, settings, symbol_of_code, runs);
    pb_free(context, symbol_of_code);
    return done;
}

size_t pb_symbols_to_utf8(const Alphabet *alphabet, const uint32_t *symbols, size_t length,
                          uint8_t *bytes) {
    size_t size = 0;
    for (size_t i = 0; i < length; i++)
        size += utf8_write(bytes + size, alphabet->items[symbols[i] - 1].code);
    return size;
}
