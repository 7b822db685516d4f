/* Starting a thread for work that may last only milliseconds. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* False if the system has no thread to give. */
bool pb_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* The first thing that `run` does. The `parent` thread must outlive the call. */
void pb_let_thread_roam(pthread_t parent);
