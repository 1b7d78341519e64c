/* Discharges what each unit needs of others from what their definitions commit to. */
#include "verifier/format/names.h"
#include "verifier/link/contents.h"
#include "verifier/link/judge.h"
#include "verifier/link/noreturn.h"

#include <elf.h>
#include <inttypes.h>

static const struct section *section_of(struct binding binding)
{
    if (!binding.unit || !symbol_in_section(binding.symbol))
        return NULL;
    return &binding.unit->object.sections.items[binding.symbol->section];
}

static const char *definer_name(struct binding binding)
{
    return binding.unit ? binding.unit->name : "the linker";
}

static void leave_open(struct unit *unit, struct location location, enum open_class kind)
{
    *ARRAY_PUSH(unit->link_open) = (struct open_site){location, kind};
}

static void count_foreign_use(struct judge *judge, struct binding binding)
{
    judge->verdict->tally.toolchain_uses += binding.unit->standing == STANDING_TOOLCHAIN;
    judge->verdict->tally.trusted_uses += binding.unit->standing == STANDING_TRUSTED;
}

/* Whether the symbol may be a function that was not checked, and answers for that elsewhere. */
static bool is_unchecked_function(struct binding binding)
{
    const struct section *section = section_of(binding);

    if (!binding_is_foreign(binding))
        return section && section->code && unit_has_unchecked_code(binding.unit);
    if (section)
        return section->code;
    return binding.symbol->section == SECTION_ABSOLUTE && binding.symbol->type != SYMBOL_DATA;
}

static void note_what_it_is(struct finding *finding, struct binding binding)
{
    const struct section *section = section_of(binding);

    if (section && section->code)
        finding_note(finding, NOWHERE, "%s defines '%s' in its code, but no function starts there",
                     binding.unit->name, binding.name);
    else
        finding_note(finding, NOWHERE, "%s defines '%s' as %s", definer_name(binding), binding.name,
                     binding.symbol->section == SECTION_ABSOLUTE &&
                             binding.symbol->type != SYMBOL_DATA
                         ? "a bare address"
                         : "data");
}

/* Calls */

struct call {
    struct unit *unit;
    const struct call_obligation *obligation;
    struct binding callee;
};

/* A probe only asks whether a name links, so it declares `char name()` or `char name(void)`. */
static bool is_probing(const struct judge *judge, const struct signature *signature)
{
    return judge->program->options.probe &&
           (signature->flags & SIGNATURE_UNPROTOTYPED ||
            (!signature->arguments.registers && signature->results.size[GPR_RAX] == 1));
}

static struct complaint about_call(const struct judge *judge, const struct call *call,
                                   enum finding_kind kind, enum severity severity)
{
    return (struct complaint){
        .kind = kind,
        .severity = is_probing(judge, call->obligation->signature) ? SEVERITY_WARNING : severity,
        .site = {call->unit, call->obligation->location},
        .callee = call->callee,
        .detail = call->obligation->symbol};
}

static void note_signature(struct finding *finding, const char *role, const struct unit *unit,
                           const struct signature *signature)
{
    struct type_names names = {0};
    struct error ignored;
    char *machine = signature_spell(signature);

    names_read(&unit->object, &names, &ignored);
    const char *spelling = names_find(&names, signature->type);
    if (spelling)
        finding_note(finding, NOWHERE, "%s %s '%s': %s", unit->name, role, spelling, machine);
    else
        finding_note(finding, NOWHERE, "%s %s %s", unit->name, role, machine);
    free(machine);
    names_free(&names);
}

static void report_mismatch(struct judge *judge, const struct call *call, uint32_t function,
                            const struct error *difference)
{
    const struct unit *definer = call->callee.unit;
    const struct checked_function *definition = &definer->interface.functions.items[function];
    struct finding *finding =
        judge_report(judge, about_call(judge, call, FINDING_CALL_MISMATCH, SEVERITY_VIOLATED),
                     "the definition of '%s' does not fit the call", call->callee.name);

    if (!finding)
        return;
    finding_note(finding, NOWHERE, "%s", difference->text);
    note_signature(finding, "calls it as", call->unit, call->obligation->signature);
    note_signature(finding, "defines it as", definer, definition->signature);
    finding_note(finding, (struct site){definer, {definition->entry, function}},
                 "the definition is");
}

