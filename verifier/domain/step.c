#include "verifier/domain/step.h"

#include "verifier/domain/arithmetic.h"
#include "verifier/domain/bounds.h"
#include "verifier/domain/escape.h"
#include "verifier/domain/memory.h"
#include "verifier/domain/merge.h"
#include "verifier/domain/trail.h"

#include <elf.h>

static struct value *variable(struct machine *m, unsigned operand)
{
    return operand < GPR_COUNT ? &m->state->reg[operand]
                               : &m->temporary[operand - OPERAND_TEMPORARY0];
}

/* The variable keeps its new form, so that a comparison bounds the later uses too. */
static struct value widen_variable(struct machine *m, struct value *variable)
{
    struct value wide = value_widen(m, *variable);

    if (!m->is_coarse)
        *variable = wide;
    return wide;
}

/* A value that is unknown, or extended within the bytes that are read, gets a form here. */
static inline struct value read_variable(struct machine *m, unsigned operand, unsigned size)
{
    struct value *value = variable(m, operand);

    if (value->width < size && (!value->width || value->upper != UPPER_UNKNOWN))
        return widen_variable(m, value);
    return *value;
}

static struct value read_whole(struct machine *m, unsigned operand)
{
    struct value *value = variable(m, operand);

    return value->width < 8 ? widen_variable(m, value) : *value;
}

/* The linker refuses an address that does not fit its field, so these are exact. */
static struct value absolute_field(struct machine *m, const struct relocation *relocation)
{
    bool is_whole = relocation->size == 8 || relocation->type == R_X86_64_32S;

    if (relocation->kind != RELOCATION_ABSOLUTE || relocation->size < 4)
        return value_fresh(m, RANGE_ALL, 0);

    struct value value = value_plus(value_of_symbol(m, relocation->symbol), relocation->addend);

    return is_whole ? value : value_extend(m, value, relocation->size, UPPER_UNKNOWN);
}

static struct value relative_address(struct machine *m, const struct placed_instruction *at)
{
    const struct relocation *relocation = at->on_displacement;
    struct position end = instruction_end(at);

    if (!relocation)
        return value_plus(value_of_position(m, end), at->decoded.displacement);

    int64_t addend = wrapping_add(relocation->addend, end.offset - relocation->offset);

    if (relocation->kind == RELOCATION_RELATIVE)
        return value_plus(value_of_symbol(m, relocation->symbol), addend);
    if (relocation->kind == RELOCATION_GOT_SLOT)
        return value_plus(value_of_got_slot(m, relocation->symbol), addend);
    return value_fresh(m, RANGE_ALL, 0);
}

/* Right in its low `size` bytes. */
static struct value effective_address(struct machine *m, const struct placed_instruction *at,
                                      unsigned size)
{
    const struct memory_operand *memory = &at->decoded.form->memory;
    unsigned needed = size < memory->size ? size : memory->size;
    struct value address = value_constant(at->decoded.displacement);

    if (memory->rip_relative)
        address = relative_address(m, at);
    else if (at->on_displacement)
        address = absolute_field(m, at->on_displacement);
    if (memory->base != OPERAND_NONE)
        address = value_combine(m, read_variable(m, memory->base, needed), address, 1);
    if (memory->index != OPERAND_NONE)
        address = value_combine(m, address, read_variable(m, memory->index, needed), memory->scale);
    if (memory->segmented)
        return value_tainted(value_fresh(m, RANGE_ALL, 0), address.taint);
    if (memory->size < size)
        return value_widen(m, value_extend(m, address, memory->size, UPPER_ZERO));
    return address;
}

static struct value direction_step(struct machine *m)
{
    if (m->state->direction == DIRECTION_UNKNOWN)
        return value_fresh(m, (struct range){-1, 1}, 0);
    return value_constant(m->state->direction == DIRECTION_UP ? 1 : -1);
}

