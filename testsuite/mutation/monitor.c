/* The emulator reports each instruction's address and length, and each store to the stack. A
   transfer of control is judged when its target is reached, against a shadow stack. */
#include "testsuite/mutation/monitor.h"

#include "testsuite/mutation/machine.h"
#include "verifier/base/iberty.h"

#include <string.h>

const char *const property_names[PROPERTY_COUNT] = {
    [PROPERTY_STACK_POINTER] = "stack pointer",
    [PROPERTY_RETURN_ADDRESS] = "return address",
    [PROPERTY_SAVED_REGISTERS] = "saved registers",
    [PROPERTY_NORETURN] = "noreturn",
    [PROPERTY_ALIGNMENT] = "stack alignment",
    [PROPERTY_DIRECTION_FLAG] = "direction flag",
    [PROPERTY_BOUNDARIES] = "instruction boundaries",
    [PROPERTY_BRANCH_TARGET] = "branch target",
    [PROPERTY_DEAD_END] = "dead end",
    [PROPERTY_READONLY] = "read-only memory",
};

enum role {
    ROLE_PLAIN,
    ROLE_PUSH,
    ROLE_CALL,
    ROLE_RETURN,
    ROLE_INDIRECT_JUMP
};

enum {
    LONGEST_INSTRUCTION = 15
};

/* What is known of a byte of code. It has a length once an instruction has started there. */
struct mark {
    unsigned length : 4;
    unsigned role : 3;
    unsigned pushed : 4; /* the register, for ROLE_PUSH */
    bool inside : 1;
    bool dead_end : 1;
    bool dead_branch : 1;
} __attribute__((packed));

struct frame {
    uint64_t call, return_address;
    uint64_t registers[GPR_COUNT]; /* on entry */
    uint64_t slots[GPR_COUNT];     /* where each was saved; rsp's is the return address's */
    uint64_t overwriter;
    regset preserved;
    bool noreturn;
};

struct monitor {
    struct machine machine;
    struct image *image;
    struct mark *marks; /* from IMAGE_BASE to the end of the code */
    ARRAY(struct frame) frames;
    uint64_t current; /* the instruction that began last, or 0 */
    uint64_t step_limit;
    bool ended;
    struct run run;
};

/* Always false. Only the first ending counts. */
static bool end_run(struct monitor *monitor, enum ending ending)
{
    if (!monitor->ended)
        monitor->run.ending = ending;
    monitor->ended = true;
    uc_emu_stop(monitor->machine.engine);
    return false;
}

static bool require_at(struct monitor *monitor, bool holds, enum property property,
                       uint64_t address)
{
    if (holds || monitor->ended)
        return holds;
    monitor->run.property = property;
    monitor->run.address = address;
    return end_run(monitor, ENDING_BROKE_PROPERTY);
}

static bool require(struct monitor *monitor, bool holds, enum property property)
{
    return require_at(monitor, holds, property, monitor->current);
}

static struct mark *mark_at(const struct monitor *monitor, uint64_t address)
{
    return &monitor->marks[address - IMAGE_BASE];
}

static bool is_stub(const struct image *image, uint64_t address)
{
    return address % STUB_SIZE == 0 && (address - IMAGE_BASE) / STUB_SIZE < image->imports.count;
}

/* Claims */

static const struct signature *function_at(const struct image *image, uint64_t address)
{
    const struct placement *placement = image_placement_at(image, address);

    if (!placement || !placement->unit->certificate.functions.count)
        return NULL;

    const struct certificate *certificate = &placement->unit->certificate;
    struct position entry = placed_position(placement, address);
    const struct function_claim *claim =
        bsearch(&entry, certificate->functions.items, certificate->functions.count, sizeof *claim,
                position_order);

    return claim ? &certificate->signatures.items[claim->signature] : NULL;
}

static int site_order(const void *a, const void *b)
{
    const struct site_claim *left = a, *right = b;
    int order = position_compare(left->end, right->end);

    return order ? order : left->kind - right->kind;
}

static const struct site_claim *site_ending_at(const struct placement *placement, uint64_t end,
                                               enum site_kind kind)
{
    const struct certificate *certificate = &placement->unit->certificate;
    struct site_claim key = {.end = placed_position(placement, end), .kind = kind};

