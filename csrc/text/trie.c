#include "text/trie.h"

enum { PREFETCH_DISTANCE = 4 };

static void prefetch_path(const Trie *trie, const TrieKey *key) {
    const uint8_t *text = (const uint8_t *)key->text.data;
    uint64_t hash = trie_root(key->root).hash;
    for (size_t at = 0; at < key->text.size;) {
        Character next = utf8_read(text + at, key->text.size - at);
        hash = trie_hash(trie, hash, next.code);
        __builtin_prefetch(&trie->nodes[trie_home(trie, hash)]);
        at += next.size;
    }
}

/* Returns how many nodes it added. */
static size_t insert(Trie *trie, const TrieKey *key) {
    const uint8_t *text = (const uint8_t *)key->text.data;
    TrieWalk walk = trie_root(key->root);
    size_t added = 0;
    for (size_t at = 0; at < key->text.size;) {
        Character next = utf8_read(text + at, key->text.size - at);
        uint32_t parent = walk.slot;
        if (at > 0) trie->nodes[parent].children |= trie_child_bit(next.code);
        if (!trie_step(trie, &walk, next.code)) {
            trie->nodes[walk.slot] = (TrieNode){parent, next.code, 0, TRIE_NONE};
            added++;
        }
        at += next.size;
        if (at == key->text.size) trie->nodes[walk.slot].value = key->value;
    }
    return added;
}

/* False if the table would be more than two thirds full. */
static bool fill(Trie *trie, const TrieKey *keys, size_t count) {
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (used + keys[i].text.size > trie->mask / 3 * 2) return false;
        if (i + PREFETCH_DISTANCE < count) prefetch_path(trie, &keys[i + PREFETCH_DISTANCE]);
        used += insert(trie, &keys[i]);
    }
    return true;
}

bool pb_trie_build(Context *context, Trie *trie, const TrieKey *keys, size_t count) {
    trie->multiplier = pb_hash_seed().low | 1;
    /* Vocabularies share most prefixes: about two nodes a key. */
    for (size_t slots = power_of_two_at_least(count * 4 + 256);; slots *= 2) {
        if (slots > TRIE_NONE / 2)
            return pb_fail(context, PYBPE_LIMIT_EXCEEDED, "the tokens are too many and too long");
        TRY(trie->nodes = pb_allocate_table(context, slots, sizeof *trie->nodes, 0xFF));
        trie->mask = slots - 1;
        if (fill(trie, keys, count)) return true;
        pb_trie_free(context, trie);
    }
}

void pb_trie_free(Context *context, Trie *trie) {
    pb_free_table(context, trie->nodes);
    trie->nodes = NULL;
}
