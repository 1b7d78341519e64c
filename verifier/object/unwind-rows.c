/* Runs call frame programs. From an instruction that is not followed, all is UNWIND_OTHER. */
#include "verifier/object/frames.h"

#include "verifier/base/iberty.h"

enum {
    DW_CFA_nop = 0x00,
    DW_CFA_advance_loc1 = 0x02,
    DW_CFA_advance_loc2 = 0x03,
    DW_CFA_advance_loc4 = 0x04,
    DW_CFA_offset_extended = 0x05,
    DW_CFA_restore_extended = 0x06,
    DW_CFA_undefined = 0x07,
    DW_CFA_same_value = 0x08,
    DW_CFA_register = 0x09,
    DW_CFA_remember_state = 0x0a,
    DW_CFA_restore_state = 0x0b,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_def_cfa_register = 0x0d,
    DW_CFA_def_cfa_offset = 0x0e,
    DW_CFA_def_cfa_expression = 0x0f,
    DW_CFA_expression = 0x10,
    DW_CFA_offset_extended_sf = 0x11,
    DW_CFA_def_cfa_sf = 0x12,
    DW_CFA_def_cfa_offset_sf = 0x13,
    DW_CFA_val_offset = 0x14,
    DW_CFA_val_offset_sf = 0x15,
    DW_CFA_val_expression = 0x16,
    DW_CFA_GNU_args_size = 0x2e,
    DW_CFA_GNU_negative_offset_extended = 0x2f,
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0
};

enum {
    DW_OP_deref = 0x06,
    DW_OP_breg0 = 0x70
};

enum {
    OPERAND_MASK = 0x3f, /* of the instructions that carry one in their first byte */
    /* A short program is run again whenever lookups return to it. A longer one's rows are kept. */
    LONG_PROGRAM = 512
};

struct machine {
    struct unwind_frames *frames;
    const struct common_entry *common;
    struct cursor program;
    struct unwind_row row;
    struct unwind_rule unused; /* of the registers that rows leave out */
};

static const struct unwind_rule other = {.kind = UNWIND_OTHER};

/* By DWARF's numbers. */
static const uint8_t columns[GPR_COUNT] = {GPR_RAX, GPR_RDX, GPR_RCX, GPR_RBX, GPR_RSI, GPR_RDI,
                                           GPR_RBP, GPR_RSP, GPR_R8,  GPR_R9,  GPR_R10, GPR_R11,
                                           GPR_R12, GPR_R13, GPR_R14, GPR_R15};

static void forget(struct unwind_row *row)
{
    row->cfa = row->return_address = other;
    for (unsigned reg = 0; reg < GPR_COUNT; reg++)
        row->saved[reg] = other;
}

static struct unwind_rule based(enum unwind_rule_kind kind, uint64_t column, int64_t offset)
{
    if (column >= GPR_COUNT || offset != (int32_t)offset)
        return other;
    return (struct unwind_rule){(int32_t)offset, kind, columns[column]};
}

/* An offset times the data factor. One that overflows stays too large for any rule. */
static int64_t scaled(const struct machine *machine, int64_t offset)
{
    int64_t product;

    return __builtin_mul_overflow(offset, machine->common->data_factor, &product) ? INT64_MAX
                                                                                  : product;
}

static struct unwind_rule at_cfa(const struct machine *machine, int64_t offset)
{
    return based(UNWIND_AT_CFA, 0, scaled(machine, offset));
}

static struct unwind_rule *rule_of(struct machine *machine, uint64_t column)
{
    if (column < GPR_COUNT)
        return &machine->row.saved[columns[column]];
    return column == RETURN_ADDRESS_COLUMN ? &machine->row.return_address : &machine->unused;
}

/* DWARF goes back to the CIE's rule, but libgcc to "unchanged". Mostly they are the same. */
static struct unwind_rule restored(const struct machine *machine, uint64_t column)
{
    if (column < GPR_COUNT && machine->common->initial.saved[columns[column]].kind == UNWIND_SAME)
        return (struct unwind_rule){.kind = UNWIND_SAME};
    return other;
}

