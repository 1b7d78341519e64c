#include "passes/definitions.h"

#include "passes/inlining.h"
#include "passes/registers.h"
#include "passes/types.h"

#include <varasm.h>

struct definition {
    certify::signature signature;
    /* Vector registers that GCC saves in the frame, here or in a callee. The checker does not
       follow them through memory, so nobody may claim that they are kept. */
    certify::regset unprovable;
};

/* A call whose clobbers are settled at the end of the unit. */
struct pending_call {
    unsigned marker;
    unsigned caller;
    int callee_uid;
    certify::signature signature;
};

static vec<definition> definitions; /* in the order of their facts */
static vec<pending_call> pending_calls;
static hash_map<int_hash<int, -1>, unsigned> index_by_uid;
static signature expanded; /* of the function being compiled */

static void add_parameter(tree parameter)
{
    rtx place = parameter ? DECL_INCOMING_RTL(parameter) : NULL_RTX;

    /* What is passed by reference is the memory at a register. */
    if (place && MEM_P(place))
        place = XEXP(place, 0);
    if (place && (!REG_P(place) || HARD_REGISTER_P(place)))
        add_argument(&expanded, place);
}

/* The parameter that GCC makes up for the address of a result in memory. */
static tree result_pointer(void)
{
    tree result = DECL_RESULT(cfun->decl);

    if (!DECL_HAS_VALUE_EXPR_P(result))
        return NULL_TREE;

    tree value = DECL_VALUE_EXPR(result);

    if (INDIRECT_REF_P(value))
        value = TREE_OPERAND(value, 0);
    return TREE_CODE(value) == PARM_DECL ? value : NULL_TREE;
}

void definition_start(void)
{
    expanded = {};
    add_parameter(result_pointer());
    add_parameter(cfun->static_chain_decl);
    for (tree parameter = DECL_ARGUMENTS(cfun->decl); parameter; parameter = DECL_CHAIN(parameter))
        add_parameter(parameter);
    if (crtl->return_rtx)
        add_result(&expanded, crtl->return_rtx);
    expanded.stack_bytes = crtl->args.size.to_constant();
    if (needs_type_hash(cfun->decl))
        expanded.type = definition_type_hash(cfun->decl);
    if (cfun->stdarg)
        expanded.flags |= certify::SIGNATURE_VARIADIC;
}

static certify::regset global_registers_written(void)
{
    certify::regset globals = global_register_variables(), written = 0;

    for (rtx_insn *insn = get_insns(); insn && globals; insn = NEXT_INSN(insn)) {
        HARD_REG_SET set;

        if (NONDEBUG_INSN_P(insn)) {
            find_all_hard_reg_sets(insn, &set, false);
            written |= registers_in_set(set);
        }
    }
    return written & globals;
}

/* GCC's record of the function's ABI does not reflect these attributes. */
static certify::regset unsaved_registers(void)
{
    using namespace certify;
    tree attributes = TYPE_ATTRIBUTES(TREE_TYPE(cfun->decl));

    if (!lookup_attribute("no_callee_saved_registers", attributes) &&
        !lookup_attribute("preserve_none", attributes))
        return 0;
    return registers_in_set(~fixed_reg_set) & ~(UINT64_C(1) << GPR_RBP);
}

void fact_function_symbol(void)
{
    const char *name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(cfun->decl));

    fact_word(name[0] == '*' ? "" : user_label_prefix);
    fputs(targetm.strip_name_encoding(name), facts_file);
}

static void write_function(bool from_c)
{
    fact_begin("function");
    fact_number(from_c);
    fact_number(was_inlined(cfun->decl));
    fact_function_symbol();
    fact_end();
}

bool definition_describe(void)
{
    bool from_c = !lookup_attribute("naked", DECL_ATTRIBUTES(cfun->decl));
    definition added = {};

    if (from_c)
        added.signature = expanded;
    else
        added.signature.flags = certify::SIGNATURE_UNTYPED;
    if (flags_from_decl_or_type(cfun->decl) & ECF_NORETURN)
        added.signature.flags |= certify::SIGNATURE_NORETURN;
    added.signature.clobbers =
        abi_clobbers(*crtl->abi) | global_registers_written() | unsaved_registers();
    added.unprovable = vector_registers & ~added.signature.clobbers;
    added.signature.clobbers |= vector_registers;

    index_by_uid.put(DECL_UID(cfun->decl), definitions.length());
    definitions.safe_push(added);
    write_function(from_c);
    return from_c;
}

/* The DECL_UID of the function that a call names, or -1. */
static int callee_uid(const rtx_insn *call)
{
    rtx memory = XEXP(get_call_rtx_from(call), 0), address = XEXP(memory, 0);
    tree callee = get_call_fndecl(call);

    if (!callee)
        callee = SYMBOL_REF_P(address) ? SYMBOL_REF_DECL(address) : MEM_EXPR(memory);

    cgraph_node *node =
        callee && TREE_CODE(callee) == FUNCTION_DECL ? cgraph_node::get(callee) : NULL;

    return node ? DECL_UID(node->ultimate_alias_target()->decl) : -1;
}

static definition *find_definition(int uid)
{
    unsigned *index = uid < 0 ? NULL : index_by_uid.get(uid);

    return index ? &definitions[*index] : NULL;
}

/* Whether -fipa-ra may have taken the call's clobbers from the callee's code. */
static bool inspects_callee(const rtx_insn *call)
{
    tree callee = flag_ipa_ra ? get_call_fndecl(call) : NULL_TREE;

    return callee && decl_binds_to_current_def_p(callee);
}

void definition_add_call(rtx_insn *call, unsigned marker, signature *signature)
{
    int uid = callee_uid(call);
    definition *caller = &definitions.last();
    definition *callee = inspects_callee(call) ? find_definition(uid) : NULL;
    certify::regset globals = global_register_variables();

    if (signature->flags & certify::SIGNATURE_NORETURN) {
        signature->clobbers |= psabi_clobbered;
    } else if (callee && callee != caller) {
        signature->clobbers |= callee->unprovable;
        caller->unprovable |= callee->unprovable;
        callee->signature.clobbers &= signature->clobbers | globals;
    }
    if (callee == caller || globals)
        pending_calls.safe_push({marker, definitions.length() - 1, uid, *signature});
    else
        fact_call(marker, signature);
}

/* GCC takes every call to change a global register variable. Only those do that reach a function
   which writes it; any other callee is held to its ABI. True if a definition changed. */
static bool spread_global_registers(void)
{
    certify::regset globals = global_register_variables();
    bool changed = false;

    for (pending_call &call : pending_calls) {
        const definition *callee = find_definition(call.callee_uid);
        certify::regset written = callee ? callee->signature.clobbers & globals : 0;
        certify::regset *callers = &definitions[call.caller].signature.clobbers;

        call.signature.clobbers |= written;
        changed |= (written & ~*callers) != 0;
        *callers |= written;
    }
    return changed;
}

void definitions_finish(void)
{
    while (spread_global_registers())
        continue;
    for (pending_call &call : pending_calls) {
        /* GCC expects nothing of a function's calls to itself, but the function's callers do. */
        if (find_definition(call.callee_uid) == &definitions[call.caller])
            call.signature.clobbers = definitions[call.caller].signature.clobbers;
        fact_call(call.marker, &call.signature);
    }
    for (unsigned i = 0; i < definitions.length(); i++) {
        fact_begin("signature");
        fact_number(i);
        fact_signature(&definitions[i].signature);
        fact_end();
    }
}
