/* A trie over characters. A node lives at the hash of its whole path, so the steps of a walk need
 * not wait for one another's memory, and building takes no sorting. */
#pragma once

#include "base/hash.h"
#include "text/utf8.h"

enum { TRIE_CHILD_BITS = 11 };

typedef struct {
    uint32_t parent; /* its slot, or a root's number counted down from TRIE_NONE */
    uint32_t code : 21, children : TRIE_CHILD_BITS; /* the trie_child_bit of each */
    uint32_t value;                                 /* TRIE_NONE unless a key ends here */
} TrieNode;

typedef struct {
    TrieNode *nodes;
    size_t mask;
    uint64_t multiplier;
} Trie;

#define TRIE_NONE UINT32_MAX

typedef struct {
    pybpe_bytes text;
    uint32_t value;
    uint32_t root; /* one table can hold a few tries */
} TrieKey;

/* Of equal keys, the last counts. Empty keys are left out. */
bool pb_trie_build(Context *context, Trie *trie, const TrieKey *keys, size_t count);
void pb_trie_free(Context *context, Trie *trie);

typedef struct {
    uint64_t hash;
    uint32_t slot;
} TrieWalk;

static inline TrieWalk trie_root(uint32_t root) { return (TrieWalk){root, TRIE_NONE - 1 - root}; }

static inline uint64_t trie_hash(const Trie *trie, uint64_t path, uint32_t code) {
    return (path + code + 2) * trie->multiplier;
}

static inline size_t trie_home(const Trie *trie, uint64_t hash) {
    return (size_t)((hash ^ hash >> 29) * GOLDEN_RATIO >> 32) & trie->mask;
}

/* Most walks end at a node with few children, whose bits then spare a look-up. */
static inline unsigned trie_child_bit(uint32_t code) { return 1u << code % TRIE_CHILD_BITS; }

/* Moves down one character. Where no key goes on that way, it stops at an empty slot and returns
 * NULL. */
ALWAYS_INLINE const TrieNode *trie_step(const Trie *trie, TrieWalk *walk, uint32_t code) {
    uint32_t parent = walk->slot;
    walk->hash = trie_hash(trie, walk->hash, code);
    for (size_t slot = trie_home(trie, walk->hash);; slot = (slot + 1) & trie->mask) {
        const TrieNode *node = &trie->nodes[slot];
        walk->slot = (uint32_t)slot;
        if (node->parent == parent && node->code == code) return node;
        if (node->parent == TRIE_NONE) return NULL;
    }
}

typedef struct {
    uint32_t value, size;
} TrieMatch;

/* The longest key that `text` starts with; its size is 0 if there is none. */
static inline TrieMatch trie_longest(const Trie *trie, uint32_t root, const uint8_t *text,
                                     size_t size) {
    TrieMatch longest = {TRIE_NONE, 0};
    TrieWalk walk = trie_root(root);
    for (uint32_t at = 0, children = UINT32_MAX; at < size;) {
        Character next = utf8_read(text + at, size - at);
        if (!(children & trie_child_bit(next.code))) break;
        const TrieNode *node = trie_step(trie, &walk, next.code);
        if (!node) break;
        at += next.size;
        if (node->value != TRIE_NONE) longest = (TrieMatch){node->value, at};
        children = node->children;
    }
    return longest;
}
