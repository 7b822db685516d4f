#include <stdlib.h>

#include "base/array.h"
#include "base/platform.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static void *system_reallocate(void *user, void *block, size_t size) {
    (void)user;
    if (size == 0) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    /* A fresh page is dear, on a virtual machine above all, and a huge page saves 511 of them. */
    if (block && size >= HUGE_PAGE) pb_prefer_huge_pages(block, size);
    return block;
}

Context pb_context(const pybpe_allocator *allocator) {
    Context context = {.allocator = {system_reallocate, NULL}};
    if (allocator && allocator->reallocate) context.allocator = *allocator;
    return context;
}

void *pb_reallocate(Context *context, void *block, size_t count, size_t item_size) {
    size_t size;
    void *moved = NULL;
    if (!__builtin_mul_overflow(count, item_size, &size) && size <= PTRDIFF_MAX)
        moved = context->allocator.reallocate(context->allocator.user, block, MAX(size, 1));
    if (!moved)
        pb_fail(context, PYBPE_OUT_OF_MEMORY, "out of memory for %zu items of %zu bytes", count,
                item_size);
    return moved;
}

void *pb_allocate(Context *context, size_t count, size_t item_size) {
    return pb_reallocate(context, NULL, count, item_size);
}

void *pb_allocate_zeroed(Context *context, size_t count, size_t item_size) {
    void *block = pb_allocate(context, count, item_size);
    return block ? memset(block, 0, count * item_size) : NULL;
}

void pb_free(Context *context, void *block) {
    if (block) context->allocator.reallocate(context->allocator.user, block, 0);
}

/* The block's own address is kept just before the table. */
void *pb_allocate_table(Context *context, size_t count, size_t item_size, int fill) {
    size_t alignment = count >= HUGE_PAGE / item_size ? HUGE_PAGE : CACHE_LINE;
    char *block = pb_allocate(context, count + alignment / item_size + 1, item_size);
    if (!block) return NULL;
    char *table = block + (alignment - (uintptr_t)block % alignment);
    memcpy(table - sizeof block, &block, sizeof block);
    return memset(table, fill, count * item_size);
}

void pb_free_table(Context *context, void *table) {
    if (table) pb_free(context, ((void **)table)[-1]);
}

bool pb_grow(Context *context, void *items, size_t *capacity, size_t needed, size_t item_size) {
    void *block;
    memcpy(&block, items, sizeof block);
    size_t grown = MAX(MAX(needed, 16), *capacity * 2);
    TRY(block = pb_reallocate(context, block, grown, item_size));
    memcpy(items, &block, sizeof block);
    *capacity = grown;
    return true;
}