    if (!certificate->sites.count)
        return NULL;
    return bsearch(&key, certificate->sites.items, certificate->sites.count, sizeof key,
                   site_order);
}

/* An indirect jump goes to one of the labels claimed for it, or else is a tail call. */
static bool may_jump(const struct image *image, uint64_t jump, uint64_t end, uint64_t target)
{
    const struct placement *from = image_placement_at(image, jump);
    const struct placement *to = image_placement_at(image, target);
    const struct site_claim *site = site_ending_at(from, end, SITE_TABLE_JUMP);

    if (!site)
        site = site_ending_at(from, end, SITE_COMPUTED_JUMP);
    if (!site)
        return is_stub(image, target) || function_at(image, target);
    if (!to || to->unit != from->unit || !site->targets.count)
        return false;

    struct position label = placed_position(to, target);

    return bsearch(&label, from->unit->certificate.targets.items + site->targets.first,
                   site->targets.count, sizeof label, position_order);
}

/* Instructions */

static bool is_rex(uint8_t byte)
{
    return byte >> 4 == 4;
}

static bool is_prefix(uint8_t byte)
{
    static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                     0x66, 0x67, 0xf0, 0xf2, 0xf3};

    return is_rex(byte) || memchr(legacy, byte, sizeof legacy);
}

static void classify(struct mark *mark, const uint8_t *bytes)
{
    const uint8_t *opcode = bytes;

    while (opcode < bytes + mark->length - 1 && is_prefix(*opcode))
        opcode++;

    unsigned extension = opcode[1] >> 3 & 7;
    bool high_register = opcode > bytes && is_rex(opcode[-1]) && opcode[-1] & 1;

    if (*opcode == 0xe8 || (*opcode == 0xff && extension == 2))
        mark->role = ROLE_CALL;
    else if (*opcode == 0xff && extension == 4)
        mark->role = ROLE_INDIRECT_JUMP;
    else if (*opcode == 0xc2 || *opcode == 0xc3)
        mark->role = ROLE_RETURN;
    else if (*opcode >> 3 == 0x50 >> 3)
        mark->role = ROLE_PUSH;
    mark->pushed = (*opcode & 7) | high_register << 3;
}

/* On an instruction's first run: it lies within a section, and overlaps no other that has run. */
static bool meet(struct monitor *monitor, uint64_t address, unsigned length)
{
    const struct placement *placement = image_placement_at(monitor->image, address);
    struct mark *mark = mark_at(monitor, address);
    bool apart = !mark->inside;

    for (unsigned i = 1; i < length; i++) {
        apart &= !mark[i].length && !mark[i].inside;
        mark[i].inside = true;
    }
    mark->length = length;
    classify(mark, image_bytes(monitor->image, address));
    if (placement) {
        apart &= address + length <= placement->address + placement->size;
        mark->dead_end = site_ending_at(placement, address + length, SITE_DEAD_END);
        mark->dead_branch = mark->role != ROLE_INDIRECT_JUMP &&
                            site_ending_at(placement, address + length, SITE_DEAD_BRANCH);
    }
    return require(monitor, apart, PROPERTY_BOUNDARIES);
}

/* Calls and returns */

static bool fit_to_call(struct monitor *monitor, bool needs_alignment)
{
    const struct machine *machine = &monitor->machine;
    bool aligned = machine_register(machine, GPR_RSP) % ABI_STACK_ALIGNMENT == ABI_WORD;

    return require(monitor, aligned || !needs_alignment, PROPERTY_ALIGNMENT) &&
           require(monitor, !machine_direction_flag(machine), PROPERTY_DIRECTION_FLAG);
}

