/* The default policy, and the order in which a program is judged. */
#include "verifier/link/judge.h"

#include "verifier/link/merged.h"
#include "verifier/link/rules/rules-link.h"
#include "verifier/link/rules/rules.h"
#include "verifier/link/sealing.h"
#include "verifier/link/types/types.h"
#include "verifier/link/vouchers.h"

#include <string.h>

static void report_unit(struct judge *judge, const struct unit *unit, enum finding_kind kind)
{
    struct complaint complaint = {
        .kind = kind, .severity = SEVERITY_VIOLATED, .site = whole_unit(unit)};
    struct finding *finding =
        judge_report(judge, complaint, "%s", finding_descriptions[kind].message);

    judge->refused_input |= finding && kind != FINDING_INFERRED;
    if (unit->remark)
        finding_note(finding, NOWHERE, "%s", unit->remark);
}

static enum finding_kind reason_for_refusal(const struct unit *unit)
{
    if (unit->kind != UNIT_OBJECT)
        return unit->kind == UNIT_LIBRARY ? FINDING_UNCERTIFIED_LIBRARY
                                          : FINDING_UNCERTIFIED_SCRIPT;
    if (unit->certificate_status == CERTIFICATE_ABSENT)
        return FINDING_UNCERTIFIED_OBJECT;
    return unit->certificate_status == CERTIFICATE_TOO_NEW ? FINDING_NEWER_CERTIFICATE
                                                           : FINDING_MALFORMED_CERTIFICATE;
}

/* Even in a copy that the link drops, these leave the rest of the object unchecked. */
static bool stops_checker(enum finding_kind kind)
{
    return kind == FINDING_STALE_CERTIFICATE || kind == FINDING_UNCOVERED_CODE ||
           kind == FINDING_BUDGET;
}

static void report_code_findings(struct judge *judge, const struct unit *unit)
{
    FOR_EACH (found, unit->interface.findings) {
        struct position at = found->location.position;
        struct complaint complaint = {.kind = found->kind,
                                      .severity = found->severity,
                                      .site = {unit, found->location},
                                      .detail = (uint64_t)at.section << 32 | at.offset};
        if (unit_discards(unit, at) && !stops_checker(found->kind))
            continue;

        /* One instruction can be at fault in several ways of one kind. */
        complaint.detail ^= found->note ? (uint64_t)htab_hash_string(found->note) << 24 : 0;
        struct finding *finding =
            judge_report(judge, complaint, "%s", finding_descriptions[found->kind].message);
        judge->refused_input |= finding && unit_has_unchecked_code(unit);
        if (found->note)
            finding_note(finding, NOWHERE, "%s", found->note);
    }
}

static void judge_checked_unit(struct judge *judge, struct unit *unit)
{
    FOR_EACH (record, unit->certificate.records) {
        if (record->origin == ORIGIN_INFERRED && link_kind_of(judge) != LINK_ONE_UNIT) {
            report_unit(judge, unit, FINDING_INFERRED);
            break;
        }
    }
    report_code_findings(judge, unit);
    discharge_obligations(judge, unit);
}

static void count_checked_unit(struct tally *tally, const struct unit *unit)
{
    tally->objects++;
    tally->vouched += unit->vouched != NULL;
    tally->functions += unit->interface.functions.count;
    tally->instructions += unit->interface.instruction_count;
    for (unsigned kind = 0; kind < OPEN_CLASS_COUNT; kind++)
        tally->proved[kind] += unit->interface.proved[kind];
    FOR_EACH (site, unit->interface.open)
        tally->open[site->kind]++;
    FOR_EACH (site, unit->link_open)
        tally->open[site->kind]++;
}

