#include "words.h"

unsigned count_words(const char *text)
{
    unsigned count = 0;

    for (char previous = ' '; *text; previous = *text++)
        count += previous == ' ' && *text != ' ';
    return count;
}