static void check_alignment(struct judge *judge, const struct call *call)
{
    if (call->obligation->misaligned)
        judge_report(judge, about_call(judge, call, FINDING_STACK_MISALIGNED, SEVERITY_VIOLATED),
                     "the stack is misaligned at the call to '%s'", call->callee.name);
}

static void check_foreign_alignment(struct judge *judge, const struct call *call)
{
    if (call->obligation->misaligned &&
        !policy_toolchain_has(judge->program->policy, TOOLCHAIN_HOOKS, call->callee.name))
        check_alignment(judge, call);
}

static void call_checked_function(struct judge *judge, const struct call *call, uint32_t function)
{
    const struct call_obligation *obligation = call->obligation;
    const struct checked_function *callee = &call->callee.unit->interface.functions.items[function];
    struct signature refined = *callee->signature;
    const struct signature *definition = &refined;
    struct error difference;

    if (obligation->signature->flags & ~definition->flags & SIGNATURE_NORETURN) {
        bool is_proved = never_returns(&judge->symbols, call->callee.unit, function);

        if (!is_proved && callee->halts)
            leave_open(call->unit, obligation->location, OPEN_UNREACHABLE);
        if (is_proved || callee->halts)
            refined.flags |= SIGNATURE_NORETURN;
    }
    if (definition->flags & SIGNATURE_ALIGNED)
        check_alignment(judge, call);
    if (!signature_fits(obligation->signature, definition, &difference)) {
        report_mismatch(judge, call, function, &difference);
    } else if (definition->stack_bytes <= obligation->stack_bytes) {
        judge->verdict->tally.linked++;
    } else if (obligation->tail && obligation->signature->flags & SIGNATURE_UNTYPED) {
        /* Its own caller may have provided them. */
        leave_open(call->unit, obligation->location, OPEN_STORE);
    } else {
        fail(&difference, "it may write %u bytes of stack arguments, and the call provides %u",
             definition->stack_bytes, obligation->stack_bytes);
        report_mismatch(judge, call, function, &difference);
    }
}

/* How the call departs from the psABI and from the callee's contract, or NULL. */
static const char *unbacked_expectation(const struct judge *judge, const struct call *call)
{
    const struct signature *expected = call->obligation->signature;
    const struct policy *policy = judge->program->policy;
    unsigned promised = policy_known_flags(call->callee.name, (void *)policy);

    if (promised & ~expected->flags & SIGNATURE_RETURNS_TWICE)
        return "returns only once";
    if (call->callee.unit->standing == STANDING_TRUSTED || promised & SIGNATURE_NORETURN)
        return NULL;
    if (expected->flags & SIGNATURE_NORETURN) {
        if (!policy_toolchain_has(policy, TOOLCHAIN_STOPPERS, call->callee.name))
            return "never returns";
        leave_open(call->unit, call->obligation->location, OPEN_UNREACHABLE);
    } else if (signature_unknown.clobbers & ~expected->clobbers) {
        if (!policy_toolchain_has(policy, TOOLCHAIN_HOOKS, call->callee.name))
            return "keeps registers that the psABI lets it change";
    }
    return NULL;
}

static void call_foreign_function(struct judge *judge, const struct call *call)
{
    enum standing standing = call->callee.unit->standing;

    if (standing != STANDING_TOOLCHAIN && standing != STANDING_TRUSTED)
        return;
    check_foreign_alignment(judge, call);
    const char *expectation = unbacked_expectation(judge, call);
    if (expectation)
        judge_report(judge, about_call(judge, call, FINDING_NO_CONTRACT, SEVERITY_UNPROVED),
                     "'%s' %s, as the call expects", call->callee.name, expectation);
    else
        count_foreign_use(judge, call->callee);
}

static void call_import(struct judge *judge, const struct call *call)
{
    if (link_kind_of(judge) == LINK_ONE_UNIT)
        return;
    if (link_kind_of(judge) != LINK_PARTIAL)
        check_foreign_alignment(judge, call);
    leave_open(call->unit, call->obligation->location, OPEN_IMPORT);
}

/* While one unit is compiled, another may yet replace its weak and common definitions. */
static bool is_settled(const struct judge *judge, struct binding binding)
{
    return link_kind_of(judge) != LINK_ONE_UNIT ||
           (binding.symbol->binding != BINDING_WEAK && binding.symbol->section != SECTION_COMMON);
}

