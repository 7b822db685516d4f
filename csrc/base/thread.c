/* Unless another core is wholly idle, Linux queues a new thread behind its parent, and is slow to
 * move it. So it starts on any other core, and is then let go where its parent may. */
#define _GNU_SOURCE
#include "base/thread.h"

#include <sched.h>

#ifdef __GLIBC__

static bool start_elsewhere(pthread_t *thread, void *(*run)(void *), void *argument) {
    cpu_set_t cores;
    pthread_attr_t attributes;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) return false;
    CPU_CLR((size_t)sched_getcpu(), &cores);
    if (CPU_COUNT(&cores) == 0 || pthread_attr_init(&attributes) != 0) return false;
    bool started = pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores) == 0 &&
                   pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool pb_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    return start_elsewhere(thread, run, argument) ||
           pthread_create(thread, NULL, run, argument) == 0;
}

void pb_let_thread_roam(pthread_t parent) {
    cpu_set_t cores;
    if (pthread_getaffinity_np(parent, sizeof cores, &cores) == 0)
        sched_setaffinity(0, sizeof cores, &cores);
}

#else

bool pb_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    return pthread_create(thread, NULL, run, argument) == 0;
}

void pb_let_thread_roam(pthread_t parent) { (void)parent; }

#endif
