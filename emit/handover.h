/* Where the assembler hook is sure to see a unit, the plugin leaves the rest to it, which saves
   assembling twice. The facts then follow the assembly's end, and a last line gives their size. */
#ifndef CERTIFY_EMIT_HANDOVER_H
#define CERTIFY_EMIT_HANDOVER_H

/* In the environment; certify-gcc sets it. */
#define HOOK_IS_PRESENT "CERTIFY_HOOK"

#define HANDOVER_START "\t.end\n"
#define HANDOVER_TRAILER "# Bytes of facts for certify: "
/* Where certify-emit has made the object already, that follows the certified assembly instead. It
   starts with a string: the one option that the assembler was given, if any, beyond the usual. */
#define FINISHED_TRAILER "# Bytes of object for certify: "
#define HANDOVER_DIGITS 16 /* hexadecimal, and then a newline */

#endif
