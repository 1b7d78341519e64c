/* The inputs of one link or one check, and what the linker was told to make of them. */
#ifndef CERTIFY_LINK_PROGRAM_H
#define CERTIFY_LINK_PROGRAM_H

#include "policylang/policy.h"
#include "verifier/check/interface.h"
#include "verifier/format/manifest.h"

enum unit_kind {
    UNIT_OBJECT,
    UNIT_LIBRARY, /* shared: its object has only symbols, or nothing once it is checked */
    UNIT_SCRIPT   /* a linker script that may add code: its object is empty */
};

enum standing {
    STANDING_CHECKED, /* it has an interface; all the others are foreign */
    STANDING_TOOLCHAIN,
    STANDING_TRUSTED,
    STANDING_REFUSED,
    STANDING_UNUSED /* the linker read it, and found no need for it */
};

/* When a running process mapped a file; with dlmopen, both. */
enum load_time {
    LOADED_AT_START = 1,
    LOADED_LATER = 2
};

struct unit {
    char *name;      /* for people: "libz.a(crc32.o)" */
    char *path;      /* of the file, or of its archive */
    char *member;    /* or NULL */
    char *thin_path; /* of the member's own file, if its archive is thin; or NULL */
    enum unit_kind kind;
    enum standing standing;
    const struct statement *trust; /* the one that made it trusted */
    char *remark;                  /* why it is refused, where there is more to say; or NULL */

    struct input file; /* of an object that is to be checked, until program_load has read it */
    char *load_error;  /* why it could not, or NULL */
    struct object object;
    struct library library; /* owns a library's symbols */
    enum certificate_status certificate_status;
    struct certificate certificate;
    struct interface interface;
    void *entry; /* from the cache: it holds the arrays of those two, and perhaps the object's */
    bool unreadable; /* the checker gave up */

    uint8_t sha256[32];            /* of its file, if a seal or a signed interface needs it */
    const struct voucher *voucher; /* only while it is being loaded */
    const struct statement
        *vouched;    /* the `accept interfaces` that spared it the checker, or NULL */
    char *unvouched; /* why the signed interfaces beside it did not, or NULL */

    struct contents *contents;     /* of a library that has a manifest, or NULL */
    const struct contents *within; /* of the library that this object is part of, or NULL */

    uint8_t load_time; /* enum load_time, of the unit's file; 0 but under `certify run` */

    ARRAY(struct open_site) link_open; /* sites that only linking shows to be open */

    /* These last only while the program is being judged. */
    struct global **globals; /* for each symbol; NULL for a local one */
    bool may_import;         /* some name of its own had no definition when it was entered */
    bool *discarded;         /* for each section: it lost to another COMDAT copy */
};

enum link_kind {
    LINK_ONE_UNIT, /* a compilation: what is elsewhere is skipped */
    LINK_FILES,    /* `certify check`: parts of any number of programs */
    LINK_PARTIAL,  /* ld -r */
    LINK_SHARED,
    LINK_EXECUTABLE
};

struct link_options {
    enum link_kind kind;
    bool probe;            /* a build system's question to the toolchain */
    bool running;          /* the units are the files that a process has mapped so far */
    bool binds_now;        /* -z now */
    bool signs_interfaces; /* so it takes none on trust */
    name_list exports;     /* of the linked file */
    name_list entries;     /* symbols that the loader runs */
    name_list wrapped;
    assignment_list assignments;
    const char *init, *fini; /* two of the entries */
};

struct program {
    const struct policy *policy;
    struct link_options options;
    struct toolchain *toolchain; /* NULL for LINK_ONE_UNIT */
    struct store *cache;         /* of interfaces, or NULL */
    struct sealing *sealing;     /* NULL unless the output is to be sealed */
    unsigned jobs;               /* threads to judge it on, as for program_load */
    struct foresight *foresight; /* or NULL */
    ARRAY(struct unit) units;    /* in the order in which the linker loads them */

    uint32_t rival_choice, most_rivals; /* see verifier/link/rivals.h */
};

/* An open file or member. */
struct source {
    const char *name;
    struct input input;
    const struct stat *status; /* of the open file, if its name may lead to another; or NULL */
    char sha256[2 * 32 + 1];   /* empty until a policy asks */
};

/* The errors of all these name the file. */
bool source_open(struct source *source, const char *path, struct error *error);
bool source_read_archive(const struct source *source, struct archive *archive, struct error *error);
bool source_is_thin_archive(const struct source *archive);

/* Makes a unit of an object, a shared library or a linker script, and decides its standing.
   `archive` is NULL unless the source is a member. An object that is to be checked is not read yet.
 */
bool program_add(struct program *program, struct source *archive, struct source *source,
                 struct error *error);
bool program_add_member(struct program *program, struct source *archive,
                        const struct member *member, struct error *error);

/* Adds an object, a shared library, or every member of an archive. */
bool program_add_file(struct program *program, const char *path, struct error *error);
/* Likewise, and closes the source. */
bool program_add_source(struct program *program, struct source *source, struct error *error);

/* Reads and checks the objects that were left unread, on up to `jobs` threads; 0 is one for each
   processor. It fails only for one that cannot be read. */
bool program_load(struct program *program, unsigned jobs, struct error *error);

typedef ARRAY(char *) problem_list;

/* Adds and loads the files at `paths`, which end in NULL, and lists the first problem of each. */
void program_load_files(struct program *program, char *const *paths, unsigned jobs,
                        problem_list *problems);

/* Loads the program, and checks the parts of its shared libraries too. */
bool program_check(struct program *program, unsigned jobs, struct error *error);

void program_free(struct program *program);

/* In place of program_free, in a process that is about to end. */
void program_abandon(struct program *program);

/* A glob with a slash is matched against the path, and one with none against its base name. Either
   may match a library's soname or a member's name instead, or both in the form "libz.a(crc32.o)".
   A part of a shared library also answers to whatever the library does. */
bool unit_matches(const struct unit *unit, const char *glob);

/* Whether a DT_NEEDED entry with this name means the unit, or any of the program's. */
bool library_answers_to(const struct unit *unit, const char *needed);
bool program_has_library(const struct program *program, const char *needed);

/* Where a library that `user` needs would lie in a folder of a search path, which may start with
   $ORIGIN. The caller frees it. */
char *library_candidate(const struct contents *user, const char *folder, const char *needed);

/* Empties the unit, and makes it STANDING_UNUSED. */
void unit_drop(struct unit *unit);

/* Trusted ones too in `certify check`, which tells of a `trust` that is needless. */
bool unit_wants_check(const struct program *program, const struct unit *unit);
bool unit_read_object(struct unit *unit, const struct input *input, struct error *error);

bool unit_has_code(const struct unit *unit);

/* Its certificate is stale or has gaps, so the checker could not tell where its functions are. */
bool unit_has_unchecked_code(const struct unit *unit);

/* Its parts follow it in the program, as units of their own. */
static inline bool unit_is_checked_library(const struct unit *unit)
{
    return unit->kind == UNIT_LIBRARY && unit->standing == STANDING_CHECKED;
}

static inline bool unit_discards(const struct unit *unit, struct position position)
{
    return position.section < unit->object.sections.count && unit->discarded[position.section];
}

#endif
