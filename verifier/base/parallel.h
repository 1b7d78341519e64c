/* Shares out numbered tasks among threads. */
#ifndef CERTIFY_BASE_PARALLEL_H
#define CERTIFY_BASE_PARALLEL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct tasks {
    uint32_t count;
    atomic_uint next;
};

static inline bool tasks_take(struct tasks *tasks, uint32_t *index)
{
    return (*index = tasks->next++) < tasks->count;
}

/* Calls `worker` on this thread and on up to `jobs` - 1 others, and waits for them all. 0 jobs is
   one for each processor. */
void run_workers(const struct tasks *tasks, unsigned jobs, void *(*worker)(void *), void *argument);

#endif
