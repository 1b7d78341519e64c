#ifndef CERTIFY_BASE_HEAP_H
#define CERTIFY_BASE_HEAP_H

#include <stddef.h>

/* Says that this thread is about to allocate roughly so much. Once that adds up to a large job, its
   heap grows in huge pages, since faults on small ones would take a good part of the time. */
void heap_expect(size_t size);

#endif
