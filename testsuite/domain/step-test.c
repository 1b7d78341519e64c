/* The abstract machine against the concrete one. Random programs run on both, with branches and
   merges, and all that the abstract state says must be true of the concrete one.
   Usage: step-test FOLDER [PROGRAMS [SEED]] */
#include "testsuite/lib/unit.h"
#include "verifier/domain/bounds.h"
#include "verifier/domain/memory.h"
#include "verifier/domain/merge.h"
#include "verifier/domain/step.h"
#include "verifier/x86/evaluate.h"
#include "verifier/x86/simulate.h"

#include <inttypes.h>

enum {
    PROGRAM_LENGTH = 40,
    STACK_SIZE = 1 << 12,
    STACK_BASE = 1 << 30,
    ENTRY_RSP = STACK_BASE + STACK_SIZE - 72,
    MAX_ATOMS = 1 << 14
};

struct trial {
    struct machine machine; /* first, so that the observer can find the trial */
    struct decoder *decoder;
    struct cpu cpu;
    uint8_t stack[STACK_SIZE];
    uint64_t seed;
    bool broke_assumption; /* an open store ran, so the state no longer has to hold */
    uint64_t numbers[MAX_ATOMS];
    bool has_number[MAX_ATOMS];
    char log[PROGRAM_LENGTH * 512];
    uint64_t facts;
};

static uint64_t below(struct trial *t, uint64_t limit)
{
    return unit_random(&t->seed) % limit;
}

/* Mostly near the edges of the widths, where mistakes are. */
static uint64_t random_number(struct trial *t)
{
    static const unsigned edges[] = {0, 0, 0, 4, 7, 8, 15, 16, 31, 32, 63};
    uint64_t edge = (uint64_t)1 << edges[below(t, COUNT_OF(edges))];

    if (!below(t, 6))
        return unit_random(&t->seed);
    return (below(t, 3) ? edge : -edge) + below(t, 5) - 2;
}

enum shape {
    PLAIN,
    IMMEDIATE8 = 1,
    IMMEDIATE = 2,
    NO_OPERANDS = 4,
    MEMORY_ONLY = 8
};

/* An opcode with `variants` neighbours, `stride` apart. */
static const struct {
    uint16_t opcode;
    uint8_t variants, stride, shape;
} opcodes[] = {{0x01, 8, 8, PLAIN},       {0x03, 8, 8, PLAIN},       {0x00, 8, 8, PLAIN},
               {0x38, 4, 1, PLAIN},       {0x83, 1, 0, IMMEDIATE8},  {0x83, 1, 0, IMMEDIATE8},
               {0x80, 1, 0, IMMEDIATE8},  {0x81, 1, 0, IMMEDIATE},   {0x84, 4, 1, PLAIN},
               {0x88, 4, 1, PLAIN},       {0x89, 2, 2, PLAIN},       {0x8d, 1, 0, MEMORY_ONLY},
               {0x8d, 1, 0, MEMORY_ONLY}, {0x63, 1, 0, PLAIN},       {0x6b, 1, 0, IMMEDIATE8},
               {0xc0, 2, 1, IMMEDIATE8},  {0xc7, 1, 0, IMMEDIATE},   {0xd3, 1, 0, PLAIN},
               {0xfe, 2, 1, PLAIN},       {0x98, 2, 1, NO_OPERANDS}, {0x50, 4, 1, NO_OPERANDS},
               {0x58, 4, 1, NO_OPERANDS}, {0x0fb6, 2, 1, PLAIN},     {0x0fbe, 2, 1, PLAIN},
               {0x0f40, 16, 1, PLAIN},    {0x0f90, 16, 1, PLAIN},    {0x0faf, 1, 0, PLAIN},
               {0x0fc1, 1, 0, PLAIN},     {0xf7, 1, 0, IMMEDIATE},   {0x0fbc, 2, 1, PLAIN}};

/* Few registers and few slots, so that instructions meet. */
static uint8_t *random_operands(struct trial *t, uint8_t *byte, unsigned shape)
{
    unsigned reg = shape & (IMMEDIATE8 | IMMEDIATE) || !below(t, 12) ? below(t, 8) : below(t, 4);

    if (!(shape & MEMORY_ONLY) && below(t, 4)) {
        *byte++ = 0xc0 | reg << 3 | (below(t, 12) ? below(t, 4) : GPR_RSP);
        return byte;
    }
    bool is_free = shape & MEMORY_ONLY || !below(t, 8);

    *byte++ = 0x44 | reg << 3;
    *byte++ = is_free ? below(t, 4) << 6 | below(t, 5) << 3 | below(t, 5) : 0x24;
    *byte++ = below(t, 4) ? -8 * below(t, 4) - 8 : -below(t, 32);
    return byte;
}

