/* Call frame rules and landing pads, as the assembler and the compiler write them. */
#include "testsuite/object/tools.h"

#include "verifier/base/iberty.h"
#include "verifier/object/unwind.h"

#include <time.h>

struct unwound {
    struct object object;
    struct unwind_table table;
    struct error error;
    bool read;
};

static struct unwound unwind_file(const char *path)
{
    struct unwound unwound = {.object = load(path)};

    unwound.read = unwind_read(&unwound.object, &unwound.table, &unwound.error);
    return unwound;
}

static struct unwound unwind_text(const char *text)
{
    assemble(text, "unwind.o");
    return unwind_file("unwind.o");
}

static void release(struct unwound *unwound)
{
    unwind_free(&unwound->table);
    object_free(&unwound->object);
}

static struct unwind_row row_at(struct unwound *unwound, const char *label)
{
    const struct unwind_row *row =
        unwound->read ? unwind_row_at(&unwound->table, position_of(&unwound->object, label)) : NULL;

    return row ? *row : (struct unwind_row){.cfa.kind = UNWIND_UNDEFINED};
}

static bool is(struct unwind_rule rule, enum unwind_rule_kind kind, enum reg base, int32_t offset)
{
    return rule.kind == kind && rule.offset == offset &&
           (kind == UNWIND_AT_CFA || rule.base == base);
}

static void test_rules(void)
{
    struct unwound u = unwind_text(
        ".cfi_startproc; entry: push %rbp; .cfi_adjust_cfa_offset 8; .cfi_offset %rbp,-16\n"
        "pushed: nop; .cfi_def_cfa_register %rbp; .cfi_register %rbx,%rdx; .cfi_remember_state\n"
        "framed: .zero 300; .cfi_def_cfa %rsp,8; .cfi_restore %rbp; .cfi_escape 0x2e,32\n"
        "leaving: .zero 70000; .cfi_restore_state; resumed: nop\n"
        ".cfi_escape 0x0f,3,0x76,0x78,6, 0x10,3,2,0x76,0x70; realigned: nop\n"
        ".cfi_escape 0x0f,2,0x30,6; .cfi_offset %xmm0,-32; .cfi_undefined %rip; exotic: nop\n"
        ".cfi_escape 0x3f; unknown: nop; .cfi_endproc; bare: nop");

    unit_check(is(row_at(&u, "resumed").cfa, UNWIND_REGISTER, GPR_RBP, 16) &&
                   is(row_at(&u, "resumed").saved[GPR_RBP], UNWIND_AT_CFA, 0, -16) &&
                   row_at(&u, "resumed").argument_bytes == 32,
               "a remembered state comes back, without the arguments' size");
    unit_check(is(row_at(&u, "entry").cfa, UNWIND_REGISTER, GPR_RSP, 8) &&
                   is(row_at(&u, "entry").return_address, UNWIND_AT_CFA, 0, -8) &&
                   row_at(&u, "entry").saved[GPR_RBP].kind == UNWIND_SAME,
               "the common entry gives the first row");
    unit_check(is(row_at(&u, "pushed").cfa, UNWIND_REGISTER, GPR_RSP, 16) &&
                   is(row_at(&u, "framed").saved[GPR_RBX], UNWIND_REGISTER, GPR_RDX, 0) &&
                   row_at(&u, "leaving").saved[GPR_RBP].kind == UNWIND_SAME,
               "a rule starts at its own instruction");
    unit_check(is(row_at(&u, "realigned").cfa, UNWIND_AT_REGISTER, GPR_RBP, -8) &&
                   is(row_at(&u, "realigned").saved[GPR_RBX], UNWIND_AT_REGISTER, GPR_RBP, -16),
               "a realigned frame's expressions are followed");
    unit_check(row_at(&u, "exotic").cfa.kind == UNWIND_OTHER &&
                   row_at(&u, "exotic").return_address.kind == UNWIND_UNDEFINED &&
                   row_at(&u, "unknown").saved[GPR_R12].kind == UNWIND_OTHER,
               "what is not followed says so");
    unit_check(u.read && !unwind_row_at(&u.table, position_of(&u.object, "bare")),
               "code after an entry has no row");
    release(&u);
}

static struct unwound unwind_handlers(const char *personality, const char *table)
{
    char *text = xasprintf(".cfi_startproc; .cfi_personality 0x1b,%s; .cfi_lsda 0x1b,table\n"
                           "before: nop; call: nop; after: nop; pad: nop; .cfi_endproc\n"
                           ".section .gcc_except_table,\"a\"; table: %s",
                           personality, table);
    struct unwound unwound = unwind_text(text);