/* GCC describes a realigned frame as a register plus an offset, loading from there for the CFA. */
static struct unwind_rule read_expression(struct machine *machine, enum unwind_rule_kind kind,
                                          bool loads)
{
    struct cursor expression = cursor_take(&machine->program, cursor_uleb(&machine->program));
    uint64_t column = (uint64_t)cursor_byte(&expression) - DW_OP_breg0;
    int64_t offset = cursor_sleb(&expression);

    if ((loads && cursor_byte(&expression) != DW_OP_deref) || expression.failed ||
        cursor_left(&expression))
        return other;
    return based(kind, column, offset);
}

/* Of an instruction whose first operand is `column`. */
static struct unwind_rule read_rule(struct machine *machine, unsigned opcode, uint64_t column)
{
    struct cursor *program = &machine->program;

    switch (opcode) {
    case DW_CFA_offset_extended:
        return at_cfa(machine, (int64_t)cursor_uleb(program));
    case DW_CFA_offset_extended_sf:
        return at_cfa(machine, cursor_sleb(program));
    case DW_CFA_GNU_negative_offset_extended:
        return at_cfa(machine, (int64_t)-cursor_uleb(program));
    case DW_CFA_restore_extended:
        return restored(machine, column);
    case DW_CFA_undefined:
        return (struct unwind_rule){.kind = UNWIND_UNDEFINED};
    case DW_CFA_same_value:
        return (struct unwind_rule){.kind = UNWIND_SAME};
    case DW_CFA_register:
        return based(UNWIND_REGISTER, cursor_uleb(program), 0);
    case DW_CFA_expression:
        return read_expression(machine, UNWIND_AT_REGISTER, false);
    case DW_CFA_val_expression:
        return read_expression(machine, UNWIND_REGISTER, false);
    case DW_CFA_val_offset:
        cursor_uleb(program);
        return other;
    case DW_CFA_val_offset_sf:
        cursor_sleb(program);
        return other;
    default:
        cursor_fail(program);
        return other;
    }
}

static void set_rule(struct machine *machine, unsigned opcode, uint64_t column)
{
    *rule_of(machine, column) = read_rule(machine, opcode, column);
}

static int64_t read_cfa_offset(struct machine *machine, bool factored)
{
    return factored ? scaled(machine, cursor_sleb(&machine->program))
                    : (int64_t)cursor_uleb(&machine->program);
}

static void set_cfa(struct machine *machine, bool factored)
{
    uint64_t column = cursor_uleb(&machine->program);

    machine->row.cfa = based(UNWIND_REGISTER, column, read_cfa_offset(machine, factored));
}

static void set_cfa_offset(struct machine *machine, bool factored)
{
    int64_t offset = read_cfa_offset(machine, factored);
    struct unwind_rule *cfa = &machine->row.cfa;

    if (cfa->kind == UNWIND_REGISTER && offset == (int32_t)offset)
        cfa->offset = (int32_t)offset;
    else
        *cfa = other;
}

static void set_cfa_register(struct machine *machine)
{
    uint64_t column = cursor_uleb(&machine->program);
    struct unwind_rule *cfa = &machine->row.cfa;

    *cfa = cfa->kind == UNWIND_REGISTER ? based(UNWIND_REGISTER, column, cfa->offset) : other;
}

/* The size of the arguments is not part of what is remembered. */
static void restore_state(struct machine *machine)
{
    struct unwind_frames *frames = machine->frames;
    uint32_t argument_bytes = machine->row.argument_bytes;

    if (frames->remembered.count == 0) {
        cursor_fail(&machine->program);
        return;
    }
    machine->row = frames->remembered.items[--frames->remembered.count];
    machine->row.argument_bytes = argument_bytes;
}

static void set_argument_bytes(struct machine *machine)
{
    uint64_t size = cursor_uleb(&machine->program);

    machine->row.argument_bytes = size <= INT32_MAX ? size : cursor_fail(&machine->program);
}

