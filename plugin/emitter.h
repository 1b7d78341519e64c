/* Runs certify-emit, at most once for a unit. emit/channel.h says how the two talk. */
#ifndef CERTIFY_PLUGIN_EMITTER_H
#define CERTIFY_PLUGIN_EMITTER_H

#include <stdio.h>

enum shared_file_kind {
    SHARED_FACTS,
    SHARED_ASSEMBLY,
    SHARED_PLACES,
    SHARED_RESULT, /* what certify-emit prints */
    SHARED_FILE_COUNT
};

/* A file in memory, made when it is first asked for. */
FILE *shared_file(shared_file_kind kind);

/* Returns its size. */
size_t finish_writing(FILE *file);

/* Whether the assembler hook is sure to get this unit's assembly in a temporary file, with no
   option of the user's. */
bool hook_gets_assembly(void);

/* `policy` is a path, or NULL. */
void emitter_configure(const char *plugin_path, const char *policy);

/* The path of a file in lib/certify. The caller frees it. */
char *installed_file(const char *name);

/* Returns the channel. */
FILE *emitter_start(void);
bool emitter_is_running(void);

/* Each reports the findings and waits for certify-emit to end. The first has it certify the shared
   files, and is true if it did. */
bool emitter_certify(void);
void emitter_stop(void);

/* The next field of a message, or an empty one. The caller frees it. */
char *read_field(FILE *from);

#endif
