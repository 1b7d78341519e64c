/* The part of an interface's listing that tells of the stack, calls and system calls. */
#include "verifier/cli/listing.h"

#include <inttypes.h>

static void list_position(const struct listing *listing, struct position at)
{
    fprintf(listing->output, " at %s+0x%" PRIx32, listing->object->sections.items[at.section].name,
            at.offset);
}

static const char *base_name(const struct listing *listing, const struct known_value *value)
{
    return value->symbol == NO_INDEX ? listing->object->sections.items[value->section].name
                                     : listing->object->symbols.items[value->symbol].name;
}

static void list_range(const struct known_value *value, FILE *output)
{
    fprintf(output, "%" PRId64, value->low);
    if (value->high != value->low)
        fprintf(output, "..%" PRId64, value->high);
}

static void list_address(const struct listing *listing, const struct known_value *value)
{
    uint32_t function = value->symbol == NO_INDEX && value->low == (uint32_t)value->low
                            ? interface_function_at(listing->interface,
                                                    (struct position){value->section, value->low})
                            : NO_INDEX;

    fprintf(listing->output, "&%s",
            function == NO_INDEX ? base_name(listing, value) : listed_name(listing, function));
    if (function == NO_INDEX && value->low)
        fprintf(listing->output, "%+" PRId64, value->low);
}

static void list_value(const struct listing *listing, const struct known_value *value)
{
    FILE *output = listing->output;

    if (value->kind == KNOWN_NUMBER) {
        list_range(value, output);
    } else if (value->kind == KNOWN_PARAMETER) {
        fprintf(output, "caller's %s", reg_name(value->parameter));
    } else if (value->kind == KNOWN_ADDRESS) {
        list_address(listing, value);
    } else {
        fprintf(output, "%s[", base_name(listing, value));
        list_range(value, output);
        fputs(value->is_unbounded ? " + any]" : "]", output);
    }
}

static void list_choices(const struct listing *listing, struct span values)
{
    if (!values.count)
        fputs("unknown", listing->output);
    for (uint32_t i = 0; i < values.count; i++) {
        fputs(i ? " or " : "", listing->output);
        list_value(listing, &listing->interface->values.items[values.first + i]);
    }
}

static void list_bytes(uint32_t bytes, FILE *output)
{
    if (bytes == STACK_UNBOUNDED)
        fputs("unbounded", output);
    else
        fprintf(output, "%" PRIu32, bytes);
}

static void list_call(const struct listing *listing, const struct call_site *call)
{
    FILE *output = listing->output;

    fputs(call->tail ? "    tail call " : "    call ", output);
    if (call->symbol != NO_INDEX)
        fputs(listing->object->symbols.items[call->symbol].name, output);
    else if (call->callee != NO_INDEX)
        fputs(listed_name(listing, call->callee), output);
    else
        list_choices(listing, call->targets);
    for (unsigned i = 0; i < INTEGER_ARGUMENT_COUNT; i++) {
        struct span values =
            interface_argument(listing->interface, call, integer_argument_order[i]);

        if (values.count) {
            fprintf(output, ", %s: ", reg_name(integer_argument_order[i]));
            list_choices(listing, values);
        }
    }
    fputs(", depth ", output);
    list_bytes(call->depth, output);
    list_position(listing, call->location.position);
    fputc('\n', output);
}

void list_calls(const struct listing *listing, const struct checked_function *function)
{
    fputs("    stack ", listing->output);
    if (function->stack.is_lost)
        fputs("lost", listing->output);
    else
        list_bytes(function->stack.bytes, listing->output);
    list_position(listing, function->stack.site);
    fputc('\n', listing->output);
    for (uint32_t i = 0; i < function->call_sites.count; i++)
        list_call(listing, &listing->interface->call_sites.items[function->call_sites.first + i]);
}

void list_system_call(const struct listing *listing, const struct system_call *call)
{
    fprintf(listing->output, "%s makes %ssystem call ",
            listed_name(listing, call->location.function),
            call->abi == SYSTEM_CALL_I386 ? "i386 " : "");
    list_choices(listing, call->numbers);
    list_position(listing, call->location.position);
    fputc('\n', listing->output);
}
