#include "verifier/domain/slots.h"

#include "verifier/domain/escape.h"
#include "verifier/domain/stack.h"

bool frame_object_from(const struct machine *m, uint32_t area, int64_t offset, struct range *object)
{
    enum frame_area name;
    int64_t bias;
    uint32_t first = 0, count = m->object_count;

    if (!count || !stack_name_area(m, area, &name, &bias))
        return false;
    while (count) {
        const struct frame_object *middle = &m->objects[first + count / 2];
        bool is_before = middle->area != name
                             ? middle->area < name
                             : middle->offset + (int64_t)middle->size - bias < offset;

        first += is_before ? count / 2 + 1 : 0;
        count = is_before ? (count - 1) / 2 : count / 2;
    }
    if (first == m->object_count || m->objects[first].area != name)
        return false;
    object->low = m->objects[first].offset - bias;
    object->high = object->low + m->objects[first].size;
    return true;
}

bool frame_is_exposed(const struct machine *m, uint32_t area, int64_t offset, int64_t size)
{
    struct range object;

    /* An object of no size covers nothing, but may stand before one that does. */
    if (size > SLOT_MAX_SIZE)
        return frame_object_from(m, area, offset + 1, &object) && object.low < offset + size;
    for (int64_t from = offset + 1; frame_object_from(m, area, from, &object);
         from = object.high + 1) {
        if (object.low >= offset + size)
            break;
        if (object.low < object.high)
            return true;
    }
    return false;
}

static bool has_only_area(const struct state *s, uint32_t area)
{
    return !s->slot_count || (s->slots[0].area == area && s->slots[s->slot_count - 1].area == area);
}

/* The index of the first slot that starts at or below `offset`, or is in a later area. */
static uint32_t first_slot_from(const struct state *s, uint32_t area, int64_t offset)
{
    int64_t key = slot_key(area, offset);
    uint32_t first = s->slot_count;

    while (first && slot_key(s->slots[first - 1].area, s->slots[first - 1].offset) >= key)
        first--;
    return first;
}

struct slot *slots_find(const struct state *s, uint32_t area, int64_t offset)
{
    if (!range_within(range_of(offset), FRAME_OFFSETS))
        return NULL;
    uint32_t i = first_slot_from(s, area, offset);

    if (i == s->slot_count || s->slots[i].area != area || s->slots[i].offset != offset)
        return NULL;
    return (struct slot *)&s->slots[i];
}

struct value slots_read(const struct machine *m, const struct state *s, uint32_t area,
                        int64_t offset, int64_t size)
{
    int64_t unread = offset + size;
    unsigned taint = 0;

    for (uint32_t i = first_slot_from(s, area, unread - 1); i < s->slot_count; i++) {
        const struct slot *slot = &s->slots[i];

        if (slot->area != area || slot->offset + slot->size < unread)
            break;
        if (slot->offset == offset && slot->size >= size)
            return slot->value;
        taint |= slot->value.taint & TAINT_UNDEFINED;
        unread = slot->offset;
        if (unread <= offset)
            return value_unknown(taint);
    }
    /* The caller wrote the arguments, and anyone may have written a frame object. */
    if ((area == ATOM_CFA && offset >= 0) || atom_of(m, area)->flags & ATOM_DYNAMIC ||
        frame_is_exposed(m, area, offset, size))
        return value_unknown(0);
    return value_unknown(TAINT_UNDEFINED);
}

static void remove_slot(struct state *s, uint32_t i)
{
    memmove(&s->slots[i], &s->slots[i + 1], (--s->slot_count - i) * sizeof s->slots[0]);
}

/* Makes room by dropping the slot that says least. Addresses are kept while others remain. */
static void evict_slot(struct machine *m)
{
    struct state *s = m->state;
    uint32_t victim = s->slot_count - 1;

    for (uint32_t i = s->slot_count; i--;) {
        struct value value = s->slots[i].value;

        if (value_region(m, value) == ATOM_NUMBER && !value_is_saved(value, REGSET_GPRS)) {
            victim = i;
            if (!value.width)
                break;
        }
    }
    struct value lost = s->slots[victim].value;

    remove_slot(s, victim);
    value_escape(m, lost);
}

static void insert_slot(struct machine *m, struct slot slot)
{
    struct state *s = m->state;

    if (s->slot_count == SLOT_LIMIT)
        evict_slot(m);
    uint32_t i = first_slot_from(s, slot.area, slot.offset);

    memmove(&s->slots[i + 1], &s->slots[i], (s->slot_count++ - i) * sizeof slot);
    s->slots[i] = slot;
}

static void blur_slot(struct slot *slot)
{
    slot->value = value_unknown(slot->value.taint & TAINT_UNDEFINED);
}

