#include "testsuite/object/tools.h"

#include "config.h"
#include "verifier/base/iberty.h"

static _Noreturn void give_up(const char *what, const char *detail)
{
    unit_check(false, "cannot %s: %s", what, detail);
    exit(EXIT_FAILURE);
}

bool shell(const char *format, ...)
{
    char *words[] = {"sh", "-c", NULL, NULL};
    va_list arguments;
    int status = -1, cause;

    va_start(arguments, format);
    words[2] = xvasprintf(format, arguments);
    va_end(arguments);
    setenv("gcc", CERTIFY_GCC, true);
    pex_one(PEX_SEARCH, words[0], words, words[0], NULL, NULL, &status, &cause);
    free(words[2]);
    return status == 0;
}

void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    if (!file || fprintf(file, "%s\n", text) < 0 || fclose(file) != 0)
        give_up("write", path);
}

void assemble(const char *text, const char *path)
{
    write_text("input.s", text);
    if (!shell("as --no-warn input.s -o %s", path))
        give_up("assemble", text);
}

struct object load(const char *path)
{
    struct object object;
    struct error error;

    if (!object_load(path, &object, &error))
        give_up("load an object", error.text);
    return object;
}

const struct section *section_named(const struct object *object, const char *name)
{
    FOR_EACH (section, object->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    give_up("find a section", name);
}

const struct symbol *symbol_named(const struct object *object, const char *name)
{
    FOR_EACH (symbol, object->symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    give_up("find a symbol", name);
}

struct position position_of(const struct object *object, const char *symbol)
{
    const struct symbol *found = symbol_named(object, symbol);

    return (struct position){found->section, (uint32_t)found->value};
}
