/* Kinds of file, archives and shared libraries. */
#include "testsuite/object/tools.h"

#include <sys/resource.h>

static void expect_kind(const char *path, enum input_kind kind)
{
    struct input input;
    struct error error;

    unit_check(input_open(path, &input, &error) && input.kind == kind && !input.foreign,
               "the kind of %s", path);
    input_close(&input);
}

/* Whether the input is an object that defines this one-letter name last. Closes the input. */
static bool defines(struct input *input, char letter)
{
    struct object object;
    struct error error;
    bool read = input_read_object(input, &object, &error);

    input_close(input);
    read = read && object.symbols.items[object.symbols.count - 1].name[0] == letter;
    object_free(&object);
    return read;
}

static void expect_members(const char *path, const char *letters, const char *what)
{
    struct input input, opened;
    struct archive archive = {0};
    struct error error;
    bool right = input_open(path, &input, &error) && input_read_archive(&input, &archive, &error) &&
                 archive.members.count == strlen(letters);

    for (uint32_t i = 0; right && i < archive.members.count; i++) {
        const struct member *member = &archive.members.items[i];

        right = strstr(member->name, "a-rather-long-name.o") &&
                input_open_member(&input, member, &opened, &error) &&
                defines(&opened, letters[i]) &&
                input_open_range(member->path ? member->path : path, member->offset, member->size,
                                 &opened, &error) &&
                defines(&opened, letters[i]);
    }
    unit_check(right, "%s", what);
    archive_free(&archive);
    input_close(&input);
}

static void test_truncated_archive(const struct input *whole)
{
    unsigned with_members = 0;

    for (size_t size = 0; size < whole->size; size++) {
        struct input input;
        struct archive archive;
        struct error error;

        input_open_memory("", whole->bytes, size, &input);
        with_members += input_read_archive(&input, &archive, &error) && size > strlen("!<arch>\n");
        archive_free(&archive);
        input_close(&input);
    }
    unit_check(with_members == 0, "every truncation of an archive is refused");
}

static void test_archives(void)
{
    struct input input, member;
    struct archive archive;
    struct error error;

    shell("mkdir -p a b lib");
    assemble(".globl a; a: ret", "a/a-rather-long-name.o");
    assemble(".globl b; b: ret", "b/a-rather-long-name.o");
    shell("ar qcs lib/plain.a a/*.o b/*.o && ar qcsT lib/thin.a a/*.o b/*.o && ar qc lib/empty.a &&"
          "ar qcsT lib/nested.a b/*.o lib/plain.a");
    expect_kind("lib/thin.a", INPUT_ARCHIVE);
    expect_members("lib/plain.a", "ab", "members of one name are told apart");
    expect_members("lib/thin.a", "ab", "a thin archive's members are found beside it");
    expect_members("lib/nested.a", "bab", "a thin archive may name another's members");
    expect_members("lib/empty.a", "", "an archive may be empty");

    input_open("lib/plain.a", &input, &error);
    test_truncated_archive(&input);
    unit_check(!input_open_range("lib/plain.a", 8, input.size, &member, &error),
               "a range past the end is refused");
    input_close(&input);

    input_open("a/a-rather-long-name.o", &input, &error);
    input_snapshot(&input);
    shell("cat b/*.o >a/a-rather-long-name.o; rm b/*.o");
    unit_check(defines(&input, 'a'), "a snapshot does not change with its file");
    input_open("lib/thin.a", &input, &error);
    unit_check(!input_read_archive(&input, &archive, &error) && strstr(error.text, "No such file"),
               "a thin archive's missing member is an error");
    input_close(&input);
}

static void test_linked_files(void)
{
    struct input input;
    struct library library;
    struct error error;

    write_text("linked.c", "int puts(const char *); static int own; int main(void)"
                           "{ return puts(\"\") + own; }");
    write_text("script.so", "INPUT(-lc)");
    shell("$gcc -fPIC -shared -Wl,-soname,libx.so.1 linked.c -o x.so &&"
          "$gcc -fPIE -pie linked.c -o moving && $gcc -no-pie linked.c -o fixed");
    expect_kind("x.so", INPUT_SHARED_LIBRARY);
    expect_kind("moving", INPUT_EXECUTABLE);
    expect_kind("fixed", INPUT_EXECUTABLE);
    expect_kind("script.so", INPUT_OTHER);
    expect_kind("/dev/null", INPUT_OTHER);

    input_open("x.so", &input, &error);
    unit_check(input_read_library(&input, &library, &error) && library.symbols.count == 1 &&
                   strcmp(library.symbols.items[0].name, "main") == 0 &&
                   library.symbols.items[0].type == SYMBOL_FUNCTION,
               "a library lists what it defines, and not what it imports");
    unit_check(library.soname && strcmp(library.soname, "libx.so.1") == 0 &&
                   library.needed.count == 1 && strstr(library.needed.items[0], "libc.so"),
               "a library gives its own name and those that it needs");
    library_free(&library);
    input_close(&input);
}

static void test_limits(void)
{
    struct rlimit before, during, after;

    getrlimit(RLIMIT_CPU, &before);
    input_limit_resources();
    getrlimit(RLIMIT_CPU, &during);
    input_restore_resources();
    getrlimit(RLIMIT_CPU, &after);
    unit_check(during.rlim_cur != RLIM_INFINITY && after.rlim_cur == before.rlim_cur,
               "limits are set and put back");
}

int main(void)
{
    test_archives();
    test_linked_files();
    test_limits();
    return unit_status();
}
