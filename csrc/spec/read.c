/* A .pybpe file to a spec, whose arrays and strings point into the file. */
#include <inttypes.h>

#include "spec/check.h"
#include "spec/checksum.h"
#include "spec/layout.h"

/* ---- The header ------------------------------------------------------------------------------ */

static bool fail_wrong_kind(Context *context, pybpe_bytes start) {
    static const struct {
        const char *start, *kind;
    } KINDS[] = {
        {"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
        {"\x89pybpe", "one that was damaged by being treated as text"},
        {"{", "JSON; `pybpe convert` turns a tokenizer.json into a .pybpe file"},
        {"IQ== ", "a tiktoken rank file; `pybpe convert` turns it into a .pybpe file"},
        {"<", "an HTML or XML page"},
        {"\x1F\x8B", "a gzip archive"},
        {"PK\x03\x04", "a zip archive"},
    };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (bytes_start_with(start, (pybpe_bytes){KINDS[i].start, strlen(KINDS[i].start)}))
            return pb_fail(context, PYBPE_INVALID_DATA, "not a .pybpe file, but %s", KINDS[i].kind);
    return pb_fail(context, PYBPE_INVALID_DATA,
                   "not a .pybpe file; `pybpe convert` makes one from other tokenizer files");
}

bool pb_spec_check_header(Context *context, const uint8_t *start, size_t size) {
    FileHeader header;
    if (size == 0) return pb_fail(context, PYBPE_INVALID_DATA, "the file is empty");
    if (memcmp(start, FILE_MAGIC, MIN(size, sizeof header.magic)) != 0)
        return fail_wrong_kind(context,
                               (pybpe_bytes){(const char *)start, MIN(size, sizeof header)});
    if (size < sizeof header)
        return pb_fail(context, PYBPE_INVALID_DATA, "the file is cut short, inside its header");
    memcpy(&header, start, sizeof header);
    if (header.version != FILE_VERSION)
        return pb_fail(context, PYBPE_UNSUPPORTED,
                       "the file has format version %" PRIu64 ", but pybpe %s reads version %d",
                       header.version, PYBPE_VERSION, FILE_VERSION);
    if (header.size != size)
        return pb_fail(context, PYBPE_INVALID_DATA,
                       "the file is %s: it has %zu bytes, but its header says %" PRIu64,
                       size < header.size ? "cut short" : "too long", size, header.size);
    return pb_check_limit(context, size, MAX_FILE_BYTES, "bytes in the file");
}

/* ---- The fields ------------------------------------------------------------------------------ */

/* Once a field overruns the file, `damaged` is set and all further fields are empty. */
typedef struct {
    const uint8_t *file;
    size_t size, at;
    bool damaged;
} FileReader;

static uint64_t take_number(FileReader *reader) {
    uint64_t number = 0;
    if (reader->size - reader->at < sizeof number) reader->damaged = true;
    if (reader->damaged) return 0;
    memcpy(&number, reader->file + reader->at, sizeof number);
    reader->at += sizeof number;
    return number;
}

static void take_pair(FileReader *reader, uint32_t *first, uint32_t *second) {
    uint64_t pair = take_number(reader);
    *first = (uint32_t)pair;
    *second = (uint32_t)(pair >> 32);
}

/* The number of things that follow, each of at least `item_size` bytes. */
static size_t take_count(FileReader *reader, size_t item_size) {
    uint64_t count = take_number(reader);
    size_t rest = reader->size - reader->at;
    if (count > (rest - rest % FIELD_ALIGNMENT) / item_size) reader->damaged = true;
    return reader->damaged ? 0 : (size_t)count;
}

static const void *take_array(FileReader *reader, size_t *count, size_t item_size) {
    *count = take_count(reader, item_size);
    const uint8_t *items = reader->file + reader->at;
    reader->at += *count * item_size + field_padding(*count * item_size);
    return items;
}

static pybpe_bytes take_string(FileReader *reader) {
    pybpe_bytes string;
    string.data = take_array(reader, &string.size, 1);
    return string;
}

static void take_tokens(FileReader *reader, pybpe_spec *spec) {
    size_t bound_count, byte_count, score_count;
    spec->token_bounds = take_array(reader, &bound_count, sizeof *spec->token_bounds);
    spec->token_bytes = take_array(reader, &byte_count, 1);
    spec->token_flags = take_array(reader, &spec->token_count, sizeof *spec->token_flags);
    spec->scores = take_array(reader, &score_count, sizeof *spec->scores);
    if (score_count == 0) spec->scores = NULL;
    if (bound_count != spec->token_count + 1 ||
        spec->token_bounds[spec->token_count] != byte_count ||
        (spec->scores && score_count != spec->token_count))
        reader->damaged = true;
}

static bool take_records(Context *context, FileReader *reader, OwnedSpec *owned) {
    enum { SMALLEST_RECORD = 16 };
    pybpe_spec *spec = &owned->spec;
    spec->added_count = take_count(reader, SMALLEST_RECORD);
    spec->normalizer_count = take_count(reader, SMALLEST_RECORD);
    spec->splitter_count = take_count(reader, SMALLEST_RECORD);
    spec->decoder_count = take_count(reader, SMALLEST_RECORD);
    TRY(pb_spec_check_counts(context, spec));

    size_t step_count = spec->normalizer_count + spec->splitter_count + spec->decoder_count;
    size_t size = spec->added_count * sizeof(pybpe_added_token) + step_count * sizeof(pybpe_step);
    TRY(owned->records = pb_allocate(context, size, 1));
    pybpe_added_token *added = owned->records;
    pybpe_step *steps = (pybpe_step *)(added + spec->added_count);
    for (size_t i = 0; i < spec->added_count; i++) {
        take_pair(reader, &added[i].id, &added[i].flags);
        added[i].text = take_string(reader);
    }
    for (size_t i = 0; i < step_count; i++) {
        take_pair(reader, &steps[i].kind, &steps[i].flags);
        steps[i].pattern = take_string(reader);
        steps[i].text = take_string(reader);
    }
    spec->added = added;
    spec->normalizers = steps;
    spec->splitters = spec->normalizers + spec->normalizer_count;
    spec->decoders = spec->splitters + spec->splitter_count;
    return true;
}

static bool take_spec(Context *context, size_t size, OwnedSpec *owned) {
    FileReader *reader = &(FileReader){.file = owned->file, .size = size, .at = FILE_HEADER_BYTES};
    pybpe_spec *spec = &owned->spec;
    take_pair(reader, &spec->model, &spec->flags);
    spec->max_word_chars = (size_t)take_number(reader);
    take_tokens(reader, spec);
    spec->merges = take_array(reader, &spec->merge_count, sizeof *spec->merges);
    spec->prefix = take_string(reader);
    spec->suffix = take_string(reader);
    spec->single_template =
        take_array(reader, &spec->single_template_count, sizeof *spec->single_template);
    spec->pair_template =
        take_array(reader, &spec->pair_template_count, sizeof *spec->pair_template);
    spec->metadata = take_string(reader);
    TRY(take_records(context, reader, owned));
    if (!reader->damaged && reader->at == size) return true;
    return pb_fail(context, PYBPE_INVALID_DATA,
                   "the file is damaged: the sizes of its fields do not add up, at byte %zu",
                   reader->at);
}

static bool check_checksum(Context *context, const uint8_t *file, size_t size) {
    FileHeader header;
    memcpy(&header, file, sizeof header);
    if (header.checksum == pb_checksum(file + sizeof header, size - sizeof header)) return true;
    return pb_fail(context, PYBPE_INVALID_DATA, "the file is damaged: its checksum does not match");
}

bool pb_spec_adopt(Context *context, uint8_t *file, size_t size, OwnedSpec *owned) {
    *owned = (OwnedSpec){.spec.struct_size = sizeof owned->spec, .file = file};
    memset(file + size, 0, TOKEN_BYTES_PADDING);
    bool sound = pb_spec_check_header(context, file, size) && check_checksum(context, file, size) &&
                 take_spec(context, size, owned) && pb_spec_check_contents(context, &owned->spec);
    if (!sound) pb_spec_free(context, owned);
    return sound;
}
