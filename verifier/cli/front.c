#include "verifier/cli/front.h"

#include "verifier/base/iberty.h"

#include <errno.h>
#include <ftw.h>
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

char *installed_path(const char *library, const char *name)
{
    char program[PATH_MAX] = "";

    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        strcpy(program, "/proc/self/exe");
    return xasprintf("%.*s%s/%s", (int)(lbasename(program) - program), program, library, name);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    return remove(path);
}

void remove_folder(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *chosen_policy(const char *given)
{
    const char *inherited = getenv("CERTIFY_POLICY");

    return given ? given : inherited && inherited[0] ? inherited : NULL;
}

/* The marks that reorder text count as printable, but can disguise a message. */
static bool is_harmless(wchar_t letter)
{
    return iswprint(letter) && !(letter >= 0x202a && letter <= 0x202e) &&
           !(letter >= 0x2066 && letter <= 0x2069);
}

/* The length of the harmless character that starts the text, or 0. */
static size_t harmless_length(const char *text)
{
    static locale_t unicode;
    wchar_t letter;

    if ((unsigned char)*text < 0x80)
        return *text >= ' ' && *text != 0x7f;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0);
    locale_t previous = uselocale(unicode);
    size_t length = mbrtowc(&letter, text, strnlen(text, 4), &(mbstate_t){0});
    if (length > 4 || !is_harmless(letter))
        length = 0;
    uselocale(previous);
    return length;
}

char *plain_text(const char *text)
{
    char *copy = xmalloc(strlen(text) * strlen("\\xNN") + 1), *end = copy;

    while (*text) {
        size_t length = harmless_length(text);
        if (length)
            end = mempcpy(end, text, length);
        else
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    *end = '\0';
    return copy;
}

int complain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *message = xvasprintf(format, arguments), *plain = plain_text(message);
    va_end(arguments);
    fprintf(stderr, "%s: error: %s\n", program_invocation_short_name, plain);
    free(plain);
    free(message);
    return STATUS_BAD_INPUT;
}

int complain_of_option(int option, char **argv)
{
    if (option == ':')
        return complain("'%s' needs a value", argv[optind - 1]);
    if (optopt && argv[optind - 1][1] != '-')
        return complain("unknown option '-%c'; try `certify %s --help`", optopt, argv[0]);
    return complain("unknown option '%s'; try `certify %s --help`", argv[optind - 1], argv[0]);
}
