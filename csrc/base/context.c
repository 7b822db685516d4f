#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

bool pb_fail(Context *context, pybpe_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->error.message, sizeof context->error.message, format, arguments);
    va_end(arguments);
    context->error.status = status;
    return false;
}

pybpe_status pb_report(const Context *context, bool succeeded, pybpe_error *error) {
    if (succeeded) return PYBPE_OK;
    if (error) *error = context->error;
    return context->error.status;
}

pybpe_status pb_report_null(const char *arguments, pybpe_error *error) {
    Context context = pb_context(NULL);
    pb_fail(&context, PYBPE_INVALID_ARGUMENT, "%s must not be NULL", arguments);
    return pb_report(&context, false, error);
}

bool pb_check_interrupt(Context *context) {
    const pybpe_interrupt *interrupt = &context->interrupt;
    context->unchecked_work = 0;
    if (!interrupt->requested || !interrupt->requested(interrupt->user)) return true;
    return pb_fail(context, PYBPE_INTERRUPTED, "interrupted");
}

/* A larger struct comes from a newer header. Its further fields ask for nothing if they are zero.
 */
static bool check_larger_struct(Context *context, const uint8_t *given, size_t given_size,
                                size_t size) {
    for (size_t at = size; at < given_size; at++)
        if (given[at] != 0)
            return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                           "the struct sets a field at byte %zu, but pybpe " PYBPE_VERSION
                           " knows only its first %zu bytes",
                           at, size);
    return true;
}

bool pb_read_options(Context *context, const void *given, void *copy, size_t size) {
    enum { LARGEST_STRUCT = 4096 }; /* a struct_size beyond this was never set */
    size_t given_size = given ? *(const size_t *)given : 0;
    if (LIKELY(given_size == size)) {
        copy_few(copy, given, size);
        return true;
    }
    if (given && (given_size < sizeof(size_t) || given_size > LARGEST_STRUCT))
        return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                       "struct_size is %zu, but must be the size of the struct", given_size);
    TRY(check_larger_struct(context, given, given_size, size));
    if (given) copy_few(copy, given, MIN(given_size, size));
    if (given_size < size) memset((char *)copy + given_size, 0, size - given_size);
    return true;
}
