/* The public calls that decode. */
#include "decode/stream.h"
#include "engine/tokenizer.h"

/* A block's text stays in the nearest cache until it is copied out. */
enum { BLOCK_IDS = 1024 };

struct pybpe_decoder {
    Context context;
    DecodeStream stream;
};

static bool check_flags(Context *context, uint32_t flags) {
    if (flags < 2 * PYBPE_VALID_UTF8) return true;
    return pb_fail(context, PYBPE_INVALID_ARGUMENT, "unknown decode flags 0x%X", flags);
}

pybpe_bytes pybpe_token_bytes(const pybpe_tokenizer *tokenizer, uint32_t id) {
    if (!tokenizer || !table_has(tokenizer->decode_table, id)) return (pybpe_bytes){NULL, 0};
    Context context = pb_context(&tokenizer->allocator);
    const TokenStrings *middle = pb_middle_strings(&context, tokenizer->decode_table);
    return middle ? string_of(middle, id) : (pybpe_bytes){NULL, 0};
}

static bool decode_into(Context *context, DecodeStream *stream, const uint32_t *ids, size_t count,
                        char *text, size_t capacity, size_t *size) {
    for (size_t at = 0; at < count; at += BLOCK_IDS) {
        size_t block = MIN(count - at, BLOCK_IDS);
        pybpe_bytes output;
        TRY(pb_stream_feed(context, stream, ids + at, block, at + block == count, &output));
        if (output.size > 0 && *size + output.size <= capacity)
            memcpy(text + *size, output.data, output.size);
        *size += output.size;
    }
    return *size <= capacity ||
           pb_fail(context, PYBPE_BUFFER_TOO_SMALL,
                   "the text needs %zu bytes, but the buffer holds %zu", *size, capacity);
}

pybpe_status pybpe_decode(const pybpe_tokenizer *tokenizer, const uint32_t *ids, size_t count,
                          uint32_t flags, char *text, size_t capacity, size_t *size,
                          pybpe_error *error) {
    if (!tokenizer || (!ids && count) || (!text && capacity) || !size)
        return pb_report_null("tokenizer, ids, text and size", error);
    Context context = pb_context(&tokenizer->allocator);
    DecodeStream stream;
    *size = 0;
    bool decoded = pb_stream_start(&context, &stream, tokenizer->decode_table, flags) &&
                   check_flags(&context, flags) &&
                   decode_into(&context, &stream, ids, count, text, capacity, size);
    pb_stream_free(&context, &stream);
    return pb_report(&context, decoded, error);
}

pybpe_status pybpe_decoder_new(const pybpe_tokenizer *tokenizer, uint32_t flags,
                               pybpe_decoder **decoder, pybpe_error *error) {
    if (decoder) *decoder = NULL;
    if (!tokenizer || !decoder) return pb_report_null("tokenizer and decoder", error);
    Context context = pb_context(&tokenizer->allocator);
    if (!check_flags(&context, flags) || !(*decoder = pb_allocate(&context, 1, sizeof **decoder)))
        return pb_report(&context, false, error);
    (*decoder)->context = context;
    if (pb_stream_start(&context, &(*decoder)->stream, tokenizer->decode_table, flags))
        return PYBPE_OK;
    pybpe_decoder_free(*decoder);
    *decoder = NULL;
    return pb_report(&context, false, error);
}

static pybpe_status feed(pybpe_decoder *decoder, const uint32_t *ids, size_t count, bool is_last,
                         pybpe_bytes *output, pybpe_error *error) {
    if (!decoder || (!ids && count) || !output)
        return pb_report_null("decoder, ids and output", error);
    /* Feeding would take the ids before an unknown one. */
    bool fed = (count <= 1 || pb_stream_check(&decoder->context, &decoder->stream, ids, count)) &&
               pb_stream_feed(&decoder->context, &decoder->stream, ids, count, is_last, output);
    if (!fed) *output = LITERAL("");
    return pb_report(&decoder->context, fed, error);
}

pybpe_status pybpe_decoder_step(pybpe_decoder *decoder, uint32_t id, pybpe_bytes *output,
                                pybpe_error *error) {
    return feed(decoder, &id, 1, false, output, error);
}

pybpe_status pybpe_decoder_steps(pybpe_decoder *decoder, const uint32_t *ids, size_t count,
                                 pybpe_bytes *output, pybpe_error *error) {
    return feed(decoder, ids, count, false, output, error);
}

pybpe_status pybpe_decoder_flush(pybpe_decoder *decoder, pybpe_bytes *output, pybpe_error *error) {
    return feed(decoder, NULL, 0, true, output, error);
}

void pybpe_decoder_free(pybpe_decoder *decoder) {
    if (!decoder) return;
    Context context = decoder->context;
    pb_stream_free(&context, &decoder->stream);
    pb_free(&context, decoder);
}
