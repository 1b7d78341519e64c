#include "plugin/diagnostics.h"
#include "emit/channel.h"
#include "passes/gcc.h"
#include "passes/inlining.h"
#include "passes/places.h"
#include "plugin/emitter.h"

#include <bversion.h>
#include <diagnostic.h>

struct message_fields {
    int kind;
    char *text[FIELD_COUNT];
};

static bool read_message(FILE *channel, message_fields *message)
{
    while ((message->kind = getc(channel)) == MESSAGE_POLICY_END)
        continue;
    for (char *&field : message->text) {
        free(field);
        field = message->kind == EOF ? NULL : read_field(channel);
    }
    return message->kind != EOF;
}

/* -1 if the field is empty. */
static long number_in(const message_fields *message, diagnostic_field field)
{
    return *message->text[field] ? strtol(message->text[field], NULL, 10) : -1;
}

/* Line 0 stands for the whole file. */
static location_t locate_in_file(const char *file, unsigned line, unsigned column)
{
    linemap_add(line_table, line_table->depth ? LC_RENAME : LC_ENTER, false, xstrdup(file), line);
    linemap_line_start(line_table, line, column + 1);
    return linemap_position_for_column(line_table, column);
}

static tree count_down_addresses(tree *node, int *enter, void *left)
{
    if (TREE_CODE(*node) != ADDR_EXPR)
        return NULL_TREE;
    *enter = false;
    return (*(long *)left)-- == 0 ? *node : NULL_TREE;
}

static location_t locate_in_variable(tree variable, long addresses_before)
{
    tree address =
        walk_tree(&DECL_INITIAL(variable), count_down_addresses, &addresses_before, NULL);

    return address && EXPR_HAS_LOCATION(address) ? EXPR_LOCATION(address)
                                                 : DECL_SOURCE_LOCATION(variable);
}

/* Code from a system header's macro or wrapper is shown where the programmer used that. */
static location_t in_users_code(location_t location)
{
    tree block = LOCATION_BLOCK(location), body;

    while ((body = inlined_body(block)) &&
           (DECL_IN_SYSTEM_HEADER(block_ultimate_origin(body)) ||
            lookup_attribute("artificial", DECL_ATTRIBUTES(block_ultimate_origin(body))))) {
        location = BLOCK_SOURCE_LOCATION(body);
        block = BLOCK_SUPERCONTEXT(body);
    }
    return set_block(expansion_point_location_if_in_system_header(location), block);
}

static tree declaration_named(const char *symbol)
{
    symtab_node *node = *symbol ? symtab_node::get_for_asmname(get_identifier(symbol)) : NULL;

    return node ? node->ultimate_alias_target()->decl : NULL_TREE;
}

static place locate(const message_fields *message)
{
    const place *found = place_numbered(number_in(message, FIELD_PLACE));
    tree declaration = declaration_named(message->text[FIELD_SYMBOL]);

    if (*message->text[FIELD_FILE])
        return {locate_in_file(message->text[FIELD_FILE], number_in(message, FIELD_LINE),
                               number_in(message, FIELD_COLUMN)),
                NULL_TREE, 0};
    if (!declaration)
        return {};
    if (VAR_P(declaration))
        return {locate_in_variable(declaration, number_in(message, FIELD_PLACE)), NULL_TREE, 0};
    if (found && found->function == declaration &&
        LOCATION_LOCUS(found->location) > BUILTINS_LOCATION)
        return {in_users_code(found->location), declaration, 0};
    return {DECL_SOURCE_LOCATION(declaration), declaration, 0};
}

static void make_warnings_errors(bool errors)
{
#if BUILDING_GCC_MAJOR >= 14
    global_dc->set_warning_as_error_requested(errors);
#else
    global_dc->warning_as_error_requested = errors;
#endif
}

/* GCC 11 takes the inlining stack from an expression, and not from the location. */
static bool diagnose(bool is_error, location_t location, const char *text)
{
#if BUILDING_GCC_MAJOR < 12
#define FORMAT "%K%s", build1_loc(location, NOP_EXPR, void_type_node, void_node), text
#else
#define FORMAT "%s", text
#endif
    if (is_error)
        error_at(location, FORMAT);
    return is_error || warning_at(location, 0, FORMAT);
}

/* False if nothing was shown. -Werror has no say: only the policy decides what fails a build. */
static bool show(const message_fields *message, location_t location)
{
    make_warnings_errors(false);

    bool shown = diagnose(message->kind == MESSAGE_ERROR, location, message->text[FIELD_TEXT]);

    make_warnings_errors(warnings_are_errors);
    return shown;
}

/* Leaves the next finding in `message`, and is false if there is none. */
static bool report_finding(FILE *channel, message_fields *message)
{
    auto_diagnostic_group group;
    place where = locate(message);

    if (where.location == UNKNOWN_LOCATION)
        where.location = locate_in_file(main_input_filename, 0, 0);
    current_function_decl = where.function;

    bool shown = show(message, where.location);

    while (read_message(channel, message) && message->kind == MESSAGE_NOTE) {
        location_t own = locate(message).location;

        /* In the finding's block, a note gets no heading of its own. */
        location_t at = own == UNKNOWN_LOCATION ? where.location
                                                : set_block(own, LOCATION_BLOCK(where.location));
        if (shown)
            inform(at, "%s", message->text[FIELD_TEXT]);
    }
    current_function_decl = NULL_TREE;
    return message->kind != EOF;
}

void report_diagnostics(FILE *channel)
{
    message_fields message = {};

    if (read_message(channel, &message))
        while (report_finding(channel, &message))
            continue;
}
