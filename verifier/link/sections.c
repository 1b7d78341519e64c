/* ld joins the sections of one name and gives the whole the flags of all. So data that shares a
   name with code would be executable, and could make that code writable. */
#include "verifier/link/judge.h"

#include <string.h>

struct code_section {
    const struct unit *unit;
    const char *name;
};

typedef ARRAY(struct code_section) code_section_list;

static int compare_code_sections(const void *a, const void *b)
{
    const struct code_section *left = a, *right = b;
    uintptr_t own = (uintptr_t)left->unit->within, other = (uintptr_t)right->unit->within;

    return own != other ? (own > other) - (own < other) : strcmp(left->name, right->name);
}

static void check_data_section(struct judge *judge, const code_section_list *list,
                               const struct unit *unit, const char *name)
{
    struct code_section key = {unit, name};
    const struct code_section *code =
        bsearch(&key, list->items, list->count, sizeof key, compare_code_sections);

    if (!code)
        return;
    const struct unit *blamed = unit->standing == STANDING_CHECKED ? unit : code->unit;
    struct complaint complaint = {.kind = FINDING_INTRUSIVE_SECTION,
                                  .severity = SEVERITY_VIOLATED,
                                  .site = whole_unit(blamed),
                                  .cause = code->name};
    if (blamed->standing == STANDING_CHECKED)
        finding_note(
            judge_report(judge, complaint, "%s", finding_descriptions[complaint.kind].message),
            NOWHERE, "section '%s' is data in %s and code in %s", name, unit->name,
            code->unit->name);
}

/* Most units have only .text, and one checked unit is enough to blame. */
static void add_code_section(code_section_list *list, struct code_section section)
{
    const struct code_section *last = list->count ? &list->items[list->count - 1] : NULL;

    if (!last || last->unit->standing != section.unit->standing ||
        compare_code_sections(last, &section) != 0)
        *ARRAY_PUSH(*list) = section;
}

void check_section_names(struct judge *judge)
{
    code_section_list code = {0};

    FOR_EACH (unit, judge->program->units)
        FOR_EACH (section, unit->object.sections)
            if (section->code && !section->intrusive)
                add_code_section(&code, (struct code_section){unit, section->name});
    ARRAY_SORT(code, compare_code_sections);
    FOR_EACH (unit, judge->program->units)
        FOR_EACH (section, unit->object.sections)
            if (code.count && section->loaded && !section->code)
                check_data_section(judge, &code, unit, section->name);
    ARRAY_FREE(code);
}
