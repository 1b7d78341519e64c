#include "verifier/cli/survey.h"

#include "verifier/cli/report.h"

#include <stdio.h>
#include <string.h>

enum exit_status survey_open(struct survey *survey, const struct request *request,
                             const struct policy *policy, char *const *paths)
{
    *survey = (struct survey){0};
    if (files_open(&survey->program, request, policy, paths) != STATUS_ACCEPTED)
        return STATUS_BAD_INPUT;
    judge_open(&survey->judge, &survey->program, &survey->verdict);
    judge_by_default(&survey->judge);
    capability_map_open(&survey->map, survey->judge.facts);
    survey->is_open = true;
    return STATUS_ACCEPTED;
}

void survey_end(struct survey *survey)
{
    if (!survey->is_open)
        return;
    capability_map_close(&survey->map);
    judge_close(&survey->judge);
    verdict_free(&survey->verdict);
    survey->is_open = false;
}

void survey_close(struct survey *survey)
{
    survey_end(survey);
    files_close(&survey->program);
}

capability_set unit_capabilities(struct survey *survey, const struct unit *unit)
{
    return is_surveyed(unit)
               ? capabilities_reached(&survey->map, object_term(survey->judge.facts, unit))
               : 0;
}

capability_set all_capabilities(struct survey *survey)
{
    bool unseen;

    return program_capabilities(&survey->map, &unseen);
}

certify_term defined_function(struct survey *survey, struct unit *unit, uint32_t index)
{
    if (!is_surveyed(unit) || !unit->globals[index])
        return 0;

    struct binding binding = symbols_bind(&survey->judge.symbols, unit, index);
    uint32_t function = binding.unit == unit ? binding_function(binding) : NO_INDEX;
    return function == NO_INDEX ? 0 : function_term(survey->judge.facts, unit, function);
}

certify_term outermost_start(struct survey *survey, const struct goal *goal)
{
    const struct search *search = &survey->map.search;
    certify_term outer = 0, global = 0;

    FOR_EACH (unit, survey->program.units) {
        for (uint32_t i = 0; i < unit->object.symbols.count; i++) {
            certify_term function = defined_function(survey, unit, i);
            uint32_t node = term_index(function);

            if (!function || !goal_is_ahead(search, goal, node))
                continue;
            if (strcmp(unit->object.symbols.items[i].name, "main") == 0)
                return function;
            global = global ? global : function;
            if (!outer && search->first_arrivals[node] == search->first_arrivals[node + 1])
                outer = function;
        }
    }
    if (global)
        return outer ? outer : global;
    return goal->rows.view.count ? goal->rows.view.rows[0] : 0;
}

struct finding way_to_capability(struct survey *survey, certify_term start,
                                 enum capability capability)
{
    struct finding way = {0};

    way.site = note_way_to_capability(&survey->map, start, capability, &way);
    return way;
}

void print_notes(const struct finding *finding)
{
    FOR_EACH (note, finding->notes) {
        char *text = note_text(note);

        printf("  %s\n", text);
        free(text);
    }
}

char *spell_capabilities(capability_set capabilities)
{
    char *text = NULL;

    for (unsigned i = 0; i < CAPABILITY_COUNT; i++)
        if (capabilities >> i & 1)
            text = reconcat(text, text ? text : "", text ? ", " : "",
                            capability_descriptions[i].name, NULL);
    return text ? text : xstrdup("nothing");
}
