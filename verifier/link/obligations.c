/* Reports what std/link.policy concludes of each obligation, and checks the entry points. */
#include "verifier/link/contents.h"
#include "verifier/link/rules/rules-link.h"
#include "verifier/link/types/types.h"

#include <elf.h>
#include <inttypes.h>

static const char *definer_name(struct binding binding)
{
    return binding.unit ? binding.unit->name : "the linker";
}

static void leave_open(struct unit *unit, struct location location, enum open_class kind)
{
    *ARRAY_PUSH(unit->link_open) = (struct open_site){location, kind};
}

static bool has(outcome_set outcomes, enum outcome outcome)
{
    return outcomes >> outcome & 1;
}

static void keep_tally(struct judge *judge, struct unit *unit, struct location location,
                       struct binding definition, outcome_set outcomes)
{
    static const enum open_class classes[OUTCOME_COUNT] = {[OUTCOME_OPEN_UNREACHABLE] =
                                                               OPEN_UNREACHABLE,
                                                           [OUTCOME_OPEN_IMPORT] = OPEN_IMPORT,
                                                           [OUTCOME_OPEN_CALL] = OPEN_INDIRECT_CALL,
                                                           [OUTCOME_OPEN_STORE] = OPEN_STORE,
                                                           [OUTCOME_OPEN_LOAD] = OPEN_LOAD};
    struct tally *tally = &judge->verdict->tally;

    for (enum outcome open = OUTCOME_OPEN_UNREACHABLE; outcomes >> open; open++)
        if (has(outcomes, open))
            leave_open(unit, location, classes[open]);
    if (has(outcomes, OUTCOME_DISCHARGED) && definition.unit) {
        tally->linked += definition.unit->standing == STANDING_CHECKED;
        tally->toolchain_uses += definition.unit->standing == STANDING_TOOLCHAIN;
        tally->trusted_uses += definition.unit->standing == STANDING_TRUSTED;
    }
}

/* While one unit is compiled, another may yet define a name, or replace a weak or common one.
   While a program runs, dlopen may yet bring a definition. */
static bool is_settled(const struct judge *judge, struct binding binding)
{
    if (judge->program->options.running)
        return binding.symbol;
    return link_kind_of(judge) != LINK_ONE_UNIT ||
           (binding.symbol && binding.symbol->binding != BINDING_WEAK &&
            binding.symbol->section != SECTION_COMMON);
}

