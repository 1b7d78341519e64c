#include "testsuite/x86/scene.h"

#include "testsuite/lib/unit.h"

#include <string.h>

enum {
    USER_FLAGS = 0x202, /* always set */
    SETTABLE_FLAGS = STATUS_FLAGS | 1 << DIRECTION_FLAG_BIT,
    MASK_SIZE = 8,
    LINE_SIZE = 64,
    DEFAULT_MXCSR = 0x1f80,
    DEFAULT_X87_CONTROL = 0x37f,
    X87_EXPONENT_BIAS = 0x3fff,
    XSAVE_MXCSR_OFFSET = 24,
    XSAVE_HEADER_OFFSET = 512,
    XSAVE_VECTOR_COMPONENTS = 0xe7,
    /* Room on either side of a pointer into the data. */
    MARGIN = 1024
};

struct scene {
    struct specimen *specimen;
    const ZydisDecodedInstruction *zydis;
    struct world *world;
    uint64_t *registers;
    uint64_t *seed;
    uint64_t operand_address;
};

static unsigned below(uint64_t *seed, unsigned limit)
{
    return unit_random(seed) % limit;
}

/* Favours the values at which flags change. */
static uint64_t telling_value(uint64_t *seed)
{
    uint64_t random = unit_random(seed);
    uint64_t edge =
        (UINT64_C(1) << ((8 << random % 4) - (random >> 2 & 1)) % 64) - (random >> 3 & 1);

    switch (below(seed, 8)) {
    case 0:
        return 0;
    case 1:
        return random % 70;
    case 2:
        return -(random % 4);
    case 3:
        return edge;
    case 4:
        return random << 32 | (uint32_t)(edge >> below(seed, 2) * 32);
    case 5:
        return random >> below(seed, 64);
    default:
        return random;
    }
}

static void fill_words(void *bytes, size_t size, const uint64_t *only_value, uint64_t *seed)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word = only_value ? *only_value : unit_random(seed);

        memcpy((uint8_t *)bytes + offset, &word, sizeof word);
    }
}

/* The x87 stack is neither near empty nor near full, and no exception traps. */
static void randomize_floating(struct floating_state *floating, uint64_t *seed)
{
    unsigned top = below(seed, X87_REGISTER_COUNT);
    unsigned depth = 3 + below(seed, 4);

    *floating = (struct floating_state){
        .control = DEFAULT_X87_CONTROL, .status = top << X87_TOP_SHIFT, .mxcsr = DEFAULT_MXCSR};
    for (unsigned i = 0; i < X87_REGISTER_COUNT; i++) {
        floating->occupied |= (i < depth) << (top + i) % X87_REGISTER_COUNT;
        floating->stack[i].significand = unit_random(seed) | UINT64_C(1) << 63;
        floating->stack[i].exponent = X87_EXPONENT_BIAS - 4 + below(seed, 8);
    }
}

void randomize_world(struct world *world, uint64_t *seed)
{
    struct cpu *cpu = &world->cpu;
    /* Now and then most values are one, so that comparisons find them equal. */
    uint64_t common = telling_value(seed);
    bool monotonous = below(seed, 4) == 0;

    *cpu = (struct cpu){
        .mode = X86_MODE_64,
        .rip = INSTRUCTION_ADDRESS,
        .rflags = (unit_random(seed) & SETTABLE_FLAGS) | USER_FLAGS,
    };
    for (unsigned reg = 0; reg < GPR_COUNT; reg++)
        cpu->registers[reg] = monotonous && below(seed, 8) ? common : telling_value(seed);
    for (unsigned reg = REG_VECTOR0; reg < REG_COUNT; reg++)
        fill_words(cpu->vectors[reg - REG_VECTOR0], reg < REG_MASK0 ? VECTOR_SIZE : MASK_SIZE, NULL,
                   seed);
    fill_words(world->data, DATA_SIZE, monotonous ? &common : NULL, seed);
    randomize_floating(&world->floating, seed);
    native_adapt(cpu);
}

static uint64_t *register_of(const struct scene *scene, ZydisRegister reg)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return NULL;
    return &scene->registers[whole - ZYDIS_REGISTER_RAX];
}

static uint64_t inner_pointer(const struct scene *scene)
{
    return DATA_START + MARGIN +
           below(scene->seed, (DATA_SIZE - 2 * MARGIN) / LINE_SIZE) * LINE_SIZE;
}