/* A function keeps what the psABI says, and whatever else its signature promises. */
static bool enter(struct monitor *monitor, uint64_t function, uint64_t return_address)
{
    const struct signature *signature = function_at(monitor->image, function);
    struct frame *frame = ARRAY_PUSH(monitor->frames);

    *frame = (struct frame){
        .call = monitor->current, .return_address = return_address, .preserved = ABI_CALLEE_SAVED};
    for (enum reg reg = 0; reg < GPR_COUNT; reg++)
        frame->registers[reg] = machine_register(&monitor->machine, reg);
    frame->slots[GPR_RSP] = frame->registers[GPR_RSP];
    if (!signature)
        return require(monitor, is_stub(monitor->image, function), PROPERTY_BRANCH_TARGET);
    frame->preserved |= REGSET_GPRS & ~(signature->clobbers | REGSET(GPR_RSP));
    frame->noreturn = signature->flags & SIGNATURE_NORETURN;
    return fit_to_call(monitor, signature->flags & SIGNATURE_ALIGNED);
}

static bool keeps_registers(const struct machine *machine, const struct frame *frame)
{
    for (regset left = frame->preserved; left;) {
        enum reg reg = regset_take(&left);

        if (machine_register(machine, reg) != frame->registers[reg])
            return false;
    }
    return true;
}

static bool leave(struct monitor *monitor, uint64_t target)
{
    const struct machine *machine = &monitor->machine;
    const struct frame *frame = &monitor->frames.items[--monitor->frames.count];
    bool balanced = machine_register(machine, GPR_RSP) == frame->registers[GPR_RSP] + ABI_WORD;

    if (!require(monitor, balanced, PROPERTY_STACK_POINTER) ||
        !require(monitor, target == frame->return_address, PROPERTY_RETURN_ADDRESS) ||
        !require(monitor, keeps_registers(machine, frame), PROPERTY_SAVED_REGISTERS)) {
        monitor->run.overwriter = frame->overwriter;
        return false;
    }
    if (!require(monitor, !machine_direction_flag(machine), PROPERTY_DIRECTION_FLAG) ||
        !require(monitor, !frame->noreturn, PROPERTY_NORETURN))
        return false;
    if (!monitor->frames.count) {
        monitor->run.result = (uint32_t)machine_register(machine, GPR_RAX);
        return end_run(monitor, ENDING_RETURNED);
    }
    return require_at(monitor, !mark_at(monitor, frame->call)->dead_end, PROPERTY_DEAD_END,
                      frame->call);
}

/* Judges the step from the current instruction to `target`. */
static bool arrive(struct monitor *monitor, uint64_t target)
{
    const struct mark *mark = mark_at(monitor, monitor->current);
    uint64_t end = monitor->current + mark->length;

    switch (mark->role) {
    case ROLE_CALL:
        return enter(monitor, target, end);
    case ROLE_RETURN:
        return leave(monitor, target);
    case ROLE_INDIRECT_JUMP:
        return require(monitor, may_jump(monitor->image, monitor->current, end, target),
                       PROPERTY_BRANCH_TARGET);
    default:
        return require(monitor, target == end ? !mark->dead_end : !mark->dead_branch,
                       PROPERTY_DEAD_END);
    }
}

/* Stores */

static void note_overwrites(struct monitor *monitor, struct extent store)
{
    for (uint32_t depth = monitor->frames.count; depth--;) {
        struct frame *frame = &monitor->frames.items[depth];

        for (regset left = ABI_CALLEE_SAVED | REGSET(GPR_RSP); left && !frame->overwriter;) {
            uint64_t slot = frame->slots[regset_take(&left)];

            if (slot && slot < store.address + store.size && store.address < slot + ABI_WORD)
                frame->overwriter = monitor->current;
        }
        if (store.address + store.size <= frame->registers[GPR_RSP] + ABI_WORD)
            break;
    }
}

static void on_stack_store(uc_engine *engine, uc_mem_type type, uint64_t address, int size,
                           int64_t value, void *data)
{
    struct monitor *monitor = data;
    const struct mark *mark = mark_at(monitor, monitor->current);

    (void)engine, (void)type;
    if (monitor->ended)
        return;

    struct frame *frame = &monitor->frames.items[monitor->frames.count - 1];

    if (mark->role == ROLE_PUSH && regset_has(ABI_CALLEE_SAVED, mark->pushed) &&
        (uint64_t)value == frame->registers[mark->pushed])
        frame->slots[mark->pushed] = address;
    else if (mark->role != ROLE_PUSH && mark->role != ROLE_CALL)
        note_overwrites(monitor, (struct extent){address, (uint64_t)size});
}

