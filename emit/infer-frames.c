/* Frame objects for the addresses that a function hands out, where the compiler named none:
   temporaries, alloca of a fixed size, and all the locals of assembly. */
#include "emit/inference.h"

#include "verifier/domain/slots.h"

void survey_begin(struct frame_survey *survey)
{
    survey->escapes.count = survey->saves.count = survey->rsp_copies.count =
        survey->copied_levels.count = 0;
    survey->allocates = false;
    survey->used[AREA_ENTRY] = survey->used[AREA_REALIGNED] = range_of(0);
    *ARRAY_PUSH(survey->saves) = (struct frame_spot){0, AREA_ENTRY};
}

static bool name_spot(const struct machine *m, uint32_t area, int64_t offset,
                      struct frame_spot *spot)
{
    int64_t bias;

    if (!range_within(range_of(offset), FRAME_OFFSETS) ||
        !stack_name_area(m, area, &spot->area, &bias))
        return false;
    spot->offset = offset + bias;
    return true;
}

static void note_use(struct frame_survey *survey, struct frame_spot spot, int64_t size)
{
    survey->used[spot.area] =
        range_hull(survey->used[spot.area], (struct range){spot.offset, spot.offset + size});
}

static void note_escape(struct inference *in, uint32_t area, int64_t offset)
{
    const struct machine *m = &in->searcher.checker.machine;
    struct value rsp = m->state->reg[GPR_RSP];
    struct frame_spot spot;

    if (name_spot(m, area, offset, &spot))
        *ARRAY_PUSH(in->frame.escapes) = spot;
    if (stack_area(m, m->state) && name_spot(m, rsp.base, rsp.offset, &spot))
        note_use(&in->frame, spot, 0);
}

void survey_escape(struct checker *c, const struct stack_place *place)
{
    if (place->has_witness) {
        note_escape(inference_of(c), place->area, place->witness);
        return;
    }
    note_escape(inference_of(c), place->area, place->offset.low);
    note_escape(inference_of(c), place->area, place->offset.high);
}

/* A realigned frame keeps an address in the area above it, to restore rsp from. */
static bool must_stay_private(const struct machine *m, const struct access *access)
{
    struct value stored = access->stored;
    bool is_stack = atom_of(m, stored.base)->kind == ATOM_STACK && stored.width == 8;

    return value_is_saved(stored, ABI_CALLEE_SAVED) ||
           (is_stack && atom_of(m, stored.base)->depth < atom_of(m, access->place.area)->depth);
}

static bool loads_stack_pointer(const struct node *node)
{
    const struct form *form = node->at.decoded.form;

    return form->uop_count == 1 && form->uops[0].kind == UOP_LOAD && form->uops[0].dst == GPR_RSP;
}

static void note_rsp_copy(struct inference *in, struct frame_spot spot, struct value rsp)
{
    *ARRAY_PUSH(in->frame.rsp_copies) = spot;
    if (name_spot(&in->searcher.checker.machine, rsp.base, rsp.offset, &spot))
        *ARRAY_PUSH(in->frame.copied_levels) = spot;
}

void survey_access(struct inference *in, const struct access *access)
{
    const struct checker *c = &in->searcher.checker;
    const struct stack_place *place = &access->place;
    struct frame_spot spot;

    in->frame.allocates |=
        atom_of(&c->machine, c->machine.state->reg[GPR_RSP].base)->flags & ATOM_DYNAMIC;
    if (access->region != ATOM_STACK && access->region != ATOM_HIDDEN)
        return;
    if (access->fit == FIT_INSIDE && range_is_exact(place->offset) &&
        name_spot(&c->machine, place->area, place->offset.low, &spot)) {
        note_use(&in->frame, spot, access->reach.high + 1);
        if (access->writes ? must_stay_private(&c->machine, access) : loads_stack_pointer(c->node))
            *ARRAY_PUSH(in->frame.saves) = spot;
        else if (access->writes && value_alike(access->stored, c->machine.state->reg[GPR_RSP]))
            note_rsp_copy(in, spot, access->stored);
    }
    /* GCC has named the arrays that it indexes, and may bias an index out of them. */
    if (access->writes && (access->fit == FIT_UNSURE || access->fit == FIT_REACHES_SAVE) &&
        !is_described_here(in)) {
        bool is_indexed = access->region == ATOM_STACK && place->area == access->address.base;

        if (place->has_witness || is_indexed)
            note_escape(in, place->area,
                        place->has_witness ? place->witness : access->address.offset);
        else
            survey_escape(&in->searcher.checker, place);
    }
}

static int object_order(const void *a, const void *b)
{
    const struct frame_object *first = a, *second = b;

    if (first->area != second->area)
        return first->area - second->area;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return (first->size < second->size) - (first->size > second->size);
}

/* Sorts the certificate's objects from `first` on, and joins those that overlap. */
static struct span normalise(struct certificate *certificate, uint32_t first)
{
    uint32_t count = certificate->objects.count - first, kept = 0;

