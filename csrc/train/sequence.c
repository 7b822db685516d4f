#include "train/sequence.h"

#include "train/letters.h"

/* What turns a word into its first symbols. */
typedef struct {
    const Lexicon *lexicon;
    U32Array symbol_of_id;
    U32Array symbol_of_letter; /* by code * FORM_COUNT + form; filled in as letters come */
    ByteArray string;
    /* To go on from a vocabulary that has merges, its own model splits the words. */
    pybpe_tokenizer *model;
    pybpe_encoder *encoder;
    size_t thread_count;
    ARRAY(pybpe_text) texts;
    pybpe_batch *batch; /* the ids of the words from first_in_batch on */
    size_t first_in_batch;
} Segmenter;

#define NOT_LOOKED_UP UINT32_MAX

uint64_t pb_heavy_count(const Sequence *sequence, uint32_t position) {
    const uint32_t *starts = sequence->heavy_starts.items;
    size_t word = 0;
    for (size_t count = sequence->heavy_starts.count; count > 1; count -= count / 2)
        word += starts[word + count / 2] <= position ? count / 2 : 0;
    return sequence->heavy_counts.items[word];
}

static uint32_t token_length(const Lexicon *lexicon, uint32_t id) {
    const pybpe_spec *spec = lexicon->pipeline;
    pybpe_bytes token = token_at(lexicon, id);
    uint32_t length = 0;
    for (size_t at = 0; at < token.size; at += read_letter(spec, token, at).size) length++;
    return length;
}

static bool add_symbol(Context *context, Sequence *sequence, Segmenter *segmenter, uint32_t id) {
    if (id == PYBPE_NO_ID || segmenter->symbol_of_id.items[id] != GAP) return true;
    segmenter->symbol_of_id.items[id] = (uint32_t)sequence->symbols.count;
    uint32_t length = segmenter->model ? token_length(segmenter->lexicon, id) : 1;
    return PUSH(context, sequence->symbols, (SymbolInfo){id, 1, length});
}

/* Bytes come first, those that print as themselves in GPT-2's alphabet before the others. */
static bool number_symbols(Context *context, Sequence *sequence, Segmenter *segmenter) {
    const Lexicon *lexicon = segmenter->lexicon;
    size_t count = token_count(lexicon);
    TRY(RESET(context, segmenter->symbol_of_id, count) &&
        PUSH(context, sequence->symbols, (SymbolInfo){PYBPE_NO_ID, 1, 0}));
    memset(segmenter->symbol_of_id.items, GAP, count * sizeof(uint32_t));
    for (unsigned i = 0; lexicon->pipeline->flags & PYBPE_BYTE_LEVEL && i < 2 * 256; i++) {
        uint8_t byte = (uint8_t)i;
        if ((printable_of_byte(byte) == byte) == (i < 256))
            TRY(add_symbol(context, sequence, segmenter,
                           pb_lexicon_find(lexicon, (pybpe_bytes){(char *)&byte, 1})));
    }
    for (uint32_t id = 0; id < count; id++)
        TRY(add_symbol(context, sequence, segmenter,
                       pb_lexicon_find(lexicon, token_at(lexicon, id))));
    return true;
}

static uint32_t symbol_of_string(const Segmenter *segmenter, pybpe_bytes string) {
    uint32_t id = pb_lexicon_find(segmenter->lexicon, string);
    return id == PYBPE_NO_ID ? GAP : segmenter->symbol_of_id.items[id];
}

NEVER_INLINE bool look_up_letter(Context *context, Segmenter *segmenter, size_t index) {
    U32Array *known = &segmenter->symbol_of_letter;
    while (known->count <= index) TRY(PUSH(context, *known, NOT_LOOKED_UP));
    uint32_t code = (uint32_t)(index / FORM_COUNT);
    TRY(pb_letter_string(context, segmenter->lexicon->pipeline, code, index % FORM_COUNT,
                         &segmenter->string));
    known->items[index] = symbol_of_string(segmenter, bytes_of(segmenter->string));
    return true;
}

/* These two append a word's symbols, each with `weight` above it. */
static bool segment_by_letters(Context *context, Segmenter *segmenter, pybpe_bytes word,
                               uint32_t weight, U32Array *cells) {
    const pybpe_spec *spec = segmenter->lexicon->pipeline;
    const U32Array *known = &segmenter->symbol_of_letter;
    unsigned forms = forms_of(spec);
    for (size_t at = 0; at < word.size;) {
        TRY(keep_going(context, 1));
        Character letter = read_letter(spec, word, at);
        size_t index =
            letter.code * FORM_COUNT + (forms & form_at(at, at + letter.size, word.size));
        bool is_stray = letter.code >= STRAY_BYTE; /* would stretch the table past all Unicode */
        if (UNLIKELY(index >= known->count || known->items[index] == NOT_LOOKED_UP) && !is_stray)
            TRY(look_up_letter(context, segmenter, index));
        cells->items[cells->count++] = (is_stray ? GAP : known->items[index]) | weight;
        at += letter.size;
    }
    if (spec->flags & PYBPE_END_OF_WORD_SYMBOL)
        cells->items[cells->count++] = symbol_of_string(segmenter, END_OF_WORD) | weight;
    return true;
}

