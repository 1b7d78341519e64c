/* Holds each declaration of a global name to the definition that the link gives it. */
#include "verifier/link/types/types.h"

#include "verifier/format/types-labels.h"
#include "verifier/link/types/types-compare.h"

#include <inttypes.h>
#include <string.h>

/* What a unit's code does with one of its symbols. */
struct symbol_use {
    const struct location *first; /* NULL if its code never names the symbol */
    const struct signature *call; /* of one call to it, or NULL */
    bool has_result, is_accessed, is_written;
};

struct program_types {
    struct numbered_types *units;
    uint64_t count;
};

struct linking {
    struct judge *judge;
    const struct numbered_types *units;
    struct comparer comparer;
    struct unit *user;
    ARRAY(struct symbol_use) uses; /* by the user's symbol */
    bool is_exhausted;
};

/* A declaration and its definition. The definer may have said nothing of its type. */
struct match {
    const struct unit *units[SIDES];
    const struct numbered_types *types[SIDES];
    const struct declaration *declarations[SIDES];
    struct binding definition;
    const struct symbol_use *use;
};

static const struct type_node *declared_type(const struct match *match, enum side side)
{
    return &match->types[side]->table.types.items[match->declarations[side]->type];
}

/* Messages */

static const char *at(const struct type_label *label)
{
    return *label->place ? " at " : "";
}

/* A function's type, from its declaration. The caller frees it. */
static char *without_name(const char *declaration, const char *name)
{
    char *head = concat(name, "(", NULL);
    const char *found = strstr(declaration, head);

    free(head);
    return found
               ? xasprintf("%.*s%s", (int)(found - declaration), declaration, found + strlen(name))
               : xstrdup(declaration);
}

void note_signature(struct finding *finding, const char *who, const char *role,
                    const struct unit *unit, uint32_t symbol, const struct signature *signature)
{
    struct type_table table = {0};
    struct type_labels labels = {0};
    struct error ignored;

    if (!finding)
        return;
    if (unit && types_read(&unit->object, &table, &ignored))
        labels_read(&unit->object, &table, &labels);

    const struct declaration *declaration = labels.labels.items ? types_find(&table, symbol) : NULL;
    const char *hashed = names_find(&labels.names, signature->type);
    struct type_label label = {"", hashed ? hashed : "", ""};

    if (declaration && !hashed && *labels.labels.items[declaration->label].spelling)
        label = labels.labels.items[declaration->label];

    char *machine = signature_spell(signature);
    char *type = without_name(label.spelling,
                              unit && declaration ? unit->object.symbols.items[symbol].name : "");

    if (*type)
        finding_note(finding, NOWHERE, "%s %s '%s': %s%s%s", who, role, type, machine,
                     *label.place ? ", as declared at " : "", label.place);
    else
        finding_note(finding, NOWHERE, "%s %s %s", who, role, machine);
    free(type);
    free(machine);
    labels_free(&labels);
    types_free(&table);
}

static void note_declaration(struct finding *finding, const struct unit *unit,
                             const struct declaration *declaration, const struct type_label *labels)
{
    const struct type_label *label = declaration ? &labels[declaration->label] : NULL;

    if (label && *label->spelling)
        finding_note(finding, NOWHERE, "%s %s '%s'%s%s", unit->name,
                     declaration->flags & DECLARATION_DEFINES ? "defines" : "declares",
                     label->spelling, at(label), label->place);
}

static void note_member(struct finding *finding, const struct unit *unit, uint32_t owner,
                        uint32_t member, const struct type_label *labels)
{
    const struct type_label *label = owner == NO_INDEX ? NULL : &labels[owner];

    if (!label || !*label->spelling)
        return;
    if (member == NO_INDEX)
        finding_note(finding, NOWHERE, "%s has '%s'%s%s", unit->name, label->spelling, at(label),
                     label->place);
    else
        finding_note(finding, NOWHERE, "%s has '%s' in '%s'%s%s", unit->name,
                     labels[member].spelling, label->spelling, at(label), label->place);
}

static void note_difference(struct finding *finding, const struct match *match,
                            const struct type_difference *difference)
{
    const struct type_context *context = &difference->context;
    struct type_labels labels[SIDES];

    for (enum side side = USER; side < SIDES; side++) {
        struct type_table whole; /* with its blocks */
        struct error ignored;

        types_read(&match->units[side]->object, &whole, &ignored);
        labels_read(&match->units[side]->object, &whole, &labels[side]);
        types_free(&whole);
        note_declaration(finding, match->units[side], match->declarations[side],
                         labels[side].labels.items);
    }
    if (context->parameter == NO_INDEX)
        finding_note(finding, NOWHERE, "%s", difference->what.text);
    else if (context->parameter)
        finding_note(finding, NOWHERE, "in parameter %u, %s", context->parameter,
                     difference->what.text);
    else
        finding_note(finding, NOWHERE, "in the result, %s", difference->what.text);
    for (enum side side = USER; side < SIDES; side++) {
        note_member(finding, match->units[side], context->owner[side], context->member[side],
                    labels[side].labels.items);
        labels_free(&labels[side]);
    }
}

