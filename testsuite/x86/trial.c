#include "testsuite/x86/trial.h"

#include <string.h>

enum {
    SSE_SIZE = 16,
    COMPARED_FLAGS = STATUS_FLAGS | 1 << DIRECTION_FLAG_BIT
};

struct prediction {
    struct world world;
    struct uncertainty uncertainty;
    enum simulate_status status;
    bool was_read[DATA_SIZE], is_unknown[DATA_SIZE];
    bool writes_unknown;
    bool overruns; /* the data */
    bool strays;   /* into memory that may be mapped, and is not the data */
};

static bool is_in_data(struct prediction *prediction, uint64_t address, size_t size)
{
    bool inside = address >= DATA_START && address <= DATA_END - size;

    prediction->overruns |= !inside;
    prediction->strays |= !inside && address - (DATA_START - DATA_SIZE) > 3 * DATA_SIZE;
    return inside;
}

static bool read_data(void *context, uint64_t address, void *bytes, size_t size)
{
    struct prediction *prediction = context;

    if (!is_in_data(prediction, address, size))
        return false;
    memcpy(bytes, prediction->world.data + (address - DATA_START), size);
    memset(prediction->was_read + (address - DATA_START), true, size);
    return true;
}

static bool write_data(void *context, uint64_t address, const void *bytes, size_t size)
{
    struct prediction *prediction = context;

    if (!is_in_data(prediction, address, size))
        return false;
    if (bytes)
        memcpy(prediction->world.data + (address - DATA_START), bytes, size);
    memset(prediction->is_unknown + (address - DATA_START), !bytes, size);
    prediction->writes_unknown |= !bytes;
    return true;
}

static void predict(const struct instruction *instruction, const struct world *start,
                    struct prediction *prediction)
{
    const struct cpu_memory memory = {read_data, write_data, prediction};

    *prediction = (struct prediction){.world = *start};
    prediction->status =
        simulate(instruction, &prediction->world.cpu, &memory, &prediction->uncertainty);
}

static bool has_access(const struct form *form, enum access_flag flag)
{
    for (const struct uop *uop = form->uops; uop < form->uops + form->uop_count; uop++)
        if ((uop->kind == UOP_LOAD_WIDE || uop->kind == UOP_STORE_WIDE) && uop->detail & flag)
            return true;
    return false;
}

/* The scene cannot place every address. That matters where the simulator does not see the access,
   and where a locked one might span two cache lines. */
static bool is_well_aimed(const struct specimen *specimen, const struct form *form)
{
    const struct memory_operand *memory = &form->memory;

    if (has_access(form, ACCESS_UNBOUNDED))
        return (!memory->segmented || memory->through_gs) && memory->base != GPR_RAX &&
               memory->index != GPR_RAX;
    return !is_atomic(specimen) || memory->base == OPERAND_NONE || memory->base != memory->index;
}

static const char *compare_results(const struct prediction *prediction, const struct world *actual)
{
    const struct uncertainty *uncertainty = &prediction->uncertainty;
    const struct cpu *predicted = &prediction->world.cpu;

    if (!uncertainty->rip && predicted->rip != actual->cpu.rip)
        return "control went elsewhere";
    for (unsigned reg = 0; reg < GPR_COUNT; reg++)
        if ((predicted->registers[reg] ^ actual->cpu.registers[reg]) &
            ~uncertainty->register_bits[reg])
            return "a general register differs";
    if ((predicted->rflags ^ actual->cpu.rflags) & COMPARED_FLAGS & ~uncertainty->flags)
        return "a flag differs";
    for (unsigned i = 0; i < REG_COUNT - REG_VECTOR0; i++)
        if (!regset_has(uncertainty->vectors, REG_VECTOR0 + i) &&
            memcmp(predicted->vectors[i], actual->cpu.vectors[i], VECTOR_SIZE) != 0)
            return "a vector or mask register differs";
    if (uncertainty->writes_anywhere ||
        memcmp(prediction->world.data, actual->data, DATA_SIZE) == 0)
        return NULL;
    for (unsigned i = 0; i < DATA_SIZE; i++)
        if (!prediction->is_unknown[i] && prediction->world.data[i] != actual->data[i])
            return "memory differs";
    return NULL;
}

