/* ELF's own headers, for what libbfd does not tell, and to screen a file before libbfd sees it. */
#ifndef CERTIFY_OBJECT_HEADERS_H
#define CERTIFY_OBJECT_HEADERS_H

#include "verifier/object/input.h"

#include <elf.h>

struct headers {
    Elf64_Ehdr file;
    ARRAY(Elf64_Shdr) sections;
};

/* Sets `kind` and `foreign` from the bytes. */
void headers_classify(struct input *input);

/* Succeeds for an x86-64 file whose sections lie within it and apart from each other. */
bool headers_read(const struct input *input, struct headers *headers, struct error *error);

/* The index of the first section of this type, or 0. */
uint32_t headers_find(const struct headers *headers, uint32_t type);

#endif
