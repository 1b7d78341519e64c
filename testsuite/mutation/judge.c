#include "testsuite/mutation/judge.h"

#include "verifier/base/iberty.h"
#include "verifier/check/check.h"

#include <err.h>
#include <string.h>

#define CLASS(name) (1u << OPEN_##name)

static void read_family(FILE *output, char family[FAMILY_SIZE])
{
    char *line = NULL;
    size_t capacity = 0;

    family[0] = '\0';
    while (getline(&line, &capacity, output) > 0) {
        const char *tag = strstr(line, "[certify:");

        if (!family[0] && tag && strstr(line, "error: ") &&
            sscanf(tag, "[certify:%31[a-z-]", family) != 1)
            family[0] = '\0';
    }
    free(line);
}

enum verdict judge_files(const struct image *image, const struct unit *replaced,
                         const char *substitute, char family[FAMILY_SIZE])
{
    static const char *const command[] = {"certify", "check", "--no-cache", "--jobs", "1"};
    ARRAY(const char *) arguments = {0};
    struct pex_obj *child = pex_init(PEX_USE_PIPES, command[0], NULL);
    int status = 0, cause = 0;

    for (size_t i = 0; i < COUNT_OF(command); i++)
        *ARRAY_PUSH(arguments) = command[i];
    FOR_EACH (unit, image->units)
        *ARRAY_PUSH(arguments) = unit == replaced ? substitute : unit->path;
    *ARRAY_PUSH(arguments) = NULL;
    if (pex_run(child, PEX_SEARCH | PEX_STDERR_TO_STDOUT, command[0],
                (char *const *)arguments.items, NULL, NULL, &cause))
        errx(2, "cannot run certify: %s", xstrerror(cause));
    read_family(pex_read_output(child, false), family);
    if (!pex_get_status(child, 1, &status))
        errx(2, "cannot wait for certify");
    pex_free(child);
    ARRAY_FREE(arguments);

    if (status == 0)
        return VERDICT_ACCEPTED;
    if (!WIFEXITED(status) || WEXITSTATUS(status) > 3)
        return VERDICT_CRASHED;
    if (!family[0] && WEXITSTATUS(status) == 2)
        snprintf(family, FAMILY_SIZE, "unreadable");
    return family[0] ? VERDICT_REFUSED : VERDICT_CRASHED;
}

static bool is_open(const struct image *image, uint64_t address, unsigned classes)
{
    const struct placement *placement = image_placement_at(image, address);

    /* What an import does with the pointers that it is handed is always open. */
    if (!placement)
        return classes & CLASS(STORE);

    const struct unit *unit = placement->unit;
    struct position position = placed_position(placement, address);
    struct decoder *decoder = decoder_create(X86_MODE_64);
    struct interface interface = {0};
    struct error error;
    bool open = false;

    if (check_object(&unit->object, &unit->certificate, decoder, &interface, &error))
        FOR_EACH (site, interface.open)
            open |=
                (classes >> site->kind & 1) && position_equal(site->location.position, position);
    interface_free(&interface);
    decoder_free(decoder);
    return open;
}

bool broke_through_open_site(const struct image *image, const struct run *run)
{
    switch (run->property) {
    case PROPERTY_STACK_POINTER:
    case PROPERTY_RETURN_ADDRESS:
    case PROPERTY_SAVED_REGISTERS:
        return run->overwriter && is_open(image, run->overwriter, CLASS(STORE));
    case PROPERTY_READONLY:
        return is_open(image, run->address, CLASS(STORE));
    case PROPERTY_BRANCH_TARGET:
        return is_open(image, run->address,
                       CLASS(INDIRECT_CALL) | CLASS(INDIRECT_JUMP) | CLASS(UNREACHABLE));
    case PROPERTY_DEAD_END:
        return is_open(image, run->address, CLASS(UNREACHABLE));
    default:
        return false;
    }
}
