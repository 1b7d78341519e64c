/* The input is a 32-bit size, a shared library of that size with no manifest, and the body of its
   manifest before compression. The library is rebuilt, audited, checked and judged. */
#include "verifier/link/contents.h"
#include "verifier/link/toolchain.h"
#include "verifier/link/verdict.h"
#include "verifier/object/cursor.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

static bool assemble(struct cursor library, struct cursor body, struct input *input)
{
    size_t bound = ZSTD_compressBound(cursor_left(&body));
    uint8_t *packed = xmalloc(1 + bound);
    size_t size = 1 + ZSTD_compress(packed + 1, bound, body.next, cursor_left(&body), 1);
    int file = memfd_create("library", 0);
    char *path = xasprintf("/proc/self/fd/%d", file);
    struct error error;

    packed[0] = MANIFEST_VERSION;
    bool made = write(file, library.next, cursor_left(&library)) > 0 &&
                linked_add_section(path, MANIFEST_SECTION, packed, size, &error) &&
                input_open(path, input, &error);
    close(file);
    free(path);
    free(packed);
    return made;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct policy no_policy;
    static struct toolchain *toolchain;
    struct cursor rest = cursor_over(bytes, size);
    struct cursor library = cursor_take(&rest, cursor_fixed(&rest, sizeof(uint32_t)));
    struct input input;
    struct verdict verdict;
    struct error error;

    if (rest.failed || !assemble(library, rest, &input))
        return 0;
    toolchain = toolchain ? toolchain : toolchain_create(&no_policy);

    struct program program = {&no_policy, {.kind = LINK_FILES}, .toolchain = toolchain};
    *ARRAY_PUSH(program.units) = (struct unit){.name = xstrdup("library"),
                                               .path = xstrdup("library"),
                                               .kind = UNIT_LIBRARY,
                                               .standing = STANDING_REFUSED};
    contents_load(&program, &input);
    if (program_check(&program, 1, &error)) {
        judge_program(&program, &verdict);
        if (program.units.items[0].standing == STANDING_REFUSED && !verdict.findings.count)
            abort();
        verdict_free(&verdict);
    }
    program_free(&program);
    input_close(&input);
    return 0;
}
