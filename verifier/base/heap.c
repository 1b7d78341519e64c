#include "verifier/base/heap.h"

#include "verifier/base/iberty.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    RESERVE = 24 << 20
};

void heap_expect_large_job(void)
{
    mallopt(M_MMAP_THRESHOLD, RESERVE + HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);

    char *reserve = xmalloc(RESERVE);
    size_t before_boundary = -(uintptr_t)reserve % HUGE_PAGE;

    madvise(reserve + before_boundary, RESERVE - HUGE_PAGE, MADV_HUGEPAGE);
    free(reserve);
}
