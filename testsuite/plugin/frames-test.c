/* The frame objects that the plugin claims, against where a running program finds them. */
#include "testsuite/lib/unit.h"
#include "testsuite/plugin/compiled.h"

#include <string.h>

enum {
    OBJECTS_SHOWN = 10
};

static bool is_claimed(const struct view *view, const char *function, struct frame_object found)
{
    struct span objects = function_named(view, function)->objects;

    for (uint32_t i = 0; i < objects.count; i++) {
        const struct frame_object *object = &view->claims->objects.items[objects.first + i];

        if (object->area == found.area && object->offset == found.offset &&
            object->size == found.size)
            return true;
    }
    return false;
}

/* "FUNCTION AREA OFFSET SIZE" */
static bool line_is_claimed(const struct view *view, char *line)
{
    const char *function = strsep(&line, " "), *area = strsep(&line, " ");
    struct frame_object found;

    if (!line)
        return false;
    found.area = strcmp(area, "entry") == 0 ? AREA_ENTRY : AREA_REALIGNED;
    found.offset = strtol(line, &line, 10);
    found.size = strtol(line, NULL, 10);
    return is_claimed(view, function, found);
}

static void test_frames(const struct view *view, const char *flags)
{
    bool ran = run_command("gcc unit.o -o frames", NULL) && run_command("./frames", "shown");
    FILE *shown = ran ? fopen("shown", "r") : NULL;
    unsigned claimed = 0;
    char line[128];

    while (shown && fgets(line, sizeof line, shown))
        claimed += line_is_claimed(view, line);
    if (shown)
        fclose(shown);
    unit_check(claimed == OBJECTS_SHOWN, "%s: every object is where it is claimed", flags);
    unit_check(function_named(view, "no_objects")->from_c &&
                   function_named(view, "no_objects")->objects.count == 0,
               "%s: spills and plain scalars are private", flags);
}

int main(int argc, char **argv)
{
    static const char *const flag_sets[] = {"-O0", "-O2", "-Os -fno-omit-frame-pointer",
                                            "-O2 -fstack-protector-all -maccumulate-outgoing-args"};

    for (size_t i = 0; argc > 1 && i < COUNT_OF(flag_sets); i++) {
        struct compiled unit;

        if (compile(argv[1], "frames.c", flag_sets[i], &unit))
            test_frames(&unit.drafted, flag_sets[i]);
        compiled_free(&unit);
    }
    return unit_status();
}
