/* `certify cache`: shows or clears the cache of interfaces. */
#include "verifier/cache/folder.h"
#include "verifier/cache/store.h"
#include "verifier/cli/commands.h"
#include "verifier/cli/front.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void show(const struct store *store, const char *path)
{
    struct store_usage usage = store_measure(store);
    char *plain = plain_text(path);

    printf("folder:  %s\nentries: %" PRIu64 "\nsize:    %" PRIu64 "K\nlimit:   %" PRIu64 "K\n",
           plain, usage.entries, usage.bytes >> 10, usage.limit >> 10);
    free(plain);
}

int cache_command(int argc, char **argv)
{
    bool clears = argc == 2 && strcmp(argv[1], "clear") == 0;
    int status = STATUS_ACCEPTED;
    struct error error;

    if (argc > 1 && !clears && (argc > 2 || strcmp(argv[1], "show") != 0))
        return complain("cache takes `show` or `clear`; try `certify cache --help`");

    char *path = folder_path();
    struct store *store = store_open(&error);
    if (!store)
        status = complain("the cache%s%s is not used: %s", path ? " in " : "", path ? path : "",
                          error.text);
    else if (!clears)
        show(store, path);
    else if (!store_clear(store))
        status = complain("some entries in %s cannot be removed", path);
    store_close(store);
    free(path);
    return status;
}