static bool encode_words_from(Context *context, Segmenter *segmenter,
                              const pybpe_word_counts *words, size_t first) {
    enum { BATCH_BYTES = 4 << 20 };
    segmenter->texts.count = 0;
    segmenter->first_in_batch = first;
    for (size_t i = first;
         i < words->word_count && words->bounds[i] - words->bounds[first] < BATCH_BYTES; i++) {
        pybpe_bytes word = counted_word(words, i);
        TRY(PUSH(context, segmenter->texts, (pybpe_text){.data = word.data, .length = word.size}));
    }
    pybpe_encode_options options = {.struct_size = sizeof options,
                                    .flags = PYBPE_NO_TEMPLATE,
                                    .threads = (uint32_t)segmenter->thread_count,
                                    .interrupt = context->interrupt};
    return !pybpe_encode_batch(segmenter->encoder, segmenter->texts.items, NULL,
                               segmenter->texts.count, &options, segmenter->batch, &context->error);
}

static bool segment_by_model(Context *context, Segmenter *segmenter, const pybpe_word_counts *words,
                             size_t index, uint32_t weight, U32Array *cells) {
    const pybpe_batch *batch = segmenter->batch;
    if (index == segmenter->first_in_batch + batch->row_count)
        TRY(encode_words_from(context, segmenter, words, index));
    const uint64_t *bounds = batch->bounds + (index - segmenter->first_in_batch);
    if (cells->count + (bounds[1] - bounds[0]) >= UINT32_MAX)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED, "the distinct words hold over 2^32 tokens");
    TRY(RESERVE(context, *cells, bounds[1] - bounds[0]));
    for (size_t i = bounds[0]; i < bounds[1]; i++)
        cells->items[cells->count++] = segmenter->symbol_of_id.items[batch->ids[i]] | weight;
    return true;
}

static bool compile_model(Context *context, Segmenter *segmenter) {
    pybpe_spec spec = pb_lexicon_spec(segmenter->lexicon);
    if (!segmenter->lexicon->pipeline->merge_count) return true;
    spec.normalizer_count = spec.splitter_count = 0;
    return !pybpe_tokenizer_new(&spec, &context->allocator, &segmenter->model, &context->error) &&
           !pybpe_encoder_new(segmenter->model, NULL, &segmenter->encoder, &context->error) &&
           !pybpe_batch_new(&context->allocator, &segmenter->batch, &context->error);
}

static bool segment_words(Context *context, Sequence *sequence, Segmenter *segmenter,
                          const pybpe_word_counts *words) {
    U32Array *cells = &sequence->cells;
    size_t word_count = words->word_count;
    size_t most_letters = segmenter->model ? 0 : words->bounds[word_count];
    TRY(RESERVE(context, *cells, most_letters + 2 * word_count + 1) &&
        RESERVE(context, sequence->word_starts, word_count + 1));
    cells->items[cells->count++] = GAP;
    for (size_t i = 0; i < word_count; i++) {
        TRY(keep_going(context, 1));
        uint32_t start = (uint32_t)cells->count;
        uint64_t count = words->counts[i];
        TRY(PUSH(context, sequence->word_starts, start));
        if (count >= HEAVY)
            TRY(PUSH(context, sequence->heavy_starts, start) &&
                PUSH(context, sequence->heavy_counts, count));
        uint32_t weight = (uint32_t)MIN(count, HEAVY) << SYMBOL_BITS;
        TRY(segmenter->model
                ? segment_by_model(context, segmenter, words, i, weight, cells)
                : segment_by_letters(context, segmenter, counted_word(words, i), weight, cells));
        sequence->total += (cells->count - start) * count;
        TRY(PUSH(context, *cells, GAP));
    }
    return PUSH(context, sequence->word_starts, (uint32_t)cells->count);
}

bool pb_sequence_fill(Context *context, Sequence *sequence, const Lexicon *lexicon,
                      const pybpe_word_counts *words, size_t thread_count) {
    Segmenter segmenter = {.lexicon = lexicon, .thread_count = thread_count};
    bool ok = compile_model(context, &segmenter) && number_symbols(context, sequence, &segmenter) &&
              segment_words(context, sequence, &segmenter, words);
    RELEASE(context, segmenter.texts);
    pybpe_batch_free(segmenter.batch);
    pybpe_encoder_free(segmenter.encoder);
    pybpe_tokenizer_free(segmenter.model);
    RELEASE(context, segmenter.symbol_of_id);
    RELEASE(context, segmenter.symbol_of_letter);
    RELEASE(context, segmenter.string);
    return ok;
}

void pb_sequence_free(Context *context, Sequence *sequence) {
    RELEASE(context, sequence->cells);
    RELEASE(context, sequence->symbols);
    RELEASE(context, sequence->word_starts);
    RELEASE(context, sequence->heavy_starts);
    RELEASE(context, sequence->heavy_counts);
}
