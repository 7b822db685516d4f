#define _POSIX_C_SOURCE 200809L
#include "spec/disk.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/hash.h"

/* ---- What differs between systems. Each sets errno when it fails. ---------------------------- */

#ifdef _WIN32
#include <io.h>
#include <windows.h>

enum { LONGEST_PATH = 4096 };

static bool widen(const char *text, wchar_t wide[LONGEST_PATH]) {
    errno = EINVAL;
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, LONGEST_PATH) > 0;
}

static FILE *open_file(const char *path, bool writing) {
    wchar_t wide[LONGEST_PATH];
    return widen(path, wide) ? _wfopen(wide, writing ? L"wb" : L"rb") : NULL;
}

static bool sync_file(FILE *stream) { return _commit(_fileno(stream)) == 0; }

static bool replace_file(const char *from, const char *to) {
    wchar_t wide_from[LONGEST_PATH], wide_to[LONGEST_PATH];
    TRY(widen(from, wide_from) && widen(to, wide_to));
    errno = EACCES;
    return MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING);
}

static void remove_file(const char *path) {
    wchar_t wide[LONGEST_PATH];
    if (widen(path, wide)) _wremove(wide);
}
#else
#include <unistd.h>

static FILE *open_file(const char *path, bool writing) {
    return fopen(path, writing ? "wbx" : "rb");
}

static bool sync_file(FILE *stream) { return fsync(fileno(stream)) == 0; }

/* Keeps the permissions of the file that was there, and never replaces a device or a folder. */
static bool replace_file(const char *from, const char *to) {
    struct stat old;
    if (stat(to, &old) == 0) {
        errno = S_ISDIR(old.st_mode) ? EISDIR : EINVAL;
        TRY(S_ISREG(old.st_mode) && chmod(from, old.st_mode & 0777) == 0);
    }
    return rename(from, to) == 0;
}

static void remove_file(const char *path) { remove(path); }
#endif

/* ---- Loading and saving ---------------------------------------------------------------------- */

static bool fail_to(Context *context, const char *action) {
    return pb_fail(context, PYBPE_IO_ERROR, "cannot %s the file: %s", action, strerror(errno));
}

static bool read_exactly(Context *context, FILE *stream, uint8_t *bytes, size_t size) {
    if (fread(bytes, 1, size, stream) == size) return true;
    if (ferror(stream)) return fail_to(context, "read");
    return pb_fail(context, PYBPE_IO_ERROR, "the file shrank while it was being read");
}

/* The header comes first, so that a large file of another kind is refused unread. */
static bool read_spec(Context *context, FILE *stream, OwnedSpec *owned) {
    struct stat status;
    if (fstat(fileno(stream), &status) != 0) return fail_to(context, "read");
    if (!S_ISREG(status.st_mode))
        return pb_fail(context, PYBPE_IO_ERROR, "this is %s, not a file",
                       S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    size_t size = (size_t)status.st_size;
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
    FILE *stream = open_file(path, false);
    if (!stream) return fail_to(context, "open");
    bool loaded = read_spec(context, stream, owned);
    fclose(stream);
    return loaded;
}

static bool write_through(Context *context, const char *draft, const char *path,
                          const uint8_t *file, size_t size) {
    FILE *stream = open_file(draft, true);
    if (!stream) return fail_to(context, "create");
    bool saved =
        (fwrite(file, 1, size, stream) == size && fflush(stream) == 0 && sync_file(stream)) ||
        fail_to(context, "write");
    if (fclose(stream) != 0 && saved) saved = fail_to(context, "write");
    saved = saved && (replace_file(draft, path) || fail_to(context, "replace"));
    if (!saved) remove_file(draft);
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
