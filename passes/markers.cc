/* Markers are printed with their instructions, not added to the stream of them: there, even a note
   would change the numbers that asm statements get for "%=". */
#include "passes/markers.h"

#include "emit/marker.h"
#include "passes/places.h"

static unsigned marker_count;
static bool has_marked_asm;
static vec<unsigned> end_markers; /* by INSN_UID; 0 for none */
static void (*previous_postscan)(FILE *, rtx_insn *, rtx *, int);

/* Under -mharden-sls, GCC prints an int3 as part of an indirect jump. */
static bool ends_in_trap(const rtx_insn *insn)
{
    if (!(ix86_harden_sls & harden_sls_indirect_jmp))
        return false;
    if (CALL_P(insn))
        return SIBLING_CALL_P(insn) && !CONSTANT_P(XEXP(XEXP(get_call_rtx_from(insn), 0), 0));
    return JUMP_P(insn) && (computed_jump_p(insn) || tablejump_p(insn, NULL, NULL));
}

static void print_end_marker(FILE *file, rtx_insn *insn, rtx *operands, int operand_count)
{
    unsigned uid = INSN_UID(insn);

    if (uid < end_markers.length() && end_markers[uid]) {
        fputs(MARKER_LINE_START, file);
        fprint_ul(file, end_markers[uid]);
        fputs(ends_in_trap(insn) ? " = . - 1\n" : ":\n", file);
    }
    place_printed(insn, file);
    if (previous_postscan)
        previous_postscan(file, insn, operands, operand_count);
}

/* Thunks are printed without passing through the passes, and must not get stale markers. */
static void (*previous_epilogue)(FILE *);

static void forget_markers(FILE *file)
{
    end_markers.truncate(0);
    previous_epilogue(file);
}

void markers_start_unit(void)
{
    previous_postscan = targetm.asm_out.final_postscan_insn;
    targetm.asm_out.final_postscan_insn = print_end_marker;
    previous_epilogue = targetm.asm_out.function_epilogue;
    targetm.asm_out.function_epilogue = forget_markers;
}

void markers_start_function(void)
{
    end_markers.safe_grow_cleared(get_max_uid(), true);
}

static const char **basic_asm_template(const rtx_insn *insn)
{
    rtx body = PATTERN(insn);

    if (GET_CODE(body) == PARALLEL)
        body = XVECEXP(body, 0, 0);
    return GET_CODE(body) == ASM_INPUT ? &XSTR(body, 0) : NULL;
}

const char **asm_template(const rtx_insn *insn)
{
    if (INSN_CODE(insn) >= 0)
        return NULL;
    if (rtx operands = extract_asm_operands(PATTERN(insn)))
        return &ASM_OPERANDS_TEMPLATE(operands);
    return basic_asm_template(insn);
}

static void replace_template(const char **text, char *replacement)
{
    *text = ggc_strdup(replacement);
    has_marked_asm = true;
    free(replacement);
}

unsigned mark_end(rtx_insn *insn)
{
    unsigned *marker = &end_markers[INSN_UID(insn)];

    if (*marker)
        return *marker;
    *marker = ++marker_count;
    /* GCC calls no hook after a statement that has no operands. */
    if (const char **text = basic_asm_template(insn))
        replace_template(text, xasprintf("%s\n" MARKER_LINE_START "%u:\n\t" PLACE_PREFIX "%u:",
                                         *text, *marker, place_add(INSN_LOCATION(insn))));
    return *marker;
}

unsigned mark_asm_start(rtx_insn *statement)
{
    const char **text = asm_template(statement);

    /* GCC indents the first line. */
    replace_template(text, xasprintf(MARKER_PREFIX "%u:\n\t%s", ++marker_count, *text));
    return marker_count;
}

bool markers_are_in_asm(void)
{
    return has_marked_asm;
}
