/* `module "FILE.so"`: loads one of the site's own modules, and runs it. */
#include "verifier/link/host.h"

#include <dlfcn.h>
#include <string.h>

/* The path always has a slash, so that the loader does not search for it. The caller frees it. */
static char *module_path(const struct word *name)
{
    const char *policy = name->place.file->path;
    int folder = (int)(lbasename(policy) - policy);

    if (name->text[0] == '/')
        return xstrdup(name->text);
    return xasprintf("%s%.*s%s", folder ? "" : "./", folder, policy, name->text);
}

/* NULL once the error is filled in. The library stays loaded. */
static const struct certify_module *load(const char *path, struct error *error)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct certify_module *module = library ? dlsym(library, "certify_module") : NULL;

    if (!library)
        fail(error, "cannot load the module: %s", dlerror());
    else if (!module)
        fail(error, "%s is no module: it does not export 'certify_module'", path);
    else if (module->version == 0 || module->version > CERTIFY_MODULE_VERSION)
        fail(error, "%s is for version %u of <certify/module.h>, and this certify has version %u",
             path, module->version, CERTIFY_MODULE_VERSION);
    else if (!module->name || !module->check)
        fail(error, "the 'certify_module' of %s lacks a name or a check", path);
    else
        return module;
    return NULL;
}

static void check(struct certify_host *host)
{
    const struct word *name = &host_statement(host)->subjects.items[0];
    struct judge *judge = host_facts(host)->judge;
    struct error error;

    if (link_kind_of(judge) == LINK_ONE_UNIT)
        return;
    char *path = module_path(name);
    const struct certify_module *module = load(path, &error);
    if (module)
        host_hand_over(host, module);
    else if (!host_is_trial(host))
        judge_report_policy(judge, FINDING_MODULE, name->place, "%s", error.text);
    free(path);
}

const struct certify_module site_module = {CERTIFY_MODULE_VERSION, "module", check};
