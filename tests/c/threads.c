/* Many callers and many helpers share one small cache, which is cleared all the while. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cores.h"
#undef COUNT_OF
#include "support.h"

enum { TEXT_SIZE = 600 * 1000, ROWS = 40, CALLERS = 3, CALLS = 2 };

typedef struct {
    const pybpe_tokenizer *tokenizer;
    const pybpe_encoder *owner;
    pybpe_text texts[ROWS];
    uint32_t flags;
    uint64_t digest;
} Shared;

static void *call_repeatedly(void *argument) {
    Shared *shared = argument;
    pybpe_encoder_options sharing = {sizeof sharing, .share_cache_with = shared->owner};
    pybpe_encoder *encoder;
    pybpe_batch *batch;
    OK(pybpe_encoder_new(shared->tokenizer, &sharing, &encoder, &error));
    OK(pybpe_batch_new(NULL, &batch, &error));
    for (uint32_t call = 0; call < CALLS; call++) {
        pybpe_encode_options options = {sizeof options, .flags = shared->flags,
                                        .threads = call == 0 ? 64 : 3};
        OK(pybpe_encode_batch(encoder, shared->texts, NULL, ROWS, &options, batch, &error));
        CHECK(digest_of_batch(batch) == shared->digest);
        pybpe_clear_cache(shared->owner);
    }
    pybpe_batch_free(batch);
    pybpe_encoder_free(encoder);
    return NULL;
}

static void check_callers(const char *name, pybpe_bytes bytes, uint32_t flags) {
    pybpe_tokenizer *tokenizer = load_fixture(name);
    pybpe_encoder *owner;
    pybpe_encoder_options small = {sizeof small, .cache_bytes = 1};
    OK(pybpe_encoder_new(tokenizer, &small, &owner, &error));
    Shared shared = {.tokenizer = tokenizer, .owner = owner, .flags = flags};
    shared.texts[0] = text_of(bytes);
    for (size_t i = 1; i < ROWS; i++)
        shared.texts[i] = text_of((pybpe_bytes){bytes.data + i, 9 * i * i});
    pybpe_batch *alone =
        encoded(tokenizer, shared.texts, ROWS, (pybpe_encode_options){.flags = flags});
    shared.digest = digest_of_batch(alone);
    pybpe_batch_free(alone);

    pthread_t callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        CHECK(pthread_create(&callers[i], NULL, call_repeatedly, &shared) == 0);
    for (size_t i = 0; i < CALLERS; i++) CHECK(pthread_join(callers[i], NULL) == 0);
    pybpe_encoder_free(owner);
    pybpe_tokenizer_free(tokenizer);
}

enum { TABLE_BYTES = 4 << 20 };
static atomic_int tables_made, tables_being_made;

/* Takes its time over a table, so that the other threads find the cache without one. */
static void *reallocate_slowly(void *user, void *block, size_t size) {
    (void)user;
    if (size == 0) {
        free(block);
        return NULL;
    }
    if (size >= TABLE_BYTES) {
        tables_made++;
        CHECK(++tables_being_made == 1);
        nanosleep(&(struct timespec){.tv_nsec = 50 * 1000 * 1000}, NULL);
        tables_being_made--;
    }
    return realloc(block, size);
}

static void check_one_table_at_a_time(pybpe_bytes bytes) {
    const pybpe_allocator allocator = {reallocate_slowly, NULL};
    pybpe_tokenizer *model = load_fixture("byte-bpe"), *tokenizer;
    OK(pybpe_tokenizer_new(pybpe_tokenizer_spec(model), &allocator, &tokenizer, &error));
    pybpe_encoder_options bound = {sizeof bound, .cache_bytes = 2 * TABLE_BYTES};
    pybpe_encode_options options = {sizeof options, .flags = PYBPE_COUNT_ONLY, .threads = 8};
    pybpe_encoder *encoder;
    size_t count;
    OK(pybpe_encoder_new(tokenizer, &bound, &encoder, &error));
    OK(pybpe_encode(encoder, bytes.data, bytes.size, &options, NULL, 0, &count, &error));
    CHECK(tables_made > 0);
    pybpe_encoder_free(encoder);
    pybpe_tokenizer_free(tokenizer);
    pybpe_tokenizer_free(model);
}

