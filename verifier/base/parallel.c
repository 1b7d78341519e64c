#include "verifier/base/parallel.h"

#include <pthread.h>
#include <sched.h>

enum {
    MAX_THREADS = 32 /* each has a heap that takes much address space */
};

static unsigned processor_count(void)
{
    cpu_set_t allowed;

    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MAX_THREADS;
}

void run_workers(const struct tasks *tasks, unsigned jobs, void *(*worker)(void *), void *argument)
{
    pthread_t threads[MAX_THREADS];
    unsigned started = 0;

    if (tasks->count > 1 && jobs == 0)
        jobs = processor_count();
    while (started + 1 < tasks->count && started + 1 < jobs && started + 1 < MAX_THREADS &&
           pthread_create(&threads[started], NULL, worker, argument) == 0)
        started++;
    worker(argument);
    while (started)
        pthread_join(threads[--started], NULL);
}
