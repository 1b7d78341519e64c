#include "passes/inlining.h"

#include "passes/facts.h"
#include "verifier/format/names-keys.h"

#include <bversion.h>
#include <debug.h>

/* GCC flags what it inlines, but if that is a clone, the flag does not reach the original. */
static hash_set<int_hash<int, -1>> inlined_sources;

static tree source_of(const cgraph_node *node)
{
    while (node->clone_of)
        node = node->clone_of;
    return DECL_ORIGIN(node->former_clone_of ? node->former_clone_of : node->decl);
}

static int source_uid(const cgraph_node *node)
{
    return DECL_UID(source_of(node));
}

struct source_function {
    int uid;
    const char *name;
};

static vec<source_function> source_functions;
static hash_set<int_hash<int, -1>> compiled_sources;

/* What a system header defines only stands in for the library's function. */
void inlining_list_definitions(void)
{
    cgraph_node *node;

    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
    {
        if (DECL_NAME(node->decl) && !DECL_IN_SYSTEM_HEADER(node->decl))
            source_functions.safe_push(
                {source_uid(node), xstrdup(IDENTIFIER_POINTER(DECL_NAME(node->decl)))});
    }
}

void inlining_note_body(void)
{
    compiled_sources.add(DECL_UID(DECL_ORIGIN(cfun->decl)));
}

void inlining_describe_bodiless(void)
{
    auto_vec<char> text;

    for (const source_function &function : source_functions) {
        if (compiled_sources.contains(function.uid))
            continue;
        for (const char *letter = function.name; *letter; letter++)
            text.safe_push(*letter);
        text.safe_push(' ');
    }
    if (!text.is_empty())
        fact_type(NAMES_OF_BODILESS, text.address(), (int)text.length());
}

void inlining_remember(void)
{
    cgraph_node *node;

    FOR_EACH_FUNCTION(node)
    {
        if (DECL_POSSIBLY_INLINED(source_of(node)) ||
            (node->inlined_to && source_uid(node) != source_uid(node->inlined_to)))
            inlined_sources.add(source_uid(node));
    }
}

/* Making a clone's body flags the original too, which inlining_remember runs before. */
bool was_inlined(tree function)
{
    return DECL_POSSIBLY_INLINED(function) ||
           (in_lto_p && DECL_POSSIBLY_INLINED(DECL_ORIGIN(function))) ||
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