static const char *check_writes(const struct form *form, const struct cpu *before,
                                const struct cpu *after)
{
    size_t compared = form->mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ? SSE_SIZE : VECTOR_SIZE;

    for (unsigned reg = 0; reg < REG_COUNT; reg++) {
        bool changed = reg < GPR_COUNT ? before->registers[reg] != after->registers[reg]
                                       : memcmp(before->vectors[reg - REG_VECTOR0],
                                                after->vectors[reg - REG_VECTOR0], compared) != 0;

        if (changed && !regset_has(form->writes, reg))
            return "it writes a register outside its footprint";
    }
    return NULL;
}

static const char *check_x87(const struct specimen *specimen, const struct form *form,
                             const struct floating_state *before,
                             const struct floating_state *after)
{
    unsigned top_before = before->status >> X87_TOP_SHIFT;
    unsigned top_after = after->status >> X87_TOP_SHIFT;
    int change = __builtin_popcount(after->occupied) - __builtin_popcount(before->occupied);
    /* An exchange or store fills the register that it names, if that was empty. */
    bool may_fill = specimen->zydis.meta.isa_ext == ZYDIS_ISA_EXT_X87 && !form->memory.present;

    if (form->x87_change == X87_SCRAMBLES || form->x87_change == X87_FILLS)
        return NULL;
    if (form->x87_change == X87_EMPTIES)
        return after->occupied ? "the x87 stack is not empty" : NULL;
    if ((top_before - top_after - form->x87_change) % X87_REGISTER_COUNT != 0 ||
        (change != form->x87_change && !(may_fill && change == form->x87_change + 1)))
        return "the x87 stack has another depth";
    return NULL;
}

/* A state that agrees with `start` only on what the instruction is said to read. */
static void perturb(const struct form *form, const struct prediction *prediction,
                    const struct world *start, uint64_t *seed, struct world *other)
{
    uint64_t free_flags = STATUS_FLAGS & ~form->flags_read;

    randomize_world(other, seed);
    other->floating = start->floating;
    other->cpu.rflags = (other->cpu.rflags & free_flags) | (start->cpu.rflags & ~free_flags);
    for (regset reads = form->reads; reads;) {
        enum reg reg = regset_take(&reads);

        if (reg < GPR_COUNT)
            other->cpu.registers[reg] = start->cpu.registers[reg];
        else
            memcpy(other->cpu.vectors[reg - REG_VECTOR0], start->cpu.vectors[reg - REG_VECTOR0],
                   VECTOR_SIZE);
    }
    for (unsigned i = 0; i < DATA_SIZE; i++)
        if (prediction->was_read[i] || prediction->uncertainty.reads_anywhere)
            other->data[i] = start->data[i];
}

/* Of two runs, each from a start to an end: whether each byte came out the same in both, or was
   left alone in both. */
static bool bytes_agree(const struct world *const runs[4], size_t offset, size_t size)
{
    const uint8_t *start = (const uint8_t *)runs[0] + offset;
    const uint8_t *end = (const uint8_t *)runs[1] + offset;
    const uint8_t *other_start = (const uint8_t *)runs[2] + offset;
    const uint8_t *other_end = (const uint8_t *)runs[3] + offset;

    if (memcmp(start, end, size) == 0 && memcmp(other_start, other_end, size) == 0)
        return true;
    for (size_t i = 0; i < size; i++)
        if (end[i] != other_end[i] && (end[i] != start[i] || other_end[i] != other_start[i]))
            return false;
    return true;
}

#define MEMBER_AGREES(runs, member) \
    bytes_agree(runs, offsetof(struct world, member), sizeof(runs)[0]->member)

static bool flags_agree(const struct world *const runs[4], uint64_t compared)
{
    uint64_t changed =
        (runs[0]->cpu.rflags ^ runs[1]->cpu.rflags) | (runs[2]->cpu.rflags ^ runs[3]->cpu.rflags);

    return !((runs[1]->cpu.rflags ^ runs[3]->cpu.rflags) & changed & compared);
}

static bool is_repeatable(const struct form *form)
{
    switch (form->mnemonic) {
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
    case ZYDIS_MNEMONIC_RDPID:
    case ZYDIS_MNEMONIC_RDPRU:
    case ZYDIS_MNEMONIC_RDPMC:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
    case ZYDIS_MNEMONIC_XBEGIN:
        return false;
    default:
        return true;
    }
}

