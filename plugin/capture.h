/* Holds back the unit's assembly, and has certify-emit print it with a certificate. */
#ifndef CERTIFY_PLUGIN_CAPTURE_H
#define CERTIFY_PLUGIN_CAPTURE_H

void capture_install(void);

#endif