/* Runs one instruction, and returns how many units of code it advances by. */
static uint64_t step(struct machine *machine)
{
    unsigned opcode = cursor_byte(&machine->program), operand = opcode & OPERAND_MASK;

    switch (opcode > OPERAND_MASK ? opcode - operand : opcode) {
    case DW_CFA_advance_loc:
        return operand;
    case DW_CFA_advance_loc1:
        return cursor_fixed(&machine->program, 1);
    case DW_CFA_advance_loc2:
        return cursor_fixed(&machine->program, 2);
    case DW_CFA_advance_loc4:
        return cursor_fixed(&machine->program, 4);
    case DW_CFA_nop:
        break;
    case DW_CFA_offset:
        set_rule(machine, DW_CFA_offset_extended, operand);
        break;
    case DW_CFA_restore:
        set_rule(machine, DW_CFA_restore_extended, operand);
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        set_cfa(machine, opcode == DW_CFA_def_cfa_sf);
        break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        set_cfa_offset(machine, opcode == DW_CFA_def_cfa_offset_sf);
        break;
    case DW_CFA_def_cfa_register:
        set_cfa_register(machine);
        break;
    case DW_CFA_def_cfa_expression:
        machine->row.cfa = read_expression(machine, UNWIND_AT_REGISTER, true);
        break;
    case DW_CFA_remember_state:
        *ARRAY_PUSH(machine->frames->remembered) = machine->row;
        break;
    case DW_CFA_restore_state:
        restore_state(machine);
        break;
    case DW_CFA_GNU_args_size:
        set_argument_bytes(machine);
        break;
    default:
        set_rule(machine, opcode, cursor_uleb(&machine->program));
    }
    return 0;
}

/* Runs up to the next advance, which it returns in bytes; 0 means that the program has ended. */
static uint64_t run_to_advance(struct machine *machine)
{
    uint64_t distance = 0;

    while (distance == 0 && cursor_left(&machine->program))
        if (__builtin_mul_overflow(step(machine), machine->common->code_factor, &distance))
            distance = cursor_fail(&machine->program);
    if (machine->program.failed)
        forget(&machine->row);
    return distance;
}

void unwind_set_initial_row(struct unwind_frames *frames, struct common_entry *common,
                            struct cursor program)
{
    struct machine machine = {
        .frames = frames, .common = common, .program = program, .row.cfa = other};

    frames->remembered.count = 0;
    common->opaque |=
        run_to_advance(&machine) || machine.program.failed || frames->remembered.count;
    common->initial = machine.row;
}

static void make_rows(struct unwind_frames *frames, const struct frame_entry *entry,
                      struct rows *rows)
{
    const struct common_entry *common = &frames->commons.items[entry->common];
    struct machine machine = {
        .frames = frames, .common = common, .program = entry->program, .row = common->initial};

    if (common->opaque)
        cursor_fail(&machine.program);
    frames->remembered.count = rows->timed.count = 0;
    for (uint32_t offset = 0;;) {
        uint64_t distance = run_to_advance(&machine);
        struct timed_row *timed = ARRAY_PUSH(rows->timed);

        timed->offset = offset;
        timed->row = machine.row;
        if (distance == 0 || distance >= entry->length - offset)
            return;
        offset += distance;
    }
}

static bool select_entry(struct unwind_frames *frames, struct position at)
{
    struct frame_entry *entry = (struct frame_entry *)last_starting_by(
        frames->entries.items, frames->entries.count, sizeof *entry, at);

    if (!entry || !range_covers(entry->start, entry->length, at))
        return false;
    frames->current = entry;
    if (cursor_left(&entry->program) < LONG_PROGRAM) {
        make_rows(frames, entry, &frames->current_rows);
    } else if (!entry->rows) {
        entry->rows = xcalloc(1, sizeof *entry->rows);
        make_rows(frames, entry, entry->rows);
    }
    return true;
}

bool unwind_may_end_at(struct unwind_table *table, struct position at, const uint8_t *end)
{
    struct unwind_frames *frames = table->frames;

    if (!select_entry(frames, at))
        return false;

    const struct common_entry *common = &frames->commons.items[frames->current->common];
    struct machine machine = {
        .frames = frames, .common = common, .program = frames->current->program};
    frames->remembered.count = 0;
    while (machine.program.next < end && cursor_left(&machine.program))
        step(&machine);
    return machine.program.failed || machine.program.next == end;
}

const struct unwind_row *unwind_row_at(struct unwind_table *table, struct position at)
{
    struct unwind_frames *frames = table->frames;
    const struct frame_entry *entry = frames->current;
    const struct rows *rows;
    const struct timed_row *found;

    if (!(entry && range_covers(entry->start, entry->length, at)) && !select_entry(frames, at))
        return NULL;
    entry = frames->current;
    rows = entry->rows ? entry->rows : &frames->current_rows;
    found = rows->timed.items;
    for (uint32_t count = rows->timed.count; count > 1; count -= count / 2)
        found += found[count / 2].offset <= at.offset - entry->start.offset ? count / 2 : 0;
    return &found->row;
}
