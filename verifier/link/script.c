#include "verifier/link/script.h"

#include "verifier/base/array.h"

#include <ctype.h>
#include <string.h>

static bool is_listing_command(const char *word, size_t length)
{
    static const char *const commands[] = {"INPUT",  "GROUP",       "SEARCH_DIR",
                                           "EXTERN", "OUTPUT_ARCH", "OUTPUT_FORMAT"};

    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strlen(commands[i]) == length && memcmp(commands[i], word, length) == 0)
            return true;
    return false;
}

static bool is_name_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter & 0x80 ||
           (letter && strchr("_./-+:~$", letter));
}

static bool starts_comment(const char *at, const char *end)
{
    return end - at >= 2 && memcmp(at, "/*", 2) == 0;
}

/* Where the text goes on after `closer`, or NULL. */
static const char *after(const char *at, const char *end, const char *closer)
{
    const char *found = memmem(at, end - at, closer, strlen(closer));

    return found ? found + strlen(closer) : NULL;
}

bool script_only_names_inputs(const char *text, size_t size)
{
    const char *at = text, *end = text + size;
    size_t depth = 0;

    while (at && at < end) {
        if (starts_comment(at, end)) {
            at = after(at + 2, end, "*/");
        } else if (*at == '"' && depth) {
            at = after(at + 1, end, "\"");
        } else if (is_name_letter(*at)) {
            /* A name takes in the slash of a comment that touches it, and the star is refused. */
            const char *word = at;
            while (at < end && is_name_letter(*at))
                at++;
            if (depth == 0 && !is_listing_command(word, at - word))
                return false;
        } else if (*at == '(' || (*at == ')' && depth)) {
            depth = *at++ == '(' ? depth + 1 : depth - 1;
        } else if (isspace((unsigned char)*at) || *at == ',' || *at == ';') {
            at++;
        } else {
            return false;
        }
    }
    return at && depth == 0;
}
