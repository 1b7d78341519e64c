/* The rules for indirect jumps within a function. */
#include "verifier/check/checker.h"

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

    if (symbol_is_linked(&object->symbols.items[relocation->symbol]))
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

void check_indirect_jump(struct checker *c, const struct transfer *jump)
{
    struct value target = c->machine.temporary[0];
    struct position known = code_position_of(c, target);
    const struct table_read *read = jump_table_of(&c->machine, target);
    bool is_proved = false;

    ADVISE(c, indirect_jump, target);
    if (known.section != NO_INDEX) {
        is_proved = is_target(c, jump->jump, known);
        if (!is_proved && !jump->has_dead_branch)
            report(c, FINDING_BAD_TARGET, SEVERITY_VIOLATED, "its target is not a checked label");
    } else if (read) {
        is_proved = check_table(c, jump, target, read);
    } else {
        c->has_open_computed_jump = true;
    }
    settle(c, OPEN_INDIRECT_JUMP, is_proved);
}
