/* What any work needs: memory, a place for its error, and a way to be interrupted.
 * Internal functions return false on failure and leave the cause in their Context. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "include/pybpe.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Unoptimized, inlined calls share no stack, and a scanner's frame would take megabytes. */
#ifdef __OPTIMIZE__
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE static inline
#endif
#define NEVER_INLINE static __attribute__((noinline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

enum { CACHE_LINE = 64 };

/* To MinGW's GCC, plain `printf` means Microsoft's, which lacks %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_FORMAT gnu_printf
#else
#define PRINTF_FORMAT printf
#endif

/* States an invariant. The test builds check it; in any other it is compiled but never run, so the
 * condition must have no effect. It does not follow NDEBUG, as no user's build may abort. */
#ifdef PYBPE_CHECK_INVARIANTS
#undef NDEBUG
#include <assert.h>
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)sizeof(!(condition)))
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

/* Copies the last `size` bytes of a text and fills up with zeros, so that whole vectors can be read
 * past its end. Returns `padded`. */
ALWAYS_INLINE const uint8_t *copy_padded(uint8_t *padded, size_t padded_size, const uint8_t *bytes,
                                         size_t size) {
    ASSERT(size <= padded_size);
    memset(padded, 0, padded_size / 2); /* in halves, for the same reason as copy_few */
    memset(padded + padded_size / 2, 0, padded_size - padded_size / 2);
    return copy_few(padded, bytes, size);
}

/* Belongs to one thread. */
typedef struct {
    pybpe_allocator allocator;
    pybpe_interrupt interrupt;
    size_t unchecked_work; /* since `interrupt` was last asked */
    size_t helper;         /* the thread's number in the pool, or 0 for a caller's own */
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

/* Work is counted in steps that take about as long as a byte of text. */
enum { WORK_BETWEEN_CHECKS = 32 << 10 };

/* The slow half of keep_going: asks the caller now. */
bool pb_check_interrupt(Context *context);

/* Every long loop tells this how much work it has done. It is false, with PYBPE_INTERRUPTED
 * recorded, once the caller wants the call to stop. */
static inline bool keep_going(Context *context, size_t work) {
    context->unchecked_work += work;
    return LIKELY(context->unchecked_work < WORK_BETWEEN_CHECKS) || pb_check_interrupt(context);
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
