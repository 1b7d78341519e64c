#include "policylang/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Case is free, and swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char table[NEAREST_MAX_LENGTH + 1][NEAREST_MAX_LENGTH + 1];

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                table[i][j] = i + j;
                continue;
            }
            int best = MIN(table[i - 1][j], table[i][j - 1]) + 1;
            best = MIN(best, table[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    }
    return table[a_length][b_length];
}

void nearest_offer_prefix(struct nearest *nearest, const char *name, size_t length)
{
    size_t wanted_length = strnlen(nearest->wanted, NEAREST_MAX_LENGTH + 1);
    size_t longer = MAX(length, wanted_length);
    size_t too_far = nearest->hint[0] ? nearest->distance : longer / 2 + 1;

    if (longer > NEAREST_MAX_LENGTH || longer - MIN(length, wanted_length) >= too_far)
        return;
    size_t distance = edit_distance(nearest->wanted, wanted_length, name, length);
    if (distance >= too_far)
        return;
    nearest->distance = distance;
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean '%.*s'?", (int)length, name);
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    nearest_offer_prefix(nearest, name, strlen(name));
}