/* Its width is not 0, and is at least `size` unless the bytes above it are unknown. */
static inline struct value read_operand(struct machine *m, const struct placed_instruction *at,
                                        const struct uop *uop, unsigned operand, unsigned size)
{
    if (operand < OPERAND_IMMEDIATE)
        return read_variable(m, operand, size);
    switch (operand) {
    case OPERAND_IMMEDIATE:
        return at->on_immediate ? absolute_field(m, at->on_immediate)
                                : value_constant(at->decoded.immediate);
    case OPERAND_ADDRESS:
        return effective_address(m, at, size);
    case OPERAND_DIRECTION:
        return direction_step(m);
    default:
        return value_constant(uop->constant);
    }
}

static struct value read_address(struct machine *m, const struct placed_instruction *at,
                                 const struct uop *uop, unsigned operand)
{
    struct value address =
        operand < OPERAND_IMMEDIATE ? read_whole(m, operand) : read_operand(m, at, uop, operand, 8);

    return address.width == 8 ? address : value_widen(m, address);
}

static struct value accessed_address(struct machine *m, const struct placed_instruction *at,
                                     const struct uop *uop)
{
    return value_plus(read_address(m, at, uop, uop->a), uop->constant);
}

static inline void assign(struct machine *m, unsigned operand, struct value value)
{
    if (operand == GPR_RSP)
        stack_set_pointer(m, value);
    else
        *variable(m, operand) =
            m->is_coarse && operand < GPR_COUNT ? value_coarsened(m, value) : value;
}

static void write_narrow(struct machine *m, unsigned operand, unsigned size, struct value value)
{
    bool clears = size == 4 || operand >= GPR_COUNT;

    /* GCC spells `and $-256, %rsp` as `mov $0, %spl`. */
    if (operand == GPR_RSP && size == 1 && value_equal(value, value_constant(0), size)) {
        assign(m, operand,
               value_operate(m, UOP_AND, read_whole(m, operand), value_constant(-256), 8));
        return;
    }
    if (!clears) {
        /* `xor %eax, %eax; sete %al` leaves the upper bytes zero. */
        struct value old = m->state->reg[operand];

        clears = range_within(value_range(m, m->state, old), range_of_width(size, false));
        if (!clears && value_region(m, old) == ATOM_STACK) {
            assign(m, operand, value_tainted(value_hide(m, m->state, old), value.taint));
            return;
        }
    }
    assign(m, operand, value_extend(m, value, size, clears ? UPPER_ZERO : UPPER_UNKNOWN));
}

static inline void write_result(struct machine *m, const struct uop *uop, struct value value)
{
    if (uop->dst == OPERAND_NONE)
        return;
    if (uop->size == 8)
        assign(m, uop->dst, value);
    else
        write_narrow(m, uop->dst, uop->size, value);
}

static void step_move(struct machine *m, const struct placed_instruction *at, const struct uop *uop)
{
    const struct relocation *relocation = at->on_immediate;

    if (relocation && relocation->type == R_X86_64_32 && uop->a == OPERAND_IMMEDIATE &&
        uop->size == 4 && uop->dst != OPERAND_NONE)
        assign(m, uop->dst, value_plus(value_of_symbol(m, relocation->symbol), relocation->addend));
    else if (uop->a < OPERAND_IMMEDIATE && (variable(m, uop->a)->width || m->is_coarse))
        write_result(m, uop, *variable(m, uop->a));
    else
        write_result(m, uop, read_operand(m, at, uop, uop->a, uop->size));
}

static void set_flags(struct machine *m, struct value left, struct value right, unsigned size,
                      bool equality_only)
{
    struct state *s = m->state;
    bool is_known = !m->is_coarse && left.width >= size && right.width >= size;

    s->flags = (struct comparison){left, right, is_known ? size : 0, equality_only,
                                   (left.taint | right.taint) & TAINT_UNDEFINED};
}

