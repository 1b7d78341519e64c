/* Bounds what a hostile file can make this process consume. */
#include "verifier/object/input.h"

#include <sys/resource.h>

static struct limit {
    int resource;
    rlim_t ceiling;
    struct rlimit previous;
    bool lowered;
} limits[] = {
/* The address sanitizer reserves terabytes. */
#ifndef __SANITIZE_ADDRESS__
    {.resource = RLIMIT_AS, .ceiling = (rlim_t)8 << 30},
#endif
    {.resource = RLIMIT_CPU, .ceiling = 600},
};

void input_limit_resources(void)
{
    for (struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++) {
        if (limit->lowered || getrlimit(limit->resource, &limit->previous) != 0 ||
            limit->previous.rlim_cur <= limit->ceiling)
            continue;
        limit->lowered = setrlimit(limit->resource,
                                   &(struct rlimit){limit->ceiling, limit->previous.rlim_max}) == 0;
    }
}

void input_restore_resources(void)
{
    for (struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++)
        if (limit->lowered)
            limit->lowered = setrlimit(limit->resource, &limit->previous) != 0;
}
