/* certify-emit makes certificates: for the plugin, in the place of `as`, and for old objects. */
#include "emit/commands.h"
#include "verifier/cli/front.h"

#include <string.h>

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : "";

    if (argc > 0 && strcmp(lbasename(argv[0]), "as") == 0)
        return run_hook(argc, argv);
    if (strcmp(command, "unit") == 0)
        return run_unit(argc - 1, argv + 1);
    if (strcmp(command, "annotate") == 0)
        return run_annotate(argc - 1, argv + 1);
    return complain("this program is run by the plugin, by certify-gcc and by 'certify annotate'");
}