/* Running */

static bool on_fault(uc_engine *engine, uc_mem_type type, uint64_t address, int size, int64_t value,
                     void *data)
{
    struct monitor *monitor = data;

    (void)engine, (void)size, (void)value;
    if (monitor->ended)
        return false;
    if (type == UC_MEM_WRITE_PROT)
        return require(monitor, false, PROPERTY_READONLY);
    return arrive(monitor, address) && require(monitor, false, PROPERTY_BRANCH_TARGET);
}

static void run_stub(struct monitor *monitor, uint64_t stub)
{
    struct extent written;

    if (!fit_to_call(monitor, true))
        return;
    monitor->current = stub;
    if (!machine_call_import(&monitor->machine, stub, &written))
        end_run(monitor, ENDING_CRASHED);
    else if (written.address >= STACK_BASE)
        note_overwrites(monitor, written);
}

static bool is_code(const struct monitor *monitor, uint64_t address)
{
    return address - IMAGE_BASE < monitor->image->code_end - IMAGE_BASE &&
           (mark_at(monitor, address)->length || is_stub(monitor->image, address) ||
            image_placement_at(monitor->image, address));
}

static void on_instruction(uc_engine *engine, uint64_t address, uint32_t length, void *data)
{
    struct monitor *monitor = data;

    (void)engine;
    if (monitor->ended || (monitor->current && !arrive(monitor, address)) ||
        !require(monitor, is_code(monitor, address), PROPERTY_BRANCH_TARGET))
        return;
    /* The emulator gives no true length for what it cannot decode. */
    if (length == 0 || length > LONGEST_INSTRUCTION)
        end_run(monitor, ENDING_CRASHED);
    else if (++monitor->run.steps > monitor->step_limit)
        end_run(monitor, ENDING_TIMED_OUT);
    else if (!mark_at(monitor, address)->length && !meet(monitor, address, length))
        return;
    else if (address < CODE_BASE)
        run_stub(monitor, address);
    else
        monitor->current = address;
}

static size_t marks_size(const struct image *image)
{
    return (image->code_end - IMAGE_BASE + LONGEST_INSTRUCTION) * sizeof(struct mark);
}

struct run monitor_run(struct monitor *monitor, uint64_t function, uint64_t step_limit)
{
    memset(monitor->marks, 0, marks_size(monitor->image));
    monitor->frames.count = 0;
    monitor->current = 0;
    monitor->step_limit = step_limit;
    monitor->ended = false;
    monitor->run = (struct run){.ending = ENDING_CRASHED};
    machine_prepare_call(&monitor->machine);
    if (enter(monitor, function, EXIT_ADDRESS))
        uc_emu_start(monitor->machine.engine, function, UINT64_MAX, 0, 0);
    return monitor->run;
}

unsigned monitor_executed_length(const struct monitor *monitor, uint64_t address)
{
    return mark_at(monitor, address)->length;
}

void monitor_patch(struct monitor *monitor, uint64_t address, uint8_t byte)
{
    *image_bytes(monitor->image, address) = byte;
    machine_must(uc_ctl_remove_cache(monitor->machine.engine, address, address + 1));
}

struct monitor *monitor_create(struct image *image)
{
    struct monitor *monitor = xcalloc(1, sizeof *monitor);
    uc_hook hook;

    monitor->image = image;
    monitor->marks = xmalloc(marks_size(image));
    machine_open(&monitor->machine, image);

    uc_engine *engine = monitor->machine.engine;

    machine_must(uc_hook_add(engine, &hook, UC_HOOK_CODE, on_instruction, monitor, 1, 0));
    machine_must(uc_hook_add(engine, &hook, UC_HOOK_MEM_WRITE, on_stack_store, monitor, STACK_BASE,
                             STACK_BASE + STACK_SIZE - 1));
    machine_must(uc_hook_add(engine, &hook, UC_HOOK_MEM_FETCH_INVALID | UC_HOOK_MEM_WRITE_PROT,
                             on_fault, monitor, 1, 0));
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    machine_close(&monitor->machine);
    ARRAY_FREE(monitor->frames);
    free(monitor->marks);
    free(monitor);
}
