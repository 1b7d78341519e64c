#include "emit/driver.h"

#include "verifier/base/iberty.h"

#include <string.h>

/* gcc quotes each word for a shell. They last as long as the process. */
static char **words_of(const char *variable)
{
    static char *none[] = {NULL};
    const char *value = getenv(variable);

    return value && *value ? buildargv(value) : none;
}

static char **gcc_options(void)
{
    static char **options;

    if (!options)
        options = words_of("COLLECT_GCC_OPTIONS");
    return options;
}

static bool has_exact_option(const char *option)
{
    for (char **word = gcc_options(); *word; word++)
        if (strcmp(*word, option) == 0)
            return true;
    return false;
}

bool driver_has_option(const char *prefix)
{
    for (char **word = gcc_options(); *word; word++)
        if (strncmp(*word, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

void driver_option_values(const char *option, word_vector *values)
{
    for (char **word = gcc_options(); *word; word++)
        if (strcmp(*word, option) == 0 && word[1])
            *ARRAY_PUSH(*values) = *++word;
}

void driver_assembler_options(word_vector *options)
{
    static char **words;

    if (!words)
        words = words_of("COLLECT_AS_OPTIONS");
    for (char **word = words; *word; word++)
        *ARRAY_PUSH(*options) = *word;
}

static char *as_object_name(const char *path)
{
    const char *suffix = strrchr(lbasename(path), '.');

    return xasprintf("%.*s.o", (int)(suffix ? (size_t)(suffix - path) : strlen(path)), path);
}

const char *driver_output(void)
{
    word_vector outputs = {0};

    driver_option_values("-o", &outputs);

    const char *output = outputs.count ? outputs.items[outputs.count - 1] : NULL;

    ARRAY_FREE(outputs);
    return output;
}

char *driver_output_name(const char *source)
{
    const char *output = driver_output();

    if (output && has_exact_option("-S"))
        return as_object_name(output);
    if (output && has_exact_option("-c"))
        return xstrdup(output);
    return as_object_name(lbasename(source));
}

bool driver_saves_temporaries(void)
{
    return driver_has_option("-save-temps");
}

bool driver_is_in_link(void)
{
    return has_exact_option("-fltrans") || driver_has_option("-flinker-output=");
}
