/* What any piece of work needs: memory, a place for its error, and a way to be interrupted.
 * Internal functions return false on failure and leave the cause in their Context. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "include/pybpe.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE static __attribute__((noinline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* To MinGW's GCC, plain `printf` means Microsoft's, which lacks %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_FORMAT gnu_printf
#else
#define PRINTF_FORMAT printf
#endif

/* Only for functions that hold nothing that needs freeing. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (UNLIKELY(!(call))) return false;                                                       \
    } while (0)

/* Where it knows that a size is small, GCC makes of memcpy an instruction that is slow to start. */
ALWAYS_INLINE void *copy_few(void *target, const void *source, size_t size) {
    __asm__("" : "+r"(size));
    return memcpy(target, source, size);
}

/* Belongs to one thread. */
typedef struct {
    pybpe_allocator allocator;
    pybpe_interrupt interrupt;
    size_t unchecked_work; /* since `interrupt` was last asked */
    pybpe_error error;
} Context;

Context pb_context(const pybpe_allocator *allocator);

/* Records the cause and returns false. */
bool pb_fail(Context *context, pybpe_status status, const char *format, ...)
    __attribute__((format(PRINTF_FORMAT, 3, 4), cold));

/* Ends a public call: hands the caller the cause, if there is one, and returns the status. */
pybpe_status pb_report(const Context *context, bool succeeded, pybpe_error *error);

/* Ends a public call that was given NULL for one of `arguments`. */
pybpe_status pb_report_null(const char *arguments, pybpe_error *error);

/* False, with PYBPE_INTERRUPTED recorded, once the caller wants the work to stop. */
bool pb_keep_going(Context *context);

/* The same, but asks only once enough work has added up, however small its pieces are. A unit is
 * about a byte of text, and each piece costs some more. */
static inline bool keep_going_after(Context *context, size_t units) {
    enum { UNITS_PER_PIECE = 16, UNITS_BETWEEN_CHECKS = 32 << 10 };
    context->unchecked_work += units + UNITS_PER_PIECE;
    return LIKELY(context->unchecked_work < UNITS_BETWEEN_CHECKS) || pb_keep_going(context);
}

/* Copies a caller's struct (NULL for all defaults) over `copy`, which has `size` bytes. */
bool pb_read_options(Context *context, const void *given, void *copy, size_t size);

/* These return NULL, with the error recorded, when memory runs out. */
void *pb_allocate(Context *context, size_t count, size_t item_size);
void *pb_allocate_zeroed(Context *context, size_t count, size_t item_size);
void *pb_reallocate(Context *context, void *block, size_t count, size_t item_size);
void pb_free(Context *context, void *block);

/* Memory for random access: aligned to cache lines, on huge pages if large, and set to `fill`. */
void *pb_allocate_table(Context *context, size_t count, size_t item_size, int fill);
void pb_free_table(Context *context, void *table);
