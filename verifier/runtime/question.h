/* What the auditor inside a program asks: may these files run together? A question is a run of
   strings, each starting with a tag, and then an empty one. `certify run` leaves the settings at
   the front of the environment, and the auditor adds the day and the files.

   The cache remembers that a question was answered with yes. Its entry has a TAG_SOURCE and a
   TAG_STAMP for each further file that the answer rests on, an empty string, and the question.

   question.c is part of the auditor too, and so needs no C library. */
#ifndef CERTIFY_RUNTIME_QUESTION_H
#define CERTIFY_RUNTIME_QUESTION_H

#include "verifier/cache/store.h"

#include <sys/stat.h>

#define SETTING_PREFIX "CERTIFY_RUN="
#define JUDGE_COMMAND "judge-load"

enum question_tag {
    TAG_VERIFIER = 'V',
    TAG_CACHE = 'C', /* only if nobody else can write to the folder */
    TAG_CACHE_SIZE = 'Z',
    TAG_POLICY = 'P',
    TAG_KEY = 'K',
    TAG_PROGRAM = 'N', /* the last setting */
    TAG_DAY = 'D',     /* since statements and seals expire */
    /* For each file, in the order of loading: one of these with its name, and then the next two. */
    TAG_AT_START = 'S',
    TAG_OPENED_LATER = 'L',
    TAG_MAPPING = 'M',
    TAG_STAMP = 'T',
    TAG_SOURCE = 'W'
};

enum {
    QUESTION_LIMIT = 1 << 20,
    SECONDS_PER_DAY = 24 * 60 * 60,
    HEX_WORD = 16,
    STAMP_FILE_LENGTH = 2 * HEX_WORD, /* of the part that tells which file it is */
    STAMP_SIZE = 5 * HEX_WORD + 1
};

/* Writes HEX_WORD digits and a zero byte, and yields the place of the latter. */
char *write_hex(char *text, uint64_t word);

/* A file's device, inode, size and time of last change. Only the kernel sets that time. */
void write_stamp(char stamp[STAMP_SIZE], const struct stat *status);

uint64_t hash_bytes(const char *bytes, size_t size);

/* Names a question's entry. A collision is only a miss, as the entry repeats the question. */
struct key question_key(const char *question, size_t size);

/* `mapping` is the kernel's word for the file that is mapped there: "DEVICE INODE PATH". */
typedef void mapping_visitor(uintptr_t start, uintptr_t end, const char *mapping, void *context);

/* Goes through this process's memory. For one thread at a time. */
bool visit_mappings(mapping_visitor *visit, void *context);

const char *mapping_path(const char *mapping);

#endif
