#include "verifier/domain/memory.h"

#include "verifier/domain/arithmetic.h"
#include "verifier/domain/bounds.h"
#include "verifier/domain/escape.h"
#include "verifier/domain/slots.h"
#include "verifier/domain/trail.h"

/* Beyond this many bytes, a range is that of a type and not of a bounds check. */
enum {
    SHORT_REACH = 4096
};

static bool is_in_frame(const struct access *access)
{
    return access->region == ATOM_STACK || access->region == ATOM_HIDDEN;
}

static struct range frame_bytes(const struct access *access)
{
    return range_add(access->place.offset, access->reach);
}

static bool is_fixed(const struct access *access)
{
    return access->is_certain && range_is_exact(access->place.offset);
}

static enum frame_fit fit_extent(const struct machine *m, uint32_t area, struct range bytes)
{
    if (atom_of(m, area)->flags & ATOM_DYNAMIC && bytes.high >= 0)
        return FIT_UNSURE;
    if (stack_lift(m, area, bytes, ATOM_CFA).high >= m->argument_bytes)
        return FIT_ABOVE_ARGUMENTS;
    if (stack_may_be_below(m, m->state, area, bytes.low, -ABI_RED_ZONE))
        return FIT_BELOW_RED_ZONE;
    return stack_area(m, m->state) && range_within(bytes, FRAME_OFFSETS) ? FIT_INSIDE : FIT_UNSURE;
}

/* A range that is not exact may be wider than the truth. Only in a frame object does it count as
   the place of the access; elsewhere it would wipe out facts for nothing. */
static enum frame_fit fit_varying(const struct machine *m, const struct access *access)
{
    const struct stack_place *place = &access->place;
    struct range bytes = frame_bytes(access), object;

    if (fit_extent(m, place->area, bytes) == FIT_INSIDE &&
        frame_object_from(m, place->area, bytes.high + 1, &object) && object.low <= bytes.low)
        return FIT_INSIDE;
    if (access->writes && access->is_certain && place->has_witness &&
        slots_find_save(m, place->area, range_add(range_of(place->witness), access->reach)))
        return FIT_MAY_BE_ON_SAVE;
    if (range_span(access->reach) > SHORT_REACH)
        bytes = place->offset;
    if (access->writes && range_span(bytes) <= SHORT_REACH &&
        slots_find_save(m, place->area, bytes))
        return FIT_REACHES_SAVE;
    return FIT_UNSURE;
}

/* Nearly all frame accesses are at a fixed place, in a frame that has no other areas. */
static bool locate_simply(struct machine *m, struct access *access)
{
    struct value address = access->address, rsp = m->state->reg[GPR_RSP];
    uint64_t plain = value_at(ATOM_CFA, 0).bits;
    int64_t offset = address.offset;

    if (address.bits != plain || rsp.bits != plain || !access->is_certain || access->reach.low ||
        !range_within(range_of(offset), FRAME_OFFSETS) || offset + ABI_RED_ZONE < rsp.offset ||
        offset + access->reach.high >= 0)
        return false;
    access->region = ATOM_STACK;
    access->place = (struct stack_place){ATOM_CFA, range_of(offset), true, offset};
    access->fit = FIT_INSIDE;
    stack_use(m, ATOM_CFA, offset);
    return true;
}

/* An open access misses private bytes, so only frame objects are left for it, if there are any. */
static void use_stack(struct machine *m, const struct access *access)
{
    struct value rsp = m->state->reg[GPR_RSP];

    if (is_fixed(access) || access->fit == FIT_INSIDE)
        stack_use(m, access->place.area, frame_bytes(access).low);
    else if (!m->object_count && stack_area(m, m->state) &&
             !(atom_of(m, access->place.area)->flags & ATOM_DYNAMIC) &&
             stack_may_be_below(m, m->state, access->place.area, frame_bytes(access).low, 0))
        stack_use(m, rsp.base, range_add(range_of(rsp.offset), range_of(-ABI_RED_ZONE)).low);
}

static void locate_generally(struct machine *m, struct access *access)
{
    access->region = value_region(m, access->address);
    if (!is_in_frame(access))
        return;
    access->place = stack_locate(m, m->state, access->address);
    access->fit = is_fixed(access) ? fit_extent(m, access->place.area, frame_bytes(access))
                                   : fit_varying(m, access);
    use_stack(m, access);
}

static inline void locate(struct machine *m, struct access *access)
{
    if (!locate_simply(m, access))
        locate_generally(m, access);
    if (access->writes && m->guards_saves && is_in_frame(access) && is_fixed(access) &&
        access->fit != FIT_UNSURE && slots_find_save(m, access->place.area, frame_bytes(access)))
        access->fit = FIT_ON_SAVE;
}

static struct range loadable(unsigned size)
{
    return size == 8 ? RANGE_ALL : range_of_width(size, false);
}