static void step_compare(struct machine *m, const struct placed_instruction *at,
                         const struct uop *uop)
{
    struct value left = read_operand(m, at, uop, uop->a, uop->size);

    set_flags(m, left, read_operand(m, at, uop, uop->b, uop->size), uop->size, false);
    if (m->last_load.size && !m->is_coarse)
        m->state->compared = m->last_load;
}

static void step_binary(struct machine *m, const struct placed_instruction *at,
                        const struct uop *uop)
{
    enum uop_kind kind = uop->kind;
    bool is_same = uop->a == uop->b && uop->a < OPERAND_IMMEDIATE;
    struct value a = value_constant(0), b = a, result = a;

    if (!is_same || (kind != UOP_XOR && kind != UOP_SUBTRACT)) {
        a = read_operand(m, at, uop, uop->a, uop->size);
        b = read_operand(m, at, uop, uop->b, uop->size);
        result = is_same && (kind == UOP_AND || kind == UOP_OR)
                     ? a
                     : value_operate(m, kind, a, b, uop->size);
    }
    if (uop->sets_flags) {
        if (kind == UOP_SUBTRACT)
            set_flags(m, a, b, uop->size, false);
        else
            set_flags(m, result, value_constant(0), uop->size, kind == UOP_ADD);
        if (kind > UOP_XOR)
            m->state->flags.width = 0;
    }
    write_result(m, uop, result);
}

static void step_select(struct machine *m, const struct placed_instruction *at,
                        const struct uop *uop)
{
    struct value a = read_operand(m, at, uop, uop->a, uop->size);
    struct value b = read_operand(m, at, uop, uop->b, uop->size);
    struct value either = m->follows_clamps ? value_select(m, uop->detail, a, b, uop->size)
                                            : value_merge(m, m->state, a, m->state, b);

    write_result(m, uop, value_tainted(either, m->state->flags.taint));
}

static void step_store(struct machine *m, const struct placed_instruction *at,
                       const struct uop *uop)
{
    struct access access;

    access.address = accessed_address(m, at, uop);
    access.reach = (struct range){0, uop->size - 1};
    access.is_certain = !(uop->detail & (ACCESS_PARTIAL | ACCESS_UNBOUNDED));
    access.writes = true;
    access.needs_alignment = false;
    access.stored = m->is_coarse && uop->b < GPR_COUNT
                        ? m->state->reg[uop->b]
                        : read_operand(m, at, uop, uop->b, uop->size);
    if (uop->detail & ACCESS_UNBOUNDED)
        access.reach = RANGE_ALL;
    if (!access.is_certain) {
        value_escape(m, access.stored);
        access.stored = value_unknown(0);
    }
    memory_write(m, &access);
}

static void transfer(struct machine *m, struct access access)
{
    if (access.writes)
        memory_write(m, &access);
    else
        memory_read(m, &access);
}

static void step_wide(struct machine *m, const struct placed_instruction *at, const struct uop *uop,
                      uint32_t extent)
{
    bool is_bounded = extent && !(uop->detail & ACCESS_UNBOUNDED);

    transfer(m, (struct access){.address = accessed_address(m, at, uop),
                                .reach = is_bounded ? (struct range){0, extent - 1} : RANGE_ALL,
                                .is_certain = is_bounded && !(uop->detail & ACCESS_PARTIAL),
                                .writes = uop->kind == UOP_STORE_WIDE,
                                .needs_alignment = is_bounded && uop->detail & ACCESS_ALIGNED});
}

