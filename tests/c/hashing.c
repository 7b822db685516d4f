/* Words chosen to collide in one word cache are spread out in any other. */
#include "engine/tokenizer.h"
#include "engine/worker.h"
#undef COUNT_OF
#include "support.h"

enum { WORDS = 512, LONGEST = 24, TEXT_LENGTH = 1 << 19, CORNER = 256 };

typedef struct {
    uint8_t bytes[WORDS * LONGEST];
    uint32_t starts[WORDS], ends[WORDS];
} List;

static Context context;
static const pybpe_tokenizer *tokenizer;

static Worker *new_worker(void) {
    Worker *worker;
    CHECK(pb_worker_new(&context, tokenizer, 1 << 20, &worker));
    CHECK(pb_slots_expect(&context, &worker->cache->table, TEXT_LENGTH));
    CHECK(worker->cache->table.mask > 32 * CORNER);
    return worker;
}

/* Empties the cache and puts the words in. */
static void fill(Worker *worker, List *list, uint32_t size) {
    SlotTable *table = &worker->cache->table;
    memset(table->slots, 0, (table->mask + 1) * sizeof(Slot));
    table->used = table->pool.count = worker->cached_ids.count = 0;
    for (uint32_t i = 0; i < WORDS; i++) {
        list->starts[i] = i * size;
        list->ends[i] = (i + 1) * size;
    }
    Words words = {{list->bytes, WORDS * size, NULL}, list->starts, list->ends, WORDS, false};
    CHECK(pb_cache_encode(&context, worker->cache, &tokenizer->model, &worker->model, &words,
                          &worker->cached_ids));
}

/* Keeps random words that land in the table's first slots. */
static void craft(Worker *worker, List *crafted, uint32_t size) {
    static List tried;
    uint64_t random = 0;
    for (size_t kept = 0; kept < WORDS;) {
        for (size_t at = 0; at < WORDS * size; at++)
            tried.bytes[at] = 'a' + next_random(&random) % 26;
        fill(worker, &tried, size);
        const Cache *cache = worker->cache;
        for (size_t i = 0; i < cache->round.miss_count && kept < WORDS; i++)
            if (cache->round.claimed[i] < cache->table.slots + CORNER)
                memcpy(crafted->bytes + size * kept++, cache->round.misses[i].bytes, size);
    }
}

/* The most slots that one look-up may have to pass. */
static size_t longest_run(const SlotTable *table) {
    size_t longest = 0;
    for (size_t i = 0, run = 0; i <= table->mask; i++) {
        run = slot_is_empty(&table->slots[i]) ? 0 : run + 1;
        longest = MAX(longest, run);
    }
    return longest;
}

int main(void) {
    static List crafted;
    pybpe_tokenizer *loaded = load_fixture("byte-bpe");
    tokenizer = loaded, context = pb_context(NULL);
    /* Short words and long ones are hashed in different ways. */
    for (uint32_t size = 8; size <= LONGEST; size += 16) {
        Worker *known = new_worker(), *other = new_worker();
        craft(known, &crafted, size);
        fill(known, &crafted, size);
        fill(other, &crafted, size);
        CHECK(longest_run(&known->cache->table) > WORDS / 2);
        CHECK(longest_run(&other->cache->table) < WORDS / 16);
        pb_worker_free(&context, known), pb_worker_free(&context, other);
    }
    pybpe_tokenizer_free(loaded);
}