static const char *check_reads(const struct specimen *specimen, const struct form *form,
                               const struct prediction *prediction, const struct world *start,
                               const struct world *end, uint64_t *seed)
{
    static struct world other_start, other_end;
    const struct world *const runs[] = {start, end, &other_start, &other_end};
    uint64_t undefined = form->flags_undefined;

    perturb(form, prediction, start, seed, &other_start);
    other_end = other_start;
    if (native_run(specimen->bytes, form->length, &other_end) != EXCURSION_BREAKPOINT)
        return "a fault depends on something outside its footprint";
    if (prediction->uncertainty.flags != form->flags_written)
        undefined |= prediction->uncertainty.flags;
    if (MEMBER_AGREES(runs, cpu.registers) && MEMBER_AGREES(runs, cpu.rip) &&
        MEMBER_AGREES(runs, cpu.vectors) && MEMBER_AGREES(runs, floating) &&
        MEMBER_AGREES(runs, data) && flags_agree(runs, COMPARED_FLAGS & ~undefined))
        return NULL;
    return "a result depends on something outside its footprint";
}

/* These also fault on values, on privilege, or on a cache line that they do not read. */
static bool has_other_faults(const struct specimen *specimen, const struct form *form)
{
    switch (form->mnemonic) {
    case ZYDIS_MNEMONIC_RDPMC:
    case ZYDIS_MNEMONIC_RDPKRU:
    case ZYDIS_MNEMONIC_RDPRU:
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB:
        return true;
    default:
        return specimen->zydis.meta.category == ZYDIS_CATEGORY_AMX_TILE;
    }
}

static bool is_exact(const struct prediction *prediction, const struct form *form,
                     const struct world *start, const struct world *end)
{
    bool exact = !prediction->uncertainty.vectors && !prediction->uncertainty.writes_anywhere &&
                 !prediction->writes_unknown &&
                 memcmp(&start->floating, &end->floating, sizeof end->floating) == 0;

    for (unsigned i = 0; i < form->uop_count; i++)
        exact &= form->uops[i].kind != UOP_UNKNOWN;
    return exact;
}

/* Whether a partial access would fault if it left nothing out, as some processors have it. */
static bool overruns_unmasked(const struct instruction *instruction, const struct world *start)
{
    static struct prediction prediction;
    struct world unmasked = *start;

    for (unsigned reg = REG_MASK0; reg < REG_COUNT; reg++)
        memset(unmasked.cpu.vectors[reg - REG_VECTOR0], UINT8_MAX, sizeof(uint64_t));
    predict(instruction, &unmasked, &prediction);
    return prediction.overruns;
}

static const char *check_fault(const struct specimen *specimen,
                               const struct instruction *instruction, const struct world *start,
                               bool predicted, bool happened)
{
    bool is_partial = has_access(instruction->form, ACCESS_PARTIAL);

    /* Only Intel processors demand alignment of the SHA instructions. */
    if (predicted && !happened && !is_partial && specimen->zydis.meta.isa_ext != ZYDIS_ISA_EXT_SHA)
        return "it should have faulted";
    if (happened && !predicted && !has_other_faults(specimen, instruction->form) &&
        !(is_partial && overruns_unmasked(instruction, start)))
        return "it faulted";
    return NULL;
}

enum trial_result run_trial(const struct specimen *specimen, const struct instruction *instruction,
                            const struct world *start, uint64_t *seed, const char **complaint)
{
    static struct prediction prediction;
    static struct world actual;
    const struct form *form = instruction->form;

    predict(instruction, start, &prediction);
    if (prediction.strays || !is_well_aimed(specimen, form) ||
        (prediction.status == SIMULATE_DONE && prediction.world.cpu.rip - CODE_START >= CODE_SIZE))
        return TRIAL_NOT_RUN;
    actual = *start;

    enum excursion_end end = native_run(specimen->bytes, form->length, &actual);

    if (end == EXCURSION_ILLEGAL)
        return form->control == CONTROL_TRAP ? TRIAL_FAULTED : TRIAL_ILLEGAL;
    if (end == EXCURSION_FAULT || prediction.status == SIMULATE_FAULT) {
        *complaint = check_fault(specimen, instruction, start, prediction.status == SIMULATE_FAULT,
                                 end == EXCURSION_FAULT);
        return *complaint ? TRIAL_MISMATCH : TRIAL_FAULTED;
    }
    *complaint = compare_results(&prediction, &actual);
    if (!*complaint)
        *complaint = check_writes(form, &start->cpu, &actual.cpu);
    if (!*complaint)
        *complaint = check_x87(specimen, form, &start->floating, &actual.floating);
    if (!*complaint && is_repeatable(form))
        *complaint = check_reads(specimen, form, &prediction, start, &actual, seed);
    if (*complaint)
        return TRIAL_MISMATCH;
    return is_exact(&prediction, form, start, &actual) ? TRIAL_EXACT : TRIAL_FOOTPRINT;
}