static void *first_token_bytes(void *tokenizer) {
    return (void *)pybpe_token_bytes(tokenizer, 0).data;
}

/* The first call that decodes builds a table. All who come at once must end up with the same. */
static void check_first_decoders(const char *name) {
    pybpe_tokenizer *tokenizer = load_fixture(name);
    pthread_t callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        CHECK(pthread_create(&callers[i], NULL, first_token_bytes, tokenizer) == 0);
    for (size_t i = 0; i < CALLERS; i++) {
        void *bytes;
        CHECK(pthread_join(callers[i], &bytes) == 0);
        CHECK(bytes && bytes == first_token_bytes(tokenizer));
    }
    pybpe_tokenizer_free(tokenizer);
}

static void check_sharing_rules(void) {
    pybpe_tokenizer *one = load_fixture("byte-bpe"), *other = load_fixture("byte-bpe");
    pybpe_encoder *owner, *sharer;
    OK(pybpe_encoder_new(one, NULL, &owner, &error));
    pybpe_encoder_options options = {sizeof options, .share_cache_with = owner};
    FAILS(pybpe_encoder_new(other, &options, &sharer, &error), PYBPE_INVALID_ARGUMENT, "same");
    OK(pybpe_encoder_new(one, &options, &sharer, &error));
    pybpe_encoder_free(owner);
    uint32_t ids[8];
    size_t count;
    OK(pybpe_encode(sharer, "a", 1, NULL, ids, COUNT_OF(ids), &count, &error));
    pybpe_encoder_free(sharer);
    pybpe_clear_cache(NULL);
    pybpe_tokenizer_free(one), pybpe_tokenizer_free(other);
}

/* Makes the folders on the way too. */
static void write_file(const char *path, const char *text) {
    char folder[200];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "wb");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void check_quotas(void) {
    CHECK(pb_cgroup_cores("nothing") == SIZE_MAX);

    write_file("v2/proc/self/cgroup", "0::/pod/box\n");
    write_file("v2/sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    write_file("v2/sys/fs/cgroup/pod/cpu.max", "max 100000\n");
    CHECK(pb_cgroup_cores("v2") == SIZE_MAX);
    write_file("v2/sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    CHECK(pb_cgroup_cores("v2") == 3);
    write_file("v2/sys/fs/cgroup/pod/box/cpu.max", "50000 100000\n");
    CHECK(pb_cgroup_cores("v2") == 1);

    /* A container that sees its own group as the top one. */
    write_file("v1/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n0::/\n");
    write_file("v1/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    write_file("v1/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(pb_cgroup_cores("v1") == SIZE_MAX);
    write_file("v1/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    CHECK(pb_cgroup_cores("v1") == 2);
}

static void check_the_variable(void) {
    uint32_t threads;
    setenv("PYBPE_THREADS", "", 1);
    OK(pybpe_default_threads(&threads, &error));
    CHECK(threads == pb_usable_cores());
    setenv("PYBPE_THREADS", " 7\r\n", 1);
    OK(pybpe_default_threads(&threads, &error));
    CHECK(threads == 7);
    static const char *const WRONG[] = {"0", "-1", "two", "2.5", "4 cores"};
    for (size_t i = 0; i < COUNT_OF(WRONG); i++) {
        setenv("PYBPE_THREADS", WRONG[i], 1);
        FAILS(pybpe_default_threads(&threads, &error), PYBPE_INVALID_ARGUMENT, WRONG[i]);
    }
}

int main(void) {
    check_quotas();
    check_the_variable();
    check_sharing_rules();
    for (size_t i = 0; i < FIXTURE_COUNT; i++) check_first_decoders(FIXTURES[i]);
    pybpe_bytes bytes = random_text(1, TEXT_SIZE, true);
    check_callers("byte-bpe", bytes, 0);
    check_callers("byte-bpe", bytes, PYBPE_WANT_OFFSETS);
    check_callers("byte-bpe", bytes, PYBPE_COUNT_ONLY);
    check_one_table_at_a_time(bytes);
    release(bytes);
}
