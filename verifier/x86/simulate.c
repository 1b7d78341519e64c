#include "verifier/x86/simulate.h"

#include "verifier/x86/evaluate.h"

#include <string.h>

enum {
    SSE_REGISTER_COUNT = 16,
    SSE_SIZE = 16
};

#define DIRECTION_FLAG (UINT64_C(1) << DIRECTION_FLAG_BIT)

/* One instruction under way. Functions that return bool return false for a fault. */
struct step {
    const struct instruction *instruction;
    const struct form *form;
    struct cpu *cpu;
    const struct cpu_memory *memory;
    struct uncertainty *uncertainty;
    unsigned word;
    uint64_t temporaries[TEMPORARY_COUNT];
    regset unknown_temporaries; /* by enum operand */

    uint8_t buffer[VECTOR_SIZE];
    uint64_t masked_off; /* bytes of the buffer that are not to be stored */
    bool lanes_moved;

    const struct uop *scans[2];
    unsigned scan_count;
};

static uint64_t effective_address(const struct step *step)
{
    const struct memory_operand *memory = &step->form->memory;
    const struct cpu *cpu = step->cpu;
    uint64_t address = step->instruction->displacement;

    if (memory->rip_relative)
        address += cpu->rip;
    if (memory->base != OPERAND_NONE)
        address += cpu->registers[memory->base];
    if (memory->index != OPERAND_NONE)
        address += cpu->registers[memory->index] * memory->scale;
    address = low_bytes(address, memory->size);
    if (memory->segmented)
        address += memory->through_gs ? cpu->gs_base : cpu->fs_base;
    return address;
}

static int64_t direction(const struct step *step)
{
    return step->cpu->rflags & DIRECTION_FLAG ? -1 : 1;
}

static uint64_t value_of(const struct step *step, const struct uop *uop, unsigned operand)
{
    switch (operand) {
    case OPERAND_IMMEDIATE:
        return step->instruction->immediate;
    case OPERAND_ADDRESS:
        return effective_address(step);
    case OPERAND_CONSTANT:
        return (int64_t)uop->constant;
    case OPERAND_DIRECTION:
        return direction(step);
    case OPERAND_NONE:
        return 0;
    default:
        return operand < GPR_COUNT ? step->cpu->registers[operand]
                                   : step->temporaries[operand - OPERAND_TEMPORARY0];
    }
}

static bool has_unknown_input(const struct step *step, const struct uop *uop)
{
    return step->unknown_temporaries & (REGSET(uop->a) | REGSET(uop->b) | REGSET(uop->c));
}

static void set_result(struct step *step, const struct uop *uop, uint64_t value, bool unknown)
{
    uint64_t written = low_bytes(UINT64_MAX, uop->size);

    if (uop->dst < GPR_COUNT) {
        uint64_t kept = uop->size < 4 ? ~written : 0;
        uint64_t *reg = &step->cpu->registers[uop->dst];

        *reg = (*reg & kept) | (value & written);
        step->uncertainty->register_bits[uop->dst] |= unknown ? written : 0;
    } else if (uop->dst != OPERAND_NONE) {
        step->temporaries[uop->dst - OPERAND_TEMPORARY0] = value & written;
        step->unknown_temporaries |= unknown ? REGSET(uop->dst) : 0;
    }
}

static void set_flags(struct step *step, uint16_t flags, uint16_t undefined)
{
    uint64_t written = step->form->flags_written;

    step->cpu->rflags = (step->cpu->rflags & ~written) | (flags & written);
    step->uncertainty->flags = (undefined | step->form->flags_undefined) & written;
}

static bool run_computation(struct step *step, const struct uop *uop)
{
    bool uses_overflow = step->form->flags_read == FLAG_OVERFLOW;
    struct evaluation evaluation = {
        .a = low_bytes(value_of(step, uop, uop->a), uop->size),
        .b = low_bytes(value_of(step, uop, uop->b), uop->size),
        .c = low_bytes(value_of(step, uop, uop->c), uop->size),
        .rflags = step->cpu->rflags,
        .carry = step->cpu->rflags & (uses_overflow ? FLAG_OVERFLOW : FLAG_CARRY),
    };

    evaluate_uop(uop, &evaluation);
    /* adox carries through OF. */
    if (uop->kind == UOP_ADD_WITH_CARRY && uses_overflow)
        evaluation.flags = evaluation.flags & FLAG_CARRY ? FLAG_OVERFLOW : 0;
    set_result(step, uop, evaluation.value,
               evaluation.value_is_undefined || has_unknown_input(step, uop));
    if (uop->sets_flags && !evaluation.keeps_flags)
        set_flags(step, evaluation.flags, evaluation.undefined_flags);
    return !evaluation.faults;
}

static bool read_memory(const struct step *step, uint64_t address, void *bytes, size_t size)
{
    return step->memory->read(step->memory->context, low_bytes(address, step->word), bytes, size);
}