/* Removes [offset, end) from the area's slots. What is left of a slot is written, but unknown. */
static void cut_slots(struct machine *m, uint32_t area, int64_t offset, int64_t end)
{
    struct state *s = m->state;
    struct slot above = {.size = 0};

    for (uint32_t i = first_slot_from(s, area, end - 1); i < s->slot_count;) {
        struct slot *slot = &s->slots[i];
        int64_t slot_end = (int64_t)slot->offset + slot->size;

        if (slot->area != area || slot_end <= offset)
            break;
        blur_slot(slot);
        if (slot_end > end)
            above = (struct slot){slot->value, (int32_t)end, area, slot_end - end};
        if (slot->offset < offset) {
            slot->size = offset - slot->offset;
            break;
        }
        remove_slot(s, i);
    }
    if (above.size)
        insert_slot(m, above);
}

static void blur_other_areas(struct machine *m, uint32_t area, struct range bytes)
{
    struct state *s = m->state;

    if (has_only_area(s, area))
        return;
    for (struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++)
        if (slot->area != area && stack_may_overlap(m, area, bytes, slot->area, slot_bytes(slot)))
            blur_slot(slot);
}

void slots_write(struct machine *m, uint32_t area, int64_t offset, int64_t size, struct value value)
{
    struct state *s = m->state;

    blur_other_areas(m, area, (struct range){offset, offset + size - 1});
    /* A push. */
    if (s->slot_count && s->slot_count < SLOT_LIMIT && size <= SLOT_MAX_SIZE &&
        s->slots[s->slot_count - 1].area == area &&
        s->slots[s->slot_count - 1].offset >= offset + size) {
        s->slots[s->slot_count++] = (struct slot){value, (int32_t)offset, area, size};
        return;
    }
    struct slot *same = slots_find(s, area, offset);

    if (same && same->size == size) {
        same->value = value;
        return;
    }
    cut_slots(m, area, offset, offset + size);
    if (size <= SLOT_MAX_SIZE)
        insert_slot(m, (struct slot){value, (int32_t)offset, area, size});
}

void slots_blur(struct machine *m, uint32_t area, struct range bytes)
{
    struct state *s = m->state;

    for (struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++)
        if (stack_may_overlap(m, area, bytes, slot->area, slot_bytes(slot)))
            blur_slot(slot);
}

void slots_escape(struct machine *m, uint32_t area, struct range bytes)
{
    struct state *s = m->state;

    for (struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++)
        if (value_region(m, slot->value) != ATOM_NUMBER &&
            stack_may_overlap(m, area, bytes, slot->area, slot_bytes(slot)))
            value_escape(m, slot->value);
}

void slots_forget_below(struct machine *m, int64_t margin)
{
    struct state *s = m->state;
    uint32_t innermost = stack_area(m, s), kept = 0;

    if (!innermost)
        return;
    if (has_only_area(s, innermost)) {
        int64_t limit = range_add(range_of(s->reg[GPR_RSP].offset), range_of(margin)).high;

        while (s->slot_count && s->slots[s->slot_count - 1].offset < limit)
            s->slot_count--;
        return;
    }
    for (const struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++)
        if (stack_common_atom(m, slot->area, innermost) == slot->area &&
            !stack_may_be_below(m, s, slot->area, slot->offset, margin))
            s->slots[kept++] = *slot;
    s->slot_count = kept;
}

void slots_forget_dynamic(struct machine *m)
{
    struct state *s = m->state;

    /* An atom is younger than its owner, so dynamic areas come last. */
    for (uint32_t i = s->slot_count; i-- && atom_of(m, s->slots[i].area)->flags & ATOM_DYNAMIC;) {
        struct value value = s->slots[i].value;

        if (!value_is_saved(value, ABI_CALLEE_SAVED)) {
            remove_slot(s, i);
            value_escape(m, value);
        }
    }
}

bool slot_is_save(const struct state *s, const struct slot *slot)
{
    if (slot->size != ABI_WORD || !value_is_saved(slot->value, ABI_CALLEE_SAVED))
        return false;
    /* A lower copy is only a variable that happens to have the same value. */
    for (const struct slot *higher = s->slots; higher < slot; higher++)
        if (value_alike(higher->value, slot->value))
            return false;
    return true;
}

const struct slot *slots_find_save(const struct machine *m, uint32_t area, struct range bytes)
{
    const struct state *s = m->state;
    bool is_plain = has_only_area(s, area) && range_within(bytes, FRAME_OFFSETS);

    for (const struct slot *slot = s->slots + (is_plain ? first_slot_from(s, area, bytes.high) : 0);
         slot < s->slots + s->slot_count; slot++) {
        if (is_plain && slot_bytes(slot).high < bytes.low)
            break;

        bool touches = slot->area == area
                           ? slot->offset <= bytes.high && bytes.low <= slot_bytes(slot).high
                           : stack_may_overlap(m, area, bytes, slot->area, slot_bytes(slot));

        if (touches && slot_is_save(s, slot))
            return slot;
    }
    return NULL;
}