    if (!count)
        return (struct span){0, 0};

    struct frame_object *objects = certificate->objects.items + first;

    qsort(objects, count, sizeof *objects, object_order);
    for (uint32_t i = 0; i < count; i++) {
        struct frame_object *last = kept ? &objects[kept - 1] : NULL;
        int64_t last_end = last ? (int64_t)last->offset + last->size : 0;
        int64_t end = (int64_t)objects[i].offset + objects[i].size;

        if (!last || last->area != objects[i].area ||
            (objects[i].offset >= last_end && end > last_end))
            objects[kept++] = objects[i];
        else if (end > last_end)
            last->size = end - last->offset;
    }
    certificate->objects.count = first + kept;
    return (struct span){first, kept};
}

static uint32_t copy_objects(struct certificate *certificate, struct span objects)
{
    uint32_t first = certificate->objects.count;

    ARRAY_RESERVE(certificate->objects, (size_t)first + objects.count);
    for (uint32_t i = 0; i < objects.count; i++)
        certificate->objects.items[certificate->objects.count++] =
            certificate->objects.items[objects.first + i];
    return first;
}

void reset_objects(struct inference *in, struct draft_function *function)
{
    function->claim.objects =
        normalise(in->certificate, copy_objects(in->certificate, function->given_objects));
}

static void stop_at(struct range *room, int64_t offset, int64_t start, int64_t end)
{
    if (end <= offset && end > room->low)
        room->low = end;
    if (end > offset && start < room->high)
        room->high = start;
}

/* The bytes around an address that are neither saves nor objects already, as [low, high). */
static struct range room_around(const struct inference *in, const struct function_claim *function,
                                struct frame_spot spot)
{
    struct range room = range_hull(in->frame.used[spot.area], range_of(spot.offset));

    if (spot.area == AREA_ENTRY)
        room.high = ABI_WORD + signature_of(in, function)->stack_bytes;
    FOR_EACH (save, in->frame.saves)
        if (save->area == spot.area)
            stop_at(&room, spot.offset, save->offset, save->offset + ABI_WORD);
    FOR_EACH (level, in->frame.copied_levels)
        if (level->area == spot.area && level->offset > spot.offset)
            stop_at(&room, spot.offset, level->offset, level->offset);
    for (uint32_t i = 0; i < function->objects.count; i++) {
        const struct frame_object *object =
            &in->certificate->objects.items[function->objects.first + i];

        if (object->area == spot.area && object->size)
            stop_at(&room, spot.offset, object->offset, (int64_t)object->offset + object->size);
    }
    return room;
}

static bool is_in_object(const struct inference *in, const struct function_claim *function,
                         struct frame_spot spot)
{
    for (uint32_t i = 0; i < function->objects.count; i++) {
        const struct frame_object *object =
            &in->certificate->objects.items[function->objects.first + i];

        if (object->area == spot.area && object->offset <= spot.offset &&
            spot.offset <= (int64_t)object->offset + object->size)
            return true;
    }
    return false;
}

/* GCC points at the start of a temporary; assembly may point anywhere in its locals, or just past
   them. An address with no room behind it is exposed alone, as __builtin_frame_address needs. */
static void expose(struct inference *in, const struct function_claim *function,
                   struct frame_spot spot)
{
    struct range room = room_around(in, function, spot);
    bool is_return_address = spot.area == AREA_ENTRY && spot.offset >= 0 && spot.offset < ABI_WORD;

    if (in->function->is_described || room.high < spot.offset)
        room.low = spot.offset;
    if (room.high < spot.offset)
        room.high = spot.offset;
    if (room.low < room.high || in->function->is_described || !is_return_address)
        *ARRAY_PUSH(in->certificate->objects) =
            (struct frame_object){(int32_t)room.low, room.high - room.low, spot.area};
}

static int spot_order(const void *a, const void *b)
{
    const struct frame_spot *first = a, *second = b;

    if (first->area != second->area)
        return (int)first->area - (int)second->area;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

bool expose_escapes(struct inference *in, struct function_claim *function)
{
    struct certificate *certificate = in->certificate;

    if (!in->frame.escapes.count)
        return false;

    uint32_t first = copy_objects(certificate, function->objects);

    for (uint32_t i = 0; in->frame.allocates && i < in->frame.rsp_copies.count; i++)
        *ARRAY_PUSH(in->frame.saves) = in->frame.rsp_copies.items[i];
    ARRAY_SORT(in->frame.escapes, spot_order);
    FOR_EACH (spot, in->frame.escapes)
        if ((spot == in->frame.escapes.items || spot_order(spot, spot - 1)) &&
            !is_in_object(in, function, *spot))
            expose(in, function, *spot);
    if (certificate->objects.count == first + function->objects.count) {
        certificate->objects.count = first;
        return false;
    }
    function->objects = normalise(certificate, first);
    return true;
}
