/* Both ways of attaching a certificate, through the tools that real builds then use. */
#include "testsuite/object/tools.h"

#include "emit/encode.h"
#include "verifier/object/lines.h"

/* Sections that are hard to refer to, and an assembler left in an odd state. */
static const char unit[] =
    ".text; .weak hot; nop; hot: call callee; lea .Ltext(%rip),%rax; jmp cold\n"
    ".section .text.unlikely,\"ax\"; nop; nop; cold: ret\n"
    ".section .text.bare,\"ax\"; 1: ret; .subsection 3; nop\n"
    ".section .text.twin,\"ax\",@progbits,unique,1; \"a b,c;#\": ret\n"
    ".section .text.twin,\"ax\",@progbits,unique,2; nop; rax: ret\n"
    ".section .text.twin,\"ax\",@progbits,unique,3; .Lonly: ret\n"
    ".section .text.g,\"axG\",@progbits,\"a group\",comdat\n"
    ".globl callee; callee: ret\n"
    ".section .text.h,\"axG\",@progbits,.text.h,comdat; ret\n"
    ".section .gnu.linkonce.t.l,\"ax\"; .globl once; once: ret\n"
    ".section .rodata.str,\"aMS\",@progbits,1; .Ltext: .asciz \"text\"\n"
    ".intel_syntax noprefix; .altmacro";

enum {
    UNIT_RECORDS = 9,
    SHARED_RECORDS = 3, /* of which a link keeps one copy */
    TYPE = 77
};

/* A record for each code section, and a function whose one loop is in another section. */
static struct additions certify(const struct object *object)
{
    static const struct type_name name = {TYPE, "void (void)"};
    struct certificate certificate = {0};
    struct additions additions;
    struct error error;

    for (uint32_t i = 0; i < object->sections.count; i++)
        if (object->sections.items[i].code && object->sections.items[i].size)
            *ARRAY_PUSH(certificate.records) =
                (struct record){.start = {i, 0}, .length = object->sections.items[i].size};
    *ARRAY_PUSH(certificate.signatures) = (struct signature){.type = TYPE};
    *ARRAY_PUSH(certificate.labels) = (struct label_type){.head = position_of(object, "cold")};
    *ARRAY_PUSH(certificate.functions) =
        (struct function_claim){.entry = position_of(object, "hot"), .labels = {0, 1}};
    encode_certificate(object, &certificate, &name, 1, &additions, &error);
    certificate_free(&certificate);
    return additions;
}

static bool is_certified(const char *path, unsigned copies)
{
    struct object object = load(path);
    struct certificate read;
    struct type_names names = {0};
    struct error error;
    bool right = certificate_read(&object, &read, &error) == CERTIFICATE_READ &&
                 read.records.count == copies * (UNIT_RECORDS - SHARED_RECORDS) + SHARED_RECORDS &&
                 read.functions.count == copies &&
                 position_equal(read.functions.items[0].entry, position_of(&object, "hot")) &&
                 position_equal(read.labels.items[0].head, position_of(&object, "cold")) &&
                 names_read(&object, &names, &error) && names_find(&names, TYPE);

    FOR_EACH (record, read.records)
        right &= record->digest == code_digest(&object, record->start, record->length);
    /* A second copy follows the first, although its weak symbol has lost. */
    for (uint32_t i = 1; right && i < copies; i++)
        right = read.functions.items[i].entry.offset > read.functions.items[0].entry.offset &&
                read.labels.items[i].head.offset == read.labels.items[0].head.offset + 3 * i;
    names_free(&names);
    certificate_free(&read);
    object_free(&object);
    return right;
}

static bool links_like_plain(const char *path, const char *flags)
{
    return shell("for o in plain.o %s; do ld %s -e hot $o $o -o $o.out || exit;"
                 "objcopy -O binary $o.out $o.image; done;"
                 "cmp plain.o.image %s.image && ! readelf -SW %s.out | grep -q certify",
                 path, flags, path, path);
}

