/* Apart from front.c, which the launcher uses without the policy's reader. */
#include "verifier/cli/report.h"

bool read_policies(struct policy *policy, const char *library, const char *site_path)
{
    char *standard = installed_path(library, "std/default.policy");
    bool sound = policy_read_standard(policy, standard);

    free(standard);
    return sound && (!site_path || policy_read(policy, site_path));
}

void print_mistakes(const struct policy *policy)
{
    struct verdict verdict;

    verdict_of_mistakes(policy, &verdict);
    print_findings(&verdict);
    verdict_free(&verdict);
}

bool load_policy(struct policy *policy, const char *library, const char *site_path)
{
    if (read_policies(policy, library, site_path))
        return true;
    print_mistakes(policy);
    return false;
}

bool is_probe(const struct policy *policy, const char *output)
{
    char *written = xasprintf("%.*s.", (int)(lbasename(output) - output), output);
    char *folder = lrealpath(written); /* or ".." could lead out of a probe's folder */
    char *path = concat(folder, "/", lbasename(output), NULL);
    bool probe = policy_toolchain_has(policy, TOOLCHAIN_PROBES, lbasename(output)) ||
                 policy_toolchain_has(policy, TOOLCHAIN_PROBES, path);

    free(path);
    free(folder);
    free(written);
    return probe;
}
