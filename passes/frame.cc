#include "passes/frame.h"

#include "passes/facts.h"

#include <varasm.h>

enum slot_kind {
    SLOT_PRIVATE,
    SLOT_OBJECT,
    SLOT_TEMPORARY /* a scalar, which is an object only if the code takes its address */
};

/* Its offset is from the start of the local variables, or of the incoming arguments. */
struct slot {
    HOST_WIDE_INT offset;
    HOST_WIDE_INT size; /* UNKNOWN_SIZE for a block that GCC made as a temporary */
    slot_kind kind;
};

enum {
    UNKNOWN_SIZE = -1
};

static vec<tree, va_gc> *variables;
static vec<slot> locals, arguments;

static void mark_variables(void *pointer)
{
    if (!ggc_test_and_set_mark(pointer))
        return;
    for (tree variable : variables)
        gt_ggc_m_9tree_node(variable);
}

const ggc_root_tab frame_roots[] = {{&variables, 1, sizeof(void *), mark_variables, NULL},
                                    LAST_GGC_ROOT_TAB};

void frame_remember_variables(void)
{
    variables = vec_safe_copy(cfun->local_decls);
}

static bool offset_from(const_rtx base, rtx address, HOST_WIDE_INT *offset)
{
    poly_int64 constant;

    return strip_offset(address, &constant) == base && constant.is_constant(offset);
}

static void add_declaration(tree declaration)
{
    rtx place = DECL_RTL_IF_SET(declaration);
    tree type = TREE_TYPE(declaration);
    bool exposed = TREE_ADDRESSABLE(declaration) || AGGREGATE_TYPE_P(type) || VECTOR_TYPE_P(type);
    slot found = {0, int_size_in_bytes(type), exposed ? SLOT_OBJECT : SLOT_PRIVATE};

    if (!place || !MEM_P(place) || found.size < 0)
        return;
    /* An initializer of a flexible array makes the variable larger than its type. */
    if (tree_fits_shwi_p(DECL_SIZE_UNIT(declaration)))
        found.size = MAX(found.size, tree_to_shwi(DECL_SIZE_UNIT(declaration)));
    if (offset_from(virtual_stack_vars_rtx, XEXP(place, 0), &found.offset))
        locals.safe_push(found);
    else if (offset_from(virtual_incoming_args_rtx, XEXP(place, 0), &found.offset))
        arguments.safe_push(found);
}

static void add_temporary(rtx place)
{
    machine_mode mode = GET_MODE(place);
    slot found = {0, UNKNOWN_SIZE, SLOT_OBJECT};

    if (mode != BLKmode) {
        found.size = GET_MODE_SIZE(mode).to_constant();
        found.kind = VECTOR_MODE_P(mode) ? SLOT_OBJECT : SLOT_TEMPORARY;
    }
    /* The home of a scalar parameter was counted with its declaration. */
    if (found.kind == SLOT_TEMPORARY && MEM_EXPR(place) && TREE_CODE(MEM_EXPR(place)) == PARM_DECL)
        return;
    if (offset_from(virtual_stack_vars_rtx, XEXP(place, 0), &found.offset))
        locals.safe_push(found);
}

static int compare_slots(const void *a, const void *b)
{
    HOST_WIDE_INT left = ((const slot *)a)->offset, right = ((const slot *)b)->offset;

    return (left > right) - (left < right);
}

/* A block reaches up to the next slot, or to padding that may yet be given to a spill. GCC joins
   free neighbours to make larger blocks, so a run of them is one object. */
static void measure_blocks(void)
{
    HOST_WIDE_INT limit = 0, previous_limit = 0; /* the two lowest starts seen, of other slots */

    for (frame_space *space = crtl->frame_space_list; space; space = space->next)
        locals.safe_push({space->start.to_constant(), 0, SLOT_PRIVATE});
    locals.qsort(compare_slots);
    for (unsigned i = locals.length(); i--;) {
        slot *current = &locals[i];

        if (current->size == UNKNOWN_SIZE) {
            current->size = (current->offset < limit ? limit : previous_limit) - current->offset;
        } else if (current->offset < limit) {
            previous_limit = limit;
            limit = current->offset;
        }
    }
}

static void expose_temporaries_at(HOST_WIDE_INT offset)
{
    unsigned first =
        locals.lower_bound({offset, 0, SLOT_PRIVATE},
                           [](const slot &a, const slot &b) { return a.offset < b.offset; });

    for (unsigned i = first; i < locals.length() && locals[i].offset == offset; i++)
        if (locals[i].kind == SLOT_TEMPORARY)
            locals[i].kind = SLOT_OBJECT;
}

static void expose_addressed_temporaries(void)
{
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        rtx set = NONJUMP_INSN_P(insn) ? single_set(insn) : NULL_RTX;
        HOST_WIDE_INT offset;

        if (set && offset_from(virtual_stack_vars_rtx, SET_SRC(set), &offset))
            expose_temporaries_at(offset);
    }
}

void frame_find_objects(void)
{
    locals.truncate(0);
    arguments.truncate(0);
    for (tree variable : variables)
        if (VAR_P(variable) && !is_global_var(variable))
            add_declaration(variable);
    vec_free(variables);
    for (tree parameter = DECL_ARGUMENTS(cfun->decl); parameter; parameter = DECL_CHAIN(parameter))
        add_declaration(parameter);
    add_declaration(DECL_RESULT(cfun->decl));

    unsigned declared = locals.length();

    for (rtx place : stack_slot_list)
        add_temporary(place);
    if (locals.length() > declared) {
        measure_blocks();
        expose_addressed_temporaries();
    }
}

static void write_object(const char *area, HOST_WIDE_INT offset, HOST_WIDE_INT size)
{
    fact_begin("object");
    fact_word(area);
    fact_number(offset);
    fact_number(size);
    fact_end();
}

static void write_slots(const char *area, HOST_WIDE_INT base, const vec<slot> &slots)
{
    for (const slot &slot : slots)
        if (slot.kind == SLOT_OBJECT)
            write_object(area, base + slot.offset, slot.size);
}

/* GCC measures its frame downwards from just above the return address. In a realigned frame it
   pretends that the stack needed no rounding; this is the depth that it gives the rounded rsp. */
static HOST_WIDE_INT depth_of_area(const ix86_frame &frame)
{
    if (stack_realign_drap)
        return 0;
    if (stack_realign_fp)
        return frame.stack_realign_offset + frame.stack_realign_allocate;
    return INCOMING_FRAME_SP_OFFSET;
}

void frame_write_objects(void)
{
    const ix86_frame &frame = cfun->machine->frame;
    const char *area = crtl->stack_realign_needed ? "realigned" : "entry";
    HOST_WIDE_INT base = depth_of_area(frame) - frame.frame_pointer_offset;

    write_slots("entry", INCOMING_FRAME_SP_OFFSET, arguments);
    /* Otherwise every use of the locals was optimized away, and they were given no room. */
    if (cfun->machine->stack_frame_required)
        write_slots(area, base, locals);
    if (frame.va_arg_size)
        write_object(area, base, frame.va_arg_size);
}
