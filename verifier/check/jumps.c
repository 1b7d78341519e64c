/* The rules for targets that are computed. */
#include "verifier/check/checker.h"
#include "verifier/domain/bounds.h"

/* Of what is gone through at each use, other than a jump table. */
enum {
    ENTRY_LIMIT = 256
};

static const struct position nowhere = {NO_INDEX, 0};

static struct position code_at(const struct checker *c, uint32_t section, int64_t offset)
{
    struct position position = {section, (uint32_t)offset};

    return offset >= 0 && offset <= UINT32_MAX && code_contains(&c->code, position) ? position
                                                                                    : nowhere;
}

struct position code_position_of(const struct checker *c, struct value value)
{
    if (value_region(&c->machine, value) != ATOM_SECTION || value.index)
        return nowhere;
    return code_at(c, atom_of(&c->machine, value.base)->owner, value.offset);
}

/* A target is an entry, or an entry added to an address in a section. */
static const struct atom *entry_atom(const struct machine *m, struct value target)
{
    if (target.width != 8)
        return NULL;
    if (target.index && (target.scale != 1 || value_region(m, target) != ATOM_SECTION))
        return NULL;

    const struct atom *atom = atom_of(m, target.index ? target.index : target.base);

    return atom->kind == ATOM_TABLE_ENTRY || atom->kind == ATOM_SIGNED_TABLE_ENTRY ? atom : NULL;
}

const struct table_read *jump_table_of(const struct machine *m, struct value target)
{
    const struct atom *entry = entry_atom(m, target);

    return entry ? &m->table_reads.items[entry->owner] : NULL;
}

static bool is_relocated(const struct section *section, uint32_t offset, uint32_t size)
{
    for (uint32_t start = offset < ABI_WORD ? 0 : offset - ABI_WORD + 1; start < offset + size;
         start++) {
        const struct relocation *relocation = section_relocation_at(section, start);

        if (relocation && start + relocation->size > offset)
            return true;
    }
    return false;
}

static struct position relocated_entry(const struct checker *c, const struct relocation *relocation,
                                       int64_t added)
{
    const struct object *object = c->code.object;

    const struct symbol *symbol = &object->symbols.items[relocation->symbol];

    if (symbol->binding == BINDING_WEAK || symbol->type == SYMBOL_IFUNC)
        return nowhere;

    struct position position =
        symbol_position(object, relocation->symbol, wrapping_add(relocation->addend, added));

    return code_contains(&c->code, position) ? position : nowhere;
}

struct position jump_table_entry(const struct checker *c, struct value target, int64_t offset)
{
    const struct machine *m = &c->machine;
    const struct table_read *read = jump_table_of(m, target);
    const struct section *section = &c->code.object->sections.items[read->section];
    bool is_signed = entry_atom(m, target)->kind == ATOM_SIGNED_TABLE_ENTRY;
    uint32_t base = target.index ? atom_of(m, target.base)->owner : NO_INDEX;

    if (!section->bytes || section->merged || offset < 0 ||
        offset > (int64_t)section->size - read->size)
        return nowhere;

    const struct relocation *relocation = section_relocation_at(section, offset);

    if (relocation && relocation->size == read->size) {
        if (relocation->kind == RELOCATION_ABSOLUTE && read->size == 8 && base == NO_INDEX)
            return relocated_entry(c, relocation, target.offset);
        if (relocation->kind == RELOCATION_RELATIVE && base == read->section &&
            (read->size == 8 || (read->size == 4 && is_signed)))
            return relocated_entry(c, relocation, wrapping_subtract(target.offset, offset));
    }
    if (base == NO_INDEX || is_relocated(section, offset, read->size))
        return nowhere;

    uint64_t distance = 0;

    memcpy(&distance, section->bytes + offset, read->size);
    return code_at(c, base,
                   wrapping_add(target.offset,
                                is_signed ? sign_extend(distance, read->size) : (int64_t)distance));
}

static bool is_target(const struct checker *c, const struct site_claim *jump,
                      struct position position)
{
    return jump->targets.count &&
           bsearch(&position, c->code.certificate->targets.items + jump->targets.first,
                   jump->targets.count, sizeof position, position_order);
}

/* Says whether every entry that the read may take is one of the jump's targets. */
static bool check_table(struct checker *c, const struct transfer *jump, struct value target,
                        const struct table_read *read)
{
    const struct section *section = &c->code.object->sections.items[read->section];
    struct range offsets = range_add(read->offsets, range_of(read->start));
    bool is_switch = jump->jump->kind == SITE_TABLE_JUMP;

    if (!section->readonly && is_switch)
        reject(c, FINDING_WRITABLE_TABLE);
    if (!section->readonly || offsets.low < 0 || offsets.high >= section->size)
        return false;
    c->graph.work += range_span(offsets) / read->stride;
    if (c->graph.work > c->budget)
        return false;
    /* The index is a multiple of the stride, though the ends of its range need not be. */
    for (int64_t offset =
             offsets.low + (int64_t)(-(uint64_t)read->offsets.low & (read->stride - 1));
         offset <= offsets.high; offset += (int64_t)read->stride) {
        if (is_target(c, jump->jump, jump_table_entry(c, target, offset)))
            continue;
        /* The range may be wider than the truth, so only an entry of the table itself counts. */
        if (is_switch && !jump->has_dead_branch && !read->offsets.low &&
            read->stride == read->size && (offset - read->start) / read->size < jump->jump->number)
            report(c, FINDING_BAD_TARGET, SEVERITY_VIOLATED,
                   "an entry of its table is not a checked label");
        return false;
    }
    return true;
}

