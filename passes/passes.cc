/* The moments at which GCC is asked what it knows. No pass changes the code. */
#include "passes/passes.h"

#include "passes/definitions.h"
#include "passes/denied-calls.h"
#include "passes/frame.h"
#include "passes/inlining.h"
#include "passes/layouts-uses.h"
#include "passes/layouts.h"
#include "passes/markers.h"
#include "passes/places.h"
#include "passes/sites.h"

#include <context.h>
#include <tree-pass.h>

static void after_parsing(void *function, void *)
{
    if (facts_file)
        denied_calls_remember((tree)function);
}

static void before_inlining(void *, void *)
{
    if (facts_file)
        inlining_list_definitions();
}

static void after_inlining(void *, void *)
{
    if (!facts_file)
        return;
    inlining_remember();
    layouts_describe();
}

static void before_expansion(void)
{
    inlining_note_body();
    frame_remember_variables();
    denied_calls_describe();
}

static void after_expansion(void)
{
    definition_start();
    frame_find_objects();
    remember_result_uses();
}

static void before_printing(void)
{
    label_set dead_labels;

    /* A naked function is assembly, whatever its statements declare. */
    if (!definition_describe())
        return;
    frame_write_objects();
    markers_start_function();
    describe_calls();
    describe_dead_ends(&dead_labels);
    describe_receivers(&dead_labels);
    describe_jumps(&dead_labels);
    describe_asm_statements(&dead_labels);
    if (markers_are_in_asm())
        places_start();
}

struct observer : opt_pass {
    void (*observe)(void);

    observer(const pass_data &data, void (*observe)(void)) : opt_pass(data, g), observe(observe)
    {
    }

    /* With the standard ones, every compile would have to load the C++ library. */
    static void *operator new(size_t size)
    {
        return xmalloc(size);
    }

    static void operator delete(void *pass)
    {
        free(pass);
    }

    bool gate(function *) override
    {
        return facts_file != NULL;
    }

    unsigned execute(function *) override
    {
        observe();
        return 0;
    }
};

/* A name that starts with a star gets no dump file. */
static const struct {
    const char *name;
    opt_pass_type type;
    pass_positioning_ops position;
    const char *neighbour;
    void (*observe)(void);
} observers[] = {
    {"*certify-layouts", GIMPLE_PASS, PASS_POS_INSERT_AFTER, "cfg", layout_uses_collect},
    {"*certify-variables", GIMPLE_PASS, PASS_POS_INSERT_AFTER, "optimized", before_expansion},
    {"*certify-frame", RTL_PASS, PASS_POS_INSERT_BEFORE, "vregs", after_expansion},
    {"*certify-sites", RTL_PASS, PASS_POS_INSERT_BEFORE, "final", before_printing},
};

void passes_register(const char *plugin_name)
{
    for (const auto &entry : observers) {
        pass_data data = {entry.type, entry.name, OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0};
        register_pass_info info = {new observer(data, entry.observe), entry.neighbour, 1,
                                   entry.position};

        register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, NULL, &info);
    }
    register_callback(plugin_name, PLUGIN_PRE_GENERICIZE, after_parsing, NULL);
    register_callback(plugin_name, PLUGIN_GGC_MARKING, places_keep_alive, NULL);
    register_callback(plugin_name, PLUGIN_ALL_IPA_PASSES_START, before_inlining, NULL);
    register_callback(plugin_name, PLUGIN_ALL_IPA_PASSES_END, after_inlining, NULL);
    register_callback(plugin_name, PLUGIN_REGISTER_GGC_ROOTS, NULL,
                      const_cast<ggc_root_tab *>(frame_roots));
}

void passes_start_unit(FILE *facts)
{
    facts_file = facts;
    markers_start_unit();
}

void passes_finish_unit(void)
{
    definitions_finish();
    inlining_describe_bodiless();
    facts_file = NULL;
}
