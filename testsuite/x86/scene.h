/* Seeded random states in which an instruction has a fair chance of completing. */
#ifndef CERTIFY_TESTSUITE_X86_SCENE_H
#define CERTIFY_TESTSUITE_X86_SCENE_H

#include "testsuite/x86/encodings.h"
#include "testsuite/x86/native.h"

/* Such an access is kept within a cache line, since across two it would stall the whole machine. */
bool is_atomic(const struct specimen *specimen);

void randomize_world(struct world *world, uint64_t *seed);

/* Aims the instruction's accesses at the data and its branches at the code, which may rewrite its
   displacement or immediate. Some accesses are misaligned, or at the very end of the data, or just
   past it. It consults only Zydis, so that it shares no mistake with the table. */
void set_scene(struct specimen *specimen, struct world *world, uint64_t *seed);

#endif