static void step_block(struct machine *m, const struct placed_instruction *at,
                       const struct uop *uop)
{
    struct range count = value_range(m, m->state, read_operand(m, at, uop, uop->c, 8));
    int64_t bytes = range_scale(count, uop->size).high;
    enum direction direction = m->state->direction;
    struct access access = {.reach = RANGE_ALL};

    if (!count.high && !count.low)
        return;
    if (count.low >= 0 && !(uop->detail & ACCESS_UNBOUNDED) && bytes <= INT32_MAX &&
        direction != DIRECTION_UNKNOWN) {
        access.reach = direction == DIRECTION_UP ? (struct range){0, bytes - 1}
                                                 : (struct range){uop->size - bytes, uop->size - 1};
        access.is_certain =
            range_is_exact(count) && uop->kind != UOP_SCAN && !(uop->detail & ACCESS_PARTIAL);
    }
    if (uop->kind == UOP_COPY) {
        access.address = read_address(m, at, uop, uop->b);
        transfer(m, access);
    } else if (uop->kind == UOP_FILL) {
        value_escape(m, read_operand(m, at, uop, uop->b, uop->size));
    }
    access.address = accessed_address(m, at, uop);
    access.writes = uop->kind != UOP_SCAN;
    transfer(m, access);
}

static void step_direction(struct machine *m, struct value flag)
{
    if (value_zero_bits(m, flag) & 1)
        m->state->direction = DIRECTION_UP;
    else
        m->state->direction = value_has_atoms(flag) ? DIRECTION_UNKNOWN : DIRECTION_DOWN;
}

static void step_opaque(struct machine *m, const struct uop *uop)
{
    const uint8_t inputs[] = {uop->a, uop->b, uop->c};
    struct value result = value_unknown(0);
    unsigned taint = 0;

    for (unsigned i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i] < OPERAND_IMMEDIATE) {
            taint |= variable(m, inputs[i])->taint & TAINT_UNDEFINED;
            if (uop->size == 8)
                result = value_hide_either(m, result, *variable(m, inputs[i]));
        }
    if (uop->sets_flags)
        m->state->flags = (struct comparison){.taint = taint};
    write_result(m, uop, value_tainted(result, taint));
}

/* At -O0, GCC rounds the size of an allocation by dividing it. */
static bool step_divide(struct machine *m, const struct uop *uop)
{
    if (uop->size != 8 || uop->a >= OPERAND_IMMEDIATE || uop->b >= OPERAND_IMMEDIATE ||
        uop->c >= OPERAND_IMMEDIATE)
        return false;

    struct value divisor = *variable(m, uop->b);

    if (!value_alike(*variable(m, uop->c), value_constant(0)) ||
        !value_alike(divisor, value_constant(ABI_STACK_ALIGNMENT)) ||
        value_region(m, *variable(m, uop->a)) != ATOM_NUMBER)
        return false;
    write_result(m, uop,
                 value_operate(m, UOP_SHIFT_RIGHT, read_whole(m, uop->a),
                               value_constant(__builtin_ctz(ABI_STACK_ALIGNMENT)), 8));
    return true;
}

static bool step_bounded_division(struct machine *m, const struct placed_instruction *at,
                                  const struct uop *uop)
{
    if ((uop->kind != UOP_DIVIDE && uop->kind != UOP_DIVIDE_SIGNED && uop->kind != UOP_REMAINDER &&
         uop->kind != UOP_REMAINDER_SIGNED) ||
        !value_equal(read_operand(m, at, uop, uop->c, uop->size), value_constant(0), uop->size))
        return false;

    struct value a = read_operand(m, at, uop, uop->a, uop->size);
    struct value b = read_operand(m, at, uop, uop->b, uop->size);
    struct range range = division_range(m, uop->kind, a, b, uop->size);

    if (range_is_all(range) || value_region(m, a) != ATOM_NUMBER)
        return false;
    write_result(m, uop, value_tainted(value_fresh(m, range, 0), a.taint | b.taint));
    return true;
}

