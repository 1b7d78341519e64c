#include "passes/inlining.h"

#include <bversion.h>
#include <debug.h>

/* GCC flags what it inlines, but if that is a clone, the flag does not reach the original. */
static hash_set<int_hash<int, -1>> inlined_sources;

static int source_uid(const cgraph_node *node)
{
    while (node->clone_of)
        node = node->clone_of;
    return DECL_UID(DECL_ORIGIN(node->former_clone_of ? node->former_clone_of : node->decl));
}

void inlining_remember(void)
{
    cgraph_node *node;

    FOR_EACH_FUNCTION(node)
    {
        if (node->inlined_to && source_uid(node) != source_uid(node->inlined_to))
            inlined_sources.add(source_uid(node));
    }
}

bool was_inlined(tree function)
{
    return DECL_POSSIBLY_INLINED(function) || DECL_POSSIBLY_INLINED(DECL_ORIGIN(function)) ||
           inlined_sources.contains(DECL_UID(DECL_ORIGIN(function)));
}

tree inlined_body(tree block)
{
    for (; block && TREE_CODE(block) == BLOCK; block = BLOCK_SUPERCONTEXT(block)) {
        tree origin = inlined_function_outer_scope_p(block) ? block_ultimate_origin(block) : NULL;

        if (origin && TREE_CODE(origin) == FUNCTION_DECL)
            return block;
    }
    return NULL_TREE;
}

static bool is_not_inlined_body(const_tree block)
{
    return !inlined_function_outer_scope_p(block);
}

/* Later versions keep them anyway. */
void inlining_keep_bodies(void)
{
    static gcc_debug_hooks hooks;

    if (BUILDING_GCC_MAJOR >= 12 || debug_hooks != &do_nothing_debug_hooks)
        return;
    hooks = *debug_hooks;
    hooks.ignore_block = is_not_inlined_body;
    debug_hooks = &hooks;
}
