/* The public calls that load and save .pybpe files. */
#include "engine/tokenizer.h"
#include "spec/disk.h"
#include "text/utf8.h"

/* Ends a public call, putting the path (or its end, if it is long) before the cause. */
static pybpe_status report_for(Context *context, bool succeeded, const char *path,
                               pybpe_error *error) {
    enum { LONGEST_SHOWN = 120 };
    if (!succeeded) {
        pybpe_error cause = context->error;
        const char *shown = path + strlen(path) - MIN(strlen(path), LONGEST_SHOWN);
        while (utf8_is_continuation((uint8_t)*shown)) shown++;
        pb_fail(context, cause.status, "%s%s: %s", shown == path ? "" : "...", shown,
                cause.message);
    }
    return pb_report(context, succeeded, error);
}

pybpe_status pybpe_load(const char *path, const pybpe_allocator *allocator,
                        pybpe_tokenizer **tokenizer, pybpe_error *error) {
    if (tokenizer) *tokenizer = NULL;
    if (!path || !tokenizer) return pb_report_null("path and tokenizer", error);
    Context context = pb_context(allocator);
    OwnedSpec owned;
    bool loaded =
        pb_spec_load(&context, path, &owned) && pb_tokenizer_compile(&context, &owned, tokenizer);
    return report_for(&context, loaded, path, error);
}

pybpe_status pybpe_load_bytes(const void *file, size_t size, const pybpe_allocator *allocator,
                              pybpe_tokenizer **tokenizer, pybpe_error *error) {
    if (tokenizer) *tokenizer = NULL;
    if ((!file && size) || !tokenizer) return pb_report_null("file and tokenizer", error);
    Context context = pb_context(allocator);
    OwnedSpec owned;
    bool loaded = pb_spec_read(&context, file, size, &owned) &&
                  pb_tokenizer_compile(&context, &owned, tokenizer);
    return pb_report(&context, loaded, error);
}

pybpe_status pybpe_save(const pybpe_tokenizer *tokenizer, const char *path, pybpe_error *error) {
    if (!tokenizer || !path) return pb_report_null("tokenizer and path", error);
    Context context = pb_context(&tokenizer->allocator);
    return report_for(&context, pb_spec_save(&context, &tokenizer->owned.spec, path), path, error);
}

pybpe_status pybpe_save_bytes(const pybpe_tokenizer *tokenizer, void *file, size_t capacity,
                              size_t *size, pybpe_error *error) {
    if (!tokenizer || (!file && capacity) || !size)
        return pb_report_null("tokenizer, file and size", error);
    Context context = pb_context(&tokenizer->allocator);
    *size = pb_spec_write(&tokenizer->owned.spec, file, capacity);
    bool fits = *size <= capacity ||
                pb_fail(&context, PYBPE_BUFFER_TOO_SMALL,
                        "the file needs %zu bytes, but the buffer holds %zu", *size, capacity);
    return pb_report(&context, fits, error);
}
