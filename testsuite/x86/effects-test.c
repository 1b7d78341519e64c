/* Effects that are easy to miss, and those of instructions that cannot be run in a test. */
#include "testsuite/lib/unit.h"
#include "testsuite/x86/snippet.h"
#include "verifier/base/array.h"
#include "verifier/x86/simulate.h"

#include <string.h>

#define HIGH UINT64_C(0x1111111100000000)
#define RAX REGSET(GPR_RAX)
#define RCX REGSET(GPR_RCX)
#define RDX REGSET(GPR_RDX)
#define RBX REGSET(GPR_RBX)
#define RSI REGSET(GPR_RSI)
#define RDI REGSET(GPR_RDI)
#define XMM(number) REGSET(REG_VECTOR0 + (number))

enum {
    MEMORY_SIZE = 32,
    DIRECTION_FLAG = 1 << DIRECTION_FLAG_BIT
};

/* Memory starts at address 0. */
struct snapshot {
    uint64_t rax, rcx, rdx, rbx, rsp, rsi, rdi, rflags;
    uint8_t memory[MEMORY_SIZE];
};

static const struct example {
    const char *what, *hex;
    struct snapshot before, after;
} examples[] = {
    {"mulx writes two registers",
     "c4 e2 e3 f6 c1",
     {.rdx = UINT64_MAX, .rcx = 4},
     {.rdx = UINT64_MAX, .rcx = 4, .rax = 3, .rbx = -4}},
    {"xadd writes its source",
     "0f c1 07",
     {.rax = 2, .rdi = 8, .memory[8] = 5},
     {.rax = 5, .rdi = 8, .memory[8] = 7}},
    {"xchg stores before it changes the address",
     "48 87 00",
     {.rax = 8, .memory[8] = 16},
     {.rax = 16, .memory[8] = 8}},
    {"bsf of zero keeps its destination",
     "0f bc c1",
     {.rax = HIGH + 7},
     {.rax = HIGH + 7, .rflags = FLAG_ZERO}},
    {"a cmov that fails still clears the upper half", "0f 44 c1", {.rax = HIGH + 7}, {.rax = 7}},
    {"a shift by zero keeps the flags, but not the upper half",
     "d3 e0",
     {.rax = HIGH + 7, .rcx = 32, .rflags = FLAG_CARRY | FLAG_ZERO},
     {.rax = 7, .rcx = 32, .rflags = FLAG_CARRY | FLAG_ZERO}},
    {"inc keeps the carry", "ff c0", {.rflags = FLAG_CARRY}, {.rax = 1, .rflags = FLAG_CARRY}},
    {"a cmpxchg that succeeds keeps the upper half of rax",
     "0f b1 0f",
     {.rax = HIGH, .rcx = 9},
     {.rax = HIGH, .rcx = 9, .memory[0] = 9, .rflags = FLAG_ZERO | FLAG_PARITY}},
    {"rep stos writes rcx elements",
     "66 f3 ab",
     {.rax = 0x201, .rcx = 2, .rdi = 4},
     {.rax = 0x201, .rdi = 8, .memory = {[4] = 1, 2, 1, 2}}},
    {"rep movs follows the direction flag",
     "f3 a4",
     {.rcx = 2, .rsi = 2, .rdi = 9, .rflags = DIRECTION_FLAG, .memory = {0, 5, 6}},
     {.rdi = 7, .rflags = DIRECTION_FLAG, .memory = {0, 5, 6, [8] = 5, 6}}},
    {"repne scas stops after the match",
     "f2 ae",
     {.rcx = 9, .memory = {1, 1}},
     {.rcx = 6, .rdi = 3, .rflags = FLAG_ZERO | FLAG_PARITY, .memory = {1, 1}}},
    {"bts reaches past its operand", "0f ab 07", {.rax = 129}, {.rax = 129, .memory[16] = 2}},
    {"bts reaches before its operand",
     "0f ab 07",
     {.rax = UINT32_MAX, .rdi = 16},
     {.rax = UINT32_MAX, .rdi = 16, .memory[15] = 0x80}},
    {"AH is the second byte of rax",
     "88 cc",
     {.rax = HIGH + 0x334455, .rcx = 0x66},
     {.rax = HIGH + 0x336655, .rcx = 0x66}},
    {"with REX, the same number is spl", "40 88 cc", {.rcx = 0x66}, {.rcx = 0x66, .rsp = 0x66}},
    {"a 16-bit write keeps the rest",
     "66 89 c8",
     {.rax = HIGH + 0x334455},
     {.rax = HIGH + 0x330000}},
    {"a byte store changes one byte", "88 07", {.memory = {1, 2}}, {.memory = {0, 2}}},
    {"xchg of eax with itself is not a nop", "87 c0", {.rax = HIGH + 7}, {.rax = 7}},
    {"pop forms its address after moving rsp",
     "8f 04 24",
     {.memory[0] = 5},
     {.rsp = 8, .memory = {5, [8] = 5}}},
    {"popf sets the direction flag",
     "9d",
     {.memory[1] = DIRECTION_FLAG >> 8},
     {.rsp = 8, .rflags = DIRECTION_FLAG, .memory[1] = DIRECTION_FLAG >> 8}},
};