static void step_uop(struct machine *m, const struct placed_instruction *at, const struct uop *uop)
{
    switch (uop->kind) {
    case UOP_MOVE:
        step_move(m, at, uop);
        break;
    case UOP_ZERO_EXTEND:
    case UOP_SIGN_EXTEND:
        write_result(m, uop,
                     value_extend(m, read_operand(m, at, uop, uop->a, uop->detail), uop->detail,
                                  uop->kind == UOP_ZERO_EXTEND ? UPPER_ZERO : UPPER_SIGN));
        break;
    case UOP_SUBTRACT:
        if (uop->dst == OPERAND_NONE && uop->sets_flags)
            step_compare(m, at, uop);
        else
            step_binary(m, at, uop);
        return;
    case UOP_ADD:
    case UOP_AND:
    case UOP_OR:
    case UOP_XOR:
    case UOP_MULTIPLY:
    case UOP_SHIFT_LEFT:
    case UOP_SHIFT_RIGHT:
    case UOP_SHIFT_RIGHT_SIGNED:
        step_binary(m, at, uop);
        return;
    case UOP_SELECT:
        step_select(m, at, uop);
        break;
    case UOP_CONDITION:
        write_result(m, uop,
                     value_tainted(value_fresh(m, (struct range){0, 1}, 0), m->state->flags.taint));
        break;
    case UOP_LOAD:
        if (uop->detail & ACCESS_UNBOUNDED) {
            step_wide(m, at, uop, 0);
            write_result(m, uop, value_unknown(0));
        } else {
            write_result(m, uop, memory_load(m, accessed_address(m, at, uop), uop->size));
        }
        break;
    case UOP_STORE:
        step_store(m, at, uop);
        break;
    case UOP_LOAD_WIDE:
    case UOP_STORE_WIDE:
        step_wide(m, at, uop, uop->extent);
        break;
    case UOP_FILL:
    case UOP_COPY:
    case UOP_SCAN:
        step_block(m, at, uop);
        break;
    case UOP_SET_DIRECTION:
        step_direction(m, read_operand(m, at, uop, uop->a, 1));
        break;
    case UOP_LEAVE_PROGRAM:
        escape_registers(m, ABI_INTEGER_ARGUMENTS | REGSET(GPR_R10));
        transfer(m, (struct access){.address = value_fresh(m, RANGE_ALL, 0),
                                    .reach = RANGE_ALL,
                                    .writes = true});
        break;
    case UOP_EXPORT:
        if (uop->size == 8)
            value_escape(m, read_operand(m, at, uop, uop->a, 8));
        break;
    default:
        if ((uop->kind == UOP_DIVIDE && step_divide(m, uop)) ||
            (m->follows_clamps && step_bounded_division(m, at, uop)))
            break;
        step_opaque(m, uop);
        return;
    }
    if (uop->sets_flags)
        m->state->flags = (struct comparison){.width = 0};
}

static void step_x87(struct state *s, int change)
{
    enum {
        X87_REGISTERS = 8
    };
    int depth = s->x87_depth + change;

    if (change == X87_EMPTIES)
        s->x87_depth = 0;
    else if (change == X87_SCRAMBLES)
        s->x87_depth = X87_DEPTH_UNKNOWN;
    else if (s->x87_depth >= 0 || change == X87_FILLS)
        s->x87_depth = (int8_t)(depth >= 0 && depth <= X87_REGISTERS ? depth : X87_DEPTH_VARIES);
}

void step_in_full(struct machine *m, const struct placed_instruction *instruction)
{
    const struct form *form = instruction->decoded.form;

    m->last_load.size = 0;
    for (const struct uop *uop = form->uops; uop < form->uops + form->uop_count; uop++)
        step_uop(m, instruction, uop);
    if (form->x87_change)
        step_x87(m->state, form->x87_change);
}

void step_push(struct machine *m, struct value value)
{
    struct value top = value_plus(read_whole(m, GPR_RSP), -ABI_WORD);

    m->last_load.size = 0;
    transfer(m, (struct access){.address = top,
                                .reach = {0, ABI_WORD - 1},
                                .is_certain = true,
                                .writes = true,
                                .stored = value});
    stack_set_pointer(m, top);
}
