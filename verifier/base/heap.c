#include "verifier/base/heap.h"

#include "verifier/base/iberty.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    RESERVE = 24 << 20,
    LARGE_JOB = 3 << 20
};

static void reserve_huge_pages(void)
{
    mallopt(M_MMAP_THRESHOLD, RESERVE + HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 8 * RESERVE);
    mallopt(M_TOP_PAD, RESERVE); /* or a thread's new heap would be unmapped again */

    char *reserve = xmalloc(RESERVE);
    size_t before_boundary = -(uintptr_t)reserve % HUGE_PAGE;

    /* With the padding, where malloc will write just after the next reserve. */
    madvise(reserve + before_boundary, 2 * RESERVE - HUGE_PAGE, MADV_HUGEPAGE);
    free(reserve);
}

void heap_expect(size_t size)
{
    static _Thread_local size_t expected, covered = LARGE_JOB;

    expected += size;
    if (expected > covered) {
        reserve_huge_pages();
        covered = expected + RESERVE / 2;
    }
}