static void judge_unit(struct judge *judge, struct unit *unit, void *state)
{
    struct tally *tally = &judge->verdict->tally;

    (void)state;
    if (unit->contents && unit->standing != STANDING_UNUSED) {
        judge_library(judge, unit);
        return;
    }
    switch (unit->standing) {
    case STANDING_CHECKED:
        judge_checked_unit(judge, unit);
        break;
    case STANDING_TOOLCHAIN:
        check_foreign_calls(judge, unit);
        tally->toolchain_inputs++;
        break;
    case STANDING_TRUSTED:
        check_foreign_calls(judge, unit);
        tally->trusted_inputs++;
        break;
    case STANDING_REFUSED:
        report_unit(judge, unit, reason_for_refusal(unit));
        break;
    case STANDING_UNUSED:
        break;
    }
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Each library has names of its own. */
static void drop_repeated_imports(struct verdict *verdict)
{
    uint32_t kept = 0;

    FOR_EACH (name, verdict->imports)
        if (kept && strcmp(*name, verdict->imports.items[kept - 1]) == 0)
            free(*name);
        else
            verdict->imports.items[kept++] = *name;
    verdict->imports.count = kept;
}

static void list_imports(struct judge *judge)
{
    FOR_EACH (unit, judge->program->units) {
        if (unit->standing != STANDING_CHECKED || !(unit->may_import || unit->within))
            continue;
        for (uint32_t i = 0; i < unit->object.symbols.count; i++) {
            struct global *global = unit->globals[i];
            if (global && !global->definition.symbol && !global->imported) {
                global->imported = true;
                *ARRAY_PUSH(judge->verdict->imports) = xstrdup(global->key);
            }
        }
    }
    ARRAY_SORT(judge->verdict->imports, compare_strings);
    drop_repeated_imports(judge->verdict);
}

static void require_some_code(struct judge *judge)
{
    FOR_EACH (unit, judge->program->units)
        if (unit->standing == STANDING_REFUSED ||
            (unit->standing != STANDING_TOOLCHAIN && unit_has_code(unit)))
            return;
    judge_report(judge, (struct complaint){.kind = FINDING_NO_CODE, .severity = SEVERITY_UNPROVED},
                 "%s", finding_descriptions[FINDING_NO_CODE].message);
}

/* For checked code a contract would be the signature to check it against. */
static void refuse_contracts_of_checked_code(struct judge *judge)
{
    FOR_EACH (contract, judge->program->policy->contracts) {
        if (contract->name.place.file->standard)
            continue;
        const struct global *global = symbols_find(&judge->symbols, contract->name.text);
        if (global && binding_function(global->definition) != NO_INDEX)
            judge_report_policy(judge, FINDING_POLICY, contract->name.place,
                                "a contract for certified code is not implemented yet, and %s "
                                "defines '%s'",
                                global->definition.unit->name, contract->name.text);
    }
}

void judge_open(struct judge *judge, struct program *program, struct verdict *verdict)
{
    *judge = (struct judge){.program = program, .verdict = verdict};
    *verdict = (struct verdict){0};
    symbols_resolve(&judge->symbols, program);
    judge->facts = facts_create(judge);
    offer_rules(judge);
    bind_relaxations(judge);
}

void judge_close(struct judge *judge)
{
    if (judge->program->sealing)
        sealing_note_waivers(judge->program->sealing, judge);
    FOR_EACH (relaxation, judge->relaxations)
        ARRAY_FREE(relaxation->selection.items);
    ARRAY_FREE(judge->relaxations);
    function_index_free(&judge->functions);
    rules_free(judge->rules);
    link_rules_free(judge->link_rules);
    facts_free(judge->facts);
    if (judge->causes)
        htab_delete(judge->causes);
    symbols_free(&judge->symbols);
}

void judge_by_default(struct judge *judge)
{
    judge_units(judge, &(struct unit_pass){.run = judge_unit}, NULL);
    check_link_types(judge);
    check_entry_points(judge);
    check_section_names(judge);
}

void judge_images(struct program *program, struct verdict *verdict)
{
    struct judge judge;

    judge_open(&judge, program, verdict);
    FOR_EACH (unit, program->units)
        if (unit->contents)
            judge_library(&judge, unit);
    judge_close(&judge);
}

void judge_goal(struct program *program, const struct statement *goal, struct verdict *verdict)
{
    struct judge judge;

    judge_open(&judge, program, verdict);
    FOR_EACH (unit, program->units)
        judge_unit(&judge, unit, NULL);
    verdict_free(verdict);
    answer_goal(&judge, goal);
    judge_close(&judge);
}

void judge_program(struct program *program, struct verdict *verdict)
{
    struct judge judge;

    judge_open(&judge, program, verdict);
    judge_by_default(&judge);
    FOR_EACH (unit, program->units)
        if (unit->standing == STANDING_CHECKED && !unit->contents)
            count_checked_unit(&verdict->tally, unit);
    if (!program->options.probe) {
        refuse_contracts_of_checked_code(&judge);
        report_vouchers(&judge);
        enforce_restrictions(&judge);
        check_husks(&judge);
    }
    if (program->sealing)
        sealing_note_program(program->sealing, &judge);
    if (program->options.kind == LINK_FILES) {
        require_some_code(&judge);
        warn_of_bytecode(&judge);
        report_needless_relaxations(&judge);
        list_imports(&judge);
    }
    judge_close(&judge);
}
