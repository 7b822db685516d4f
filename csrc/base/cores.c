#include "base/cores.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/platform.h"

enum { LONGEST_PATH = 1024, LONGEST_NUMBER = 64 };

/* Reads up to two numbers from a file of a cgroup. What is not there, or is "max", becomes 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[2 * LONGEST_PATH], text[LONGEST_NUMBER] = "", *rest = text;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = pb_open_file(path);
    if (file && !fgets(text, sizeof text, file)) text[0] = '\0';
    if (file) fclose(file);
    numbers[0] = strtoll(rest, &rest, 10);
    numbers[1] = strtoll(rest, &rest, 10);
}

static size_t quota_of(const char *folder, bool is_version_2) {
    long long quota[2], period[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (is_version_2) period[0] = quota[1];
    else read_numbers(folder, "cpu.cfs_period_us", period);
    return quota[0] > 0 && period[0] > 0 ? (size_t)((quota[0] - 1) / period[0] + 1) : SIZE_MAX;
}

/* In a container, the group's own folder may be mounted as the top one. Going up finds that too. */
static size_t tightest_quota(const char *root, char *group, bool is_version_2) {
    size_t cores = SIZE_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char folder[LONGEST_PATH];
        *end = '\0';
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root, is_version_2 ? "" : "/cpu",
                 group);
        size_t quota = quota_of(folder, is_version_2);
        cores = MIN(cores, quota);
    }
    return cores;
}

size_t pb_cgroup_cores(const char *root) {
    char line[LONGEST_PATH];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = pb_open_file(line);
    if (!file) return SIZE_MAX;
    size_t cores = SIZE_MAX;
    while (fgets(line, sizeof line, file)) { /* "0::/group", or "4:cpu,cpuacct:/group" */
        char *group = strstr(line, ":/");
        bool is_version_2 = strncmp(line, "0::", 3) == 0;
        bool has_cpu = strstr(line, ":cpu:") || strstr(line, ":cpu,") || strstr(line, ",cpu:");
        if (!group || !(is_version_2 || has_cpu)) continue;
        size_t quota = tightest_quota(root, group + 1, is_version_2);
        cores = MIN(cores, quota);
    }
    fclose(file);
    return cores;
}

/* A quota can change while the process runs, but reading it takes longer than a small call. */
size_t pb_usable_cores(void) {
    enum { NANOSECONDS_BETWEEN_READINGS = 1000 * 1000 * 1000 };
    static atomic_size_t quota;
    static _Atomic uint64_t next_reading;
    uint64_t now = pb_clock_nanoseconds();
    if (now >= atomic_load(&next_reading)) {
        atomic_store(&quota, pb_cgroup_cores(""));
        atomic_store(&next_reading, now + NANOSECONDS_BETWEEN_READINGS);
    }
    size_t allowed = pb_allowed_cores(), paid_for = atomic_load(&quota);
    return MIN(allowed, paid_for);
}

pybpe_status pybpe_default_threads(uint32_t *threads, pybpe_error *error) {
    if (!threads) return pb_report_null("threads", error);
    const char *setting = getenv("PYBPE_THREADS");
    if (!setting || !*setting) {
        *threads = (uint32_t)pb_usable_cores();
        return PYBPE_OK;
    }
    char *rest;
    long long wanted = strtoll(setting, &rest, 10);
    if (wanted >= 1 && rest[strspn(rest, " \t\r\n")] == '\0') {
        *threads = (uint32_t)MIN(wanted, UINT16_MAX);
        return PYBPE_OK;
    }
    Context context = pb_context(NULL);
    pb_fail(&context, PYBPE_INVALID_ARGUMENT,
            "PYBPE_THREADS must be a whole number of at least 1, not '%.40s'", setting);
    return pb_report(&context, false, error);
}
