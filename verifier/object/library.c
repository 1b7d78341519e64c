/* Lists what a linked file exports. */
#include "verifier/object/storage.h"

bool input_read_library(const struct input *input, struct library *library, struct error *error)
{
    *library = (struct library){0};
    if (input->kind != INPUT_SHARED_LIBRARY && input->kind != INPUT_EXECUTABLE)
        return fail(error, "not a shared library");
    library->storage = storage_open(input, 0, error);
    if (!library->storage)
        return false;
    ARRAY_RESERVE(library->symbols, library->storage->symbol_count);
    for (uint32_t i = 0; i < library->storage->symbol_count; i++) {
        struct symbol symbol;

        if (!storage_symbol(library->storage, i, &symbol, error)) {
            library_free(library);
            return false;
        }
        if (symbol.section == SECTION_UNDEFINED || symbol.binding == BINDING_LOCAL || symbol.hidden)
            continue;
        symbol.section = SECTION_ABSOLUTE;
        *ARRAY_PUSH(library->symbols) = symbol;
    }
    return true;
}

void library_free(struct library *library)
{
    ARRAY_FREE(library->symbols);
    storage_free(library->storage);
    library->storage = NULL;
}
