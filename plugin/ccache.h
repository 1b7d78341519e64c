/* What certify-gcc and the plugin find in the environment when ccache runs them. */
#ifndef CERTIFY_PLUGIN_CCACHE_H
#define CERTIFY_PLUGIN_CCACHE_H

/* ccache sets it for the compiler, so that a second ccache below does nothing. */
#define RUN_BY_CCACHE "CCACHE_DISABLE"

/* certify-gcc sets it to the path of one more file for the unit to depend on. */
#define VOLATILE_FILE "CERTIFY_VOLATILE_FILE"

#endif
