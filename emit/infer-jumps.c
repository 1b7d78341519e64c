/* Where the indirect jumps of assembly go. */
#include "emit/inference.h"

static bool is_function_start(const struct checker *c, struct position position)
{
    return *code_mark(&c->code, position) & MARK_WALL &&
           code_function_at(&c->code, position) != NO_INDEX;
}

/* The next offset in a section that a symbol or the code names, where another table may start. */
static int64_t next_named_offset(const struct object *object, uint32_t section, int64_t after)
{
    int64_t next = object->sections.items[section].size;

    FOR_EACH (symbol, object->symbols)
        if (symbol->section == section && (int64_t)symbol->value > after &&
            (int64_t)symbol->value < next)
            next = (int64_t)symbol->value;
    FOR_EACH (code, object->sections)
        for (uint32_t i = 0; code->code && i < code->relocations.count; i++) {
            const struct relocation *relocation = &code->relocations.items[i];
            int64_t bias = relocation->kind == RELOCATION_RELATIVE ? relocation->size : 0;
            struct position named =
                symbol_position(object, relocation->symbol, wrapping_add(relocation->addend, bias));

            if (named.section == section && named.offset > after && named.offset < next)
                next = named.offset;
        }
    return next;
}

/* A constant in the index may have been folded into the read's start. */
static int64_t table_start(const struct inference *in, struct value target,
                           const struct table_read *read)
{
    const struct machine *m = &in->searcher.checker.machine;
    int64_t lowest = range_add(read->offsets, range_of(read->start)).low;

    if (target.index && atom_of(m, target.base)->owner == read->section &&
        !in->object->sections.items[read->section].code)
        return target.offset;
    return lowest >= 0 && lowest < in->object->sections.items[read->section].size ? lowest
                                                                                  : read->start;
}

/* Each of these appends to the certificate's targets. */

static uint32_t add_table_entries(struct inference *in, struct value target,
                                  const struct table_read *read)
{
    const struct checker *c = &in->searcher.checker;
    int64_t first = table_start(in, target, read);
    int64_t end = next_named_offset(in->object, read->section, first);
    uint32_t entries = 0;
    bool has_label = false;

    for (int64_t offset = first; offset < end; offset += read->size) {
        struct position entry = jump_table_entry(c, target, offset);

        if (entry.section == NO_INDEX)
            break;
        *ARRAY_PUSH(in->certificate->targets) = entry;
        has_label |= !is_function_start(c, entry);
        entries++;
    }
    /* A table of functions makes the jump a tail call. */
    if (!has_label)
        in->certificate->targets.count -= entries;
    return has_label ? entries : 0;
}

/* With a stride of one the index is most likely one of two offsets, and not all between. */
static void add_landing_sites(struct inference *in, struct landing_sites sites)
{
    for (uint32_t i = 0; i < sites.count; i++)
        if (sites.stride > 1 || !i || i + 1 == sites.count)
            *ARRAY_PUSH(in->certificate->targets) =
                (struct position){sites.first.section, sites.first.offset + i * sites.stride};
}

/* Says whether any of them has not been reached in another way. */
static bool add_taken_labels(struct inference *in)
{
    const struct checker *c = &in->searcher.checker;
    struct position at = c->here.position;
    bool has_unreached = false;

    while (at.offset && !(*code_mark(&c->code, at) & MARK_WALL))
        at.offset--;
    for (at.offset++; code_contains(&c->code, at); at.offset++) {
        uint8_t mark = *code_mark(&c->code, at);

        if (mark & MARK_WALL)
            break;
        if ((mark & (MARK_TAKEN | MARK_DATA)) == MARK_TAKEN) {
            *ARRAY_PUSH(in->certificate->targets) = at;
            has_unreached |= !(mark & MARK_LENGTH);
        }
    }
    return has_unreached;
}

static bool may_be_tail_call(const struct checker *c)
{
    return value_alike(c->machine.state->reg[GPR_RSP], value_of_entry_register(GPR_RSP));
}

/* Unites the new targets with the old, and claims the result if it is more. */
static void claim_jump(struct inference *in, struct site_claim site, const struct site_claim *old)
{
    struct certificate *certificate = in->certificate;

    for (uint32_t i = 0; old && i < old->targets.count; i++) {
        struct position target = certificate->targets.items[old->targets.first + i];

        *ARRAY_PUSH(certificate->targets) = target;
    }
    site.targets.count = certificate->targets.count - site.targets.first;
    sort_targets(certificate, &site.targets);
    if (site.targets.count == (old ? old->targets.count : 0)) {
        certificate->targets.count = site.targets.first;
        return;
    }
    if (old)
        site.kind = old->kind;
    *ARRAY_PUSH(in->new_sites) = site;
    in->has_learned = true;
}

void find_jump_targets(struct checker *c, struct value target)
{
    struct inference *in = inference_of(c);
    struct position known = code_position_of(c, target), end = instruction_end(&c->node->at);
    const struct table_read *read = jump_table_of(&c->machine, target);
    struct landing_sites sites = code_positions_of(c, target);
    struct claims claims = code_claims_at(&c->code, end);
    const struct site_claim *old =
        claims.of[SITE_TABLE_JUMP] ? claims.of[SITE_TABLE_JUMP] : claims.of[SITE_COMPUTED_JUMP];
    struct site_claim site = {
        .end = end, .kind = SITE_COMPUTED_JUMP, .targets.first = in->certificate->targets.count};

    if (known.section != NO_INDEX) {
        if (old || !is_function_start(c, known))
            *ARRAY_PUSH(in->certificate->targets) = known;
    } else if (read && (site.number = add_table_entries(in, target, read))) {
        site.kind = SITE_TABLE_JUMP;
    } else if (sites.count) {
        add_landing_sites(in, sites);
    } else if (!(old && old->kind == SITE_TABLE_JUMP)) {
        bool has_unreached = add_taken_labels(in);

        if (!old && may_be_tail_call(c) && !sites.stride && !(has_unreached && in->is_late))
            in->certificate->targets.count = site.targets.first;
    }
    claim_jump(in, site, old);
}