static void test_tools(const char *path)
{
    unit_check(is_certified(path, 1), "%s is certified", path);
    unit_check(
        shell("readelf -gW %s | grep -A5 '\\[a group\\]' | grep -q '\\.rela\\.certify'", path),
        "%s: a record is in its code's group", path);
    unit_check(links_like_plain(path, "") && links_like_plain(path, "--gc-sections"),
               "%s links to the same image, without its certificate", path);
    unit_check(shell("ld -r %s %s -o joined.o", path, path) && is_certified("joined.o", 2),
               "%s survives ld -r", path);
    unit_check(links_like_plain("joined.o", "-z muldefs --gc-sections") ||
                   shell("ld --gc-sections -e hot joined.o -o joined.out"),
               "%s links after ld -r", path);
    unit_check(shell("strip -g %s -o stripped.o && objcopy stripped.o", path) &&
                   is_certified("stripped.o", 1),
               "%s survives strip -g and objcopy", path);
    unit_check(shell("strip --strip-unneeded -K cold %s -o stripped.o", path) &&
                   is_certified("stripped.o", 1),
               "%s survives strip --strip-unneeded", path);
}

static bool print_to(const char *path, const char *mode, const char *object_path,
                     struct error *error)
{
    struct object object = load(object_path);
    struct additions additions = certify(&object);
    FILE *text = fopen(path, mode);
    bool printed = text && additions_print(&object, &additions, text, error);

    if (text)
        fclose(text);
    additions_free(&additions);
    object_free(&object);
    return printed;
}

static void test_text(void)
{
    struct error error;

    write_text("printed.s", unit);
    if (unit_check(shell("as -L printed.s -o labelled.o") &&
                       print_to("printed.s", "a", "labelled.o", &error) &&
                       shell("as --fatal-warnings printed.s -o printed.o"),
                   "the printed text assembles"))
        test_tools("printed.o");
    assemble("hot: cold: ret; .section .text,\"ax\",@progbits,unique,1; ret", "nameless.o");
    unit_check(!print_to("nothing.s", "w", "nameless.o", &error) &&
                   strstr(error.text, "give it a label") && shell("test ! -s nothing.s"),
               "a section that assembly cannot name is an error");
}

static bool rewrite(const char *from, const char *to)
{
    struct object object = load(from);
    struct additions additions = certify(&object);
    struct error error;
    bool written = object_rewrite(&object, &additions, to, &error);

    additions_free(&additions);
    object_free(&object);
    return written;
}

static void test_rewriting(void)
{
    struct object object;
    struct source_line line;

    if (!unit_check(rewrite("plain.o", "rewritten.o"), "an object is rewritten"))
        return;
    test_tools("rewritten.o");
    unit_check(shell("chmod 640 rewritten.o && ln -sf rewritten.o link.o") &&
                   rewrite("link.o", "link.o") && is_certified("rewritten.o", 1) &&
                   shell("test -L link.o && test \"$(stat -c %%a rewritten.o)\" = 640"),
               "in place, the certificate is replaced, and the mode and symbolic links are kept");
    unit_check(!rewrite("plain.o", "absent/x.o"), "a path that cannot be written is an error");
    unit_check(shell("mkfifo pipe && (cat pipe >piped.o &)") && rewrite("plain.o", "pipe") &&
                   shell("test -p pipe"),
               "a special file is written to, not replaced");

    write_text("debug.c", "void hot(void) {}\nvoid cold(void) {}");
    shell("$gcc -g3 -gz -c debug.c");
    rewrite("debug.o", "debug.o");
    object = load("debug.o");
    unit_check(section_named(&object, CERTIFICATE_SECTION)->size &&
                   object_source_line(&object, position_of(&object, "cold"), &line) &&
                   line.line == 2,
               "compressed debugging sections survive");
    object_free(&object);
}

static uint64_t digest_of(const char *text)
{
    struct object object;
    uint64_t digest;

    assemble(text, "digest.o");
    object = load("digest.o");
    digest = code_digest(&object, position_of(&object, "start"), 5);
    object_free(&object);
    return digest;
}

static void test_digest(void)
{
    uint64_t digest = digest_of("start: call f");

    unit_check(digest == digest_of("call g; start: call h; call g"),
               "a digest ignores position, neighbours and symbols");
    unit_check(digest != digest_of("start: jmp f") && digest != digest_of("start: call .+5") &&
                   digest != digest_of("start: .byte 0xe8; .long f"),
               "a digest covers bytes, and relocations with their types");
}

int main(void)
{
    assemble(unit, "plain.o");
    test_text();
    test_rewriting();
    test_digest();
    return unit_status();
}
