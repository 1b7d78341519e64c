#include "verifier/cli/gate/ld-scripts.h"

#include "verifier/link/rules/rules-link.h"

#include <string.h>

struct follower {
    struct scripts *scripts;
    struct program *program;
    struct symbol_table symbols; /* as they would be with no script */
    htab_t names;                /* of the assignments that are taken */
    htab_t wanted;               /* names that the output exports, or that an alias stands for */
};

static bool add_name(htab_t names, const char *name)
{
    void **slot = htab_find_slot(names, name, INSERT);
    bool is_new = !*slot;

    *slot = (void *)name;
    return is_new;
}

/* Where an object defines the name. A shared library's definition yields to any script's. */
static struct binding object_definition(const struct follower *follower, const char *name)
{
    const struct global *global = name ? symbols_find(&follower->symbols, name) : NULL;
    const struct unit *unit = global ? global->definition.unit : NULL;

    return unit && unit->kind == UNIT_OBJECT && !unit->within ? global->definition
                                                              : (struct binding){0};
}

static bool is_in_code(struct binding binding)
{
    const struct section *section = binding_section(binding);

    return section && section->code;
}

/* The caller frees the result, which is NULL if there is no fault. */
static char *find_fault(const struct follower *follower, const struct script_assignment *assignment)
{
    struct binding own = object_definition(follower, assignment->name);

    if (own.unit && is_in_code(own) &&
        !(assignment->is_alias && own.symbol->binding == BINDING_WEAK))
        return xasprintf("it overrides the function '%s' of %s", assignment->name, own.unit->name);
    if (!assignment->is_alias && is_in_code(object_definition(follower, assignment->operand)))
        return xasprintf("it puts '%s' at an offset from the function '%s'", assignment->name,
                         assignment->operand);
    return NULL;
}

/* The audit itself knows where the bounds of the C library's tables must be. */
static bool matters(const struct follower *follower, const struct script_assignment *assignment)
{
    const char *name = assignment->name;

    return (symbols_find(&follower->symbols, name) || htab_find(follower->wanted, name)) &&
           !(assignment->is_fallback && object_definition(follower, name).unit) &&
           !policy_toolchain_has(follower->program->policy, TOOLCHAIN_TABLES, name);
}

/* Of several assignments to a name, the last holds. */
static void take_assignments(struct follower *follower, struct unit *script, struct span span)
{
    for (uint32_t i = span.count; i-- > 0;) {
        const struct script_assignment *assignment = &follower->scripts->read.items[span.first + i];

        if (!matters(follower, assignment) || !add_name(follower->names, assignment->name))
            continue;
        *ARRAY_PUSH(follower->scripts->assignments) = (struct symbol_assignment){
            assignment->name, assignment->is_alias ? assignment->operand : NULL};
        if (script->standing == STANDING_REFUSED && !script->remark)
            script->remark = find_fault(follower, assignment);
    }
}

static bool read_script(struct scripts *scripts, const struct unit *script, struct span *span,
                        struct error *error)
{
    struct source source;

    if (!source_open(&source, script->path, error))
        return false;
    span->first = scripts->read.count;
    script_read_assignments((const char *)source.input.bytes, source.input.size, &scripts->read);
    span->count = scripts->read.count - span->first;
    input_close(&source.input);
    return true;
}

static bool is_script(const struct unit *unit)
{
    return unit->kind == UNIT_SCRIPT && unit->standing != STANDING_TOOLCHAIN;
}

static void take_all_assignments(struct scripts *scripts, struct program *program,
                                 const struct linked_file *output, const struct span *spans)
{
    struct follower follower = {scripts, program,
                                .names = htab_create(0, htab_hash_string, htab_eq_string, NULL),
                                .wanted = htab_create(0, htab_hash_string, htab_eq_string, NULL)};

    FOR_EACH (symbol, output->symbols)
        add_name(follower.wanted, symbol->name);
    FOR_EACH (assignment, scripts->read)
        if (assignment->is_alias)
            add_name(follower.wanted, assignment->operand);
    symbols_resolve(&follower.symbols, program);
    for (uint32_t i = program->units.count; i-- > 0;)
        take_assignments(&follower, &program->units.items[i], spans[i]);
    symbols_free(&follower.symbols);
    htab_delete(follower.names);
    htab_delete(follower.wanted);
}

static bool fits_manifest(const assignment_list *assignments)
{
    FOR_EACH (assignment, *assignments)
        if (strlen(assignment->name) > MANIFEST_ASSIGNED_NAME_LIMIT ||
            (assignment->target && strlen(assignment->target) > MANIFEST_ASSIGNED_NAME_LIMIT))
            return false;
    return assignments->count <= MANIFEST_ASSIGNMENT_LIMIT;
}

static void decide_standing(struct scripts *scripts, const struct program *program,
                            struct unit *script)
{
    scripts->are_trusted |= script->standing == STANDING_TRUSTED;
    if (script->standing != STANDING_REFUSED || script->remark)
        return;
    if (program->options.kind == LINK_PARTIAL) {
        script->remark = xstrdup("the output of -r has no audit to show what the script did");
    } else if (!fits_manifest(&scripts->assignments)) {
        script->remark = xasprintf("the inputs may use %d assigned symbols, of %d letters each",
                                   MANIFEST_ASSIGNMENT_LIMIT, MANIFEST_ASSIGNED_NAME_LIMIT);
    } else {
        script->standing = STANDING_UNUSED;
        scripts->are_followed = true;
    }
}

bool scripts_follow(struct scripts *scripts, struct program *program,
                    const struct linked_file *output, struct error *error)
{
    struct span *spans = xcalloc(program->units.count, sizeof *spans);
    bool read = true;

    FOR_EACH (assignment, program->options.assignments)
        *ARRAY_PUSH(scripts->assignments) = *assignment;
    FOR_EACH (unit, program->units)
        if (is_script(unit))
            read = read && read_script(scripts, unit, &spans[unit - program->units.items], error);
    if (read && scripts->read.count)
        take_all_assignments(scripts, program, output, spans);
    free(spans);
    FOR_EACH (unit, program->units)
        if (is_script(unit))
            decide_standing(scripts, program, unit);
    scripts->are_trusted &= !scripts->are_followed;

    /* A trusted script may name code that is in no input, such as a ROM's. */
    if (!scripts->are_trusted)
        program->options.assignments = scripts->assignments;
    else if (!fits_manifest(&scripts->assignments))
        scripts->assignments.count = program->options.assignments.count;
    return read;
}

void scripts_free(struct scripts *scripts)
{
    ARRAY_FREE(scripts->assignments);
    script_assignments_free(&scripts->read);
}
