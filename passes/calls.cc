/* The signature with which each call is made, read from the call's own instruction. */
#include "passes/definitions.h"
#include "passes/markers.h"
#include "passes/registers.h"
#include "passes/sites.h"
#include "passes/types.h"

#include <varasm.h>

static rtx callee_memory(const rtx_insn *insn)
{
    return XEXP(get_call_rtx_from(insn), 0);
}

bool is_real_call(const rtx_insn *insn)
{
    return CALL_P(insn) && !CONST_INT_P(XEXP(callee_memory(insn), 0));
}

/* By INSN_UID. Only -O0 needs it, where GCC makes no notes of unused results and merges no calls.
 */
static vec<bool> result_is_read;

void remember_result_uses(void)
{
    const rtx_insn *call = NULL;

    result_is_read.truncate(0);
    if (optimize)
        return;
    result_is_read.safe_grow_cleared(get_max_uid());
    /* Just after expansion, whatever reads a hard register reads the latest call's result. */
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        if (call && INSN_P(insn) && reg_referenced_p(regno_reg_rtx[AX_REG], PATTERN(insn)))
            result_is_read[INSN_UID(call)] = true;
        if (CALL_P(insn))
            call = insn;
        else if (INSN_P(insn) && reg_set_p(regno_reg_rtx[AX_REG], insn))
            call = NULL;
    }
}

static bool ignores_result(const rtx_insn *call)
{
    if (optimize)
        return find_regno_note(call, REG_UNUSED, AX_REG);
    return (unsigned)INSN_UID(call) < result_is_read.length() && !result_is_read[INSN_UID(call)];
}

static bool contains_unspec(const_rtx expression, int kind)
{
    subrtx_iterator::array_type pending;

    FOR_EACH_SUBRTX(part, pending, expression, ALL)
    if (*part && GET_CODE(*part) == UNSPEC && XINT(*part, 1) == kind)
        return true;
    return false;
}

static tree type_of_memory(const_rtx memory)
{
    return MEM_P(memory) && MEM_EXPR(memory) ? TREE_TYPE(MEM_EXPR(memory)) : NULL_TREE;
}

/* NULL for a call into libgcc, and for one that was merged from calls of different types. */
static tree callee_type(const_rtx callee)
{
    tree type = type_of_memory(callee);

    /* A tail call that absorbed the load of its target knows only the pointer that it reads. */
    if (!type) {
        tree pointer = type_of_memory(XEXP(callee, 0));

        type = pointer && POINTER_TYPE_P(pointer) ? TREE_TYPE(pointer) : NULL_TREE;
    }
    return type && FUNC_OR_METHOD_TYPE_P(type) ? type : NULL_TREE;
}

static void add_type(signature *signature, tree type, tree callee)
{
    if (needs_type_hash(callee))
        signature->type = function_type_hash(type);
    if (stdarg_p(type))
        signature->flags |= certify::SIGNATURE_VARIADIC;
    if (!prototype_p(type))
        signature->flags |= certify::SIGNATURE_UNPROTOTYPED;
    /* GCC pretends that the call sets a register, but the definition does not. */
    if (TYPE_EMPTY_P(TREE_TYPE(type)))
        signature->results = {};
}

static void add_usage(signature *signature, const rtx_insn *insn)
{
    for (rtx link = CALL_INSN_FUNCTION_USAGE(insn); link; link = XEXP(link, 1)) {
        rtx usage = XEXP(link, 0);

        if (GET_CODE(usage) == USE && REG_P(XEXP(usage, 0)))
            add_argument(signature, XEXP(usage, 0));
        else if (GET_CODE(usage) == CLOBBER && REG_P(XEXP(usage, 0)))
            signature->clobbers |= registers_mentioned(XEXP(usage, 0)) &
                                   (psabi_clobbered | ~global_register_variables());
    }
}

static void add_pattern(signature *signature, const rtx_insn *insn)
{
    rtx body = PATTERN(insn);

    if (GET_CODE(body) == PARALLEL) {
        /* These load their own argument. */
        if (contains_unspec(body, UNSPEC_TLS_GD) || contains_unspec(body, UNSPEC_TLS_LD_BASE))
            add_argument(signature, regno_reg_rtx[DI_REG]);
        body = XVECEXP(body, 0, 0);
    }
    if (GET_CODE(body) == SET)
        add_result(signature, SET_DEST(body));
}

