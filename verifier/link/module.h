/* <certify/module.h>: what a verification module sees of a program, and how it objects to it.
   certify's own properties are written against this header too. A module is a shared library that
   defines `certify_module`; the policy loads it with `module "./FILE.so";`. */
#ifndef CERTIFY_MODULE_H
#define CERTIFY_MODULE_H

#include <stdbool.h>
#include <stdint.h>

/* Later versions only add members at the ends of these structures. */
#define CERTIFY_MODULE_VERSION 1

/* A function, a piece of data, an object, a site, a text or a number. Equal things have equal
   terms, and 0 is none. */
typedef uint32_t certify_term;

/* A set of facts. It lasts until the module's check returns. */
struct certify_relation {
    uint32_t arity, count;
    const certify_term *rows; /* count * arity terms */
};

enum certify_reach {
    CERTIFY_UNREACHED,
    CERTIFY_MAY_BE_REACHED, /* only along a path that may not exist */
    CERTIFY_REACHED
};

enum certify_severity {
    CERTIFY_WARNING,
    CERTIFY_UNPROVED, /* the message reads on from "cannot prove that" */
    CERTIFY_VIOLATED
};

struct certify_finding {
    const char *name; /* "family.detail" */
    enum certify_severity severity;
    certify_term site; /* or a function, or an object */
    certify_term path; /* if not 0, the steps from the scope to this code are noted */
    uint64_t cause;    /* findings that differ only in their sites are told once */
};

/* The statement that a module is run for. */
struct certify_statement {
    uint32_t subject_count;
    const char *const *subjects; /* the names or strings after its keywords */
    uint64_t limit;              /* of `require stack` */
};

struct certify_host {
    const struct certify_statement *statement;

    /* A fact of the vocabulary, or a rule of the policy's; NULL if there is none of that name. */
    const struct certify_relation *(*relation)(struct certify_host *, const char *name);
    /* A text, or how people know any other term. */
    const char *(*text)(struct certify_host *, certify_term);
    int64_t (*number)(struct certify_host *, certify_term);
    certify_term (*text_term)(struct certify_host *, const char *text);

    /* Whether the statement's scope leads to this code, around its exceptions. */
    enum certify_reach (*reach)(struct certify_host *, certify_term code);

    /* A note joins the latest finding, unless that was waived or a repeat. `site` may be 0. */
    __attribute__((format(printf, 3, 4))) void (*report)(struct certify_host *,
                                                         const struct certify_finding *,
                                                         const char *format, ...);
    __attribute__((format(printf, 3, 4))) void (*note)(struct certify_host *, certify_term site,
                                                       const char *format, ...);
};

struct certify_module {
    uint32_t version; /* CERTIFY_MODULE_VERSION */
    const char *name;
    void (*check)(struct certify_host *);
};

extern const struct certify_module certify_module;

#endif