/* All the declarations that suffer from one structure make one finding. */
static void report(struct linking *linking, const struct match *match,
                   const struct type_difference *difference)
{
    uint32_t structure = difference->context.owner[USER];
    bool is_function = declared_type(match, USER)->kind == SORT_FUNCTION;
    bool is_unproved = difference->severity == SEVERITY_UNPROVED;
    struct complaint complaint = {
        .kind = structure != NO_INDEX ? FINDING_LAYOUT_MISMATCH
                : is_function         ? FINDING_PROTOTYPE_MISMATCH
                                      : FINDING_VARIABLE_MISMATCH,
        .severity =
            linking->judge->program->options.probe ? SEVERITY_WARNING : difference->severity,
        .site = match->use->first ? (struct site){linking->user, *match->use->first}
                                  : whole_unit(linking->user),
        .callee = match->definition,
        .detail = structure != NO_INDEX ? structure : match->declarations[USER]->label};
    struct finding *finding = judge_report(
        linking->judge, complaint, "the declaration of '%s' %s its definition in %s",
        match->definition.name, is_unproved ? "fits" : "does not fit", match->units[DEFINER]->name);

    linking->is_exhausted |= is_unproved && (finding || linking->judge->stands_in);
    if (finding)
        note_difference(finding, match, difference);
}

/* Rules. Each returns whether the two agree. */

static bool compare(struct linking *linking, const struct match *match,
                    enum relation_of_types relation, struct type_difference *difference)
{
    return types_agree(&linking->comparer, match->declarations[USER]->type, match->types[DEFINER],
                       match->declarations[DEFINER]->type, relation, difference);
}

static bool defines_data(const struct match *match)
{
    const struct symbol *symbol = match->definition.symbol;

    return symbol->type == SYMBOL_DATA || symbol->section == SECTION_COMMON;
}

/* A table of addresses may declare anything as a function that says nothing. */
static bool function_agrees(struct linking *linking, const struct match *match,
                            struct type_difference *difference)
{
    const struct symbol_use *use = match->use;

    if (!use->call && type_is_any_function(declared_type(match, USER)))
        return true;
    if (defines_data(match))
        return use->call ||
               fail(&difference->what, "it is a function here, and data in the definition");
    return !match->declarations[DEFINER] ||
           compare(linking, match, use->call && !use->has_result ? AS_STATEMENT : AS_CALL,
                   difference);
}

/* `extern char x` and `extern char x[]` may be for the address or the bytes of something else. An
   array of bytes in place of a pointer, or of wider numbers, is a mistake all the same. */
static bool is_view_of_bytes(const struct match *match)
{
    const struct type_node *type = declared_type(match, USER);
    const struct type_table *table = &match->types[DEFINER]->table;

    if (type->kind != SORT_ARRAY)
        return type_is_bytes(type) && !match->use->is_accessed;
    if (!type_is_bytes(&match->types[USER]->table.types.items[type->target]))
        return false;
    return !match->declarations[DEFINER] ||
           table->types.items[innermost_element(table, match->declarations[DEFINER]->type)].kind >=
               SORT_FUNCTION;
}

static bool threads_agree(const struct match *match, struct type_difference *difference)
{
    const struct symbol *symbol = match->definition.symbol;
    const struct unit *definer = match->units[DEFINER];
    bool is_local = match->declarations[USER]->flags & DECLARATION_THREAD_LOCAL;

    if (definer->kind != UNIT_OBJECT || !symbol_in_section(symbol) ||
        is_local == definer->object.sections.items[symbol->section].thread_local)
        return true;
    return fail(&difference->what, "it is thread-local %s",
                is_local ? "here, and not in the definition" : "in the definition, and not here");
}

static bool variable_agrees(struct linking *linking, const struct match *match,
                            struct type_difference *difference)
{
    const struct symbol *symbol = match->definition.symbol;
    struct type_difference in_types;
    uint64_t size = declared_type(match, USER)->size;
    bool is_view = is_view_of_bytes(match);