static bool write_memory(const struct step *step, uint64_t address, const void *bytes, size_t size)
{
    return step->memory->write(step->memory->context, low_bytes(address, step->word), bytes, size);
}

static uint64_t address_of(const struct step *step, const struct uop *uop)
{
    return value_of(step, uop, uop->a) + uop->constant;
}

static bool is_aligned(const struct step *step, const struct uop *uop)
{
    uint64_t alignment = 1;

    if (uop->detail & ACCESS_ALIGNED)
        alignment = uop->extent ? uop->extent : uop->size;
    else if (uop->detail & ACCESS_ALIGNED_16)
        alignment = 16;
    else if (uop->detail & ACCESS_ALIGNED_64)
        alignment = 64;
    return address_of(step, uop) % alignment == 0;
}

static bool run_load(struct step *step, const struct uop *uop)
{
    uint64_t value = 0;

    if (!is_aligned(step, uop) || !read_memory(step, address_of(step, uop), &value, uop->size))
        return false;
    set_result(step, uop, value, false);
    return true;
}

static bool store_operand(struct step *step, const struct uop *uop, uint64_t address)
{
    uint64_t value = value_of(step, uop, uop->b);

    return write_memory(step, address, has_unknown_input(step, uop) ? NULL : &value, uop->size);
}

/* A partial load may leave out the bytes that would fault. */
static bool run_wide_load(struct step *step, const struct uop *uop)
{
    uint64_t address = address_of(step, uop);

    if (!is_aligned(step, uop))
        return false;
    if (uop->detail & ACCESS_UNBOUNDED) {
        step->uncertainty->reads_anywhere = true;
        return true;
    }
    for (unsigned i = 0; i < uop->extent; i++)
        if (!read_memory(step, address + i, &step->buffer[i % VECTOR_SIZE], 1) &&
            !(uop->detail & ACCESS_PARTIAL))
            return false;
    return true;
}

static bool run_wide_store(struct step *step, const struct uop *uop)
{
    uint64_t address = address_of(step, uop);

    if (!is_aligned(step, uop))
        return false;
    if (uop->detail & ACCESS_UNBOUNDED) {
        step->uncertainty->writes_anywhere = true;
        return true;
    }
    if (!step->lanes_moved)
        return write_memory(step, address, NULL, uop->extent);
    for (unsigned i = 0; i < uop->extent; i++)
        if (!(step->masked_off >> i & 1) && !write_memory(step, address + i, &step->buffer[i], 1))
            return false;
    return true;
}

static uint64_t element_address(const struct step *step, const struct uop *uop, unsigned start,
                                uint64_t index)
{
    return value_of(step, uop, start) + index * uop->size * direction(step);
}

static bool run_block(struct step *step, const struct uop *uop)
{
    uint64_t count = value_of(step, uop, uop->c);

    for (uint64_t i = 0; i < count; i++) {
        uint64_t address = element_address(step, uop, uop->a, i);
        uint64_t element;
        bool stored =
            uop->kind == UOP_FILL
                ? store_operand(step, uop, address)
                : read_memory(step, element_address(step, uop, uop->b, i), &element, uop->size) &&
                      write_memory(step, address, &element, uop->size);

        if (!stored)
            return false;
    }
    return true;
}

static bool read_scanned(const struct step *step, const struct uop *scan, uint64_t index,
                         uint64_t *element)
{
    *element = 0;
    return read_memory(step, element_address(step, scan, scan->a, index), element, scan->size);
}

/* The scans are read only now, since this is what says how far they go. */
static bool run_compare_scanned(struct step *step, const struct uop *uop)
{
    if (step->scan_count == 0)
        return false;

    const struct uop *last = step->scans[step->scan_count - 1];
    const struct uop subtraction = {.kind = UOP_SUBTRACT, .size = last->size};
    uint64_t count = 0;

    while (count < value_of(step, uop, uop->a)) {
        struct evaluation comparison = {.a = low_bytes(value_of(step, uop, uop->b), last->size)};

        if (step->scan_count > 1 && !read_scanned(step, step->scans[0], count, &comparison.a))
            return false;
        if (!read_scanned(step, last, count++, &comparison.b))
            return false;
        evaluate_uop(&subtraction, &comparison);
        set_flags(step, comparison.flags, 0);
        if (!flags_satisfy(comparison.flags, uop->detail))
            break;
    }
    set_result(step, uop, count, false);
    return true;
}

static uint8_t *bytes_of(struct step *step, unsigned place)
{
    return place == LANE_BUFFER ? step->buffer : step->cpu->vectors[place - REG_VECTOR0];
}

static bool is_masked_off(struct step *step, const struct lanes *lanes, unsigned byte)
{
    if (byte >= lanes->masked_count)
        return false;

    unsigned element = byte / lanes->element_size;

    return !(bytes_of(step, lanes->mask)[element / 8] >> element % 8 & 1);
}

