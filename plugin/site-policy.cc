/* certify-emit compiles the policy, so that it is read once, and never by code inside GCC. */
#include "plugin/site-policy.h"
#include "emit/channel.h"
#include "passes/policy.h"
#include "plugin/dependencies.h"
#include "plugin/emitter.h"

#include <langhooks.h>

compiled_policy site_policy;

static bool (*start_front_end)(void);
static void (*finish_front_end)(void);

static void receive_policy(FILE *channel)
{
    denial *last = NULL;

    for (int kind; (kind = getc(channel)) != EOF && kind != MESSAGE_POLICY_END;) {
        const char *word = read_field(channel);

        if (kind == MESSAGE_FILE) {
            dependencies_add(word);
        } else if (kind == MESSAGE_DENIED) {
            last = &site_policy.denials.get_or_insert(word);
            last->name = word;
        } else if (kind == MESSAGE_EXCUSED && last) {
            last->excused.safe_push(word);
        }
    }
}

/* Under -E, all the work is done in here. */
static bool start(void)
{
    FILE *channel = emitter_start();
    bool goes_on = start_front_end();

    receive_policy(channel);
    return goes_on;
}

/* If no code was made, the policy's mistakes are yet to be reported. */
static void finish(void)
{
    emitter_stop();
    finish_front_end();
}

void site_policy_install(void)
{
    if (!front_end_preprocesses())
        return;
    start_front_end = lang_hooks.init;
    finish_front_end = lang_hooks.finish;
    lang_hooks.init = start;
    lang_hooks.finish = finish;
}
