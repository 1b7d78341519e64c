#ifndef EXAMPLE_WORDS_H
#define EXAMPLE_WORDS_H

unsigned count_words(const char *text);

#endif