static void run_lanes(struct step *step, const struct uop *uop)
{
    const struct lanes *lanes = form_lanes(step->form);
    uint8_t *destination = bytes_of(step, lanes->destination);
    uint8_t result[VECTOR_SIZE] = {0};
    uint64_t low;

    for (unsigned i = 0; i < lanes->count; i++) {
        struct lane from = lanes->from[i];

        if (is_masked_off(step, lanes, i)) {
            step->masked_off |= UINT64_C(1) << i;
            result[i] = lanes->zeroing ? 0 : destination[i];
        } else if (from.place != LANE_ZERO) {
            result[i] = bytes_of(step, from.place)[from.byte];
        }
    }
    memcpy(destination, result, lanes->clears_rest ? VECTOR_SIZE : lanes->count);
    memcpy(&low, result, sizeof low);
    set_result(step, uop, low, false);
    step->lanes_moved = true;
}

static bool run_uop(struct step *step, const struct uop *uop)
{
    struct cpu *cpu = step->cpu;
    uint64_t a = value_of(step, uop, uop->a);

    switch (uop->kind) {
    case UOP_LOAD:
        return run_load(step, uop);
    case UOP_STORE:
        return store_operand(step, uop, address_of(step, uop));
    case UOP_LOAD_WIDE:
        return run_wide_load(step, uop);
    case UOP_STORE_WIDE:
        return run_wide_store(step, uop);
    case UOP_FILL:
    case UOP_COPY:
        return run_block(step, uop);
    case UOP_SCAN:
        step->scans[step->scan_count++] = uop;
        return true;
    case UOP_COMPARE_SCANNED:
        return run_compare_scanned(step, uop);
    case UOP_SET_DIRECTION:
        cpu->rflags = (cpu->rflags & ~DIRECTION_FLAG) | (a & 1 ? DIRECTION_FLAG : 0);
        return true;
    case UOP_EXPORT:
        memcpy(step->buffer, &a, uop->size);
        return true;
    case UOP_MOVE_LANES:
        run_lanes(step, uop);
        return true;
    case UOP_ZERO_UPPER:
        for (unsigned i = 0; i < SSE_REGISTER_COUNT; i++)
            memset(cpu->vectors[i] + SSE_SIZE, 0, VECTOR_SIZE - SSE_SIZE);
        return true;
    default:
        return run_computation(step, uop);
    }
}

static bool run_call(struct step *step, uint64_t target)
{
    struct cpu *cpu = step->cpu;
    uint64_t return_address = cpu->rip;

    cpu->rip = target;
    cpu->registers[GPR_RSP] -= step->word;
    return write_memory(step, cpu->registers[GPR_RSP], &return_address, step->word);
}

static bool run_return(struct step *step)
{
    struct cpu *cpu = step->cpu;
    uint64_t top = cpu->registers[GPR_RSP];

    cpu->rip = 0;
    cpu->registers[GPR_RSP] += step->word + step->instruction->immediate;
    return read_memory(step, top, &cpu->rip, step->word);
}

static bool run_control(struct step *step)
{
    struct cpu *cpu = step->cpu;
    uint64_t direct = low_bytes(cpu->rip + step->instruction->immediate, step->word);
    enum condition condition = step->form->condition;

    switch (step->form->control) {
    case CONTROL_BRANCH:
        step->uncertainty->rip = regset_has(step->unknown_temporaries, OPERAND_TEMPORARY0);
        if (condition == CONDITION_TEMPORARY ? step->temporaries[0] != 0
                                             : flags_satisfy(cpu->rflags, condition))
            cpu->rip = direct;
        return true;
    case CONTROL_JUMP:
        cpu->rip = direct;
        return true;
    case CONTROL_INDIRECT_JUMP:
        cpu->rip = step->temporaries[0];
        return true;
    case CONTROL_CALL:
        return run_call(step, direct);
    case CONTROL_INDIRECT_CALL:
        return run_call(step, step->temporaries[0]);
    case CONTROL_RETURN:
        return run_return(step);
    default:
        return step->form->control != CONTROL_TRAP;
    }
}

enum simulate_status simulate(const struct instruction *instruction, struct cpu *cpu,
                              const struct cpu_memory *memory, struct uncertainty *uncertainty)
{
    const struct form *form = instruction->form;
    struct step step = {
        .instruction = instruction,
        .form = form,
        .cpu = cpu,
        .memory = memory,
        .uncertainty = uncertainty,
        .word = cpu->mode == X86_MODE_64 ? 8 : 4,
    };

    *uncertainty = (struct uncertainty){0};
    if (form->control == CONTROL_FAR)
        return SIMULATE_LEFT;
    cpu->rip += form->length;
    for (const struct uop *uop = form->uops; uop < form->uops + form->uop_count; uop++) {
        if (uop->kind == UOP_LEAVE_PROGRAM)
            return SIMULATE_LEFT;
        if (!run_uop(&step, uop))
            return SIMULATE_FAULT;
    }
    if (!step.lanes_moved)
        uncertainty->vectors = form->writes & ~REGSET_GPRS;
    return run_control(&step) ? SIMULATE_DONE : SIMULATE_FAULT;
}