static void discharge_call(struct judge *judge, struct unit *unit,
                           const struct call_obligation *obligation)
{
    struct call call = {unit, obligation, symbols_bind(&judge->symbols, unit, obligation->symbol)};
    uint32_t function = binding_function(call.callee);

    if (!call.callee.symbol || !is_settled(judge, call.callee)) {
        call_import(judge, &call);
    } else if (function != NO_INDEX && call.callee.symbol->type == SYMBOL_IFUNC) {
        check_alignment(judge, &call);
        leave_open(unit, obligation->location, OPEN_INDIRECT_CALL);
    } else if (function != NO_INDEX) {
        call_checked_function(judge, &call, function);
    } else if (is_unchecked_function(call.callee)) {
        call_foreign_function(judge, &call);
    } else {
        note_what_it_is(
            judge_report(judge, about_call(judge, &call, FINDING_NOT_A_FUNCTION, SEVERITY_VIOLATED),
                         "'%s', which is not a function, is called", call.callee.name),
            call.callee);
    }
}

/* Accesses */

static bool is_outside(const struct access_obligation *access, const struct symbol *symbol)
{
    bool is_sized_data =
        symbol->size && (symbol->type == SYMBOL_DATA || symbol->section == SECTION_COMMON);

    return is_sized_data && access->size &&
           (access->offset < 0 || (uint64_t)access->offset + access->size > symbol->size);
}

static void discharge_access(struct judge *judge, struct unit *unit,
                             const struct access_obligation *access)
{
    struct binding target = symbols_bind(&judge->symbols, unit, access->symbol);
    const struct section *section = section_of(target);
    struct complaint complaint = {
        .severity = SEVERITY_VIOLATED, .site = {unit, access->location}, .detail = access->symbol};

    if (!target.unit || !is_settled(judge, target)) {
        if (link_kind_of(judge) != LINK_ONE_UNIT)
            leave_open(unit, access->location,
                       target.symbol ? (access->writes ? OPEN_STORE : OPEN_LOAD) : OPEN_IMPORT);
    } else if (access->writes && section && (section->readonly || section->code)) {
        complaint.kind = FINDING_READONLY_STORE;
        finding_note(judge_report(judge, complaint, "the read-only '%s' is written", target.name),
                     NOWHERE, "%s defines it in %s", target.unit->name, section->name);
    } else if (is_outside(access, target.symbol)) {
        complaint.kind = FINDING_OBJECT_BOUNDS;
        complaint.severity = access->always_reached ? SEVERITY_VIOLATED : SEVERITY_WARNING;
        finding_note(judge_report(judge, complaint, "an access is outside '%s'", target.name),
                     NOWHERE, "it %s %u bytes at offset %" PRId64 ", and %s defines %" PRIu64,
                     access->writes ? "writes" : "reads", access->size, access->offset,
                     target.unit->name, target.symbol->size);
    } else if (binding_is_foreign(target)) {
        count_foreign_use(judge, target);
    } else {
        judge->verdict->tally.linked++;
    }
}

/* Entries: what the loader and foreign code run by name, with no obligation to say so. */

static struct complaint about_entry(struct binding target)
{
    return (struct complaint){.kind = FINDING_BAD_ENTRY,
                              .severity = SEVERITY_VIOLATED,
                              .site = whole_unit(target.unit),
                              .callee = target,
                              .cause = target.name};
}

static void check_entry(struct judge *judge, struct binding target, const char *role)
{
    if (target.symbol && binding_function(target) == NO_INDEX && !is_unchecked_function(target))
        note_what_it_is(judge_report(judge, about_entry(target), "'%s' is not a function, and %s",
                                     target.name, role),
                        target);
}

/* A bare address in place of a name that foreign code calls could point anywhere. So could the
   words of a table that stands in for the constructors. */
static void check_replacement(struct judge *judge, const struct global *global)
{
    struct binding target = global->definition;

    if (global->known_to & 1U << STANDING_TOOLCHAIN &&
        policy_toolchain_has(judge->program->policy, TOOLCHAIN_TABLES, global->key))
        judge_report(judge, about_entry(target),
                     "'%s', which bounds a table that the C library runs, is redefined",
                     global->key);
    if (global_known_to_foreign(global) && target.symbol && !binding_is_foreign(target) &&
        target.symbol->section == SECTION_ABSOLUTE &&
        !policy_toolchain_has(judge->program->policy, TOOLCHAIN_SYMBOLS, global->key))
        check_entry(judge, target, "a library may call it");
}

