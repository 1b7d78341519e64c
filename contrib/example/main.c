/* Counts the words of its arguments. */
#include "words.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    unsigned total = 0;

    for (int i = 1; i < argc; i++)
        total += count_words(argv[i]);
    printf("%u words\n", total);
    return 0;
}