    free(text);
    return unwound;
}

static void expect_malformed(struct unwound unwound, const char *message, const char *what)
{
    unit_check(!unwound.read && strstr(unwound.error.text, message), "refused: %s", what);
    release(&unwound);
}

static void test_landings(void)
{
    struct unwound u =
        unwind_handlers("__gcc_personality_v0", ".byte 255,255,1,8, 0,1,0,0, 1,1,3,0");
    const struct landing_range *range = unwind_landing_at(&u.table, position_of(&u.object, "call"));

    unit_check(range && position_equal(range->pad, position_of(&u.object, "pad")) &&
                   !unwind_landing_at(&u.table, position_of(&u.object, "before")) &&
                   !unwind_landing_at(&u.table, position_of(&u.object, "after")) &&
                   !u.table.unknown_handlers,
               "a landing pad covers its range alone");
    release(&u);

    u = unwind_handlers("another_language", ".byte 7");
    unit_check(u.read && u.table.unknown_handlers,
               "another language's table is reported, not read");
    release(&u);

    write_text("cleanup.c", "void undo(int *), work(void);\n"
                            "void f(void) { int x __attribute__((cleanup(undo))); work(); }");
    shell("$gcc -O2 -fPIC -fexceptions -c cleanup.c");
    u = unwind_file("cleanup.o");
    unit_check(u.table.landings.count == 1 && !u.table.unknown_handlers, "GCC's own table is read");
    release(&u);

    expect_malformed(unwind_handlers("__gcc_personality_v0", ".byte 255,255,1,4, 1,1,99,0"),
                     "exception table", "a pad outside the code");
    expect_malformed(unwind_handlers("__gxx_personality_v0", ".byte 255,255,1,4, 1,1,elsewhere,0"),
                     "exception table", "a relocated call site");
    expect_malformed(unwind_handlers("__gcc_personality_v0", ".byte 255,255,1,8, 0,2,3,0, 1,1,2,0"),
                     "two exception handlers", "overlapping call sites");
}

#define COMMON_ENTRY                                            \
    "f: .zero 8; .section .eh_frame,\"a\"; common: .long 16,0;" \
    ".byte 1,'z','R',0,1,0x78,16,1,0x1b,0x0c,7,8\n"
#define FRAME_ENTRY(start, length) ".long 16, .-common, " start ", " length ", 0\n"

static void test_malformed(void)
{
    struct unwound u = unwind_text(COMMON_ENTRY FRAME_ENTRY("f-.", "4") FRAME_ENTRY("f+4-.", "4"));

    unit_check(is(row_at(&u, "f").cfa, UNWIND_REGISTER, GPR_RSP, 8), "adjacent entries are read");
    release(&u);
    expect_malformed(unwind_text(COMMON_ENTRY FRAME_ENTRY("f+3-.", "4") FRAME_ENTRY("f-.", "4")),
                     "two .eh_frame entries", "overlapping entries");
    expect_malformed(unwind_text(COMMON_ENTRY FRAME_ENTRY("f-.", "9")), "not in this object",
                     "an entry that runs past its section");
    expect_malformed(unwind_text(COMMON_ENTRY FRAME_ENTRY("puts-.", "4")), "not in this object",
                     "an entry for an import");
    expect_malformed(unwind_text(COMMON_ENTRY FRAME_ENTRY("64", "4")), "encoding",
                     "an entry for a bare address");
    expect_malformed(unwind_text(COMMON_ENTRY FRAME_ENTRY("f-.", "size")), "not for a pointer",
                     "a relocated length");
}

/* Running the long program again on each return to it would take minutes. */
static void test_huge_function(void)
{
    enum {
        ROWS = 100000
    };
    struct unwound u =
        unwind_text(".cfi_startproc; f: .rept 100000; nop; .cfi_adjust_cfa_offset 8\n"
                    ".endr; .cfi_endproc; .cfi_startproc; cold: ret; .cfi_endproc");
    struct position hot = position_of(&u.object, "f"), cold = position_of(&u.object, "cold");
    clock_t deadline = clock() + 5 * CLOCKS_PER_SEC;

    while (u.read && hot.offset < ROWS && clock() < deadline && unwind_row_at(&u.table, cold) &&
           unwind_row_at(&u.table, hot)->cfa.offset == 8 + 8 * (int32_t)hot.offset)
        hot.offset++;
    unit_check(hot.offset == ROWS, "lookups may keep leaving a huge function");
    release(&u);
}

int main(void)
{
    test_rules();
    test_landings();
    test_malformed();
    test_huge_function();
    return unit_status();
}
