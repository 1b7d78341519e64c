/* What the proof linker asks of a shared library as a whole: that its audit found nothing, and that
   the libraries which it brings with it are accounted for too. */
#include "verifier/link/contents.h"
#include "verifier/link/judge.h"
#include "verifier/link/toolchain.h"

#include <string.h>

bool library_answers_to(const struct unit *unit, const char *needed)
{
    const char *name = unit->library.soname ? unit->library.soname : unit->path;

    return unit->kind == UNIT_LIBRARY && unit->standing != STANDING_UNUSED &&
           (strcmp(lbasename(needed), lbasename(name)) == 0 ||
            strcmp(lbasename(needed), lbasename(unit->path)) == 0);
}

bool program_has_library(const struct program *program, const char *needed)
{
    for (uint32_t i = 0; i < program->units.count; i++) {
        const struct unit *unit = &program->units.items[i];

        if (library_answers_to(unit, needed))
            return true;
        i += unit->contents ? unit->contents->units.count : 0;
    }
    return false;
}

char *library_candidate(const struct contents *user, const char *folder, const char *needed)
{
    static const char *const origins[] = {"$ORIGIN", "${ORIGIN}"};

    if (strchr(needed, '/'))
        return xstrdup(needed);
    for (size_t i = 0; i < COUNT_OF(origins); i++)
        if (strncmp(folder, origins[i], strlen(origins[i])) == 0)
            return xasprintf("%.*s.%s/%s", (int)(lbasename(user->path) - user->path), user->path,
                             folder + strlen(origins[i]), needed);
    return concat(folder, "/", needed, NULL);
}

static bool is_trusted_by_name(const struct policy *policy, const char *needed)
{
    const struct unit unit = {.path = (char *)needed};

    FOR_EACH (statement, policy->statements)
        FOR_EACH (scope, statement->scopes)
            if (statement->kind == STATEMENT_TRUST && !statement->sha256.text &&
                unit_matches(&unit, scope->object.text))
                return true;
    return false;
}

/* The link of a program judges those of the libraries that it uses. */
static void check_dependencies(struct judge *judge, const struct unit *unit)
{
    struct program *program = judge->program;
    struct complaint complaint = {
        .kind = FINDING_IMAGE_DEPENDENCY, .severity = SEVERITY_UNPROVED, .site = whole_unit(unit)};

    if (program->options.running ||
        (link_kind_of(judge) != LINK_EXECUTABLE && link_kind_of(judge) != LINK_FILES))
        return;
    FOR_EACH (needed, unit->contents->file.needed) {
        complaint.cause = *needed;
        if (!program_has_library(program, *needed) &&
            !is_trusted_by_name(program->policy, *needed) &&
            !toolchain_provides(program->toolchain, *needed))
            judge_report(judge, complaint, "%s, which is loaded with it, is certified", *needed);
    }
}

/* It runs before any of the program's own code. */
static void check_interpreter(struct judge *judge, const struct unit *unit)
{
    const char *path = foreign_interpreter(&unit->contents->file);
    struct complaint complaint = {
        .kind = FINDING_IMAGE_DEPENDENCY, .severity = SEVERITY_UNPROVED, .site = whole_unit(unit)};

    if (path && !is_trusted_by_name(judge->program->policy, path) &&
        !toolchain_owns(judge->program->toolchain, path))
        judge_report(judge, complaint, "%s, which loads the program, is the toolchain's", path);
}

void judge_library(struct judge *judge, const struct unit *unit)
{
    FOR_EACH (found, unit->contents->findings) {
        struct complaint complaint = {
            .kind = found->kind, .severity = found->severity, .site = whole_unit(unit)};
        struct finding *finding = judge_report(judge, complaint, "%s", found->message);

        if (finding)
            finding->repeats = found->repeats;
        judge->refused_input |= finding && unit->standing == STANDING_REFUSED;
    }
    check_interpreter(judge, unit);
    if (unit->standing == STANDING_CHECKED)
        check_dependencies(judge, unit);
}
