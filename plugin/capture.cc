#include <sys/mman.h>

#include "emit/handover.h"
#include "passes/gcc.h"
#include "passes/markers.h"
#include "passes/passes.h"
#include "passes/places.h"
#include "plugin/capture.h"
#include "plugin/emitter.h"

#include <diagnostic-core.h>
#include <flags.h>
#include <opts.h>
#include <toplev.h>

static void (*print_file_start)(void), (*print_file_end)(void);
static FILE *real_output;

static bool makes_precompiled_header(void)
{
    static const char option[] = "--output-pch";

    for (unsigned i = 1; i < save_decoded_options_count; i++)
        if (strncmp(save_decoded_options[i].orig_option_with_args_text, option, strlen(option)) ==
            0)
            return true;
    return false;
}

/* A slim object has only bytecode, which the link compiles. */
static bool makes_final_code(void)
{
    return TARGET_LP64 && (!flag_generate_lto || flag_fat_lto_objects) &&
           !makes_precompiled_header();
}

/* Only certify-emit can fail the compile, and markers would shift the lines of errors in asm. */
static bool can_hand_over(void)
{
    return hook_gets_assembly() && !emitter_is_running() && !markers_are_in_asm();
}

/* Returns its size. */
static size_t copy_out(FILE *file)
{
    size_t size = finish_writing(file);
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0) : NULL;

    if (bytes == MAP_FAILED)
        fatal_error(UNKNOWN_LOCATION, "certify cannot read a file in memory: %m");
    if (bytes) {
        fwrite(bytes, 1, size, asm_out_file);
        munmap(bytes, size);
    }
    return size;
}

static void hand_over(void)
{
    copy_out(shared_file(SHARED_ASSEMBLY));
    fputs(HANDOVER_START, asm_out_file);

    size_t size = copy_out(shared_file(SHARED_FACTS));

    fprintf(asm_out_file, HANDOVER_TRAILER "%0*zx\n", HANDOVER_DIGITS, size);
}

/* The end of the unit is too late: under -pipe the output is closed by then. */
static void end_file(void)
{
    print_file_end();
    if (!real_output)
        return;
    passes_finish_unit();
    asm_out_file = real_output;
    if (can_hand_over()) {
        hand_over();
    } else {
        places_write_offsets(shared_file(SHARED_PLACES));
        if (emitter_certify())
            copy_out(shared_file(SHARED_RESULT));
    }
}

/* GCC gets here only if it is going to print assembly. */
static void start_file(void)
{
    if (makes_final_code()) {
        real_output = asm_out_file;
        asm_out_file = shared_file(SHARED_ASSEMBLY);
        passes_start_unit(shared_file(SHARED_FACTS));
        if (!can_hand_over())
            places_start();
    }
    print_file_start();
}

void capture_install(void)
{
    print_file_start = targetm.asm_out.file_start;
    print_file_end = targetm.asm_out.file_end;
    targetm.asm_out.file_start = start_file;
    targetm.asm_out.file_end = end_file;
}
