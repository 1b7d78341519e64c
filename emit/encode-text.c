/* Prints added sections as assembly. It needs no preprocessing, since #NO_APP may be in force. */
#include "emit/encode.h"

#include "verifier/base/iberty.h"

#include <string.h>

#define START_LABEL ".Lcertify.start.%u"

enum {
    BYTES_PER_LINE = 64
};

/* How assembly can say where a section starts: `name` less `offset`. */
struct handle {
    const char *name;
    uint64_t offset;
    bool needed;
};

/* Whether the assembler finds this symbol again from its name in quotes. Control characters mark
   numeric labels, and an at sign marks a version. */
static bool is_quotable(const char *name)
{
    for (const char *next = name; *next; next++)
        if ((unsigned char)*next < ' ' || strchr("\"\\@", *next))
            return false;
    return name[0] != '\0' && name[0] != '%' && strcmp(name, ".") != 0;
}

/* The assembler makes each section's name a symbol, which is of use if nothing else has it. */
static bool has_own_name(const struct object *object, const struct section *section)
{
    FOR_EACH (other, object->sections)
        if (other != section && strcmp(other->name, section->name) == 0)
            return false;
    FOR_EACH (symbol, object->symbols)
        if (symbol->type != SYMBOL_SECTION && strcmp(symbol->name, section->name) == 0)
            return false;
    return is_quotable(section->name);
}

static bool find_handles(const struct object *object, const struct additions *additions,
                         struct handle *handles, struct error *error)
{
    FOR_EACH (symbol, object->symbols)
        if (symbol_in_section(symbol) && !handles[symbol->section].name &&
            symbol->type != SYMBOL_SECTION && is_quotable(symbol->name))
            handles[symbol->section] = (struct handle){symbol->name, symbol->value, false};
    FOR_EACH (addition, additions->sections) {
        FOR_EACH (anchor, addition->anchors) {
            const struct section *section = &object->sections.items[anchor->target.section];
            struct handle *handle = &handles[anchor->target.section];

            if (!handle->name && !has_own_name(object, section))
                return fail(error, "assembly cannot refer to the section '%s': give it a label",
                            section->name);
            handle->name = handle->name ? handle->name : section->name;
            handle->needed = true;
        }
    }
    return true;
}

static void print_string(const uint8_t *bytes, size_t size, FILE *output)
{
    putc_unlocked('"', output);
    for (const uint8_t *byte = bytes; byte < bytes + size; byte++) {
        if (*byte >= ' ' && *byte <= '~' && *byte != '"' && *byte != '\\') {
            putc_unlocked(*byte, output);
            continue;
        }
        putc_unlocked('\\', output);
        for (int shift = 6; shift >= 0; shift -= 3)
            putc_unlocked('0' + (*byte >> shift & 7), output);
    }
    putc_unlocked('"', output);
}

static void print_bytes(const uint8_t *bytes, size_t size, FILE *output)
{
    for (size_t done = 0; done < size; done += BYTES_PER_LINE) {
        fputs(".ascii ", output);
        print_string(bytes + done, size - done < BYTES_PER_LINE ? size - done : BYTES_PER_LINE,
                     output);
        fputc('\n', output);
    }
}

static void print_directive(const struct object *object, const struct added_section *addition,
                            FILE *output)
{
    uint32_t index = addition->anchors.count ? addition->anchors.items[0].target.section : NO_INDEX;
    const struct section *code = index == NO_INDEX ? NULL : &object->sections.items[index];

    fprintf(output, ".section %s,", addition->name);
    if (!code) {
        fputs("\"e\",@progbits\n", output);
    } else if (!code->group || code->linkonce) {
        fprintf(output, "\"oe\",@progbits," START_LABEL "\n", index);
    } else {
        fprintf(output, "\"oeG\",@progbits," START_LABEL ",", index);
        print_string((const uint8_t *)code->group, strlen(code->group), output);
        fputs(",comdat\n", output);
    }
}

static void print_contents(const struct added_section *addition, FILE *output)
{
    uint32_t done = 0;

    FOR_EACH (anchor, addition->anchors) {
        print_bytes(addition->bytes.items + done, anchor->offset - done, output);
        fprintf(output, ".long " START_LABEL "+%u-.\n", anchor->target.section,
                anchor->target.offset);
        done = anchor->offset + ANCHOR_SIZE;
    }
    print_bytes(addition->bytes.items + done, addition->bytes.count - done, output);
}

bool additions_print(const struct object *object, const struct additions *additions, FILE *output,
                     struct error *error)
{
    struct handle *handles = xcalloc(object->sections.count, sizeof *handles);
    bool found = find_handles(object, additions, handles, error);

    if (found) {
        /* In Intel syntax, a symbol may be taken for a register or an operator. */
        fputs("\n.att_syntax\n", output);
        /* A local label of our own keeps the anchor here when a global symbol is overridden. */
        for (uint32_t i = 0; i < object->sections.count; i++)
            if (handles[i].needed)
                fprintf(output, ".set " START_LABEL ",\"%s\"-%#lx\n", i, handles[i].name,
                        handles[i].offset);
        FOR_EACH (addition, additions->sections) {
            print_directive(object, addition, output);
            print_contents(addition, output);
        }
    }
    free(handles);
    return found;
}