/* Data in place of a function would run unchecked. And nothing says what the caller passes, so a
   function that may write arguments on the stack is open. */
static void check_foreign_call(struct judge *judge, struct global *global)
{
    if (!global || global->called_by_foreign || !global->definition.unit ||
        binding_is_foreign(global->definition))
        return;
    struct binding target = global->definition;
    uint32_t index = binding_function(target);

    global->called_by_foreign = true;
    if (index == NO_INDEX) {
        check_entry(judge, target, "unchecked code calls it");
        return;
    }
    const struct checked_function *function = &target.unit->interface.functions.items[index];
    if (function->signature->stack_bytes)
        leave_open(target.unit, (struct location){function->entry, index}, OPEN_STORE);
}

/* The toolchain tests a hook such as __gmon_start__, and then calls it through a register. */
static bool is_function_use(const struct judge *judge, const struct unit *unit,
                            const struct relocation *relocation)
{
    const struct symbol *symbol = &unit->object.symbols.items[relocation->symbol];

    return relocation->type == R_X86_64_PLT32 || symbol->type == SYMBOL_FUNCTION ||
           symbol->type == SYMBOL_IFUNC ||
           (unit->standing == STANDING_TOOLCHAIN && symbol->binding == BINDING_WEAK &&
            symbol->section == SECTION_UNDEFINED &&
            !policy_toolchain_has(judge->program->policy, TOOLCHAIN_SYMBOLS, symbol->name));
}

void check_foreign_calls(struct judge *judge, const struct unit *unit)
{
    FOR_EACH (name, unit->library.called) {
        struct global *global = symbols_find(&judge->symbols, *name);
        if (global && global->definition.symbol && !global->definition.symbol->hidden)
            check_foreign_call(judge, global);
    }
    FOR_EACH (section, unit->object.sections)
        FOR_EACH (relocation, section->relocations)
            if (unit->globals[relocation->symbol] && is_function_use(judge, unit, relocation))
                check_foreign_call(judge, unit->globals[relocation->symbol]);
}

static void check_named_entry(struct judge *judge, const char *name)
{
    static const struct symbol mark = {.name = "", .section = SECTION_ABSOLUTE};
    const struct global *global = symbols_find(&judge->symbols, name);

    if (global && global->definition.symbol)
        check_entry(judge, global->definition, "is an entry point");
    else if (policy_toolchain_has(judge->program->policy, TOOLCHAIN_SYMBOLS, name))
        check_entry(judge, (struct binding){name, NULL, &mark}, "is an entry point");
    if (global)
        check_foreign_call(judge, global->wrapper);
}

/* ld gives an untyped definition the type of a use, and the loader then calls it as a resolver. */
static void check_ifunc_use(struct judge *judge, struct unit *unit, const struct symbol *symbol)
{
    if (symbol->type == SYMBOL_IFUNC && symbol->section == SECTION_UNDEFINED)
        judge_report(judge, about_entry((struct binding){symbol->name, unit, symbol}),
                     "'%s' is made an IFUNC, but is not defined here", symbol->name);
}

void check_entry_points(struct judge *judge)
{
    const struct link_options *options = &judge->program->options;

    FOR_EACH (name, options->entries)
        check_named_entry(judge, *name);
    FOR_EACH (assignment, options->assignments)
        check_replacement(judge, symbols_find(&judge->symbols, assignment->name));
    FOR_EACH (unit, judge->program->units) {
        if (unit->standing != STANDING_CHECKED)
            continue;
        if (unit->contents)
            FOR_EACH (assignment, unit->contents->manifest.assignments)
                check_replacement(judge, symbols_find(unit->contents->symbols, assignment->name));
        for (uint32_t i = 0; i < unit->object.symbols.count; i++)
            if (unit->globals[i] && unit->globals[i]->definition.unit == unit)
                check_replacement(judge, unit->globals[i]);
        FOR_EACH (symbol, unit->object.symbols)
            check_ifunc_use(judge, unit, symbol);
    }
}

void discharge_obligations(struct judge *judge, struct unit *unit)
{
    FOR_EACH (call, unit->interface.calls)
        if (!unit_discards(unit, call->location.position))
            discharge_call(judge, unit, call);
    FOR_EACH (access, unit->interface.accesses)
        if (!unit_discards(unit, access->location.position))
            discharge_access(judge, unit, access);
}