static bool random_instruction(struct trial *t, uint8_t *bytes, struct instruction *instruction)
{
    unsigned pick = below(t, COUNT_OF(opcodes)), shape = opcodes[pick].shape, size = below(t, 8);
    unsigned opcode =
        opcodes[pick].opcode + opcodes[pick].stride * below(t, opcodes[pick].variants);
    uint64_t immediate = random_number(t);
    uint8_t *byte = bytes;

    if (size < 5)
        *byte++ = size ? 0x48 : 0x66;
    if (opcode > UINT8_MAX)
        *byte++ = opcode >> 8;
    *byte++ = opcode;
    if (!(shape & NO_OPERANDS))
        byte = random_operands(t, byte, shape);
    memcpy(byte, &immediate, sizeof immediate);
    return decode(t->decoder, bytes, INSTRUCTION_MAX_LENGTH, instruction) == DECODE_OK &&
           instruction->form->control == CONTROL_NEXT;
}

static uint8_t *stack_bytes(struct trial *t, uint64_t address, size_t size)
{
    return address - STACK_BASE <= STACK_SIZE - size ? t->stack + (address - STACK_BASE) : NULL;
}

static bool read_stack(void *context, uint64_t address, void *bytes, size_t size)
{
    const uint8_t *from = stack_bytes(context, address, size);

    return from && memcpy(bytes, from, size);
}

static bool write_stack(void *context, uint64_t address, const void *bytes, size_t size)
{
    uint8_t *to = stack_bytes(context, address, size);

    return to && bytes && memcpy(to, bytes, size);
}

static void watch_access(struct machine *m, const struct access *access)
{
    if (access->writes && (access->region != ATOM_STACK || access->fit != FIT_INSIDE))
        ((struct trial *)m)->broke_assumption = true;
}

static void watch_unknown_access(struct machine *m, bool writes)
{
    ((struct trial *)m)->broke_assumption |= writes;
}

static void watch_allocation(struct machine *m)
{
    ((struct trial *)m)->broke_assumption = true;
}

static void ignore_depth(struct machine *m, uint32_t atom, int64_t offset)
{
    (void)m;
    (void)atom;
    (void)offset;
}

static void ignore_escape(struct machine *m, const struct stack_place *place)
{
    (void)m, (void)place;
}

static bool is_numbered(const struct trial *t, uint32_t atom)
{
    return !atom || t->has_number[atom];
}

/* An atom takes its number from the first value that shows it whole, and must then keep it. */
static bool form_holds(struct trial *t, struct value value, uint64_t actual, unsigned bytes)
{
    uint64_t rest =
        (uint64_t)value.offset + t->numbers[value.index] * (uint64_t)(int64_t)value.scale;

    if (!is_numbered(t, value.index))
        return true;
    if (is_numbered(t, value.base))
        return !((t->numbers[value.base] + rest - actual) & width_mask(bytes));
    if (bytes < 8)
        return true;

    const struct atom *atom = atom_of(&t->machine, value.base);
    uint64_t number = t->numbers[value.base] = actual - rest;

    t->has_number[value.base] = true;
    if (atom->kind == ATOM_STACK)
        return !atom->owner || !is_numbered(t, atom->owner) ||
               range_within(range_of((int64_t)(number - t->numbers[atom->owner])), atom->range);
    return true;
}

static bool value_holds(struct trial *t, struct value value, uint64_t actual, unsigned size)
{
    const struct machine *m = &t->machine;
    unsigned bytes = value.width < size ? value.width : size;

    if (!bytes)
        return true;

    struct arc arc = value_arc(m, m->state, value, bytes);
    uint64_t low_bits = ((uint64_t)1 << value_alignment(m, value)) - 1;

    low_bits |= value_zero_bits(m, value);

    t->facts += arc.span < width_mask(bytes);
    if (((actual - arc.start) & width_mask(bytes)) > arc.span ||
        actual & low_bits & width_mask(bytes))
        return false;
    if (size == 8 && !range_within(range_of((int64_t)actual), value_range(m, m->state, value)))
        return false;
    return form_holds(t, value, actual, bytes);
}

static bool state_holds(struct trial *t)
{
    const struct state *s = t->machine.state;

    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        if (!value_holds(t, s->reg[reg], t->cpu.registers[reg], 8)) {
            printf("%s%s is %" PRIx64 "\n", t->log, reg_name(reg), t->cpu.registers[reg]);
            return false;
        }
    for (const struct slot *slot = s->slots; slot < s->slots + s->slot_count; slot++) {
        uint64_t actual = 0;

        if (slot->size <= 8 && t->has_number[slot->area] &&
            read_stack(t, t->numbers[slot->area] + slot->offset, &actual, slot->size) &&
            !value_holds(t, slot->value, actual, slot->size)) {
            printf("%sslot %d is %" PRIx64 "\n", t->log, slot->offset, actual);
            return false;
        }
    }
    return true;
}

