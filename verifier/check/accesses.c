/* The rules for loads and stores. */
#include "verifier/check/checker.h"
#include "verifier/domain/bounds.h"
#include "verifier/domain/slots.h"

#include <inttypes.h>

static struct checker *checker_of(struct machine *m)
{
    return (struct checker *)m;
}

static const char *verb(const struct access *access)
{
    return access->writes ? "writes" : "reads";
}

bool is_stack_aligned(const struct checker *c, struct value address, unsigned bytes,
                      bool *by_caller)
{
    *by_caller = atom_of(&c->machine, address.base)->flags & ATOM_ALIGNED_BY_CALLER;
    return 1U << value_alignment(&c->machine, address) >= bytes;
}

static void check_alignment(struct checker *c, const struct access *access)
{
    unsigned bytes = access->reach.high + 1;
    bool by_caller;

    if (is_stack_aligned(c, access->address, bytes, &by_caller))
        c->machine.relies_on_alignment |= by_caller;
    else if (!access->address.index &&
             1U << atom_of(&c->machine, access->address.base)->alignment >= bytes)
        report(c, FINDING_STACK_MISALIGNED, severity_here(c), "the access needs a multiple of %u",
               bytes);
}

static bool may_read_above_frame(const struct checker *c, const struct stack_place *place)
{
    return c->signature->flags & (SIGNATURE_VARIADIC | SIGNATURE_UNTYPED) ||
           stack_lift(&c->machine, place->area, place->offset, ATOM_CFA).high <
               c->signature->stack_bytes;
}

/* GCC widens a load past its object's end where alignment makes that harmless. */
static int64_t last_needed(const struct access *access, struct range bytes)
{
    return access->writes ? bytes.high : bytes.low;
}

/* Each of these says whether the access is proved to stay where it belongs. */

static bool check_frame_access(struct checker *c, const struct access *access)
{
    enum severity severity = severity_here(c);

    if (access->needs_alignment && access->region == ATOM_STACK)
        check_alignment(c, access);
    switch (access->fit) {
    case FIT_INSIDE:
        return true;
    case FIT_BELOW_RED_ZONE:
        /* GCC probes the stack ahead of rsp, by reading a word and leaving it as it was. */
        if (access->writes || !c->in_c)
            report(c, FINDING_FRAME_BOUNDS, severity, "it %s below the red zone", verb(access));
        break;
    case FIT_ABOVE_ARGUMENTS:
        if (access->writes || !may_read_above_frame(c, &access->place))
            report(c, FINDING_FRAME_BOUNDS, severity, "it %s the caller's frame", verb(access));
        break;
    case FIT_REACHES_SAVE:
        if (!c->in_c)
            report(c, FINDING_INDEX_BOUNDS, SEVERITY_UNPROVED, NULL);
        break;
    case FIT_ON_SAVE:
    case FIT_MAY_BE_ON_SAVE:
        /* Outside C the machine has forgotten the save, and the return will miss it. In C with no
           array to overrun, the store was meant. */
        if (c->in_c && (access->fit == FIT_ON_SAVE || c->always_reached))
            report(c, FINDING_FRAME_BOUNDS, c->machine.object_count ? severity : SEVERITY_VIOLATED,
                   "it overwrites the return address or a saved register");
        break;
    default:
        break;
    }
    return false;
}

static bool is_fixed(const struct access *access)
{
    return access->is_certain && !access->address.index;
}

/* An index that is not scaled may be the difference of two pointers, and lead anywhere. */
static bool is_aimed_at_base(const struct access *access, bool is_inside)
{
    return is_inside || !access->address.index || access->address.scale > 1;
}

static bool check_static_access(struct checker *c, const struct access *access,
                                const struct section *section, const char *name, uint64_t size)
{
    const struct machine *m = &c->machine;
    struct range bytes = range_add(displacement_range(m, m->state, access->address), access->reach);
    bool is_inside = bytes.low >= 0 && (uint64_t)bytes.high < size;

    if (access->writes && section->readonly) {
        if (is_aimed_at_base(access, is_inside))
            report(c, FINDING_READONLY_STORE,
                   section->merged ? severity_here(c) : SEVERITY_VIOLATED, "it writes '%s'", name);
        return false;
    }
    if (is_fixed(access) && !section->merged &&
        (bytes.low < 0 || (uint64_t)last_needed(access, bytes) >= size))
        report(c, FINDING_OBJECT_BOUNDS, severity_here(c),
               "it %s offset %" PRId64 " of '%s', which has %" PRIu64 " bytes", verb(access),
               bytes.low < 0 ? bytes.low : bytes.high, name, size);
    return is_inside && section->loaded && !section->thread_local;
}