static inline struct value loaded(struct machine *m, unsigned size, uint32_t trail)
{
    return value_at(atom_create(m, (struct atom){.range = loadable(size), .owner = trail}), 0);
}

static struct value load_from_frame(struct machine *m, const struct stack_place *place,
                                    unsigned size)
{
    struct slot *slot = slots_find(m->state, place->area, place->offset.low);
    struct value value = slot && slot->size >= size
                             ? slot->value
                             : slots_read(m, m->state, place->area, place->offset.low, size);

    if (value.width)
        return value_extend(m, value, size, UPPER_ZERO);
    value = value_tainted(loaded(m, size, trail_narrowed(value.offset, size)), value.taint);
    if (slot && slot->size == size && !m->is_coarse)
        slot->value = value;
    return value;
}

static struct value load_from_section(struct machine *m, struct value address, unsigned size,
                                      uint32_t trail)
{
    struct value stepping = {.index = address.index, .scale = address.scale, .width = 8};

    *ARRAY_PUSH(m->table_reads) =
        (struct table_read){.section = atom_of(m, address.base)->owner,
                            .size = size,
                            .start = address.offset,
                            .offsets = displacement_range(m, m->state, stepping),
                            .stride = (uint64_t)1 << value_alignment(m, stepping),
                            .trail = trail};
    return value_at(atom_create(m, (struct atom){.range = loadable(size),
                                                 .owner = m->table_reads.count - 1,
                                                 .kind = ATOM_TABLE_ENTRY}),
                    0);
}

static struct value load_located(struct machine *m, const struct access *access, unsigned size)
{
    const struct known_load *compared = &m->state->compared;
    struct value address = access->address;

    if (compared->size == size && value_equal(compared->address, address, 8))
        return compared->value;
    if (access->region == ATOM_STACK && is_fixed(access) &&
        range_within(frame_bytes(access), FRAME_OFFSETS))
        return load_from_frame(m, &access->place, size);

    bool is_static = access->region == ATOM_SYMBOL || access->region == ATOM_SECTION;
    uint32_t trail = is_static && size == ABI_WORD ? trail_of_load(m, address) : NO_TRAIL;

    address = value_in_section(m, address);
    if (value_region(m, address) == ATOM_SECTION)
        return load_from_section(m, address, size, trail);
    if (access->region == ATOM_GOT_SLOT && size == 8 && !address.index && !address.offset)
        return value_of_symbol(m, atom_of(m, address.base)->owner);
    return loaded(m, size, trail);
}

struct value memory_load(struct machine *m, struct value address, unsigned size)
{
    struct access access;

    access.address = address;
    access.reach = (struct range){0, size - 1};
    access.is_certain = true;
    access.writes = access.needs_alignment = false;
    locate(m, &access);
    m->observer->access(m, &access);

    struct value value = load_located(m, &access, size);

    m->last_load = (struct known_load){address, value, size};
    return value;
}

void memory_read(struct machine *m, struct access *access)
{
    locate(m, access);
    m->observer->access(m, access);
    if (access->region == ATOM_STACK && access->fit == FIT_INSIDE)
        slots_escape(m, access->place.area, frame_bytes(access));
}

/* GCC's memory fence is `lock or $0, (%rsp)`, wherever rsp points. */
static bool rewrites_what_it_read(const struct machine *m, const struct access *access)
{
    const struct known_load *load = &m->last_load;

    return load->size && load->size == access->reach.high + 1 &&
           value_equal(load->address, access->address, 8) &&
           value_equal(load->value, access->stored, load->size) &&
           value_region(m, access->address) == ATOM_STACK;
}

/* Whether the stored value stays in sight. */
static bool write_frame(struct machine *m, const struct access *access)
{
    const struct stack_place *place = &access->place;
    struct range bytes = frame_bytes(access);

    if (access->fit == FIT_MAY_BE_ON_SAVE && !m->guards_saves)
        slots_blur(m, place->area, range_add(range_of(place->witness), access->reach));
    if (access->fit != FIT_INSIDE)
        return false;

    int64_t size = bytes.high - bytes.low + 1;

    if (!is_fixed(access) || frame_is_exposed(m, place->area, bytes.low, size)) {
        slots_blur(m, place->area, bytes);
        return false;
    }
    struct value kept =
        size < 8 ? value_extend(m, access->stored, size, UPPER_UNKNOWN) : access->stored;

    slots_write(m, place->area, bytes.low, size, m->is_coarse ? value_coarsened(m, kept) : kept);
    return true;
}

void memory_write(struct machine *m, struct access *access)
{
    if (rewrites_what_it_read(m, access))
        return;
    locate(m, access);
    m->observer->access(m, access);
    m->state->compared.size = 0;
    if (is_in_frame(access) && write_frame(m, access))
        return;
    if (access->stored.width == 8 && access->reach.high >= 7)
        value_escape(m, access->stored);
}
