/* A spec to a .pybpe file. */
#include "spec/checksum.h"
#include "spec/layout.h"

typedef struct {
    uint8_t *file; /* NULL to measure only */
    size_t size;
} FileWriter;

/* Writes zeros where `data` is NULL. */
static void put(FileWriter *writer, const void *data, size_t size) {
    if (writer->file && data) memcpy(writer->file + writer->size, data, size);
    else if (writer->file) memset(writer->file + writer->size, 0, size);
    writer->size += size;
}

static void put_number(FileWriter *writer, uint64_t number) { put(writer, &number, sizeof number); }

static void put_pair(FileWriter *writer, uint32_t first, uint32_t second) {
    put_number(writer, (uint64_t)second << 32 | first);
}

static void put_array(FileWriter *writer, const void *items, size_t count, size_t item_size) {
    put_number(writer, count);
    put(writer, items, count * item_size);
    put(writer, NULL, field_padding(writer->size));
}

static void put_string(FileWriter *writer, pybpe_bytes string) {
    put_array(writer, string.data, string.size, 1);
}

static void put_steps(FileWriter *writer, const pybpe_step *steps, size_t count) {
    for (size_t i = 0; i < count; i++) {
        put_pair(writer, steps[i].kind, steps[i].flags);
        put_string(writer, steps[i].pattern);
        put_string(writer, steps[i].text);
    }
}

static void put_spec(FileWriter *writer, const pybpe_spec *spec) {
    size_t tokens = spec->token_count;
    put(writer, NULL, FILE_HEADER_BYTES);
    put_pair(writer, spec->model, spec->flags);
    put_number(writer, spec->max_word_chars);
    put_array(writer, spec->token_bounds, tokens + 1, sizeof *spec->token_bounds);
    put_array(writer, spec->token_bytes, tokens ? spec->token_bounds[tokens] : 0, 1);
    put_array(writer, spec->token_flags, tokens, sizeof *spec->token_flags);
    put_array(writer, spec->scores, spec->scores ? tokens : 0, sizeof *spec->scores);
    put_array(writer, spec->merges, spec->merge_count, sizeof *spec->merges);
    put_string(writer, spec->prefix);
    put_string(writer, spec->suffix);
    put_array(writer, spec->single_template, spec->single_template_count,
              sizeof *spec->single_template);
    put_array(writer, spec->pair_template, spec->pair_template_count, sizeof *spec->pair_template);
    put_string(writer, spec->metadata);

    put_number(writer, spec->added_count);
    put_number(writer, spec->normalizer_count);
    put_number(writer, spec->splitter_count);
    put_number(writer, spec->decoder_count);
    for (size_t i = 0; i < spec->added_count; i++) {
        put_pair(writer, spec->added[i].id, spec->added[i].flags);
        put_string(writer, spec->added[i].text);
    }
    put_steps(writer, spec->normalizers, spec->normalizer_count);
    put_steps(writer, spec->splitters, spec->splitter_count);
    put_steps(writer, spec->decoders, spec->decoder_count);
}

size_t pb_spec_write(const pybpe_spec *spec, uint8_t *file, size_t capacity) {
    FileWriter measure = {0};
    put_spec(&measure, spec);
    if (measure.size > capacity) return measure.size;

    put_spec(&(FileWriter){.file = file}, spec);
    FileHeader header = {.version = FILE_VERSION, .size = measure.size};
    memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
    header.checksum = pb_checksum(file + sizeof header, measure.size - sizeof header);
    memcpy(file, &header, sizeof header);
    return measure.size;
}