static void log_line(struct trial *t, const char *prefix, const char *text)
{
    size_t used = strlen(t->log);

    snprintf(t->log + used, sizeof t->log - used, "%s%s\n", prefix, text);
}

static void step_abstractly(struct trial *t, const char *prefix, struct placed_instruction *at)
{
    uint8_t bytes[2 * INSTRUCTION_MAX_LENGTH] = {0};
    char text[128];

    while (!random_instruction(t, bytes, &at->decoded))
        continue;
    disassemble(t->decoder, bytes, sizeof bytes, 0, text, sizeof text);
    log_line(t, prefix, text);
    step(&t->machine, at);
}

static bool is_certain(const struct uncertainty *uncertainty)
{
    uint64_t bits = 0;

    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        bits |= uncertainty->register_bits[reg];
    return !bits;
}

/* Merges in the state of a path that the concrete run does not take. */
static void merge_other_path(struct trial *t, enum condition untaken, struct state *other)
{
    struct machine *m = &t->machine;
    struct state *own = m->state;
    struct placed_instruction at = {.start = {0, 0}};

    m->state = other;
    assume_condition(m, untaken);
    for (unsigned i = below(t, 4); i; i--)
        step_abstractly(t, "  elsewhere: ", &at);
    t->broke_assumption = false;
    if (below(t, 2)) {
        state_merge(m, own, other);
    } else {
        state_merge(m, other, own);
        state_copy(own, other);
    }
    m->state = own;
    log_line(t, "merge", "");
}

static void begin(struct trial *t, struct state *state)
{
    struct signature signature = signature_unknown;
    struct certificate certificate = {.signatures = {&signature, 1, 1}};

    machine_enter(&t->machine, &certificate, &(struct function_claim){.coarse = !below(t, 4)},
                  state);
    memset(t->has_number, 0, sizeof t->has_number);
    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        t->cpu.registers[reg] = random_number(t);
    t->cpu.registers[GPR_RSP] = ENTRY_RSP - 16 * below(t, 4);
    t->broke_assumption = false;
    t->log[0] = '\0';
}

static bool program_holds(struct trial *t)
{
    static struct state state, other;
    struct cpu_memory memory = {read_stack, write_stack, t};
    enum condition untaken = CONDITION_TEMPORARY;

    begin(t, &state);
    for (unsigned i = 0; i < PROGRAM_LENGTH; i++) {
        struct placed_instruction at = {.start = {0, 0}};
        struct uncertainty uncertainty;

        if (!state_holds(t))
            return false;
        step_abstractly(t, "", &at);
        if (simulate(&at.decoded, &t->cpu, &memory, &uncertainty) != SIMULATE_DONE ||
            !is_certain(&uncertainty) || t->broke_assumption || !stack_area(&t->machine, &state))
            return true;
        if (!state_holds(t))
            return false;
        if (untaken != CONDITION_TEMPORARY && !below(t, 3)) {
            merge_other_path(t, untaken, &other);
            untaken = CONDITION_TEMPORARY;
        } else if (state.flags.width && below(t, 2)) {
            untaken = below(t, CONDITION_TEMPORARY);
            untaken ^= flags_satisfy(t->cpu.rflags, untaken);
            state_copy(&other, &state);
            assume_condition(&t->machine, untaken ^ 1);
            log_line(t, "assume ", (char[]){"0123456789abcdef"[untaken ^ 1], '\0'});
        }
    }
    return state_holds(t);
}

int main(int argc, char **argv)
{
    static const struct observer observer = {watch_access, watch_unknown_access, ignore_escape,
                                             NULL,         watch_allocation,     watch_allocation,
                                             ignore_depth};
    static const struct object no_object;
    static struct trial t;
    uint64_t programs = argc > 2 ? strtoull(argv[2], NULL, 10) : 30000, done = 0;

    t.seed = argc > 3 ? strtoull(argv[3], NULL, 10) : 1;
    t.decoder = decoder_create(X86_MODE_64);
    machine_init(&t.machine, &no_object, &observer);
    while (done < programs && program_holds(&t))
        done++;
    unit_check(done == programs, "the abstract state holds throughout %" PRIu64 " programs",
               programs);
    unit_check(t.facts > programs, "and it bounded values along the way");
    machine_free(&t.machine);
    decoder_free(t.decoder);
    return unit_status();
}