static void note_what_it_is(struct finding *finding, struct binding binding)
{
    const struct section *section = binding_section(binding);

    if (section && section->code)
        finding_note(finding, NOWHERE, "%s defines '%s' in its code, but no function starts there",
                     definer_name(binding), binding.name);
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

static void note_difference(struct judge *judge, struct finding *finding, const struct call *call,
                            uint32_t function)
{
    const struct checked_function *callee = &call->callee.unit->interface.functions.items[function];
    struct signature definition = *callee->signature;
    struct error difference;

    if (call->obligation->signature->flags & SIGNATURE_NORETURN &&
        (callee->halts || never_returns(judge, call->callee.unit, function)))
        definition.flags |= SIGNATURE_NORETURN;
    if (signature_fits(call->obligation->signature, &definition, &difference))
        fail(&difference, "it may write %u bytes of stack arguments, and the call provides %u",
             definition.stack_bytes, call->obligation->stack_bytes);
    finding_note(finding, NOWHERE, "%s", difference.text);
}

static void report_mismatch(struct judge *judge, const struct call *call)
{
    const struct unit *definer = call->callee.unit;
    uint32_t function = binding_function(call->callee);
    const struct checked_function *definition = &definer->interface.functions.items[function];
    enum severity severity =
        signature_only_lacks_narrowing(call->obligation->signature, definition->signature) &&
                definition->signature->stack_bytes <= call->obligation->stack_bytes
            ? SEVERITY_WARNING
            : SEVERITY_VIOLATED;
    struct finding *finding =
        judge_report(judge, about_call(judge, call, FINDING_CALL_MISMATCH, severity),
                     "the definition of '%s' does not fit the call", call->callee.name);

    if (!finding)
        return;
    note_difference(judge, finding, call, function);
    note_signature(finding, call->unit->name, "calls it as", call->unit, call->obligation->symbol,
                   call->obligation->signature);
    note_signature(finding, definer->name, "defines it as", definer, definition->symbol,
                   definition->signature);
    finding_note(finding, (struct site){definer, {definition->entry, function}},
                 "the definition is");
}

static void report_unbacked(struct judge *judge, const struct call *call, const char *expectation)
{
    judge_report(judge, about_call(judge, call, FINDING_NO_CONTRACT, SEVERITY_UNPROVED),
                 "'%s' %s, as the call expects", call->callee.name, expectation);
}

static void discharge_call(struct judge *judge, struct unit *unit,
                           const struct call_obligation *obligation)
{
    struct call call = {unit, obligation, symbols_bind(&judge->symbols, unit, obligation->symbol)};

    if (!is_settled(judge, call.callee))
        return;
    outcome_set outcomes = judge_traits(judge, call_traits(judge, obligation, call.callee));
    keep_tally(judge, unit, obligation->location, call.callee, outcomes);
    if (has(outcomes, OUTCOME_MISALIGNED_CALL))
        judge_report(judge, about_call(judge, &call, FINDING_STACK_MISALIGNED, SEVERITY_VIOLATED),
                     "the stack is misaligned at the call to '%s'", call.callee.name);
    if (has(outcomes, OUTCOME_MISFIT))
        report_mismatch(judge, &call);
    if (has(outcomes, OUTCOME_MAY_RETURN_AGAIN))
        report_unbacked(judge, &call, "returns only once");
    if (has(outcomes, OUTCOME_MAY_RETURN))
        report_unbacked(judge, &call, "never returns");
    if (has(outcomes, OUTCOME_MAY_CLOBBER))
        report_unbacked(judge, &call, "keeps registers that the psABI lets it change");
    if (has(outcomes, OUTCOME_NOT_A_FUNCTION))
        note_what_it_is(
            judge_report(judge, about_call(judge, &call, FINDING_NOT_A_FUNCTION, SEVERITY_VIOLATED),
                         "'%s', which is not a function, is called", call.callee.name),
            call.callee);
}

/* Accesses */

static void discharge_access(struct judge *judge, struct unit *unit,
                             const struct access_obligation *access)
{
    struct binding target = symbols_bind(&judge->symbols, unit, access->symbol);
    struct complaint complaint = {
        .severity = SEVERITY_VIOLATED, .site = {unit, access->location}, .detail = access->symbol};

    if (!is_settled(judge, target) || (!target.unit && link_kind_of(judge) == LINK_ONE_UNIT))
        return;
    outcome_set outcomes = judge_traits(judge, access_traits(access, target));
    keep_tally(judge, unit, access->location, target, outcomes);
    if (target.unit && has(outcomes, OUTCOME_READONLY_STORE)) {
        complaint.kind = FINDING_READONLY_STORE;
        finding_note(judge_report(judge, complaint, "the read-only '%s' is written", target.name),
                     NOWHERE, "%s defines it in %s", target.unit->name,
                     binding_section(target)->name);
    }
    if (target.unit && has(outcomes, OUTCOME_OUT_OF_BOUNDS)) {
        complaint.kind = FINDING_OBJECT_BOUNDS;
        complaint.severity = access->always_reached ? SEVERITY_VIOLATED : SEVERITY_WARNING;
        finding_note(judge_report(judge, complaint, "an access is outside '%s'", target.name),
                     NOWHERE, "it %s %u bytes at offset %" PRId64 ", and %s defines %" PRIu64,
                     access->writes ? "writes" : "reads", access->size, access->offset,
                     target.unit->name, target.symbol->size);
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

/* Trusted code may use a mark's address, so check_use_of_mark looks at what it does. */
static bool may_be_called_by_foreign(const struct global *global)
{
    return global->definition.unit
               ? global_known_to_foreign(global)
               : global->known_to & ~(1U << STANDING_CHECKED | 1U << STANDING_TRUSTED) ||
                     global->shared.symbol;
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
    if (may_be_called_by_foreign(global) && target.symbol && !binding_is_foreign(target) &&
        target.symbol->section == SECTION_ABSOLUTE &&
        !policy_toolchain_has(judge->program->policy, TOOLCHAIN_SYMBOLS, global->key))
        check_entry(judge, target, "a library may call it");
}

/* For a name that foreign code takes to be a function's. */
static void check_use_of_mark(struct judge *judge, const struct global *global)
{
    if (global && global->definition.symbol && !global->definition.unit &&
        !policy_toolchain_has(judge->program->policy, TOOLCHAIN_SYMBOLS, global->key))
        check_entry(judge, global->definition, "a library may call it");
}

/* Data in place of a function would run unchecked. And nothing says what the caller passes, so a
   function that may write arguments on the stack is open. */
static void check_foreign_call(struct judge *judge, struct global *global)
{
    check_use_of_mark(judge, global);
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
    FOR_EACH (section, unit->object.sections) {
        FOR_EACH (relocation, section->relocations) {
            struct global *global = unit->globals[relocation->symbol];

            if (global && is_function_use(judge, unit, relocation))
                check_foreign_call(judge, global);
            else if (relocation->type == R_X86_64_GOTPCRELX) /* as -fno-plt calls */
                check_use_of_mark(judge, global);
        }
    }
}

static void check_named_entry(struct judge *judge, const char *name)
{
    static const struct symbol mark = {.name = "", .section = SECTION_ABSOLUTE};
    const struct global *global = symbols_find(&judge->symbols, name);

    if (global && global->definition.symbol)
        check_entry(judge, global->definition, "is an entry point");
    else if (policy_toolchain_has(judge->program->policy, TOOLCHAIN_SYMBOLS, name))
        check_entry(judge, (struct binding){.name = name, .symbol = &mark}, "is an entry point");
    if (global)
        check_foreign_call(judge, global->wrapper);
}

/* ld gives an untyped definition the type of a use, and the loader then calls it as a resolver. */
static void check_ifunc_use(struct judge *judge, struct unit *unit, const struct symbol *symbol)
{
    if (symbol->type == SYMBOL_IFUNC && symbol->section == SECTION_UNDEFINED)
        judge_report(
            judge,
            about_entry((struct binding){.name = symbol->name, .unit = unit, .symbol = symbol}),
            "'%s' is made an IFUNC, but is not defined here", symbol->name);
}

static void check_unit_entries(struct judge *judge, struct unit *unit, void *state)
{
    (void)state;
    if (unit->standing != STANDING_CHECKED)
        return;
    if (unit->contents)
        FOR_EACH (assignment, unit->contents->manifest.assignments)
            check_replacement(judge, symbols_find(unit->contents->symbols, assignment->name));
    for (uint32_t i = 0; i < unit->object.symbols.count; i++) {
        /* A use stands for the unit's own definition only by a version, or in a library. */
        bool may_be_own = unit->object.symbols.items[i].section != SECTION_UNDEFINED ||
                          unit->may_import || unit->within;

        if (may_be_own && unit->globals[i] && unit->globals[i]->definition.unit == unit)
            check_replacement(judge, unit->globals[i]);
    }
    FOR_EACH (symbol, unit->object.symbols)
        check_ifunc_use(judge, unit, symbol);
}

/* ld may replace a call to it by code that sets rax and carries on, so no caller may have been
   proved on other terms. */
static void check_tls_helper(struct judge *judge, const struct symbol_table *symbols)
{
    const struct global *global = symbols_find(symbols, "__tls_get_addr");
    struct binding target =
        !global ? (struct binding){0} : (global->wrapper ? global->wrapper : global)->definition;
    uint32_t index = binding_function(target);

    if (!target.unit || index == NO_INDEX)
        return;
    const struct checked_function *function = &target.unit->interface.functions.items[index];
    struct complaint complaint = about_entry(target);
    complaint.kind = FINDING_CALL_MISMATCH;
    if (function->signature->flags & SIGNATURE_NORETURN || function->halts ||
        never_returns(judge, target.unit, index) ||
        !regset_has(function->signature->clobbers, GPR_RAX))
        judge_report(judge, complaint,
                     "'%s' must return a result, as the code that ld puts for its calls does",
                     target.name);
}

void check_entry_points(struct judge *judge)
{
    const struct link_options *options = &judge->program->options;

    check_tls_helper(judge, &judge->symbols);
    FOR_EACH (name, options->entries)
        check_named_entry(judge, *name);
    FOR_EACH (assignment, options->assignments)
        check_replacement(judge, symbols_find(&judge->symbols, assignment->name));
    FOR_EACH (unit, judge->program->units)
        if (unit_is_checked_library(unit))
            check_tls_helper(judge, unit->contents->symbols);
    judge_units(judge, &(struct unit_pass){.run = check_unit_entries}, NULL);
}

void discharge_obligations(struct judge *judge, struct unit *unit)
{
    symbols_prefetch(unit);
    FOR_EACH (call, unit->interface.calls)
        if (!unit_discards(unit, call->location.position))
            discharge_call(judge, unit, call);
    FOR_EACH (access, unit->interface.accesses)
        if (!unit_discards(unit, access->location.position))
            discharge_access(judge, unit, access);
}