static void put_in_data(const struct scene *scene, uint64_t address, uint64_t value, size_t size)
{
    if (address >= DATA_START && address <= DATA_END - size)
        memcpy(&scene->world->data[address - DATA_START], &value, size);
}

static bool is_category(const struct scene *scene, ZydisInstructionCategory category)
{
    return scene->zydis->meta.category == category;
}

static bool is_xsave(const struct scene *scene)
{
    return (is_category(scene, ZYDIS_CATEGORY_XSAVE) ||
            is_category(scene, ZYDIS_CATEGORY_XSAVEOPT)) &&
           scene->zydis->mnemonic != ZYDIS_MNEMONIC_XGETBV;
}

bool is_atomic(const struct specimen *specimen)
{
    return specimen->zydis.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
           specimen->zydis.mnemonic == ZYDIS_MNEMONIC_XCHG;
}

static bool reaches_around(const struct scene *scene)
{
    ZydisMnemonic mnemonic = scene->zydis->mnemonic;

    return mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
           mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS;
}

static uint64_t choose_address(const struct scene *scene, const ZydisDecodedOperand *operand)
{
    unsigned size = operand->size / 8;

    if (is_xsave(scene))
        return DATA_START + (below(scene->seed, 8) ? 0 : 16);
    if (is_atomic(scene->specimen) || reaches_around(scene) ||
        operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        return inner_pointer(scene);
    switch (below(scene->seed, 8)) {
    case 0:
        return DATA_END - size;
    case 1:
        return DATA_END - size + 1;
    case 2:
        return inner_pointer(scene) + (1U << below(scene->seed, 6));
    default:
        return inner_pointer(scene);
    }
}

static void set_field(const struct scene *scene, unsigned offset, unsigned bits, uint64_t value)
{
    memcpy(scene->specimen->bytes + offset, &value, bits / 8);
}

static void shrink_vector_index(const struct scene *scene, ZydisRegister index)
{
    uint8_t *vector = scene->world->cpu.vectors[(uint8_t)ZydisRegisterGetId(index)];

    for (unsigned offset = 0; offset < VECTOR_SIZE; offset += sizeof(uint64_t)) {
        uint64_t element = below(scene->seed, MARGIN / 16);

        memcpy(vector + offset, &element, sizeof element);
    }
    native_adapt(&scene->world->cpu);
}

/* The sum that the registers of an address must make, or the displacement if it has none. */
static void solve_address(struct scene *scene, const ZydisDecodedOperandMem *memory, uint64_t sum)
{
    const ZydisDecodedInstructionRaw *raw = &scene->zydis->raw;
    bool has_no_base = scene->zydis->attributes & ZYDIS_ATTRIB_HAS_SIB && raw->modrm.mod == 0 &&
                       raw->sib.base == GPR_RBP;
    uint64_t *base = has_no_base ? NULL : register_of(scene, memory->base);
    uint64_t *index = register_of(scene, memory->index);

    if (base && base != index) {
        *base = sum - memory->disp.value - (index ? *index * memory->scale : 0);
        if (scene->zydis->address_width == 32)
            *base ^= unit_random(scene->seed) << 32;
    } else if (base) {
        int64_t distance = (int64_t)(sum - memory->disp.value);

        *base = distance / (memory->scale + 1);
        scene->operand_address -= distance % (memory->scale + 1);
    } else {
        if (index)
            sum -= (*index = below(scene->seed, MARGIN)) * memory->scale;
        if (memory->base == ZYDIS_REGISTER_RIP)
            sum -= INSTRUCTION_ADDRESS + scene->zydis->length;
        set_field(scene, raw->disp.offset, raw->disp.size, sum);
    }
}

static void aim_operand(struct scene *scene, const ZydisDecodedOperand *operand)
{
    const struct cpu *cpu = &scene->world->cpu;
    uint64_t sum = scene->operand_address = choose_address(scene, operand);

    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        shrink_vector_index(scene, operand->mem.index);
    if (operand->mem.segment == ZYDIS_REGISTER_FS)
        sum -= cpu->fs_base;
    if (operand->mem.segment == ZYDIS_REGISTER_GS)
        sum -= cpu->gs_base;
    solve_address(scene, &operand->mem, sum);
    if (below(scene->seed, 2))
        put_in_data(scene, scene->operand_address, telling_value(scene->seed), sizeof(uint64_t));
}

static void aim_implicit_pointers(const struct scene *scene)
{
    for (unsigned i = 0; i < scene->zydis->operand_count; i++) {
        const ZydisDecodedOperand *operand = &scene->specimen->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->encoding == ZYDIS_OPERAND_ENCODING_NONE)
            *register_of(scene, operand->mem.base) =
                inner_pointer(scene) + (below(scene->seed, 4) ? 0 : below(scene->seed, LINE_SIZE));
    }
}

