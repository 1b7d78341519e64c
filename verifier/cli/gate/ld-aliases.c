/* A link that assigns numbers instead fills each output section in the same way, and may only put
   it elsewhere. */
#include "verifier/cli/gate/ld-aliases.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DEFSYM "--defsym="

static bool has_aliases(const struct ld_command *command)
{
    FOR_EACH (assignment, command->link.assignments)
        if (assignment->target)
            return true;
    return false;
}

static bool link_with_numbers(const struct ld_command *command, struct stage *stage,
                              struct link_request request, struct error *error)
{
    ARRAY(char *) line = {0};

    for (size_t i = 0; i < request.count; i++)
        if (strncmp(request.arguments[i], DEFSYM, strlen(DEFSYM)) != 0)
            *ARRAY_PUSH(line) = xstrdup(request.arguments[i]);
    FOR_EACH (assignment, command->link.assignments) {
        *ARRAY_PUSH(line) = concat(DEFSYM, assignment->name, "=0", NULL);
        if (assignment->target)
            *ARRAY_PUSH(line) = concat("--undefined=", assignment->target, NULL);
    }
    *ARRAY_PUSH(line) = xstrdup("--noinhibit-exec");
    request.count = line.count;
    *ARRAY_PUSH(line) = NULL;
    request.arguments = (const char *const *)line.items;

    bool ran = stage_link(stage, &request, error);
    freeargv(line.items);
    return ran;
}

/* A line is "ADDRESS SIZE ALIGNMENT NAME", and only an output section's name is not indented. */
static void move_map(char *map, const struct input *output, FILE *moved)
{
    uint64_t shift = 0, own;

    for (char *line, *rest; (line = strsep(&map, "\n")) && map;) {
        uint64_t address = strtoull(line, &rest, 16);
        int width = (int)(rest - line);
        char *name = rest;

        strtoull(name, &name, 10);
        strtoull(name, &name, 10);
        if (name[0] == ' ' && name[1] != ' ')
            shift = linked_section_address(output, name + 1, &own) ? own - address : 0;
        if (width)
            fprintf(moved, "%#*" PRIx64, width, address + shift);
        fprintf(moved, "%s\n", rest);
    }
}

bool link_despite_aliases(const struct ld_command *command, struct stage *stage,
                          const struct link_request *request, struct error *error)
{
    struct link_request unmapped = *request;
    struct input output = {0};

    if (!command->linker->map_fails_on_aliases || !has_aliases(command))
        return stage_link(stage, request, error);
    if (!link_with_numbers(command, stage, *request, error))
        return false;

    char *map = xstrdup(stage->map.bytes);
    unmapped.wants_map = false;
    bool ran = stage_link(stage, &unmapped, error) &&
               (!stage->linked || input_open(stage->file, &output, error));
    if (ran && stage->linked) {
        free(stage->map.bytes);
        FILE *moved = open_memstream(&stage->map.bytes, &stage->map.size);

        if (!moved)
            xmalloc_failed(0);
        move_map(map, &output, moved);
        fclose(moved);
    }
    input_close(&output);
    free(map);
    return ran;
}
