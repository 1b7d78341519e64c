#include "testsuite/mutation/machine.h"

#include "verifier/base/iberty.h"

#include <err.h>
#include <string.h>

enum {
    FLAGS_ALWAYS_SET = 1 << 1,
    FLAGS_DIRECTION = 1 << 10
};

static const int engine_registers[GPR_COUNT] = {
    UC_X86_REG_RAX, UC_X86_REG_RCX, UC_X86_REG_RDX, UC_X86_REG_RBX, UC_X86_REG_RSP, UC_X86_REG_RBP,
    UC_X86_REG_RSI, UC_X86_REG_RDI, UC_X86_REG_R8,  UC_X86_REG_R9,  UC_X86_REG_R10, UC_X86_REG_R11,
    UC_X86_REG_R12, UC_X86_REG_R13, UC_X86_REG_R14, UC_X86_REG_R15};

void machine_must(uc_err status)
{
    if (status != UC_ERR_OK)
        errx(2, "Unicorn: %s", uc_strerror(status));
}

static void map(struct machine *machine, uint64_t start, uint64_t end, uint32_t rights)
{
    machine_must(uc_mem_map_ptr(machine->engine, start, end - start, UC_PROT_READ | rights,
                                image_bytes(machine->image, start)));
}

void machine_open(struct machine *machine, struct image *image)
{
    *machine = (struct machine){.image = image, .stack = xcalloc(1, STACK_SIZE)};
    machine_must(uc_open(UC_ARCH_X86, UC_MODE_64, &machine->engine));
    map(machine, IMAGE_BASE, image->code_end, UC_PROT_EXEC);
    map(machine, image->code_end, image->readonly_end, 0);
    map(machine, image->readonly_end, image->end, UC_PROT_WRITE);
    machine_must(uc_mem_map_ptr(machine->engine, STACK_BASE, STACK_SIZE,
                                UC_PROT_READ | UC_PROT_WRITE, machine->stack));
}

void machine_close(struct machine *machine)
{
    uc_close(machine->engine);
    free(machine->stack);
}

uint64_t machine_register(const struct machine *machine, enum reg reg)
{
    uint64_t value = 0;

    uc_reg_read(machine->engine, engine_registers[reg], &value);
    return value;
}

static void set_register(struct machine *machine, enum reg reg, uint64_t value)
{
    uc_reg_write(machine->engine, engine_registers[reg], &value);
}

bool machine_direction_flag(const struct machine *machine)
{
    uint64_t flags = 0;

    uc_reg_read(machine->engine, UC_X86_REG_EFLAGS, &flags);
    return flags & FLAGS_DIRECTION;
}

/* Gives the registers values that differ from each other and from those of other occasions. */
static void spoil(struct machine *machine, regset registers, uint64_t occasion)
{
    for (registers &= REGSET_GPRS; registers;) {
        enum reg reg = regset_take(&registers);

        set_register(machine, reg, (occasion + reg) * 0x9e3779b97f4a7c15);
    }
}

/* The host's view of the machine's bytes, or NULL unless it has them all. */
static uint8_t *reach(const struct machine *machine, uint64_t address, uint64_t size, bool writing)
{
    const struct image *image = machine->image;
    uint64_t lowest = writing ? image->readonly_end : IMAGE_BASE;

    if (address >= lowest && address <= image->end && size <= image->end - address)
        return image_bytes(image, address);
    address -= STACK_BASE;
    return address <= STACK_SIZE && size <= STACK_SIZE - address ? machine->stack + address : NULL;
}

void machine_prepare_call(struct machine *machine)
{
    uint64_t offset = STACK_SIZE - IMAGE_PAGE - ABI_WORD;
    uint64_t exit_address = EXIT_ADDRESS, flags = FLAGS_ALWAYS_SET;

    spoil(machine, REGSET_GPRS, 1);
    set_register(machine, GPR_RSP, STACK_BASE + offset);
    memcpy(machine->stack + offset, &exit_address, sizeof exit_address);
    uc_reg_write(machine->engine, UC_X86_REG_EFLAGS, &flags);
}

bool machine_call_import(struct machine *machine, uint64_t stub, struct extent *written)
{
    const char *name = machine->image->imports.items[(stub - IMAGE_BASE) / STUB_SIZE];
    uint64_t target = machine_register(machine, GPR_RDI);
    uint64_t source = machine_register(machine, GPR_RSI);
    uint64_t size = machine_register(machine, GPR_RDX);
    uint8_t *to = reach(machine, target, size, true), *from = reach(machine, source, size, false);

    if (strcmp(name, "memset") == 0 && to)
        memset(to, (int)source, size);
    else if ((strcmp(name, "memcpy") == 0 || strcmp(name, "memmove") == 0) && to && from)
        memmove(to, from, size);
    else
        return false;
    *written = (struct extent){target, size};
    spoil(machine, ABI_CLOBBERED, target ^ source);
    set_register(machine, GPR_RAX, target);
    return true;
}