    if (symbol->type == SYMBOL_FUNCTION || symbol->type == SYMBOL_IFUNC)
        return is_view ||
               fail(&difference->what, "it is data here, and a function in the definition");
    if (!threads_agree(match, difference))
        return false;

    bool is_larger = defines_data(match) && symbol->size && size > symbol->size;

    if (!is_view && match->declarations[DEFINER] &&
        !compare(linking, match, AS_VARIABLES, &in_types) &&
        !(is_larger && in_types.severity == SEVERITY_WARNING)) {
        *difference = in_types;
        return false;
    }
    return !is_larger || fail(&difference->what,
                              "its size is %" PRIu64 " here, and %" PRIu64 " in the definition",
                              size, symbol->size);
}

/* Finding the matches */

static const struct numbered_types *types_of(const struct linking *linking, const struct unit *unit)
{
    return &linking->units[unit - linking->judge->program->units.items];
}

static struct symbol_use *note_use(struct linking *linking, uint32_t symbol,
                                   const struct location *location)
{
    struct symbol_use *use = &linking->uses.items[symbol];

    if (!use->first)
        use->first = location;
    return use;
}

static void list_uses(struct linking *linking)
{
    struct unit *unit = linking->user;

    while (linking->uses.count < unit->object.symbols.count)
        *ARRAY_PUSH(linking->uses) = (struct symbol_use){0};
    FOR_EACH (call, unit->interface.calls) {
        struct symbol_use *use = note_use(linking, call->symbol, &call->location);

        use->call = call->signature;
        use->has_result |= call->signature->results.registers || call->signature->x87_results;
    }
    FOR_EACH (access, unit->interface.accesses) {
        struct symbol_use *use = note_use(linking, access->symbol, &access->location);

        use->is_accessed = true;
        use->is_written |= access->writes;
    }
    FOR_EACH (reference, unit->interface.references)
        if (reference->symbol != NO_INDEX)
            note_use(linking, reference->symbol, &reference->location);
}

/* Its machine signature makes a finding of its own. */
static bool has_misfit_call(const struct match *match)
{
    uint32_t function = binding_function(match->definition);
    struct error ignored;

    if (function == NO_INDEX || !match->use->call)
        return false;

    struct signature call = *match->use->call;

    call.flags &= ~SIGNATURE_NORETURN;
    return !signature_fits(
        &call, match->units[DEFINER]->interface.functions.items[function].signature, &ignored);
}

/* The checker sees most such stores too, but cannot be sure of one with an unscaled index. */
static void check_assignment(struct judge *judge, const struct match *match)
{
    const struct declaration *declaration = match->declarations[USER];
    const struct symbol *symbol = match->definition.symbol;
    const struct unit *definer = match->units[DEFINER];

    if ((declaration->flags & (DECLARATION_DEFINES | DECLARATION_WRITES)) != DECLARATION_WRITES ||
        match->use->is_written || !match->use->first || !symbol_in_section(symbol) ||
        !definer->object.sections.items[symbol->section].readonly)
        return;

    struct complaint complaint = {.kind = FINDING_READONLY_STORE,
                                  .severity = SEVERITY_VIOLATED,
                                  .site = {match->units[USER], *match->use->first},
                                  .detail = declaration->symbol};

    finding_note(
        judge_report(judge, complaint, "the read-only '%s' is written", match->definition.name),
        NOWHERE, "%s defines it in %s", definer->name,
        definer->object.sections.items[symbol->section].name);
}

/* A definition that lost to another matters only to code of its own unit that names it. */
static void check_declaration(struct linking *linking, const struct declaration *declaration)
{
    struct unit *user = linking->user;
    struct match match = {.definition =
                              symbols_bind(&linking->judge->symbols, user, declaration->symbol),
                          .use = &linking->uses.items[declaration->symbol]};
    const struct unit *definer = match.definition.unit;
    struct type_difference difference;

    if (!definer || (declaration->flags & DECLARATION_DEFINES && !match.use->first))
        return;

    const struct declaration *defined =
        types_find(&types_of(linking, definer)->table,
                   match.definition.symbol - definer->object.symbols.items);

    if (defined == declaration && declaration->flags & DECLARATION_DEFINES)
        return;
    match.units[USER] = user;
    match.units[DEFINER] = definer;
    match.types[USER] = types_of(linking, user);
    match.types[DEFINER] = types_of(linking, definer);
    match.declarations[USER] = declaration;
    match.declarations[DEFINER] = defined && defined->flags & DECLARATION_DEFINES ? defined : NULL;
    check_assignment(linking->judge, &match);
    difference.severity = SEVERITY_VIOLATED;
    difference.context = WHOLE_DECLARATION;
    if (!(declared_type(&match, USER)->kind == SORT_FUNCTION
              ? function_agrees(linking, &match, &difference)
              : variable_agrees(linking, &match, &difference)) &&
        !has_misfit_call(&match))
        report(linking, &match, &difference);
}

