/* Tells build tools of the files that a compile reads and the preprocessor does not. */
#ifndef CERTIFY_PLUGIN_DEPENDENCIES_H
#define CERTIFY_PLUGIN_DEPENDENCIES_H

/* False in the link-time optimizer, and for languages outside C's family. */
bool front_end_preprocesses(void);

void dependencies_install(void);

/* Once the front end has started. */
void dependencies_add(const char *path);

#endif
