/* What an interface says of a value, in terms that mean something outside the checker. */
#ifndef CERTIFY_DOMAIN_KNOWN_H
#define CERTIFY_DOMAIN_KNOWN_H

#include <stdbool.h>
#include <stdint.h>

enum known_kind {
    KNOWN_NUMBER,    /* its low `width` bytes, unsigned, lie in [low, high] */
    KNOWN_PARAMETER, /* all that the register `parameter` held on entry to the function */
    KNOWN_ADDRESS,   /* the base plus `low` */
    /* The word that lay at the base plus an offset in [low, high]. If the index has no known
       bound, `is_unbounded` is set, and both are the offset for an index of 0. */
    KNOWN_LOAD
};

/* One thing that a register may hold. A list of them for one register is complete: the register
   holds one of them in every run. An empty list says nothing. */
struct known_value {
    int64_t low, high;
    /* The base is the global `symbol` or, if that is NO_INDEX, the start of `section`. */
    uint32_t symbol, section;
    uint16_t stride;   /* a load's offset differs from `low` by a multiple of this; never 0 */
    uint8_t kind;      /* enum known_kind */
    uint8_t argument;  /* in a call's `arguments`: the enum reg that holds it */
    uint8_t parameter; /* enum reg */
    uint8_t width;     /* 4 or 8; only a number has 4 */
    bool is_unbounded;
};

#endif