static bool check_section_access(struct checker *c, const struct access *access, uint32_t index)
{
    const struct section *section = &c->code.object->sections.items[index];

    return check_static_access(c, access, section, section->name, section->size);
}

static bool check_symbol_access(struct checker *c, const struct access *access, uint32_t index)
{
    const struct object *object = c->code.object;
    const struct symbol *symbol = &object->symbols.items[index];

    if (symbol->binding == BINDING_GLOBAL && symbol->type == SYMBOL_DATA && symbol->size &&
        symbol->size <= UINT32_MAX && symbol_position(object, index, 0).section != NO_INDEX &&
        symbol_position(object, index, (int64_t)symbol->size).section != NO_INDEX)
        return check_static_access(c, access, &object->sections.items[symbol->section],
                                   symbol->name, symbol->size);
    if (is_fixed(access) || (access->writes && is_aimed_at_base(access, false)))
        *ARRAY_PUSH(c->interface->accesses) = (struct access_obligation){
            .location = c->here,
            .symbol = index,
            .offset =
                wrapping_add(access->address.offset, is_fixed(access) ? access->reach.low : 0),
            .size =
                is_fixed(access) ? last_needed(access, access->reach) - access->reach.low + 1 : 0,
            .writes = access->writes,
            .always_reached = severity_here(c) == SEVERITY_VIOLATED};
    return false;
}

static bool check_got_access(struct checker *c, const struct access *access)
{
    if (access->writes)
        report(c, FINDING_READONLY_STORE, SEVERITY_VIOLATED, "it writes the GOT");
    return !access->writes && is_fixed(access) && !access->address.offset &&
           access->reach.high < ABI_WORD;
}

static bool check_region(struct checker *c, const struct access *access)
{
    uint32_t owner = atom_of(&c->machine, access->address.base)->owner;

    switch (access->region) {
    case ATOM_STACK:
    case ATOM_HIDDEN:
        return check_frame_access(c, access);
    case ATOM_SECTION:
        return check_section_access(c, access, owner);
    case ATOM_SYMBOL:
        return check_symbol_access(c, access, owner);
    case ATOM_GOT_SLOT:
        return check_got_access(c, access);
    default:
        return false;
    }
}

static void check_access(struct machine *m, const struct access *access)
{
    struct checker *c = checker_of(m);

    ADVISE(c, access, access);
    if (access->address.taint) {
        if (access->address.taint & TAINT_GARBAGE)
            report(c, FINDING_GARBAGE_ADDRESS, severity_here(c), NULL);
        leave_open(c, OPEN_UNINITIALIZED);
    }
    if (access->writes && (access->region == ATOM_SYMBOL || access->region == ATOM_SECTION))
        note_pointer_store(c, access);
    settle(c, access->writes ? OPEN_STORE : OPEN_LOAD, check_region(c, access));
}

static void note_unknown_access(struct machine *m, bool writes)
{
    leave_open(checker_of(m), writes ? OPEN_STORE : OPEN_LOAD);
}

static void note_private_escape(struct machine *m, const struct stack_place *place)
{
    ADVISE(checker_of(m), private_escape, place);
}

static void note_code_escape(struct machine *m, struct position position)
{
    *code_mark(&checker_of(m)->code, position) |= MARK_TAKEN;
}

static void note_straying_stack(struct machine *m)
{
    struct checker *c = checker_of(m);
    const struct open_site *last =
        c->interface->open.count ? &c->interface->open.items[c->interface->open.count - 1] : NULL;

    if (!last || last->kind != OPEN_DYNAMIC_STACK ||
        !position_equal(last->location.position, c->here.position))
        leave_open(c, OPEN_DYNAMIC_STACK);
}

static void reject_high_stack(struct machine *m)
{
    report(checker_of(m), FINDING_FRAME_BOUNDS, SEVERITY_VIOLATED,
           "rsp rises into the caller's frame");
}

const struct observer checker_observer = {
    check_access,        note_unknown_access, note_private_escape, note_code_escape,
    note_straying_stack, reject_high_stack,   note_stack_used};