static void number_functions(const struct unit *unit, const struct numbered_types *types)
{
    ARRAY_PREFETCH(types->table.declarations);
    FOR_EACH (declaration, types->table.declarations) {
        const struct symbol *symbol = &unit->object.symbols.items[declaration->symbol];
        struct global *global = unit->globals[declaration->symbol];

        if (declaration->flags & DECLARATION_DEFINES && global->definition.symbol == symbol &&
            symbol->type == SYMBOL_FUNCTION && symbol_in_section(symbol) &&
            types->table.types.items[declaration->type].kind == SORT_FUNCTION &&
            declaration == types_find(&types->table, declaration->symbol))
            global->function_type = types->first + declaration->type;
    }
}

static struct program_types read_all_types(struct judge *judge)
{
    struct program_types all = {xcalloc(judge->program->units.count, sizeof *all.units),
                                2 * (uint64_t)SCALAR_COUNT};

    FOR_EACH (unit, judge->program->units) {
        struct numbered_types *types = &all.units[unit - judge->program->units.items];
        struct complaint complaint = {.kind = FINDING_MALFORMED_CERTIFICATE,
                                      .severity = SEVERITY_VIOLATED,
                                      .site = whole_unit(unit)};
        struct error error;

        if (unit->standing == STANDING_CHECKED && unit->certificate.types.types.count)
            types->table = unit->certificate.types;
        else if (unit->standing == STANDING_CHECKED &&
                 !types_read(&unit->object, &types->table, &error))
            finding_note(
                judge_report(judge, complaint, "%s", finding_descriptions[complaint.kind].message),
                NOWHERE, "%s", error.text);
        types->first = all.count;
        all.count += types->table.types.count;
        number_functions(unit, types);
    }
    return all;
}

static void *open_linking(struct judge *judge, void *context)
{
    const struct program_types *all = context;
    struct linking *linking = xmalloc(sizeof *linking);

    *linking = (struct linking){judge, .units = all->units};
    comparer_open(&linking->comparer, all->count);
    return linking;
}

static void close_linking(void *state)
{
    struct linking *linking = state;

    comparer_close(&linking->comparer);
    ARRAY_FREE(linking->uses);
    free(linking);
}

/* Most declarations are of a function whose very type has been met before. Telling that reads
   nothing of the definer, which in a large program would wait for memory. */
static bool is_familiar(struct linking *linking, const struct declaration *declaration)
{
    const struct symbol *symbol = &linking->user->object.symbols.items[declaration->symbol];
    const struct global *global = linking->user->globals[declaration->symbol];

    return global->function_type &&
           (declaration->flags
                ? declaration->flags == DECLARATION_DEFINES && global->definition.symbol == symbol
                : symbol->section == SECTION_UNDEFINED) &&
           types_known_identical(&linking->comparer, declaration->type, global->function_type);
}

static void check_unit_declarations(struct judge *judge, struct unit *unit, void *state)
{
    struct linking *linking = state;
    const struct numbered_types *types = types_of(linking, unit);

    if (!types->table.declarations.count || (linking->is_exhausted && judge_is_stand_in(judge)))
        return;
    linking->user = unit;
    linking->uses.count = 0;
    comparer_set_user(&linking->comparer, types);
    FOR_EACH (declaration, types->table.declarations)
        __builtin_prefetch(&unit->globals[declaration->symbol]->function_type);
    FOR_EACH (declaration, types->table.declarations) {
        if (linking->is_exhausted || is_familiar(linking, declaration))
            continue;
        if (!linking->uses.count)
            list_uses(linking);
        check_declaration(linking, declaration);
    }
}

static void check_declarations(struct judge *judge)
{
    struct program_types all = read_all_types(judge);

    judge_units(judge, &(struct unit_pass){check_unit_declarations, open_linking, close_linking},
                &all);
    FOR_EACH (unit, judge->program->units)
        if (!unit->certificate.types.types.count)
            types_free(&all.units[unit - judge->program->units.items].table);
    free(all.units);
}

void check_link_types(struct judge *judge)
{
    if (link_kind_of(judge) == LINK_ONE_UNIT)
        return;
    check_declarations(judge);
    check_indirect_calls(judge);
    FOR_EACH (unit, judge->program->units)
        if (unit->standing == STANDING_CHECKED && unit->interface.values.count)
            check_written_arguments(judge, unit);
}
