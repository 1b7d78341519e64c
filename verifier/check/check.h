/* The one-pass checker. */
#ifndef CERTIFY_CHECK_CHECK_H
#define CERTIFY_CHECK_CHECK_H

#include "verifier/check/interface.h"
#include "verifier/x86/decode.h"

/* Checks `certificate` against the object's bytes. The interface points into both. An object with
   no certificate is checked against an empty one. Fails only if the unwind tables are unreadable;
   all else is a finding. One decoder may serve many objects, but only one thread. */
bool check_object(const struct object *object, const struct certificate *certificate,
                  struct decoder *decoder, struct interface *interface, struct error *error);

#endif
