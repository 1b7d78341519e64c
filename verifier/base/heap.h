#ifndef CERTIFY_BASE_HEAP_H
#define CERTIFY_BASE_HEAP_H

/* Asks for huge pages under the next few megabytes of the heap. On a large object, page faults
   otherwise take a quarter of the time; on a small one, clearing a huge page costs more. */
void heap_expect_large_job(void);

#endif
