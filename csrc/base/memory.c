/* A fresh page is dear, on a virtual machine above all, and a huge page saves 511 of them. Asking
 * for huge pages marks an address range for good, so it must not be done in the host's heap. The
 * default allocator therefore maps large blocks itself, and leaves the others to malloc. */
#include <stdlib.h>

#include "base/array.h"
#include "base/platform.h"

enum { HUGE_PAGE = 2 << 20, SMALLEST_MAPPED_TABLE = 256 << 10 };

/* Lies just before each table, and each block of the default allocator. */
typedef struct {
    size_t size;     /* of all that was allocated */
    uint32_t offset; /* from the start of that to the end of this header */
    bool is_mapped;
} BlockHeader;
_Static_assert(sizeof(BlockHeader) == 16, "so that blocks are aligned as malloc's are");

static void system_free(BlockHeader *header) {
    if (header && header->is_mapped) pb_unmap_pages(header, header->size);
    else free(header);
}

/* `old` may be NULL. */
static BlockHeader *map_block(BlockHeader *old, size_t size) {
    if (old && old->is_mapped && size <= old->size) return old;
    size += -size % HUGE_PAGE; /* Linux then aligns the mapping */
    BlockHeader *header = old && old->is_mapped ? pb_remap_pages(old, old->size, size) : NULL;
    if (!header) {
        header = pb_map_pages(size);
        if (!header) return NULL;
        pb_prefer_huge_pages(header, size);
        if (old) memcpy(header, old, old->size);
        system_free(old);
    }
    *header = (BlockHeader){size, sizeof *header, true};
    return header;
}

static void *system_reallocate(void *user, void *block, size_t size) {
    (void)user;
    BlockHeader *header = block ? (BlockHeader *)block - 1 : NULL;
    if (size == 0) {
        system_free(header);
        return NULL;
    }
    size += sizeof *header;
    if (size >= HUGE_PAGE || (header && header->is_mapped)) {
        header = map_block(header, size);
    } else {
        header = realloc(header, size);
        if (header) *header = (BlockHeader){size, sizeof *header, false};
    }
    return header ? header + 1 : NULL;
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

static void *align_table(char *block, size_t size, size_t alignment, bool is_mapped) {
    char *table = block + sizeof(BlockHeader);
    table += -(uintptr_t)table % alignment;
    BlockHeader header = {size, (uint32_t)(table - block), is_mapped};
    memcpy(table - sizeof header, &header, sizeof header);
    return table;
}

/* Its pages are zero, and cost nothing until they are touched. NULL if the system has none. */
static void *map_table(size_t size) {
    size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    char *block = pb_map_pages(size + alignment);
    if (!block) return NULL;
    void *table = align_table(block, size + alignment, alignment, true);
    if (size >= HUGE_PAGE) pb_prefer_huge_pages(table, size);
    return table;
}

void *pb_allocate_table(Context *context, size_t count, size_t item_size, int fill) {
    bool is_mapped = context->allocator.reallocate == system_reallocate &&
                     count >= SMALLEST_MAPPED_TABLE / item_size && count <= PTRDIFF_MAX / item_size;
    size_t size = count * item_size;
    void *table = is_mapped ? map_table(size) : NULL;
    if (table) return fill == 0 ? table : memset(table, fill, size);
    size_t padding = (CACHE_LINE + sizeof(BlockHeader)) / item_size + 1;
    char *block = pb_allocate(context, count + padding, item_size);
    return block ? memset(align_table(block, 0, CACHE_LINE, false), fill, size) : NULL;
}

void pb_free_table(Context *context, void *table) {
    if (!table) return;
    const BlockHeader *header = (BlockHeader *)table - 1;
    char *block = (char *)table - header->offset;
    if (header->is_mapped) pb_unmap_pages(block, header->size);
    else pb_free(context, block);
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
