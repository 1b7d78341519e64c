#include "passes/layouts-uses.h"

#include <gimple.h>

#include <gimple-iterator.h>

/* By TYPE_UID. */
static hash_set<int_hash<int, -1>> accessed, sized, filled;
/* By DECL_UID. */
static hash_set<int_hash<int, -1>> members;
/* The constants that were given to functions which return `void *`. */
static hash_set<int_hash<uint64_t, 0>> allocated_sizes;

static int uid_of(tree type)
{
    return TYPE_UID(TYPE_MAIN_VARIANT(type));
}

/* Adds a type to the set, with all that it holds by value. */
static void add_whole(hash_set<int_hash<int, -1>> *set, tree type)
{
    type = strip_array_types(type);
    if (!RECORD_OR_UNION_TYPE_P(type) || set->add(uid_of(type)))
        return;
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL)
            add_whole(set, TREE_TYPE(field));
}

void layout_uses_add_variable(tree variable)
{
    add_whole(&sized, TREE_TYPE(variable));
    if (VAR_P(variable) && DECL_INITIAL(variable))
        add_whole(&filled, TREE_TYPE(variable));
}

/* A copy may be from or to an object whose members are used by name. */
static void add_copy(tree type)
{
    add_whole(&sized, type);
    add_whole(&filled, type);
}

static void visit_operand(tree operand)
{
    if (TREE_CODE(operand) == ADDR_EXPR)
        operand = TREE_OPERAND(operand, 0);
    else if (EXPR_P(operand) && TREE_TYPE(operand))
        add_copy(TREE_TYPE(operand));
    for (; handled_component_p(operand); operand = TREE_OPERAND(operand, 0)) {
        if (TREE_CODE(operand) == COMPONENT_REF) {
            accessed.add(uid_of(TREE_TYPE(TREE_OPERAND(operand, 0))));
            members.add(DECL_UID(TREE_OPERAND(operand, 1)));
        }
    }
    if (TREE_CODE(operand) == PARM_DECL || (VAR_P(operand) && !DECL_EXTERNAL(operand)))
        layout_uses_add_variable(operand);
}

static void visit_call(const gcall *call)
{
    tree result = gimple_call_fntype(call) ? TREE_TYPE(gimple_call_fntype(call)) : NULL_TREE;

    if (!result || !POINTER_TYPE_P(result) || !VOID_TYPE_P(TREE_TYPE(result)))
        return;
    for (unsigned i = 0; i < gimple_call_num_args(call); i++) {
        tree argument = gimple_call_arg(call, i);

        if (tree_fits_uhwi_p(argument) && !integer_zerop(argument))
            allocated_sizes.add(tree_to_uhwi(argument));
    }
}

static void visit_statement(const gimple *statement)
{
    if (is_gimple_debug(statement))
        return;
    for (unsigned i = 0; i < gimple_num_ops(statement); i++)
        if (tree operand = gimple_op(statement, i))
            visit_operand(operand);
    if (is_gimple_call(statement))
        visit_call(as_a<const gcall *>(statement));
    else if (is_gimple_assign(statement) && gimple_assign_rhs_code(statement) == POINTER_PLUS_EXPR)
        add_whole(&sized, TREE_TYPE(TREE_TYPE(gimple_assign_rhs1(statement))));
}

void layout_uses_collect(void)
{
    basic_block block;

    FOR_EACH_BB_FN(block, cfun)
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
        visit_statement(gsi_stmt(at));
}

bool layout_is_used(tree type)
{
    return accessed.contains(uid_of(type)) || sized.contains(uid_of(type));
}

bool layout_member_is_used(tree field)
{
    return members.contains(DECL_UID(field)) || filled.contains(uid_of(DECL_CONTEXT(field)));
}

bool layout_size_is_used(tree type)
{
    HOST_WIDE_INT size = int_size_in_bytes(type);

    return sized.contains(uid_of(type)) || (size > 0 && allocated_sizes.contains(size));
}
