/* Holds back the unit's assembly, and has certify-emit print it with a certificate. */
#ifndef CERTIFY_PLUGIN_CAPTURE_H
#define CERTIFY_PLUGIN_CAPTURE_H

/* `policy` is a path, or NULL. */
void capture_install(const char *plugin_path, const char *policy);

#endif