/* Registers that hold a pointer, a count or a selector, though Zydis does not say so. */
static void set_implied_values(const struct scene *scene)
{
    uint64_t *registers = scene->registers;
    const ZydisDecodedOperand *second = &scene->specimen->operands[1];

    if (is_category(scene, ZYDIS_CATEGORY_STRINGOP))
        registers[GPR_RCX] = below(scene->seed, 4) ? below(scene->seed, 40) : 0;
    if (is_xsave(scene))
        registers[GPR_RAX] = (registers[GPR_RAX] | 2) & XSAVE_VECTOR_COMPONENTS;
    if (reaches_around(scene) && second->type == ZYDIS_OPERAND_TYPE_REGISTER)
        *register_of(scene, second->reg.value) =
            (uint64_t)below(scene->seed, MARGIN * 8) - MARGIN * 4;
    switch (scene->zydis->mnemonic) {
    case ZYDIS_MNEMONIC_ENTER:
        /* The processor probes the far end of the new frame. */
        set_field(scene, scene->zydis->raw.imm[0].offset, 16, below(scene->seed, MARGIN / 2));
        registers[GPR_RBP] = inner_pointer(scene);
        break;
    case ZYDIS_MNEMONIC_CLZERO:
        registers[GPR_RAX] = inner_pointer(scene) + below(scene->seed, LINE_SIZE);
        break;
    case ZYDIS_MNEMONIC_CPUID:
        registers[GPR_RAX] = below(scene->seed, 2) * 7;
        registers[GPR_RCX] = below(scene->seed, 2);
        break;
    case ZYDIS_MNEMONIC_XGETBV:
        registers[GPR_RCX] = 0;
        break;
    default:
        break;
    }
}

static void aim_branch(const struct scene *scene)
{
    const ZydisDecodedOperand *operand = &scene->specimen->operands[0];
    const struct ZydisDecodedInstructionRawImm_ *immediate = &scene->zydis->raw.imm[0];
    int distance = INSTRUCTION_MAX_LENGTH + 1 + (int)below(scene->seed, 100);
    uint64_t target = CODE_START + distance;

    if (immediate->is_relative)
        set_field(scene, immediate->offset, immediate->size,
                  below(scene->seed, 2) ? distance : -distance);
    else if (is_category(scene, ZYDIS_CATEGORY_RET))
        put_in_data(scene, scene->registers[GPR_RSP], target, sizeof target);
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        put_in_data(scene, scene->operand_address, target, sizeof target);
    else
        *register_of(scene, operand->reg.value) = target;
}

/* Memory that the processor would refuse, or that would have it trap later. */
static void set_implied_data(const struct scene *scene)
{
    uint64_t operand = scene->operand_address;
    uint64_t mxcsr = (uint16_t)unit_random(scene->seed);

    switch (scene->zydis->mnemonic) {
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
        put_in_data(scene, scene->registers[GPR_RSP], unit_random(scene->seed) & SETTABLE_FLAGS, 8);
        break;
    case ZYDIS_MNEMONIC_LDMXCSR:
    case ZYDIS_MNEMONIC_VLDMXCSR:
        put_in_data(scene, operand, mxcsr, 4);
        break;
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
        for (unsigned offset = 0; offset < LINE_SIZE; offset += 8)
            put_in_data(scene, operand + XSAVE_HEADER_OFFSET + offset, offset ? 0 : 3, 8);
        /* fall through */
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
        put_in_data(scene, operand + XSAVE_MXCSR_OFFSET, mxcsr, 4);
        break;
    default:
        break;
    }
}

void set_scene(struct specimen *specimen, struct world *world, uint64_t *seed)
{
    const ZydisDecodedInstruction *zydis = &specimen->zydis;
    struct scene scene = {specimen, zydis, world, world->cpu.registers, seed, 0};

    aim_implicit_pointers(&scene);
    set_implied_values(&scene);
    for (unsigned i = 0; i < zydis->operand_count_visible; i++)
        if (specimen->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            specimen->operands[i].mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            aim_operand(&scene, &specimen->operands[i]);
    if (zydis->raw.imm[0].is_relative || zydis->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
        aim_branch(&scene);
    set_implied_data(&scene);
}
