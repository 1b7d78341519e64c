/* Completes a certificate by searching the object's own bytes. */
#ifndef CERTIFY_EMIT_INFER_H
#define CERTIFY_EMIT_INFER_H

#include "verifier/format/certificate.h"
#include "verifier/x86/decode.h"

/* Tells whether a library function of this name is known never to return, or to return twice:
   yields the enum signature_flag bits that apply. */
typedef unsigned known_flags_function(const char *name, void *context);

/* On entry, `certificate` is empty, or is a draft of what the compiler knows, in any order: its
   functions with their signatures and frame objects (which may overlap), a SITE_CALL for every
   call, its other sites and its asm statements. On return it has the form that the reader
   guarantees, with a record for each code section that is not empty. Faulty code gets a certificate
   too, which the checker then refuses. Fails only if the unwind tables are unreadable. */
bool infer_certificate(const struct object *object, struct decoder *decoder, enum origin origin,
                       known_flags_function *known_flags, void *context,
                       struct certificate *certificate, struct error *error);

#endif
