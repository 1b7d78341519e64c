#include "verifier/domain/machine.h"

#include "verifier/base/iberty.h"
#include "verifier/domain/slots.h"
#include "verifier/domain/stack.h"
#include "verifier/domain/trail.h"

void machine_init(struct machine *m, const struct object *object, const struct observer *observer)
{
    size_t addresses = object->sections.count + 2 * (size_t)object->symbols.count;

    *m = (struct machine){.object = object, .observer = observer};
    m->address_atoms = xcalloc(addresses, sizeof *m->address_atoms);
    for (unsigned atom = 0; atom < FIXED_ATOM_COUNT; atom++)
        atom_create(m, (struct atom){.range = RANGE_ALL});
    m->atoms.items[NO_ATOM] = (struct atom){.alignment = MAX_ALIGNMENT};
    m->atoms.items[ATOM_CFA] = (struct atom){.kind = ATOM_STACK,
                                             .alignment = __builtin_ctz(ABI_STACK_ALIGNMENT),
                                             .flags = ATOM_ALIGNED_BY_CALLER};
    trails_init(m);
}

void machine_free(struct machine *m)
{
    ARRAY_FREE(m->atoms);
    ARRAY_FREE(m->table_reads);
    ARRAY_FREE(m->trails);
    ARRAY_FREE(m->trail_ends);
    ARRAY_FREE(m->inequalities);
    free(m->address_atoms);
}

static unsigned entry_taint(const struct signature *signature, enum reg reg)
{
    bool counts_vector_arguments = reg == GPR_RAX && signature->flags & SIGNATURE_VARIADIC;
    bool holds_variadic_argument =
        regset_has(ABI_INTEGER_ARGUMENTS, reg) && signature->flags & SIGNATURE_VARIADIC;

    if (reg == GPR_RSP || signature->flags & SIGNATURE_UNTYPED || counts_vector_arguments ||
        holds_variadic_argument || regset_has(signature->arguments.registers, reg))
        return 0;
    /* A global register variable lives in a callee-saved register. */
    return regset_has(ABI_CALLEE_SAVED, reg) ? TAINT_UNDEFINED : TAINT_UNDEFINED | TAINT_GARBAGE;
}

void machine_enter(struct machine *m, const struct certificate *certificate,
                   const struct function_claim *function, struct state *state)
{
    const struct signature *signature = &certificate->signatures.items[function->signature];

    m->atoms.count = m->trails.count = m->trail_ends.count = FIXED_ATOM_COUNT;
    m->table_reads.count = m->inequalities.count = 0;
    m->deepest = 0;
    m->object_count = function->objects.count;
    m->objects = m->object_count ? &certificate->objects.items[function->objects.first] : NULL;
    m->argument_bytes = signature->stack_bytes;
    m->is_coarse = function->coarse;
    m->relies_on_alignment = false;
    m->state = state;
    memset(state, 0, offsetof(struct state, slots));
    if (signature_takes_x87(signature))
        state->x87_depth = X87_DEPTH_UNKNOWN;
    for (enum reg reg = 0; reg < GPR_COUNT; reg++) {
        bool is_followed = !m->is_coarse || !regset_has(signature->clobbers, reg);
        unsigned taint = entry_taint(signature, reg);

        state->reg[reg] =
            is_followed ? value_tainted(value_of_entry_register(reg), taint)
                        : value_on_trail(taint ? NO_TRAIL : trail_of_entry_register(reg), taint);
    }
    stack_use(m, ATOM_CFA, -ABI_WORD);
    stack_use_objects(m, ATOM_CFA);
    if (!frame_is_exposed(m, ATOM_CFA, -ABI_WORD, ABI_WORD))
        slots_write(m, ATOM_CFA, -ABI_WORD, ABI_WORD, value_at(ATOM_RETURN_ADDRESS, 0));
}

static uint32_t address_atom(struct machine *m, size_t hint, enum atom_kind kind, uint32_t owner)
{
    uint32_t atom = m->address_atoms[hint];

    if (atom >= m->atoms.count || atom_of(m, atom)->kind != kind ||
        atom_of(m, atom)->owner != owner)
        atom = atom_create(m, (struct atom){.range = RANGE_ALL, .kind = kind, .owner = owner});
    m->address_atoms[hint] = atom;
    return atom;
}

struct value value_of_position(struct machine *m, struct position position)
{
    return value_at(address_atom(m, position.section, ATOM_SECTION, position.section),
                    position.offset);
}

struct value value_of_symbol(struct machine *m, uint32_t symbol)
{
    const struct symbol *named = &m->object->symbols.items[symbol];
    size_t hint = m->object->sections.count + (size_t)symbol;

    if (symbol_is_linked(named))
        return value_at(address_atom(m, hint, ATOM_SYMBOL, symbol), 0);
    return value_plus(value_of_position(m, (struct position){named->section, 0}),
                      (int64_t)named->value);
}

struct value value_in_section(struct machine *m, struct value value)
{
    if (value_region(m, value) != ATOM_SYMBOL)
        return value;

    const struct symbol *symbol = &m->object->symbols.items[atom_of(m, value.base)->owner];

    if (symbol->binding != BINDING_GLOBAL || symbol->type == SYMBOL_IFUNC ||
        !symbol_in_section(symbol))
        return value;
    value.base = value_of_position(m, (struct position){symbol->section, 0}).base;
    return value_plus(value, (int64_t)symbol->value);
}

struct value value_of_got_slot(struct machine *m, uint32_t symbol)
{
    size_t hint = m->object->sections.count + (size_t)m->object->symbols.count + symbol;

    return value_at(address_atom(m, hint, ATOM_GOT_SLOT, symbol), 0);
}
