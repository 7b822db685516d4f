/* Saving and loading, and damaged files. Runs in an empty folder. */
#define _POSIX_C_SOURCE 200809L
#include <dirent.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include "support.h"

static pybpe_status try_load(const char *file, size_t size) {
    char *exact = copy_of(file, size);
    pybpe_tokenizer *tokenizer;
    pybpe_status status = pybpe_load_bytes(exact, size, NULL, &tokenizer, &error);
    CHECK(!tokenizer == (status != PYBPE_OK));
    pybpe_tokenizer_free(tokenizer);
    free(exact);
    return status;
}

static void check_round_trip(const char *name) {
    const char *path = "Grüße 中.PYBPE";
    pybpe_tokenizer *tokenizer = load_fixture(name), *again;
    OK(pybpe_save(tokenizer, path, &error));
    OK(pybpe_load(path, NULL, &again, &error));
    pybpe_bytes first = saved_bytes(tokenizer), second = saved_bytes(again);
    CHECK(same_bytes(first, second));
#ifdef _WIN32
    CHECK(_wremove(L"Grüße 中.PYBPE") == 0);
#else
    CHECK(remove(path) == 0);
#endif
    release(first), release(second);
    pybpe_tokenizer_free(tokenizer), pybpe_tokenizer_free(again);
}

static void check_each_cut_and_flip(const char *name) {
    pybpe_bytes file = read_fixture(subject = name, ".pybpe");
    char *damaged = allocate(file.size);
    for (size_t at = 1; at < file.size; at++) {
        FAILS(try_load(file.data, at), PYBPE_INVALID_DATA, "cut short");
        memcpy(damaged, file.data, file.size);
        damaged[at] ^= (char)(1 << at % 8);
        CHECK(try_load(damaged, file.size) != PYBPE_OK);

        memcpy(damaged, file.data, file.size);
        repair_header(damaged, at);
        FAILS(try_load(damaged, at), PYBPE_INVALID_DATA, "");
    }
    free(damaged);
    release(file);
}

static void check_wrong_kinds(void) {
    static const char *const KINDS[][2] = {
        {"", "empty"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS"},
        {"{\"version\": \"1.0\"}", "JSON"},
        {"<!DOCTYPE html>", "HTML"},
        {"\x89pybpe\n\1", "treated as text"},
        {"[PAD]\n[UNK]\n", "not a .pybpe file"},
    };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        FAILS(try_load(KINDS[i][0], strlen(KINDS[i][0])), PYBPE_INVALID_DATA, KINDS[i][1]);

    pybpe_bytes file = read_fixture("byte-bpe", ".pybpe");
    ((char *)file.data)[8] = 7;
    FAILS(try_load(file.data, file.size), PYBPE_UNSUPPORTED, "format version 7");
    release(file);

    file = read_fixture("own-pattern", ".pybpe");
    if (WITH_PCRE2) OK(try_load(file.data, file.size));
    else FAILS(try_load(file.data, file.size), PYBPE_UNSUPPORTED, "PCRE2");
    release(file);
}

static size_t files_here(void) {
    size_t count = 0;
    DIR *folder = opendir(".");
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static void check_bad_paths(void) {
    pybpe_tokenizer *tokenizer = load_fixture("byte-bpe"), *loaded;
    FAILS(pybpe_load("missing.pybpe", NULL, &loaded, &error), PYBPE_IO_ERROR, "missing.pybpe");
    FAILS(pybpe_save(tokenizer, "missing/a.pybpe", &error), PYBPE_IO_ERROR, "missing/a.pybpe");
    CHECK(mkdir("folder", 0700) == 0);
    FAILS(pybpe_load("folder", NULL, &loaded, &error), PYBPE_IO_ERROR, "a folder");
    FAILS(pybpe_save(tokenizer, "folder", &error), PYBPE_IO_ERROR, "folder");
    CHECK(rmdir("folder") == 0 && files_here() == 0);
    pybpe_tokenizer_free(tokenizer);
}

#ifdef _WIN32
/* Windows does not replace a file that a program has open. */
static void check_saving_over_a_file(void) {
    pybpe_tokenizer *old = load_fixture("wordpiece"), *new = load_fixture("byte-bpe"), *loaded;
    OK(pybpe_save(old, "kept.pybpe", &error));
    FILE *reader = fopen("kept.pybpe", "rb");
    FAILS(pybpe_save(new, "kept.pybpe", &error), PYBPE_IO_ERROR, "cannot replace");
    CHECK(reader && fclose(reader) == 0);
    OK(pybpe_load("kept.pybpe", NULL, &loaded, &error));
    CHECK(pybpe_tokenizer_spec(loaded)->model == PYBPE_MODEL_WORDPIECE && files_here() == 1);
    OK(pybpe_save(new, "kept.pybpe", &error));
    pybpe_tokenizer_free(old), pybpe_tokenizer_free(new), pybpe_tokenizer_free(loaded);
}
#else
/* A limit on this process's file size stands in for a full disk. */
static void check_saving_over_a_file(void) {
    pybpe_tokenizer *old = load_fixture("wordpiece"), *new = load_fixture("byte-bpe"), *loaded;
    OK(pybpe_save(old, "kept.pybpe", &error));
    CHECK(chmod("kept.pybpe", 0600) == 0);

    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}) == 0);
    FAILS(pybpe_save(new, "kept.pybpe", &error), PYBPE_IO_ERROR, "cannot write");
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    OK(pybpe_load("kept.pybpe", NULL, &loaded, &error));
    CHECK(pybpe_tokenizer_spec(loaded)->model == PYBPE_MODEL_WORDPIECE && files_here() == 1);

    struct stat status;
    OK(pybpe_save(new, "kept.pybpe", &error));
    CHECK(stat("kept.pybpe", &status) == 0 && (status.st_mode & 0777) == 0600);
    pybpe_tokenizer_free(old), pybpe_tokenizer_free(new), pybpe_tokenizer_free(loaded);
}
#endif

int main(void) {
    for (size_t i = 0; i < FIXTURE_COUNT; i++) check_round_trip(FIXTURES[i]);
    check_each_cut_and_flip("char-bpe");
    check_each_cut_and_flip("unigram");
    check_wrong_kinds();
    check_bad_paths();
    check_saving_over_a_file();
}
