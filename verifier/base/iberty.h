/* libiberty supplies allocation that cannot fail, strings, hash tables and child processes. */
#ifndef CERTIFY_BASE_IBERTY_H
#define CERTIFY_BASE_IBERTY_H

/* Its header declares basename differently from glibc unless told that there is one. */
#define HAVE_DECL_BASENAME 1

#include <stddef.h>

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>

#endif
