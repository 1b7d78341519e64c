#include "verifier/cli/dump.h"

#include "verifier/base/iberty.h"
#include "verifier/cli/front.h"
#include "verifier/cli/listing.h"
#include "verifier/format/types-labels.h"
#include "verifier/link/contents.h"
#include "verifier/link/toolchain.h"

#include <getopt.h>
#include <string.h>

static const char usage[] =
    "Usage: certify dump [--interface] [--function NAME] FILE\n"
    "Shows the code of an object, an archive or a linked file, with the type of each label.\n\n"
    "  --interface      show what each function commits to and needs, instead\n"
    "  --function NAME  show only this function\n";

struct request {
    const char *function;
    bool wants_interface, wants_help;
};

typedef ARRAY(char *) text_list;

static void make_plain(const char **text, text_list *copies)
{
    *text = *ARRAY_PUSH(*copies) = plain_text(*text);
}

/* Every name comes from the object, and must not command the terminal. */
static void make_names_plain(struct object *object, struct type_names *names, text_list *copies)
{
    FOR_EACH (symbol, object->symbols)
        make_plain(&symbol->name, copies);
    FOR_EACH (section, object->sections)
        make_plain(&section->name, copies);
    FOR_EACH (type, names->entries)
        make_plain(&type->spelling, copies);
}

/* The caller frees the list, whose texts are among the copies. */
static const char **spell_declarations(const struct object *object, text_list *copies)
{
    const char **spellings = xcalloc(object->symbols.count, sizeof *spellings);
    struct type_table table;
    struct type_labels labels;
    struct error ignored;

    types_read(object, &table, &ignored);
    labels_read(object, &table, &labels);
    FOR_EACH (declaration, table.declarations) {
        const char *spelling = labels.labels.items[declaration->label].spelling;

        if (*spelling && !spellings[declaration->symbol]) {
            spellings[declaration->symbol] = spelling;
            make_plain(&spellings[declaration->symbol], copies);
        }
    }
    labels_free(&labels);
    types_free(&table);
    return spellings;
}

static int dump_unit(const struct request *request, struct unit *unit, struct decoder *decoder)
{
    struct type_names names;
    struct listing listing = {&unit->object, &unit->certificate, &unit->interface, &names,
                              decoder,       request->function,  .output = stdout};
    const char *name = unit->name;
    text_list copies = {0};
    struct error error;
    int status = STATUS_ACCEPTED;

    if (!names_read(&unit->object, &names, &error))
        status = complain("%s: %s", unit->name, error.text);
    listing.declarations = spell_declarations(&unit->object, &copies);
    make_names_plain(&unit->object, &names, &copies);
    make_plain(&name, &copies);
    printf("%s:\n\n", name);
    if (request->wants_interface)
        list_interface(&listing);
    else if (!list_code(&listing, &error))
        status = complain("%s: %s", unit->name, error.text);
    FOR_EACH (copy, copies)
        free(*copy);
    ARRAY_FREE(copies);
    free(listing.declarations);
    names_free(&names);
    return status;
}

static int explain_absence(const struct unit *unit)
{
    if (unit->remark)
        return complain("%s: %s", unit->name, unit->remark);
    if (unit->kind == UNIT_LIBRARY)
        return complain("%s has no certificate: the gate did not link it", unit->name);
    return complain("%s has no certificate; `certify annotate` can infer one", unit->name);
}

static int explain_audit(const struct unit *unit)
{
    const struct image_finding *first = unit->contents->findings.items;

    return complain("%s: %s%s", unit->name,
                    first->severity == SEVERITY_UNPROVED ? "cannot prove that " : "",
                    first->message);
}

static bool is_stale(const struct unit *unit)
{
    FOR_EACH (finding, unit->interface.findings)
        if (finding->kind == FINDING_STALE_CERTIFICATE)
            return true;
    return false;
}

static bool has_function(const struct program *program, const char *name)
{
    FOR_EACH (unit, program->units)
        FOR_EACH (function, unit->interface.functions)
            if (function->symbol != NO_INDEX &&
                !strcmp(unit->object.symbols.items[function->symbol].name, name))
                return true;
    return false;
}

static int dump_program(const struct request *request, struct program *program)
{
    struct decoder *decoder = decoder_create(X86_MODE_64);
    bool is_found = !request->function || has_function(program, request->function);
    int status = STATUS_ACCEPTED;

    FOR_EACH (unit, program->units) {
        int outcome = STATUS_ACCEPTED;

        if (unit->contents && unit->contents->findings.count)
            outcome = explain_audit(unit);
        else if (unit->contents || (unit->within && unit->standing == STANDING_TOOLCHAIN))
            continue;
        else if (is_stale(unit))
            outcome = complain("%s: the certificate was made for other code", unit->name);
        else if (unit->certificate_status == CERTIFICATE_READ && !unit->unreadable)
            outcome = is_found ? dump_unit(request, unit, decoder) : outcome;
        else if (unit_has_code(unit) || unit->kind == UNIT_LIBRARY)
            outcome = explain_absence(unit);
        status = outcome == STATUS_ACCEPTED ? status : outcome;
    }
    decoder_free(decoder);
    return is_found || status != STATUS_ACCEPTED
               ? status
               : complain("there is no function '%s'", request->function);
}

static int parse_options(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {{"interface", no_argument, NULL, 'i'},
                                            {"function", required_argument, NULL, 'f'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};

    for (int option; (option = getopt_long(argc, argv, ":", options, NULL)) != -1;)
        if (option == 'i')
            request->wants_interface = true;
        else if (option == 'h')
            request->wants_help = true;
        else if (option == 'f')
            request->function = optarg;
        else
            return complain(option == ':' ? "'%s' needs a value"
                                          : "unknown option '%s'; try `certify dump --help`",
                            argv[optind - 1]);
    return request->wants_help || optind + 1 == argc
               ? STATUS_ACCEPTED
               : complain("dump takes one file; try `certify dump --help`");
}

int dump_command(int argc, char **argv)
{
    struct request request = {0};
    struct policy standard = {0};
    struct program program = {.policy = &standard, .options.kind = LINK_ONE_UNIT};
    struct error error;
    int status = parse_options(argc, argv, &request);

    if (status != STATUS_ACCEPTED)
        return status;
    if (request.wants_help) {
        fputs(usage, stdout);
        return STATUS_ACCEPTED;
    }
    input_limit_resources();
    program.toolchain = toolchain_create(&standard);
    if (!load_policy(&standard, LIBRARY_FROM_BIN, NULL))
        status = STATUS_BAD_INPUT;
    else if (program_add_file(&program, argv[optind], &error) && program_check(&program, 1, &error))
        status = dump_program(&request, &program);
    else
        status = complain("%s", error.text);
    toolchain_free(program.toolchain);
    program_free(&program);
    policy_free(&standard);
    return status;
}
