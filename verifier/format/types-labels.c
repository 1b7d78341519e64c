#include "verifier/format/types-labels.h"

#include "verifier/base/iberty.h"

#include <string.h>

static const char *take_piece(char **rest, char separator)
{
    const char *piece = strsep(rest, (char[]){separator, '\0'});

    return piece ? piece : "";
}

/* Names are of any length, and many labels may ask for one, so they come out of `room`. */
static void put_name_back(struct type_labels *labels, struct type_label *label, const char *name,
                          size_t *room)
{
    const char *mark = strchr(label->spelling, LABEL_OWN_NAME);
    int length = mark ? (int)strnlen(name, *room) : 0;

    *room -= length;
    if (mark)
        label->spelling = *ARRAY_PUSH(labels->texts) = xasprintf(
            "%.*s%.*s%s", (int)(mark - label->spelling), label->spelling, length, name, mark + 1);
}

void labels_read(const struct object *object, const struct type_table *table,
                 struct type_labels *labels)
{
    size_t room = NAMES_SIZE_LIMIT; /* many blocks may name one text */
    struct error ignored;

    *labels = (struct type_labels){0};
    names_read(object, &labels->names, &ignored);
    FOR_EACH (block, table->blocks) {
        const char *text = names_find(&labels->names, types_hash(block->bytes, block->size));
        size_t length = text ? strnlen(text, room) : 0;
        char *rest = *ARRAY_PUSH(labels->texts) = xstrndup(length ? text : "", length);

        room -= length;
        while (labels->labels.count < block->end_label) {
            char *fields = strsep(&rest, (char[]){LABEL_SEPARATOR, '\0'});
            struct type_label label = {.names = take_piece(&fields, LABEL_FIELD_SEPARATOR)};

            label.spelling = take_piece(&fields, LABEL_FIELD_SEPARATOR);
            label.place = fields ? fields : "";
            *ARRAY_PUSH(labels->labels) = label;
        }
    }
    room = NAMES_SIZE_LIMIT;
    FOR_EACH (declaration, table->declarations)
        put_name_back(labels, &labels->labels.items[declaration->label],
                      object->symbols.items[declaration->symbol].name, &room);
    FOR_EACH (label, labels->labels)
        put_name_back(labels, label, label->names, &room);
}

void labels_free(struct type_labels *labels)
{
    FOR_EACH (text, labels->texts)
        free(*text);
    ARRAY_FREE(labels->texts);
    ARRAY_FREE(labels->labels);
    names_free(&labels->names);
}
