/* Words chosen to collide in one word cache are spread out in any other. */
#include "engine/tokenizer.h"
#include "engine/worker.h"
#undef COUNT_OF
#include "support.h"

enum { WORDS = 512, LONGEST = 24, CORNER = 256 };

typedef struct {
    uint8_t bytes[WORDS * LONGEST];
    uint32_t starts[WORDS], ends[WORDS];
} List;

static Context context;
static const pybpe_tokenizer *tokenizer;

typedef struct {
    Cache cache;
    Worker *worker;
} Cached;

static void start(Cached *cached) {
    pb_cache_start(&cached->cache, 2 << 20);
    CHECK(pb_worker_new(&context, tokenizer, &cached->cache, &cached->worker));
}

static void stop(Cached *cached) {
    pb_worker_free(&context, cached->worker);
    pb_cache_clear(&context, &cached->cache);
}

/* Empties the cache and puts the words in. */
static void fill(Cached *cached, List *list, uint32_t size) {
    Worker *worker = cached->worker;
    pb_cache_clear(&context, &cached->cache);
    worker->cached_ids.count = 0;
    for (uint32_t i = 0; i < WORDS; i++) {
        list->starts[i] = i * size;
        list->ends[i] = (i + 1) * size;
    }
    Words words = {
        {list->bytes, WORDS * size, NULL}, list->starts, list->ends, WORDS, false, false};
    CHECK(pb_look_up(&context, worker->lookup, &tokenizer->model, &worker->model, &words, false,
                     &worker->cached_ids));
}

/* Whether the latest round's word lands in the first CORNER-th of the index. */
static bool is_in_corner(const Cached *cached, size_t word) {
    uint32_t mask = atomic_load(&cached->cache.young)->index_mask;
    return (cached->worker->lookup->round.hashes[word] & mask) <= mask / CORNER;
}

static void craft(Cached *cached, List *crafted, uint32_t size) {
    static List tried;
    uint64_t random = 0;
    for (size_t kept = 0; kept < WORDS;) {
        for (size_t at = 0; at < WORDS * size; at++)
            tried.bytes[at] = 'a' + next_random(&random) % 26;
        fill(cached, &tried, size);
        for (size_t i = 0; i < WORDS && kept < WORDS; i++)
            if (is_in_corner(cached, i))
                memcpy(crafted->bytes + size * kept++, tried.bytes + size * i, size);
    }
}

static size_t count_in_corner(Cached *cached, List *list, uint32_t size) {
    size_t count = 0;
    fill(cached, list, size);
    for (size_t i = 0; i < WORDS; i++) count += is_in_corner(cached, i);
    return count;
}

int main(void) {
    static List crafted;
    pybpe_tokenizer *loaded = load_fixture("byte-bpe");
    tokenizer = loaded, context = pb_context(NULL);
    /* Short words and long ones are hashed in different ways. */
    for (uint32_t size = 8; size <= LONGEST; size += 16) {
        Cached known, other;
        start(&known), start(&other);
        craft(&known, &crafted, size);
        CHECK(count_in_corner(&known, &crafted, size) == WORDS);
        CHECK(count_in_corner(&other, &crafted, size) < WORDS / 16);
        stop(&known), stop(&other);
    }
    pybpe_tokenizer_free(loaded);
}
