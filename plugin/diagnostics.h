/* Turns certify-emit's findings into GCC's own diagnostics. */
#ifndef CERTIFY_PLUGIN_DIAGNOSTICS_H
#define CERTIFY_PLUGIN_DIAGNOSTICS_H

#include <stdio.h>

/* Reads the channel to its end. The source must have been parsed. */
void report_diagnostics(FILE *channel);

#endif