static const struct footprint {
    const char *what, *hex;
    regset reads, writes;
} footprints[] = {
    {"xor r,r", "31 c0", 0, RAX},
    {"sbb r,r", "19 c0", 0, RAX},
    {"pxor x,x", "66 0f ef c0", 0, XMM(0)},
    {"cvtsi2sd", "f2 0f 2a c7", RDI, XMM(0)},
    {"vzeroupper", "c5 f8 77", 0, 0},
    {"a long nop", "0f 1f 04 00", 0, 0},
    {"cpuid", "0f a2", RAX | RCX, RAX | RBX | RCX | RDX},
    {"rdmsr", "0f 32", RCX, RAX | RDX},
    {"wrmsr", "0f 30", RAX | RCX | RDX, 0},
    {"rep insb", "f3 6c", RCX | RDX | RDI, RCX | RDI},
    {"rep outsb", "f3 6e", RCX | RDX | RSI, RCX | RSI},
    {"rdssp", "f3 48 0f 1e c8", RAX, RAX},
    {"xbegin", "c7 f8 00 00 00 00", RAX, RAX},
    {"v4fmaddps", "62 f2 57 48 9a 07", RDI | XMM(0) | XMM(4) | XMM(5) | XMM(6) | XMM(7), XMM(0)},
    {"syscall", "0f 05", RAX | RDI | RSI | RDX | REGSET(GPR_R10) | REGSET(GPR_R8) | REGSET(GPR_R9),
     RAX | RCX | REGSET(GPR_R11)},
};

/* The checker's speed and precision rest on these. */
static const struct sequence {
    const char *what, *hex;
    unsigned count;
    enum uop_kind kinds[4];
} sequences[] = {
    {"mov r,r", "48 89 c3", 1, {UOP_MOVE}},
    {"lea", "48 8d 44 24 08", 1, {UOP_MOVE}},
    {"a load", "48 8b 07", 1, {UOP_LOAD}},
    {"a store of an immediate", "c6 07 01", 1, {UOP_STORE}},
    {"cmp", "83 f8 01", 1, {UOP_SUBTRACT}},
    {"cltq", "48 98", 1, {UOP_SIGN_EXTEND}},
    {"push", "55", 2, {UOP_STORE, UOP_ADD}},
    {"leave", "c9", 3, {UOP_MOVE, UOP_LOAD, UOP_ADD}},
    {"prefetch", "0f 18 08", 0, {0}},
    {"movq to a vector", "66 48 0f 6e c0", 2, {UOP_EXPORT, UOP_MOVE_LANES}},
    {"a write to cr3", "0f 22 d8", 1, {UOP_EXPORT}},
    {"int $0x80", "cd 80", 2, {UOP_LEAVE_PROGRAM, UOP_UNKNOWN}},
};