struct landing_sites code_positions_of(const struct checker *c, struct value target)
{
    const struct machine *m = &c->machine;
    struct landing_sites sites = {.first = nowhere};

    if (value_region(m, target) != ATOM_SECTION || !target.index)
        return sites;

    struct range offsets = displacement_range(m, m->state, target);
    uint32_t section = atom_of(m, target.base)->owner;

    sites.stride = (uint32_t)abs(target.scale) << atom_of(m, target.index)->alignment;
    if (range_span(offsets) / sites.stride < ENTRY_LIMIT &&
        wrapping_subtract(offsets.low, target.offset) % (int64_t)sites.stride == 0 &&
        code_at(c, section, offsets.high).section != NO_INDEX) {
        sites.first = code_at(c, section, offsets.low);
        sites.count = sites.first.section == NO_INDEX ? 0 : range_span(offsets) / sites.stride + 1;
    }
    return sites;
}

static bool are_targets(const struct checker *c, const struct site_claim *jump,
                        struct landing_sites sites)
{
    for (uint32_t i = 0; i < sites.count; i++)
        if (!is_target(
                c, jump,
                (struct position){sites.first.section, sites.first.offset + i * sites.stride}))
            return false;
    return true;
}

void check_indirect_jump(struct checker *c, const struct transfer *jump)
{
    struct value target = value_in_section(&c->machine, c->machine.temporary[0]);
    struct position known = code_position_of(c, target);
    const struct table_read *read = jump_table_of(&c->machine, target);
    struct landing_sites sites = code_positions_of(c, target);
    bool is_proved = false, is_unbounded = false;

    ADVISE(c, indirect_jump, target);
    if (known.section != NO_INDEX) {
        is_proved = is_target(c, jump->jump, known);
        if (!is_proved && !jump->has_dead_branch)
            report(c, FINDING_BAD_TARGET, SEVERITY_VIOLATED, "its target is not a checked label");
    } else if (read) {
        is_proved = check_table(c, jump, target, read);
        is_unbounded = !is_proved && c->code.object->sections.items[read->section].readonly;
    } else if (sites.count) {
        is_proved = are_targets(c, jump->jump, sites);
    } else {
        is_unbounded = sites.stride;
    }
    /* C may know from its source that an index is in range. Assembly has to show it. */
    if (is_unbounded && !c->in_c)
        report(c, FINDING_UNBOUNDED_JUMP, SEVERITY_UNPROVED, NULL);
    c->has_open_transfer |= !is_proved;
    settle(c, OPEN_INDIRECT_JUMP, is_proved);
}

/* A distance that is not sign-extended cannot lead back to code before its table. */
static bool is_relative_entry(const struct machine *m, struct value target)
{
    return entry_atom(m, target)->kind == ATOM_SIGNED_TABLE_ENTRY ||
           jump_table_of(m, target)->size == 8;
}

/* A short read-only table of pointers must hold no address in mid-function. */
static void check_call_table(struct checker *c, struct value target, const struct table_read *read)
{
    struct range offsets = range_add(read->offsets, range_of(read->start));

    if (!c->code.object->sections.items[read->section].readonly || read->stride % read->size ||
        range_span(offsets) / read->stride >= ENTRY_LIMIT)
        return;
    for (uint64_t step = 0; step <= range_span(offsets); step += read->stride) {
        struct position entry =
            jump_table_entry(c, target, wrapping_add(offsets.low, (int64_t)step));

        if (entry.section != NO_INDEX && code_function_at(&c->code, entry) == NO_INDEX)
            report(c, FINDING_BAD_TARGET, SEVERITY_VIOLATED,
                   "its table holds an address that is not the start of a function");
    }
}

void check_unknown_callee(struct checker *c, struct value target)
{
    const struct machine *m = &c->machine;
    enum atom_kind region = value_region(m, target);
    const struct table_read *read = jump_table_of(m, target);

    c->has_open_transfer = true;
    /* GCC calls a nested function through a trampoline on the stack. */
    if (((region >= ATOM_GOT_SLOT && !target.index) || target.base == ATOM_RETURN_ADDRESS) &&
        !(region == ATOM_STACK && c->in_c))
        report(c, FINDING_BAD_TARGET, severity_here(c),
               "its target is not the start of a function");
    else if (!c->in_c && region == ATOM_SECTION && (!read || !is_relative_entry(m, target)))
        report(c, FINDING_UNBOUNDED_JUMP, SEVERITY_UNPROVED, NULL);
    else if (!c->in_c && read)
        check_call_table(c, target, read);
}
