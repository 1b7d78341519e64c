/* What only a program has: a start, tables that its own code runs, and stand-ins for the variables
   and functions of libraries. */
#include "verifier/link/audit/audit.h"
#include "verifier/link/toolchain.h"

#include <string.h>

#define PSABI_INTERPRETER "/lib64/ld-linux-x86-64.so.2"

static const char *const bound_names[TABLE_COUNT][2] = {
    [ARRAY_PREINIT] = {"__preinit_array_start", "__preinit_array_end"},
    [ARRAY_INIT] = {"__init_array_start", "__init_array_end"},
    [ARRAY_FINI] = {"__fini_array_start", "__fini_array_end"},
    [TABLE_RELOCATIONS] = {"__rela_iplt_start", "__rela_iplt_end"}};

static struct stretch table_numbered(const struct linked_file *file, unsigned table)
{
    return table == TABLE_RELOCATIONS ? file->static_relocations : file->arrays[table];
}

/* An empty table may be anywhere, so long as all references agree. */
static bool take_bound(struct audit *audit, unsigned table, bool is_end, uint64_t address)
{
    struct stretch stretch = table_numbered(audit->file, table);
    struct table_bounds *bounds = &audit->tables[table];

    if (!stretch.size && !bounds->seen[0] && !bounds->seen[1])
        bounds->empty_at = address;
    if (address != (!stretch.size ? bounds->empty_at
                    : is_end      ? stretch_end(stretch)
                                  : stretch.address))
        return false;
    return bounds->seen[is_end] = true;
}

bool is_table_bound(struct audit *audit, const char *name, uint64_t address, bool *agrees)
{
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        for (unsigned is_end = 0; is_end < 2; is_end++)
            if (strcmp(name, bound_names[table][is_end]) == 0) {
                *agrees = take_bound(audit, table, is_end, address);
                return true;
            }
    return false;
}

/* The symbol that the loader copies to this address, or NULL. */
static const struct dynamic_symbol *copied_to(const struct linked_file *file, uint64_t address)
{
    const struct dynamic_relocation *relocation =
        file->is_program ? linked_relocation_at(file, address) : NULL;

    return relocation && relocation->type == R_X86_64_COPY
               ? &file->symbols.items[relocation->symbol]
               : NULL;
}

/* One copy serves all the names that a library has for a variable. The toolchain's variables have
   contracts, so none of them may go by another's name. */
static bool may_be_aliases(struct toolchain *toolchain, const char *name, const char *other)
{
    return strcmp(name, other) == 0 || toolchain_aliases(toolchain, name, other) ||
           (!toolchain_defines(toolchain, name) && !toolchain_defines(toolchain, other));
}

bool is_stand_in(const struct audit *audit, const struct dynamic_symbol *symbol)
{
    const struct linked_file *file = audit->file;

    if (symbol->defined)
        return symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC &&
               symbol->type != STT_TLS && !symbol->absolute && copied_to(file, symbol->value);

    const struct dynamic_relocation *slot =
        linked_relocation_at(file, plt_slot(file, symbol->value));
    return slot && slot->type == R_X86_64_JUMP_SLOT && &file->symbols.items[slot->symbol] == symbol;
}

bool is_copy_of(struct audit *audit, const struct use *use, uint64_t address)
{
    const struct linked_file *file = audit->file;
    const struct dynamic_symbol *copied = use->target.symbol ? NULL : copied_to(file, address);

    if (!copied || !use->global)
        return false;
    if (use->global->dynamic_symbol)
        copied = &file->symbols.items[use->global->dynamic_symbol];
    if (copied->value == address && is_dynamic_name(audit, use, copied - file->symbols.items))
        return true;
    if (!audit_spend(audit, file->symbols.count))
        return false;
    FOR_EACH (alias, file->symbols)
        if (alias->defined && alias->value == address &&
            may_be_aliases(audit->program->toolchain, use->target.name, copied->name) &&
            is_dynamic_name(audit, use, alias - file->symbols.items))
            return true;
    return false;
}

const char *foreign_interpreter(const struct linked_file *file)
{
    return file->interpreter && strcmp(file->interpreter, PSABI_INTERPRETER) != 0
               ? file->interpreter
               : NULL;
}

static bool may_run(const struct linked_file *file, uint64_t address)
{
    const struct segment *segment = linked_segment(file, address, 1);

    return address || (segment && segment->executable);
}

void audit_start(struct audit *audit)
{
    const struct linked_file *file = audit->file;
    const struct table_bounds *relocations = &audit->tables[TABLE_RELOCATIONS];
    const char *entry = audit->contents->manifest.entry;

    if (file->is_program && !is_function_at(audit, entry, file->entry) &&
        may_run(file, file->entry))
        VIOLATION(audit, ENTRY,
                  "the program starts at %#" PRIx64 ", which is not the function '%s'", file->entry,
                  entry);
    if (file->static_relocations.size && !(relocations->seen[0] && relocations->seen[1]))
        VIOLATION(audit, RELOCATION, "nothing in the program runs its IFUNC resolvers");
}
