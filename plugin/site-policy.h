/* Loads the compiled policy when the front end starts, whether or not it goes on to make code. */
#ifndef CERTIFY_PLUGIN_SITE_POLICY_H
#define CERTIFY_PLUGIN_SITE_POLICY_H

void site_policy_install(void);

#endif
