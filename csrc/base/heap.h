/* A four-way heap in an ARRAY of `Item`. DEFINE_HEAP(name, Item, comes_first) defines
 *   name_sift_up(items, at)        after appending items[at]
 *   name_order(items, count)       makes a heap of any array, in linear time
 *   name_pop(items, &count)        removes and returns the first item */
#pragma once

#include "base/array.h"

enum { HEAP_WAYS = 4 };

#define DEFINE_HEAP(name, Item, comes_first)                                                       \
    static inline void name##_sift_up(Item *items, size_t at) {                                    \
        Item item = items[at];                                                                     \
        for (; at > 0 && comes_first(item, items[(at - 1) / HEAP_WAYS]);                           \
             at = (at - 1) / HEAP_WAYS)                                                            \
            items[at] = items[(at - 1) / HEAP_WAYS];                                               \
        items[at] = item;                                                                          \
    }                                                                                              \
                                                                                                   \
    static inline void name##_sift_down(Item *items, size_t count, size_t at, Item item) {         \
        while (at * HEAP_WAYS + 1 < count) {                                                       \
            size_t child = at * HEAP_WAYS + 1, best = child, end = MIN(child + HEAP_WAYS, count);  \
            while (++child < end) best = comes_first(items[child], items[best]) ? child : best;    \
            if (!comes_first(items[best], item)) break;                                            \
            items[at] = items[best];                                                               \
            at = best;                                                                             \
        }                                                                                          \
        items[at] = item;                                                                          \
    }                                                                                              \
                                                                                                   \
    __attribute__((unused)) static inline void name##_order(Item *items, size_t count) {           \
        for (size_t at = (count + HEAP_WAYS - 2) / HEAP_WAYS; at-- > 0;)                           \
            name##_sift_down(items, count, at, items[at]);                                         \
    }                                                                                              \
                                                                                                   \
    static inline Item name##_pop(Item *items, size_t *count) {                                    \
        ASSERT(*count > 0);                                                                        \
        Item first = items[0];                                                                     \
        --*count;                                                                                  \
        name##_sift_down(items, *count, 0, items[*count]);                                         \
        return first;                                                                              \
    }
