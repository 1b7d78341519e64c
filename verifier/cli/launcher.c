/* The `certify` program. It is static, so that LD_PRELOAD and its kin run nothing in it before
   `certify run` has judged them, and so that it starts quickly. The other commands, and all help,
   are the verifier's. */
#include "verifier/cli/commands.h"
#include "verifier/cli/front.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool asks_for_help(const char *argument)
{
    return argument && (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0 ||
                        strcmp(argument, "--version") == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "run") == 0 && !asks_for_help(argv[2]))
        return start_command(argc - 1, argv + 1);

    char *verifier = installed_path(".", VERIFIER_PROGRAM);
    execv(verifier, argv);
    int status = complain("cannot run %s: %s", verifier, strerror(errno));
    free(verifier);
    return status;
}
