/* The statements that take a call's place keep its location, or lie in the callee's block. */
#include "passes/denied-calls.h"

#include "passes/definitions.h"
#include "passes/inlining.h"
#include "passes/places.h"
#include "passes/policy.h"

#include <gimple.h>

#include <gimple-iterator.h>

static hash_map<int_hash<location_t, UNKNOWN_LOCATION>, const char *> builtin_calls;

/* Also what the policy calls a builtin: its library function. */
static const char *source_name(tree function)
{
    static const char prefix[] = "__builtin_";
    tree identifier = DECL_NAME(DECL_ORIGIN(function));
    const char *name = identifier ? IDENTIFIER_POINTER(identifier) : "";

    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

/* The policy's copy of its name, or NULL. */
static const char *denied_name(tree function)
{
    const denial *found = site_policy.denials.get(source_name(function));

    return found ? found->name : NULL;
}

static tree remember_builtin(tree *node, int *, void *)
{
    tree callee = TREE_CODE(*node) == CALL_EXPR ? get_callee_fndecl(*node) : NULL_TREE;
    const char *name = callee && fndecl_built_in_p(callee) ? denied_name(callee) : NULL;

    /* The walk does not enter a declaration. */
    if (TREE_CODE(*node) == DECL_EXPR && VAR_P(DECL_EXPR_DECL(*node)))
        walk_tree_without_duplicates(&DECL_INITIAL(DECL_EXPR_DECL(*node)), remember_builtin, NULL);
    if (name && EXPR_HAS_LOCATION(*node))
        builtin_calls.put(get_pure_location(EXPR_LOCATION(*node)), name);
    return NULL_TREE;
}

void denied_calls_remember(tree function)
{
    if (!site_policy.denials.is_empty())
        walk_tree_without_duplicates(&DECL_SAVED_TREE(function), remember_builtin, NULL);
}

static bool may_call(const char *caller, const char *callee)
{
    for (const char *excused : site_policy.denials.get(callee)->excused)
        if (strcmp(excused, caller) == 0)
            return true;
    return strcmp(caller, callee) == 0;
}

/* The judge knows only the function that a call ends up in, and not those that it came through. */
static bool came_through_excused(tree block, const char *callee)
{
    for (block = inlined_body(block); block; block = inlined_body(BLOCK_SUPERCONTEXT(block)))
        if (may_call(source_name(block_ultimate_origin(block)), callee))
            return true;
    return false;
}

typedef hash_set<int_hash<location_t, UNKNOWN_LOCATION>> location_set;

static void describe_call(location_set *described, location_t location, tree block,
                          const char *callee, bool inlined)
{
    location_t caret = get_pure_location(location);

    if (caret == UNKNOWN_LOCATION || came_through_excused(block, callee) || described->add(caret))
        return;
    fact_begin("source-call");
    fact_number(place_add(set_block(location, block)));
    fact_number(inlined);
    fact_word(callee);
    fact_function_symbol();
    fact_end();
}

static void describe_statement(location_set *described, const gimple *statement)
{
    location_t location = gimple_location(statement), caret = get_pure_location(location);

    if (const char **builtin = caret == UNKNOWN_LOCATION ? NULL : builtin_calls.get(caret))
        describe_call(described, location, gimple_block(statement), *builtin, false);
    for (tree body = inlined_body(gimple_block(statement)); body;
         body = inlined_body(BLOCK_SUPERCONTEXT(body)))
        if (const char *callee = denied_name(block_ultimate_origin(body)))
            describe_call(described, BLOCK_SOURCE_LOCATION(body), BLOCK_SUPERCONTEXT(body), callee,
                          true);
}

void denied_calls_describe(void)
{
    if (site_policy.denials.is_empty())
        return;

    location_set described;
    basic_block block;

    FOR_EACH_BB_FN(block, cfun)
    {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
            if (!is_gimple_debug(gsi_stmt(at)) && !gimple_clobber_p(gsi_stmt(at)))
                describe_statement(&described, gsi_stmt(at));
    }
}