/* The size includes padding, which a tail call does not really provide. */
static uint32_t stack_bytes(const rtx_insn *insn)
{
    rtx size = XEXP(get_call_rtx_from(insn), 1);
    HOST_WIDE_INT bytes = CONST_INT_P(size) ? INTVAL(size) : 0;

    return SIBLING_CALL_P(insn) ? MIN(bytes, crtl->args.size.to_constant()) : bytes;
}

static bool is_aligned_indirect_call(const_rtx callee)
{
    const_rtx address = XEXP(callee, 0);
    tree function = MEM_EXPR(callee);

    if (CONSTANT_P(address) || contains_unspec(address, UNSPEC_GOTPCREL))
        return false;
    /* GCC gives a function that it can see only as much alignment as that needs. */
    if (function && TREE_CODE(function) == FUNCTION_DECL && decl_binds_to_current_def_p(function))
        return false;
    return MIN(PREFERRED_STACK_BOUNDARY, crtl->preferred_stack_boundary) >=
           certify::ABI_STACK_ALIGNMENT * BITS_PER_UNIT;
}

static signature call_signature(const rtx_insn *insn)
{
    rtx callee = callee_memory(insn);
    signature signature = {};

    /* The vector registers that this function's own ABI keeps are not claimed. */
    signature.clobbers =
        abi_clobbers(insn_callee_abi(insn)) | (vector_registers & ~abi_clobbers(*crtl->abi));
    add_usage(&signature, insn);
    add_pattern(&signature, insn);
    /* An implicit declaration promises an int, which is harmless if nothing reads it. */
    if (signature.results.registers == 1U << certify::GPR_RAX && ignores_result(insn))
        signature.results = {};
    signature.stack_bytes = stack_bytes(insn);
    if (find_reg_note(insn, REG_UNTYPED_CALL, NULL_RTX)) {
        signature.arguments = signature.results = {};
        signature.x87_results = 0;
        signature.flags = certify::SIGNATURE_UNTYPED;
    } else if (tree type = callee_type(callee)) {
        add_type(&signature, type, MEM_EXPR(callee));
    }
    if (find_reg_note(insn, REG_NORETURN, NULL_RTX))
        signature.flags |= certify::SIGNATURE_NORETURN;
    if (find_reg_note(insn, REG_SETJMP, NULL_RTX))
        signature.flags |= certify::SIGNATURE_RETURNS_TWICE;
    if (is_aligned_indirect_call(callee))
        signature.flags |= certify::SIGNATURE_ALIGNED;
    return signature;
}

/* To GCC this is no call, but an instruction that turns a descriptor in rax into an offset. */
static bool calls_tls_descriptor(const rtx_insn *insn)
{
    rtx set = TARGET_GNU2_TLS && NONJUMP_INSN_P(insn) ? single_set(insn) : NULL_RTX;
    rtx source = set ? SET_SRC(set) : NULL_RTX;

    return source && GET_CODE(source) == UNSPEC && XINT(source, 1) == UNSPEC_TLSDESC &&
           XVECLEN(source, 0) > 1;
}

static void describe_tls_descriptor_call(rtx_insn *insn)
{
    signature signature = {};

    add_result(&signature, regno_reg_rtx[AX_REG]);
    signature.arguments = signature.results;
    signature.clobbers = signature.results.registers;
    fact_call(mark_end(insn), &signature);
}

/* GCC prints the call of mcount or __fentry__ itself, before any other. It keeps the arguments. */
static void describe_profiling_call(void)
{
    signature signature = {};

    signature.clobbers = psabi_clobbered & ~incoming_registers;
    fact_begin("profiled");
    fact_signature(&signature);
    fact_end();
}

void describe_calls(void)
{
    if (crtl->profile && !flag_nop_mcount)
        describe_profiling_call();
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        if (is_real_call(insn)) {
            signature signature = call_signature(insn);

            definition_add_call(insn, mark_end(insn), &signature);
        } else if (calls_tls_descriptor(insn)) {
            describe_tls_descriptor_call(insn);
        }
    }
}
