#include "verifier/cli/gate/linker.h"

#include "config.h"
#include "verifier/base/array.h"
#include "verifier/base/iberty.h"
#include "verifier/cli/gate/ld-options.h"

#include <string.h>

static const struct linker linkers[] = {
    {.name = "bfd",
     .program = CERTIFY_LD,
     .short_options = "-:a:A:b:c:de:Ef:F:gG:h:I:l:L:m:MnNo:O:P:qriR:sStT:u:vVwxXy:Y:z:()",
     .own_options = (const struct option[]){{0}},
     .hoards_files = true,
     .map_format = MAP_GNU,
     .map_start = "\n*default* ",
     .map_is_whole = true},
    {.name = "gold",
     .program = "ld.gold",
     .short_options = "-:b:de:Ef:F:gh:iI:l:L:m:MnNo:O:pqrR:sStT:u:vVxXy:Y:z:()",
     .own_options = gold_options,
     .trace_prefix = "",
     .map_format = MAP_GNU,
     .map_start = "\n ** file header"},
    {.name = "lld",
     .program = "ld.lld",
     .short_options = "-:b:de:Ef:F:gh:I:l:L:m:MnNo:O:qrR:sStT:u:vVxXy:z:()",
     .own_options = lld_options,
     .lacks_plugins = true,
     .trace_prefix = "",
     .escapes_paths = true,
     .map_format = MAP_COLUMNS,
     .map_start = "\n",
     .size_column = 2,
     .size_base = 16,
     .map_needs_folder = true},
    {.name = "mold",
     .program = "ld.mold",
     .short_options = "-:b:de:Ef:F:gh:I:l:L:m:MNo:O:qrR:sStT:u:vVxXy:z:()",
     .own_options = mold_options,
     .extra_option = "--no-fork",
     .trace_prefix = "trace: ",
     .traces_unused = true,
     .map_format = MAP_COLUMNS,
     .map_start = "\n",
     .size_column = 1,
     .size_base = 10,
     .map_fails_on_aliases = true}};

const struct linker *linker_named(const char *name)
{
    for (const struct linker *linker = linkers; linker < linkers + COUNT_OF(linkers); linker++)
        if (strcmp(linker->name, name) == 0)
            return linker;
    return NULL;
}

const struct linker *linker_at(const char *path)
{
    char *real = lrealpath(path);
    const char *name = lbasename(real), *dot = strrchr(name, '.');
    const struct linker *linker = linker_named(dot ? dot + 1 : name);

    free(real);
    return linker;
}
