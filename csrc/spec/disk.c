#include "spec/disk.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/platform.h"

static bool fail_to(Context *context, const char *action) {
    if (errno == EISDIR || errno == ESPIPE)
        return pb_fail(context, PYBPE_IO_ERROR, "this is %s, not a file",
                       errno == EISDIR ? "a folder" : "a pipe or a device");
    return pb_fail(context, PYBPE_IO_ERROR, "cannot %s the file: %s", action, strerror(errno));
}

static bool read_exactly(Context *context, FILE *stream, uint8_t *bytes, size_t size) {
    if (fread(bytes, 1, size, stream) == size) return true;
    if (ferror(stream)) return fail_to(context, "read");
    return pb_fail(context, PYBPE_IO_ERROR, "the file shrank while it was being read");
}

/* The header comes first, so that a large file of another kind is refused unread. */
static bool read_spec(Context *context, FILE *stream, OwnedSpec *owned) {
    uint64_t size;
    if (!pb_file_size(stream, &size)) return fail_to(context, "read");
    uint8_t header[FILE_HEADER_BYTES];
    TRY(read_exactly(context, stream, header, MIN(size, sizeof header)));
    TRY(pb_spec_check_header(context, header, size));

    uint8_t *file = pb_allocate(context, size + TOKEN_BYTES_PADDING, 1);
    if (file && read_exactly(context, stream, file + sizeof header, size - sizeof header))
        return pb_spec_adopt(context, memcpy(file, header, sizeof header), size, owned);
    pb_free(context, file);
    return false;
}

bool pb_spec_load(Context *context, const char *path, OwnedSpec *owned) {
    *owned = (OwnedSpec){0};
    FILE *stream = pb_open_file(path);
    if (!stream) return fail_to(context, "open");
    bool loaded = read_spec(context, stream, owned);
    fclose(stream);
    return loaded;
}

static bool write_through(Context *context, const char *draft, const char *path,
                          const uint8_t *file, size_t size) {
    FILE *stream = pb_create_file(draft);
    if (!stream) return fail_to(context, "create");
    bool saved = (fwrite(file, 1, size, stream) == size && pb_sync_file(stream)) ||
                 fail_to(context, "write");
    if (fclose(stream) != 0 && saved) saved = fail_to(context, "write");
    saved = saved && (pb_replace_file(draft, path) || fail_to(context, "replace"));
    if (!saved) pb_remove_file(draft);
    return saved;
}

bool pb_spec_save(Context *context, const pybpe_spec *spec, const char *path) {
    size_t size = pb_spec_write(spec, NULL, 0), draft_size = strlen(path) + sizeof ".01234567.tmp";
    uint8_t *file = pb_allocate(context, size, 1);
    char *draft = pb_allocate(context, draft_size, 1);
    bool saved = file && draft;
    if (saved) {
        pb_spec_write(spec, file, size);
        snprintf(draft, draft_size, "%s.%08" PRIx32 ".tmp", path, (uint32_t)pb_hash_seed().low);
        saved = write_through(context, draft, path, file, size);
    }
    pb_free(context, file);
    pb_free(context, draft);
    return saved;
}
