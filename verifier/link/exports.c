#include "verifier/link/exports.h"

#include "policylang/contract-index.h"
#include "verifier/link/toolchain.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <string.h>

static bool is_described(const struct program *program, struct binding binding)
{
    const char *file = NULL;

    if (!binding.unit)
        file = toolchain_definer(program->toolchain, binding.name);
    else if (binding.unit->standing == STANDING_TOOLCHAIN)
        file = lbasename(binding.unit->path);
    return file && policy_toolchain_has(program->policy, TOOLCHAIN_DESCRIBED, file);
}

/* The X of "vtable for X" and "virtual thunk to X". */
static const char *subject_of(const char *spelt)
{
    const char *word = strstr(spelt, " for ");

    word = word ? word : strstr(spelt, " to ");
    return word ? strchr(word + 1, ' ') + 1 : spelt;
}

static const struct export_family *first_match(const struct policy *policy, const char *spelt)
{
    const char *subject = subject_of(spelt);
    const struct export_family *family;

    for (uint32_t i = 0; (family = contract_index_family(policy->index, i)); i++)
        if (fnmatch(family->glob.text, subject, 0) == 0 ||
            (subject != spelt && fnmatch(family->glob.text, spelt, 0) == 0))
            return family;
    return NULL;
}

const struct export_family *export_family_of(const struct program *program, struct binding binding)
{
    if (!is_described(program, binding))
        return NULL;
    char *spelt = cplus_demangle_v3(binding.name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    const struct export_family *family = first_match(program->policy, spelt ? spelt : binding.name);

    free(spelt);
    return family;
}