static const struct classification {
    const char *what, *hex;
    enum control control;
    unsigned classes;
} classifications[] = {
    {"nop", "66 90", CONTROL_NEXT, CLASS_PADDING},
    {"xchg with r8", "49 90", CONTROL_NEXT, 0},
    {"int3", "cc", CONTROL_PAUSE, CLASS_PADDING},
    {"hlt", "f4", CONTROL_PAUSE, CLASS_PRIVILEGED},
    {"cli", "fa", CONTROL_NEXT, CLASS_PRIVILEGED},
    {"out", "ee", CONTROL_NEXT, CLASS_PRIVILEGED},
    {"lgdt", "0f 01 10", CONTROL_NEXT, CLASS_PRIVILEGED},
    {"a far return", "cb", CONTROL_FAR, 0},
    {"a far jump", "ff 28", CONTROL_FAR, 0},
    {"a far call", "ff 18", CONTROL_FAR, 0},
    {"iretq", "48 cf", CONTROL_FAR, 0},
    {"sysret", "48 0f 07", CONTROL_FAR, CLASS_PRIVILEGED},
    {"xbegin", "c7 f8 00 00 00 00", CONTROL_BRANCH, 0},
};

static bool read_bytes(void *context, uint64_t address, void *bytes, size_t size)
{
    return address <= MEMORY_SIZE - size && memcpy(bytes, (uint8_t *)context + address, size);
}

static bool write_bytes(void *context, uint64_t address, const void *bytes, size_t size)
{
    return bytes && address <= MEMORY_SIZE - size &&
           memcpy((uint8_t *)context + address, bytes, size);
}

static struct cpu cpu_of(const struct snapshot *snapshot)
{
    return (struct cpu){
        .registers = {[GPR_RAX] = snapshot->rax,
                      [GPR_RCX] = snapshot->rcx,
                      [GPR_RDX] = snapshot->rdx,
                      [GPR_RBX] = snapshot->rbx,
                      [GPR_RSP] = snapshot->rsp,
                      [GPR_RSI] = snapshot->rsi,
                      [GPR_RDI] = snapshot->rdi},
        .rflags = snapshot->rflags,
    };
}

static bool example_holds(struct decoder *decoder, const struct example *example)
{
    struct snapshot state = example->before;
    struct cpu cpu = cpu_of(&state);
    const struct cpu expected = cpu_of(&example->after);
    const struct cpu_memory memory = {read_bytes, write_bytes, state.memory};
    struct instruction instruction;
    struct uncertainty uncertainty;

    return decode_snippet(decoder, example->hex, &instruction) == DECODE_OK &&
           simulate(&instruction, &cpu, &memory, &uncertainty) == SIMULATE_DONE &&
           memcmp(cpu.registers, expected.registers, sizeof cpu.registers) == 0 &&
           ((cpu.rflags ^ expected.rflags) & ~uncertainty.flags) == 0 &&
           memcmp(state.memory, example->after.memory, MEMORY_SIZE) == 0;
}

static bool footprint_holds(struct decoder *decoder, const struct footprint *footprint)
{
    struct instruction instruction;

    return decode_snippet(decoder, footprint->hex, &instruction) == DECODE_OK &&
           instruction.form->reads == footprint->reads &&
           instruction.form->writes == footprint->writes;
}

static bool sequence_holds(struct decoder *decoder, const struct sequence *sequence)
{
    struct instruction instruction;

    if (decode_snippet(decoder, sequence->hex, &instruction) != DECODE_OK ||
        instruction.form->uop_count != sequence->count)
        return false;
    for (unsigned i = 0; i < sequence->count; i++)
        if (instruction.form->uops[i].kind != sequence->kinds[i])
            return false;
    return true;
}

static bool classification_holds(struct decoder *decoder, const struct classification *expected)
{
    struct instruction instruction;

    return decode_snippet(decoder, expected->hex, &instruction) == DECODE_OK &&
           instruction.form->control == expected->control &&
           instruction.form->classes == expected->classes;
}

int main(void)
{
    struct decoder *decoder = decoder_create(X86_MODE_64);

    for (size_t i = 0; i < COUNT_OF(examples); i++)
        unit_check(example_holds(decoder, &examples[i]), "%s", examples[i].what);
    for (size_t i = 0; i < COUNT_OF(footprints); i++)
        unit_check(footprint_holds(decoder, &footprints[i]), "the footprint of %s",
                   footprints[i].what);
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        unit_check(sequence_holds(decoder, &sequences[i]), "the micro-operations of %s",
                   sequences[i].what);
    for (size_t i = 0; i < COUNT_OF(classifications); i++)
        unit_check(classification_holds(decoder, &classifications[i]),
                   "the control and class of %s", classifications[i].what);
    decoder_free(decoder);
    return unit_status();
}
