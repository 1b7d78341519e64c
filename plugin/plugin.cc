/* GCC's entry point. Nothing here may need a symbol of the C front end, since the C++ compiler and
   the link-time optimizer are given the plugin too. */
#include "passes/gcc.h"
#include "passes/passes.h"
#include "plugin/capture.h"
#include "plugin/dependencies.h"
#include "plugin/emitter.h"
#include "plugin/site-policy.h"

#include <diagnostic-core.h>
#include <langhooks.h>
#include <plugin-version.h>

int plugin_is_GPL_compatible;

/* GCC's own check also compares how it was configured, and so fails on a compiler that was moved.
   Another GCC may have none of the functions that report an error. */
static void require_version(const plugin_gcc_version *running)
{
    if (strcmp(running->basever, gcc_version.basever) == 0 &&
        strcmp(running->datestamp, gcc_version.datestamp) == 0)
        return;
    fprintf(
        stderr,
        "%s: fatal error: the certify plugin was built for GCC %s (%s), but this is GCC %s (%s); "
        "build certify again with this compiler\n",
        progname, gcc_version.basever, gcc_version.datestamp, running->basever, running->datestamp);
    exit(FATAL_EXIT_CODE);
}

/* Returns the policy's path, or NULL. */
static const char *read_arguments(const plugin_name_args *plugin)
{
    const char *policy = NULL;

    for (int i = 0; i < plugin->argc; i++) {
        const char *key = plugin->argv[i].key, *value = plugin->argv[i].value;

        if (strcmp(key, "guard") == 0)
            error("%<-fplugin-arg-%s-guard%> is not implemented", plugin->base_name);
        else if (strcmp(key, "policy") != 0)
            error("unknown option %<-fplugin-arg-%s-%s%>", plugin->base_name, key);
        else if (!value || !*value)
            error("%<-fplugin-arg-%s-policy%> needs the name of a file", plugin->base_name);
        else
            policy = value;
    }
    return policy;
}

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version)
{
    require_version(version);

    const char *policy = read_arguments(plugin);
    bool is_optimizer = strcmp(lang_hooks.name, "GNU GIMPLE") == 0;

    /* Only the gate knows which objects the optimizer's code came from, so the policy is left to
     * it. */
    if (is_optimizer)
        policy = NULL;
    /* The assembler hook certifies other languages, from their code alone. */
    if (lang_GNU_C() || is_optimizer) {
        passes_register(plugin->base_name);
        capture_install();
    }
    emitter_configure(plugin->full_name, policy);
    if (policy)
        site_policy_install();
    dependencies_install();
    return 0;
}
