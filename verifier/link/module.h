/* <certify/module.h>: what a verification module sees of a program, and how it objects to it.
   certify's own properties are written against this header too. A module is a shared library that
   defines `certify_module`; the policy loads it with `module "./FILE.so";`. */
#ifndef CERTIFY_MODULE_H
#define CERTIFY_MODULE_H

#include <stdbool.h>
#include <stdint.h>

/* Later versions only add members at the ends of the host, the statement and the module. */
#define CERTIFY_MODULE_VERSION 1

/* A function, a piece of data, an object, a site, a text or a number. Equal things have equal
   terms, and 0 is none. */
typedef uint32_t certify_term;

/* A set of facts, sorted by its terms. It lasts until the module's check returns, as texts do. */
struct certify_relation {
    uint32_t arity, count;
    const certify_term *rows; /* count * arity terms */
};

static inline const certify_term *certify_row(const struct certify_relation *relation, uint32_t i)
{
    return relation->rows + (uint64_t)i * relation->arity;
}

/* The rows whose first column is `term`, by binary search. Not for the result of `reached`. */
static inline struct certify_relation certify_rows_of(const struct certify_relation *relation,
                                                      certify_term term)
{
    struct certify_relation found = {relation->arity, 0, relation->rows};
    uint32_t first = 0;

    for (uint32_t high = relation->count; first < high;) {
        uint32_t middle = first + (high - first) / 2;
        if (certify_row(relation, middle)[0] < term)
            first = middle + 1;
        else
            high = middle;
    }
    while (first + found.count < relation->count &&
           certify_row(relation, first + found.count)[0] == term)
        found.count++;
    if (found.count)
        found.rows = certify_row(relation, first);
    return found;
}

enum certify_reach {
    CERTIFY_UNREACHED,
    CERTIFY_EXCEPTED,
    CERTIFY_MAY_BE_REACHED, /* only along a path that may not exist */
    CERTIFY_REACHED
};

enum certify_severity {
    CERTIFY_WARNING,
    CERTIFY_UNPROVED, /* the message reads on from "cannot prove that" */
    CERTIFY_VIOLATED
};

struct certify_finding {
    const char *name; /* "family.detail", as `certify explain` lists them; or NULL */
    enum certify_severity severity;
    certify_term site; /* or a function, or an object; 0 is the statement itself */
    certify_term path; /* if not 0, the steps from the scope to this code are noted */
    uint64_t cause;    /* if not 0, findings with the same name, severity and cause are told once */
};

/* The statement that a module is run for. */
struct certify_statement {
    uint32_t subject_count;
    const char *const *subjects; /* the names after its keywords, or a module's arguments */
    uint64_t limit;              /* of `require stack` */
    bool scoped;                 /* it has an `in` */
    bool partial;                /* the rest of the program is yet to come, and is judged then */
    bool advising;               /* this is `certify check`, where warnings are welcome */
};

struct certify_host {
    const struct certify_statement *statement;

    /* A fact of the vocabulary, or a rule of the policy's; NULL if there is none of that name. */
    const struct certify_relation *(*relation)(struct certify_host *, const char *name);
    /* A text, or how people know any other term. */
    const char *(*text)(struct certify_host *, certify_term);
    int64_t (*number)(struct certify_host *, certify_term);
    certify_term (*text_term)(struct certify_host *, const char *text);
    /* One column: all that goes by this name, be it an alias, a clone or a header's spelling. */
    const struct certify_relation *(*known_as)(struct certify_host *, const char *name);

    /* One column: the code and data that the statement's scope names, or else the entry points. */
    const struct certify_relation *(*scope)(struct certify_host *);
    /* Whether an `except` of the statement's names this code. */
    bool (*is_excepted)(struct certify_host *, certify_term);
    /* Whether the scope leads to this code, around the statement's exceptions. */
    enum certify_reach (*reach)(struct certify_host *, certify_term code);
    /* The rows of a relation whose first column is code that the scope leads to, nearest first, and
       whose second is `key` (any, if that is 0). Much quicker than asking `reach` of each. */
    const struct certify_relation *(*reached)(struct certify_host *, const char *relation,
                                              certify_term key);

    /* False if the finding was waived, or is a repeat. A check may be run again with an exception
       left out, to learn whether that is needed; nothing is told then. */
    __attribute__((format(printf, 3, 4))) bool (*report)(struct certify_host *,
                                                         const struct certify_finding *,
                                                         const char *format, ...);
    /* Joins the latest finding, unless its report was false. `site` may be 0. */
    __attribute__((format(printf, 3, 4))) void (*note)(struct certify_host *, certify_term site,
                                                       const char *format, ...);
    /* Says what was proved, in the summary of `certify check`. */
    __attribute__((format(printf, 2, 3))) void (*conclude)(struct certify_host *,
                                                           const char *format, ...);
};

struct certify_module {
    uint32_t version; /* CERTIFY_MODULE_VERSION */
    const char *name;
    void (*check)(struct certify_host *);
};

extern const struct certify_module certify_module;

#endif
