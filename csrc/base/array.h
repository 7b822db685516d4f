/* Growable arrays. A zeroed one is empty. The macros that can allocate yield false on failure. */
#pragma once

#include "base/context.h"

#define ARRAY(Item)                                                                                \
    struct {                                                                                       \
        Item *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef ARRAY(uint8_t) ByteArray;
typedef ARRAY(uint32_t) U32Array;
typedef ARRAY(uint64_t) U64Array;

bool pb_grow(Context *context, void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items. Afterwards `items` is never NULL. */
#define RESERVE(context, array, extra)                                                             \
    (LIKELY((array).capacity - (array).count > (size_t)(extra)) ||                                 \
     pb_grow(context, &(array).items, &(array).capacity, (array).count + (size_t)(extra) + 1,      \
             sizeof *(array).items))

/* Makes the array `size` items long, all of them unset. */
#define RESET(context, array, size)                                                                \
    ((array).count = 0, RESERVE(context, array, size) && ((array).count = (size), true))

#define PUSH(context, array, ...)                                                                  \
    (RESERVE(context, array, 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

#define APPEND(context, array, source, size)                                                       \
    ((size) == 0 ||                                                                                \
     (RESERVE(context, array, size) &&                                                             \
      (memcpy((array).items + (array).count, source, (size) * sizeof *(array).items),              \
       (array).count += (size), true)))

/* Scratch memory is kept for the next use, since fresh pages are dear. But what one huge input has
 * grown beyond this is given back. */
enum { KEPT_SCRATCH_BYTES = 16 << 20 };

#define RELEASE_IF_HUGE(context, array)                                                            \
    do {                                                                                           \
        if ((array).capacity > KEPT_SCRATCH_BYTES / sizeof *(array).items)                         \
            RELEASE(context, array);                                                               \
    } while (0)

#define RELEASE(context, array)                                                                    \
    (pb_free(context, (array).items), (array).items = NULL, (array).count = (array).capacity = 0)
