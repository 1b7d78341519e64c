#include "verifier/cli/gate/ld-map.h"

#include "verifier/base/iberty.h"

enum {
    SECTION_INDENT = 9, /* after the numbers, in a map of columns */
    SYMBOL_INDENT = 17
};

struct map_reader {
    struct link_map *map;
    const struct linker *linker;
    const char *section; /* the last that was named */
    bool in_row;         /* the symbols that follow are the last row's */
};

static void add_row(struct map_reader *reader, const char *file, const char *section,
                    struct stretch stretch)
{
    reader->in_row = *file && section && stretch_is_sound(stretch);
    if (reader->in_row)
        *ARRAY_PUSH(reader->map->rows) =
            (struct map_row){file, section, stretch, reader->map->symbols.count, 0};
}

static void add_symbol(struct map_reader *reader, const char *name, uint64_t address)
{
    struct link_map *map = reader->map;

    if (address >= LINKED_ADDRESS_LIMIT)
        return;
    if (strcmp(name, "_GLOBAL_OFFSET_TABLE_") == 0) {
        map->got = address;
    } else if (reader->in_row) {
        *ARRAY_PUSH(map->symbols) = (struct map_symbol){name, address};
        map->rows.items[map->rows.count - 1].symbol_count++;
    }
}

static bool take_number(char **rest, uint64_t *number)
{
    char *start = *rest + strspn(*rest, " ");

    if (strncmp(start, "0x", 2) != 0)
        return false;
    *number = strtoull(start, rest, 16);
    return true;
}

/* A long name has a line to itself, and a symbol's line is "ADDRESS NAME". */
static void read_gnu_line(struct map_reader *reader, char *line)
{
    struct stretch stretch;

    if (line[0] != ' ') {
        reader->section = NULL;
        return;
    }
    if (line[1] != ' ') {
        char *numbers = strstr(line, " 0x");

        reader->section = ++line;
        if (!numbers)
            return;
        for (char *end = numbers; end > line && *end == ' '; end--)
            *end = '\0';
        line = numbers + 1;
    }
    if (!reader->section || !take_number(&line, &stretch.address))
        return;
    if (take_number(&line, &stretch.size))
        add_row(reader, line + (*line == ' '), reader->section, stretch);
    else
        add_symbol(reader, line + strspn(line, " "), stretch.address);
}

char *split_section_label(char *label)
{
    char *mark = strstr(label, ":("), *last = label + strlen(label) - 1;

    if (!mark || *last != ')')
        return NULL;
    *mark = *last = '\0';
    return mark + strlen(":(");
}

static void read_columns(struct map_reader *reader, char *line)
{
    struct stretch stretch = {strtoull(line, &line, 16), 0};

    for (unsigned i = 0; i < reader->linker->size_column; i++)
        stretch.size = strtoull(line, &line, (int)reader->linker->size_base);
    strtoull(line, &line, 10); /* the alignment */

    size_t indent = strspn(line, " ");
    line += indent;
    if (indent >= SYMBOL_INDENT)
        add_symbol(reader, line, stretch.address);
    else
        add_row(reader, line, indent >= SECTION_INDENT ? split_section_label(line) : NULL, stretch);
}

void link_map_read(struct link_map *map, const struct linker *linker, const char *text)
{
    struct map_reader reader = {.map = map, .linker = linker};
    const char *start = strstr(text, linker->map_start);

    *map = (struct link_map){.text = xstrdup(start ? start : "")};
    for (char *rest = map->text, *line; (line = strsep(&rest, "\n"));)
        (linker->map_format == MAP_GNU ? read_gnu_line : read_columns)(&reader, line);
}

void link_map_free(struct link_map *map)
{
    ARRAY_FREE(map->rows);
    ARRAY_FREE(map->symbols);
    free(map->text);
}
