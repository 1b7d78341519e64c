#include "testsuite/plugin/compiled.h"

#include "testsuite/lib/unit.h"
#include "verifier/base/iberty.h"
#include "verifier/object/input.h"

#include <string.h>

static const struct signature no_signature;

bool run_command(const char *command, const char *output)
{
    char **words = buildargv(command);
    int status, cause;
    bool ran =
        !pex_one(PEX_LAST | PEX_SEARCH, words[0], words, "test", output, NULL, &status, &cause);

    freeargv(words);
    return ran && status == 0;
}

static bool read_draft(struct compiled *unit, struct error *error)
{
    struct input facts;

    if (!object_load("unit.certify.obj", &unit->drafted.object, error) ||
        !input_open("unit.certify.facts", &facts, error))
        return false;
    unit->facts = xmemdup(facts.bytes, facts.size, facts.size + 1);
    input_close(&facts);

    struct decoder *decoder = decoder_create(X86_MODE_64);
    bool read = facts_read(unit->facts, &unit->drafted.object, decoder, &unit->draft, error);

    decoder_free(decoder);
    return read;
}

bool compile(const char *folder, const char *file, const char *flags, struct compiled *unit)
{
    char *command =
        xasprintf("certify-gcc -w -save-temps %s -c '%s/data/%s' -o unit.o", flags, folder, file);
    struct error error = {"it has no certificate"};

    *unit = (struct compiled){.drafted.claims = &unit->draft.certificate,
                              .certified.claims = &unit->certificate};

    bool compiled =
        (run_command(command, NULL) || fail(&error, "it does not compile")) &&
        read_draft(unit, &error) && object_load("unit.o", &unit->certified.object, &error) &&
        certificate_read(&unit->certified.object, &unit->certificate, &error) == CERTIFICATE_READ;

    free(command);
    return compiled || unit_check(false, "%s with %s: %s", file, flags, error.text);
}

void compiled_free(struct compiled *unit)
{
    draft_free(&unit->draft);
    certificate_free(&unit->certificate);
    object_free(&unit->drafted.object);
    object_free(&unit->certified.object);
    free(unit->facts);
}

static const struct symbol *symbol_named(const struct view *view, const char *name)
{
    static const struct symbol missing = {.section = SECTION_UNDEFINED};

    FOR_EACH (symbol, view->object.symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    return &missing;
}

const struct function_claim *function_named(const struct view *view, const char *name)
{
    static const struct function_claim missing = {.signature = NO_INDEX};
    const struct symbol *symbol = symbol_named(view, name);

    FOR_EACH (function, view->claims->functions)
        if (position_equal(function->entry, (struct position){symbol->section, symbol->value}))
            return function;
    return &missing;
}

const struct signature *signature_of(const struct view *view, const char *name)
{
    uint32_t index = function_named(view, name)->signature;

    return index == NO_INDEX ? &no_signature : &view->claims->signatures.items[index];
}

static bool ends_within(const struct symbol *function, struct position end)
{
    return end.section == function->section && end.offset <= function->value + function->size &&
           (end.offset > function->value || (end.offset == function->value && !function->size));
}

const struct site_claim *site_in(const struct view *view, const char *name, enum site_kind kind,
                                 unsigned index)
{
    const struct symbol *function = symbol_named(view, name);

    FOR_EACH (site, view->claims->sites)
        if (site->kind == kind && ends_within(function, site->end) && index-- == 0)
            return site;
    return NULL;
}

const struct asm_claim *statement_in(const struct view *view, const char *name, unsigned index)
{
    const struct symbol *function = symbol_named(view, name);

    FOR_EACH (statement, view->claims->statements) {
        struct position end = {statement->start.section,
                               statement->start.offset + statement->length};

        if (ends_within(function, end) && index-- == 0)
            return statement;
    }
    return NULL;
}

const struct signature *call_in(const struct view *view, const char *name)
{
    const struct site_claim *site = site_in(view, name, SITE_CALL, 0);

    return site ? &view->claims->signatures.items[site->signature] : &no_signature;
}
