/* Each asm statement's declared contract, in the registers that were chosen for its operands. */
#include "passes/markers.h"
#include "passes/registers.h"
#include "passes/sites.h"

struct contract {
    certify::regset inputs, outputs, clobbers;
    bool clobbers_memory;
};

static void add_effect(contract *contract, const_rtx effect)
{
    if (GET_CODE(effect) == SET) {
        const_rtx place = SET_DEST(effect);

        /* The registers that address an output are only read. */
        if (MEM_P(place))
            contract->inputs |= registers_mentioned(place);
        else
            contract->outputs |= registers_mentioned(place);
    } else if (GET_CODE(effect) == CLOBBER) {
        if (MEM_P(XEXP(effect, 0)))
            contract->clobbers_memory = true;
        else
            contract->clobbers |= registers_mentioned(XEXP(effect, 0));
    }
}

static void describe_statement(rtx_insn *insn, label_set *dead_labels)
{
    rtx body = PATTERN(insn);
    auto_vec<rtx_insn *> labels;
    contract contract = {};

    if (GET_CODE(body) != PARALLEL)
        add_effect(&contract, body);
    else
        for (int i = 0; i < XVECLEN(body, 0); i++)
            add_effect(&contract, XVECEXP(body, 0, i));

    if (rtx operands = extract_asm_operands(body)) {
        for (int i = 0; i < ASM_OPERANDS_INPUT_LENGTH(operands); i++)
            contract.inputs |= registers_mentioned(ASM_OPERANDS_INPUT(operands, i));
        for (int i = 0; i < ASM_OPERANDS_LABEL_LENGTH(operands); i++)
            add_live_label(&labels, label_ref_label(ASM_OPERANDS_LABEL(operands, i)), dead_labels);
    }

    fact_targets(labels);
    fact_begin("asm");
    fact_marker(mark_asm_start(insn));
    fact_marker(mark_end(insn));
    fact_registers(contract.inputs);
    fact_registers(contract.outputs);
    fact_registers(contract.clobbers);
    fact_number(contract.clobbers_memory);
    fact_end();
}

void describe_asm_statements(label_set *dead_labels)
{
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        const char **text = NONDEBUG_INSN_P(insn) ? asm_template(insn) : NULL;

        if (text && **text)
            describe_statement(insn, dead_labels);
    }
}
