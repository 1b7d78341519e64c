/* Work that may spoil its process, or crash it. */
#ifndef CERTIFY_MUTATION_ISOLATE_H
#define CERTIFY_MUTATION_ISOLATE_H

#include <stddef.h>

/* Has a silent child call `work(data)`, and copies `data` back. If the child dies or hangs first,
   `data` stays as it was. */
void isolate(void (*work)(void *data), void *data, size_t size);

#endif
