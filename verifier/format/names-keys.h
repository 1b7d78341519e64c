/* The entries of .certify.names that are not about types. */
#ifndef CERTIFY_FORMAT_NAMES_KEYS_H
#define CERTIFY_FORMAT_NAMES_KEYS_H

enum {
    NAMES_OF_BODILESS = 1 /* the functions that the compiler kept no body of, between spaces */
};

#endif
