/* The frame's bytes. Those in a frame object are exposed: any open store or call may change them,
   so nothing is remembered of them. The rest are private, and what they hold is kept in slots. */
#ifndef CERTIFY_DOMAIN_SLOTS_H
#define CERTIFY_DOMAIN_SLOTS_H

#include "verifier/domain/machine.h"

/* Offsets that slots can have; frames are far smaller. */
#define FRAME_OFFSETS ((struct range){INT32_MIN + 1024, INT32_MAX - 1024})

/* The first frame object that reaches `offset` or beyond, as offsets from the same atom:
   [low, high). False if there is none. */
bool frame_object_from(const struct machine *m, uint32_t area, int64_t offset,
                       struct range *object);

bool frame_is_exposed(const struct machine *m, uint32_t area, int64_t offset, int64_t size);

/* The slot that starts there, or NULL. */
struct slot *slots_find(const struct state *s, uint32_t area, int64_t offset);

/* What the private bytes hold, in its low `size` bytes. */
struct value slots_read(const struct machine *m, const struct state *s, uint32_t area,
                        int64_t offset, int64_t size);

/* The rest act on the current state. */
void slots_write(struct machine *m, uint32_t area, int64_t offset, int64_t size,
                 struct value value);

/* Any of these bytes may have been written. */
void slots_blur(struct machine *m, uint32_t area, struct range bytes);

/* The addresses that any of these bytes hold have been copied out of sight. */
void slots_escape(struct machine *m, uint32_t area, struct range bytes);

/* Forgets what may lie below rsp + `margin`, or in an area that rsp has left. */
void slots_forget_below(struct machine *m, int64_t margin);

/* Forgets the slots of dynamic areas, which are hard to tell from what alloca gave out.
   Saved registers stay. */
void slots_forget_dynamic(struct machine *m);

/* Whether the slot is the one from which the return address or a register will be restored. */
bool slot_is_save(const struct state *s, const struct slot *slot);

/* A slot of that kind that these bytes may touch, or NULL. */
const struct slot *slots_find_save(const struct machine *m, uint32_t area, struct range bytes);

static inline struct range slot_bytes(const struct slot *slot)
{
    return (struct range){slot->offset, (int64_t)slot->offset + slot->size - 1};
}

#endif
