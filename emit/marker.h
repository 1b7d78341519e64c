/* The plugin marks places in its assembly with labels that are on lines of their own. Without
   those lines, the text is what GCC prints when it has no plugin. */
#ifndef CERTIFY_EMIT_MARKER_H
#define CERTIFY_EMIT_MARKER_H

#define MARKER_PREFIX ".Lcertify"
#define MARKER_LINE_START "\t" MARKER_PREFIX

/* With a number, the end of the code that the plugin knows as that place in the source. */
#define PLACE_PREFIX MARKER_PREFIX "_place"

#endif
