#include "testsuite/x86/native.h"

#include "verifier/base/array.h"

#include <asm/prctl.h>
#include <cpuid.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BREAKPOINT = 0xcc,
    RESERVED_SIZE = 0x200000,
    GS_BASE = 0x7000,
    CPUID_XSAVE_LEAF = 0xd,
    X87_INITIAL_CONTROL = 0x37f
};

/* The start of an xsave area. */
struct xsave_area {
    uint16_t control, status;
    uint8_t occupied, unused[19];
    uint32_t mxcsr, mxcsr_mask;
    uint8_t stack[X87_REGISTER_COUNT][16];
    uint8_t sse[16][16];
    uint8_t reserved[96];
    uint64_t in_use; /* a component whose bit is clear is in its initial state */
};

enum {
    IN_USE_X87 = 1
};

/* The components that hold vector and mask registers. */
static struct component {
    unsigned number;
    unsigned first_register, register_count, first_byte, byte_count;
    unsigned offset; /* 0 if this processor lacks it */
} components[] = {
    {1, 0, 16, 0, 16, offsetof(struct xsave_area, sse)},
    {2, 0, 16, 16, 16, 0},
    {5, REG_MASK0 - REG_VECTOR0, 8, 0, 8, 0},
    {6, 0, 16, 32, 32, 0},
    {7, 16, 16, 0, 64, 0},
};

static uint64_t fs_base;

static bool find_components(void)
{
    unsigned eax, ebx, ecx, edx, enabled;

    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
        return false;
    __asm__("xgetbv" : "=a"(enabled), "=d"(edx) : "c"(0));
    for (struct component *part = components + 1; part < components + COUNT_OF(components); part++)
        if (enabled >> part->number & 1)
            __cpuid_count(CPUID_XSAVE_LEAF, part->number, eax, part->offset, ecx, edx);
    return true;
}

bool native_prepare(void)
{
    void *code = (void *)CODE_START;

    if (mmap(code, RESERVED_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
             0) != code ||
        mprotect(code, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0 ||
        mprotect((void *)DATA_START, DATA_SIZE, PROT_READ | PROT_WRITE) != 0)
        return false;
    memset(code, BREAKPOINT, CODE_SIZE);
    return syscall(SYS_arch_prctl, ARCH_GET_FS, &fs_base) == 0 &&
           syscall(SYS_arch_prctl, ARCH_SET_GS, (unsigned long)GS_BASE) == 0 && find_components() &&
           excursion_prepare();
}

static uint8_t *bytes_in(struct cpu *cpu, const struct component *part, unsigned index)
{
    return cpu->vectors[part->first_register + index] + part->first_byte;
}

void native_adapt(struct cpu *cpu)
{
    cpu->fs_base = fs_base;
    cpu->gs_base = GS_BASE;
    for (const struct component *part = components; part < components + COUNT_OF(components);
         part++)
        for (unsigned i = 0; !part->offset && i < part->register_count; i++)
            memset(bytes_in(cpu, part, i), 0, part->byte_count);
}

static void fill_area(uint8_t *bytes, void *context)
{
    struct xsave_area *area = (struct xsave_area *)bytes;
    struct world *world = context;

    area->control = world->floating.control;
    area->status = world->floating.status;
    area->occupied = world->floating.occupied;
    area->mxcsr = world->floating.mxcsr;
    memset(area->unused, 0, sizeof area->unused);
    memcpy(area->stack, world->floating.stack, sizeof area->stack);
    area->in_use |= IN_USE_X87;
    for (const struct component *part = components; part < components + COUNT_OF(components);
         part++) {
        if (!part->offset)
            continue;
        area->in_use |= 1U << part->number;
        for (unsigned i = 0; i < part->register_count; i++)
            memcpy(bytes + part->offset + i * part->byte_count, bytes_in(&world->cpu, part, i),
                   part->byte_count);
    }
}

static void read_area(const uint8_t *bytes, void *context)
{
    const struct xsave_area *area = (const struct xsave_area *)bytes;
    struct world *world = context;

    world->floating = (struct floating_state){.control = X87_INITIAL_CONTROL, .mxcsr = area->mxcsr};
    if (area->in_use & IN_USE_X87) {
        world->floating.control = area->control;
        world->floating.status = area->status;
        world->floating.occupied = area->occupied;
        memcpy(world->floating.stack, area->stack, sizeof area->stack);
    }
    memset(world->cpu.vectors, 0, sizeof world->cpu.vectors);
    for (const struct component *part = components; part < components + COUNT_OF(components);
         part++)
        for (unsigned i = 0; area->in_use >> part->number & 1 && i < part->register_count; i++)
            memcpy(bytes_in(&world->cpu, part, i), bytes + part->offset + i * part->byte_count,
                   part->byte_count);
}

enum excursion_end native_run(const uint8_t *bytes, size_t length, struct world *world)
{
    const struct excursion excursion = {
        .registers = world->cpu.registers,
        .rip = &world->cpu.rip,
        .rflags = &world->cpu.rflags,
        .before = fill_area,
        .after = read_area,
        .context = world,
    };

    memset((void *)INSTRUCTION_ADDRESS, BREAKPOINT, INSTRUCTION_MAX_LENGTH);
    memcpy((void *)INSTRUCTION_ADDRESS, bytes, length);
    memcpy((void *)DATA_START, world->data, DATA_SIZE);

    enum excursion_end end = excursion_run(&excursion);

    memcpy(world->data, (void *)DATA_START, DATA_SIZE);
    /* A breakpoint reports the address after itself. */
    world->cpu.rip -= end == EXCURSION_BREAKPOINT;
    return end;
}
